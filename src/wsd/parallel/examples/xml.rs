//! Writes passages as a lexical sample, in the form that Senseval used.

use std::fmt::Write;

use crate::wsd::corpus::{Corpus, Passage, Target};
use crate::{Output, Result};

/// Text that stays text. XML has no way to hold some characters, and they become spaces.
fn escaped(text: &str) -> String {
    let is_banned = |c: char| c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}');
    quick_xml::escape::partial_escape(text).replace(is_banned, " ")
}

fn quoted(value: &str) -> String {
    format!("\"{}\"", escaped(value).replace('"', "&quot;"))
}

fn instance(out: &mut String, passage: &Passage, target: &Target) -> std::fmt::Result {
    let Target { id, span, senses, .. } = target;
    let (id, text) = (quoted(id), &passage.text);
    writeln!(out, "<instance id={id}>")?;
    for sense in senses {
        writeln!(out, "<answer instance={id} senseid={}/>", quoted(sense))?;
    }
    let [before, head, after] =
        [&text[..span.start], &text[span.clone()], &text[span.end..]].map(escaped);
    writeln!(out, "<context>{before}<head>{head}</head>{after}</context>")?;
    for translation in &passage.translations {
        let (language, text) = (quoted(&translation.language), escaped(&translation.text));
        writeln!(out, "<translation lang={language}>{text}</translation>")?;
    }
    writeln!(out, "</instance>")
}

/// Writes an instance for each marked word of a corpus, word by word, and finishes `output`.
pub fn write_lexical_sample(corpus: &Corpus, mut output: Output) -> Result<()> {
    let mut targets: Vec<_> = corpus.targets().collect();
    targets.sort_by_key(|(_, target)| &target.item);
    let language = corpus.target_language.as_ref().map(|it| format!(" target={}", quoted(it)));
    let language = language.unwrap_or_default();
    output.push(format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<corpus{language}>\n"))?;
    for of_item in targets.chunk_by(|a, b| a.1.item == b.1.item) {
        let mut out = format!("<lexelt item={}>\n", quoted(&of_item[0].1.item));
        for (passage, target) in of_item {
            instance(&mut out, passage, target).expect("a string takes any text");
        }
        output.push(out + "</lexelt>\n")?;
    }
    output.finish_with("</corpus>\n")
}
