//! Brings a parser's work back to the passages that it was given.
//!
//! The two are matched character by character, white space aside, so the parser may cut words and
//! sentences as it likes.

use crate::error::excerpt;
use crate::wsd::corpus::{Corpus, Passage, Place};
use crate::wsd::syntax::Word;
use crate::{Error, Format, Input, Result, RunOptions};

const REMEDY: &str = "Parse what `sbfc wsd contexts` writes for the same files, in the same order";

/// The length of the start of `text` that spells `form`, with any spaces in either.
fn spelled_len(text: &str, form: &str) -> Option<usize> {
    let mut rest = text;
    for character in form.chars().filter(|&c| c != ' ') {
        rest = rest.trim_start_matches(' ').strip_prefix(character)?;
    }
    Some(text.len() - rest.len())
}

/// Copies a sentence's words from `first` on to a passage, until either ends. Returns how many.
fn copy_words(sentence: &Passage, first: usize, passage: &mut Passage) -> Result<usize> {
    let base = passage.words.len();
    // The words of a contraction share its span.
    for token in sentence.words[first..].chunk_by(|a, b| a.span == b.span) {
        let rest = passage.text[parsed_len(passage)..].trim_start_matches(' ');
        if rest.is_empty() {
            break;
        }
        let (start, form) =
            (passage.text.len() - rest.len(), &sentence.text[token[0].span.clone()]);
        let len = spelled_len(rest, form).ok_or_else(|| {
            let (Place { file, line }, form, rest) = (&passage.place, excerpt(form), excerpt(rest));
            sentence.place.error(format_args!(
                "the parse has {form} where the context of {file}:{line} has {rest}. {REMEDY}"
            ))
        })?;
        passage.words.extend(token.iter().map(|word| Word { span: start..start + len, ..*word }));
    }
    // A sentence may run on into the next passage, and heads cannot follow it there.
    let copied = first..first + passage.words.len() - base;
    for word in &mut passage.words[base..] {
        word.head = word.head.filter(|head| copied.contains(head)).map(|head| base + head - first);
    }
    Ok(copied.len())
}

fn parsed_len(passage: &Passage) -> usize {
    passage.words.last().map_or(0, |word| word.span.end)
}

impl Corpus {
    /// Gives the passages their lemmas, parts of speech, chunks and dependencies, from the CoNLL-U
    /// that a parser made of what [`write_contexts`](Self::write_contexts) wrote.
    pub fn add_parses(&mut self, inputs: &[Input]) -> Result<()> {
        let mut run = RunOptions::default();
        run.read.format = Some(Format::Conllu);
        // No sentence can be passed over, so the advice to do so is left out.
        let parses = Self::read(inputs, &run).map_err(|error| Error::Data(error.brief()))?;
        self.passages.iter_mut().for_each(|passage| passage.words.clear());
        let mut passages = self.passages.iter_mut().filter(|it| !it.text.is_empty()).peekable();
        for sentence in &parses.passages {
            let mut copied = 0;
            while copied < sentence.words.len() {
                let surplus = format_args!("the parses go on after the last context. {REMEDY}");
                let passage = passages.peek_mut().ok_or_else(|| sentence.place.error(surplus))?;
                copied += copy_words(sentence, copied, passage)?;
                passages.next_if(|it| it.text[parsed_len(it)..].trim_start_matches(' ').is_empty());
            }
        }
        let lack = format_args!("the parses end before this context does. {REMEDY}");
        passages.next().map_or(Ok(()), |unparsed| Err(unparsed.place.error(lack)))
    }
}
