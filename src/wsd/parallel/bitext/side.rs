//! One language's half of a parallel text, read once and kept on disk.

use super::notes::Annotated;
use super::spool::Spool;
use super::{BLOCK_PAIRS, MAX_TOKENS, Splitter, Splitting, Vocabulary};
use crate::vector::slices::Lists;
use crate::wsd::parallel::lines::Lines;
use crate::{Error, Fault, Input, OnError, Result, RunOptions};

/// A longer line is too long whatever its tokens are, and is not cut into them.
const MAX_LINE_BYTES: usize = 64 * MAX_TOKENS;

/// Stand in place of a sentence's words.
pub const TOO_LONG: u32 = u32::MAX;
pub const NOT_TEXT: u32 = u32::MAX - 1;

pub struct Side {
    pub name: String,
    pub splitting: Splitting,
    pub vocabulary: Vocabulary,
    /// Each sentence's words, by number.
    pub words: Spool<u32>,
    /// Each sentence as it was written.
    pub text: Spool<u8>,
    /// Each sentence's `Annotated::notes`, which are empty unless it is from CoNLL-U.
    pub notes: Spool<u8>,
    pub sentences: u64,
    /// The number of the last sentence that is not empty.
    pub last_filled: u64,
}

/// The block that is being filled.
#[derive(Default)]
struct Open {
    words: Lists<u32>,
    text: Lists<u8>,
    notes: Lists<u8>,
    splitter: Splitter,
}

impl Side {
    pub fn read(input: &Input, splitting: Splitting, run: &RunOptions) -> Result<Self> {
        let (mut lines, mut open) = (Lines::open(input, run)?, Open::default());
        let mut side = Self {
            name: input.to_string(),
            splitting: if lines.is_conllu { Splitting::Spaces } else { splitting },
            vocabulary: Vocabulary::default(),
            words: Spool::new()?,
            text: Spool::new()?,
            notes: Spool::new()?,
            sentences: 0,
            last_filled: 0,
        };
        while lines.is_conllu
            && let Some(sentence) = Annotated::read(&mut lines)?
        {
            open.notes.items.extend_from_slice(sentence.notes.as_bytes());
            side.add(Some(sentence.text.trim_end()), &mut open)?;
        }
        while lines.advance()? {
            let text = lines.text().ok();
            if text.is_none() && run.on_error == OnError::Stop {
                let (name, line) = (side.name, lines.number());
                return Err(Error::Record { name, line, fault: Fault::NotUtf8 });
            }
            side.add(text, &mut open)?;
        }
        side.close(&mut open)?;
        Ok(side)
    }

    fn add(&mut self, text: Option<&str>, open: &mut Open) -> Result<()> {
        self.sentences += 1;
        if text != Some("") {
            self.last_filled = self.sentences;
        }
        let kept = text.filter(|text| text.len() <= MAX_LINE_BYTES);
        let spans = kept.map(|text| open.splitter.split(text, self.splitting));
        match kept.zip(spans).filter(|(_, spans)| spans.len() <= MAX_TOKENS) {
            Some((text, spans)) => {
                let words = spans.iter().map(|span| self.vocabulary.add(&text[span.clone()]));
                open.words.items.extend(words);
                open.text.items.extend_from_slice(text.as_bytes());
            }
            None => open.words.items.push(if text.is_some() { TOO_LONG } else { NOT_TEXT }),
        }
        open.words.close();
        open.text.close();
        open.notes.close();
        if open.words.len() == BLOCK_PAIRS { self.close(open) } else { Ok(()) }
    }

    fn close(&self, open: &mut Open) -> Result<()> {
        let block = (self.sentences as usize - open.words.len()) / BLOCK_PAIRS;
        self.notes.put(block, &std::mem::take(&mut open.notes))?;
        self.words.put(block, &std::mem::take(&mut open.words))?;
        self.text.put(block, &std::mem::take(&mut open.text))
    }
}
