//! A record's senses as JSON.

use std::ops::Range;
use std::sync::OnceLock;

use super::Found;
use crate::Result;
use crate::output::annotate::json::quoted;
use crate::output::number::push_score;
use crate::wsd::model::{Rule, SenseModel};

/// Writes lists of senses.
pub struct JsonSenses<'m> {
    model: &'m SenseModel,
    /// By word, once it has been met, and by class: what stands between the text and the score.
    middles: Vec<OnceLock<Box<[Box<str>]>>>,
}

#[inline]
fn push_number(out: &mut Vec<u8>, name: &[u8], number: usize) {
    out.extend_from_slice(name);
    serde_json::to_writer(out, &number).expect("a vector takes any bytes");
}

fn characters(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}

impl<'m> JsonSenses<'m> {
    pub fn new(model: &'m SenseModel) -> Self {
        Self { model, middles: (0..model.items()).map(|_| OnceLock::new()).collect() }
    }

    #[inline]
    fn middle(&self, found: &Found) -> Result<&str> {
        let slot = &self.middles[found.word as usize];
        if let Some(middles) = slot.get() {
            return Ok(&middles[found.class as usize]);
        }
        let word = self.model.word(found.word)?;
        let classes =
            if let Rule::Classifier(model) = &word.rule { model.labels().len() } else { 1 };
        let middle = |class| {
            let (item, sense) = (quoted(&word.item), quoted(word.sense(class)));
            format!(",\"word\":{item},\"sense\":{sense},\"score\":").into()
        };
        Ok(&slot.get_or_init(|| (0..classes as u32).map(middle).collect())[found.class as usize])
    }

    /// Appends the list of a record's senses. Each occurrence comes with its bytes in `text`, and
    /// is given its place in code points.
    #[inline]
    pub fn push<'f>(
        &self,
        out: &mut Vec<u8>,
        text: &[u8],
        found: impl Iterator<Item = (&'f Found, Range<usize>)>,
    ) -> Result<()> {
        let (is_ascii, mut passed) = (text.is_ascii(), (0, 0));
        let mut place = |offset: usize| {
            let place =
                if is_ascii { offset } else { passed.1 + characters(&text[passed.0..offset]) };
            passed = (offset, place);
            place
        };
        out.push(b'[');
        for (index, (found, span)) in found.enumerate() {
            out.extend((index > 0).then_some(b','));
            out.extend_from_slice(b"{\"text\":");
            let written = &text[span.clone()];
            // What JSON escapes is a token by itself, or lies between tokens.
            if found.at.len() == 1 && written.len() > 1 {
                out.push(b'"');
                out.extend_from_slice(written);
                out.push(b'"');
            } else {
                out.extend_from_slice(quoted(&String::from_utf8_lossy(written)).as_bytes());
            }
            out.extend_from_slice(self.middle(found)?.as_bytes());
            push_score(out, found.score.into());
            push_number(out, b",\"start\":", place(span.start));
            push_number(out, b",\"end\":", place(span.end));
            out.push(b'}');
        }
        out.push(b']');
        Ok(())
    }
}
