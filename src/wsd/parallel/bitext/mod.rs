//! Two files whose sentences translate each other, in blocks that threads take in any order.
//!
//! Only the vocabularies are in memory. Arrays of two hold the source and then the target.

mod notes;
mod side;
mod splitter;
mod spool;
mod vocabulary;

use std::fmt;

pub(super) use notes::{Annotated, Note};
pub(super) use splitter::Splitter;
pub use splitter::Splitting;
pub(super) use spool::Spool;
pub(super) use vocabulary::Vocabulary;

use crate::vector::slices::Lists;
use crate::{Error, Input, Output, Result, RunOptions, Stage};
use side::{NOT_TEXT, Side, TOO_LONG};

/// The most tokens in a sentence that is aligned. The work grows with the square of the length.
pub const MAX_TOKENS: usize = 1024;
pub(super) const BLOCK_PAIRS: usize = 256;

/// A parallel text that has been read and checked.
pub struct Bitext {
    pub(super) sides: [Side; 2],
    pairs: u64,
    /// The pairs of a source token and a target token, over all sentences.
    pub(super) cells: u64,
    left_out: Vec<LeftOut>,
}

/// Sentence pairs that keep their places, but get no links.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeftOut {
    /// How many there are.
    pub pairs: u64,
    /// What is wrong with one of each pair's sentences.
    pub reason: String,
    /// The file and the sentence's number, for the first of them.
    pub first: (String, u64),
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { pairs, reason, first: (name, line) } = self;
        let subject = if *pairs == 1 { "pair is" } else { "pairs are" };
        write!(f, "{pairs} {subject} left unaligned because a sentence {reason}")?;
        write!(f, "; the first is {name}:{line}")
    }
}

fn flaw(words: &[u32]) -> Option<String> {
    match words {
        [] => Some("is empty".into()),
        [TOO_LONG] => Some(format!("is too long (the limit is {MAX_TOKENS} tokens)")),
        [NOT_TEXT] => Some("is not valid UTF-8".into()),
        _ => None,
    }
}

/// Whether both sentences of a pair have words.
pub(super) fn is_usable(pair: [&[u32]; 2]) -> bool {
    pair.iter().all(|words| flaw(words).is_none())
}

/// The two sides' lists for a block of sentence pairs.
pub(super) struct Block<T> {
    lists: [Lists<T>; 2],
    /// The number of the first pair in the whole text, from 0.
    pub first: u64,
}

impl<T: Copy> Block<T> {
    pub fn pairs(&self) -> impl Iterator<Item = [&[T]; 2]> {
        self.lists[0].iter().zip(self.lists[1].iter()).map(<[_; 2]>::from)
    }
}

impl Block<u8> {
    pub fn texts(&self) -> impl Iterator<Item = [&str; 2]> {
        self.pairs().map(|pair| pair.map(|text| simdutf8::basic::from_utf8(text).unwrap_or("")))
    }
}

impl Bitext {
    /// Reads two files with a sentence on each line. CoNLL-U is read too, with its own tokens.
    pub fn read(
        source: &Input,
        target: &Input,
        splitting: Splitting,
        run: &RunOptions,
    ) -> Result<Self> {
        if matches!((source, target), (Input::Stdin, Input::Stdin)) {
            return Err(Error::Options("only one of the two texts can come from stdin".into()));
        }
        let read = |input| Side::read(input, splitting, run);
        let (source, target) =
            run.in_pool(Stage::Features, || Ok(rayon::join(|| read(source), || read(target))))?;
        let sides = [source?, target?];
        let [source, target] = &sides;
        // Blank lines at the end of one file shift nothing.
        let pairs = source.sentences.min(target.sentences);
        if source.last_filled.max(target.last_filled) > pairs {
            return Err(Error::Data(format!(
                "{} has {} lines and {} has {}. Each line must translate the same line of the other",
                source.name, source.sentences, target.name, target.sentences
            )));
        }
        let mut bitext = Self { sides, pairs, cells: 0, left_out: Vec::new() };
        (0..bitext.blocks()).try_for_each(|block| bitext.survey(block))?;
        Ok(bitext)
    }

    fn survey(&mut self, block: usize) -> Result<()> {
        let block = self.words(block)?;
        for (line, pair) in (block.first + 1..).zip(block.pairs()) {
            let Some((side, reason)) = (0..2).find_map(|side| Some((side, flaw(pair[side])?)))
            else {
                self.cells += (pair[0].len() * pair[1].len()) as u64;
                continue;
            };
            match self.left_out.iter_mut().find(|known| known.reason == reason) {
                Some(known) => known.pairs += 1,
                None => {
                    let first = (self.sides[side].name.clone(), line);
                    self.left_out.push(LeftOut { pairs: 1, reason, first });
                }
            }
        }
        Ok(())
    }

    /// The number of sentence pairs.
    pub fn pairs(&self) -> u64 {
        self.pairs
    }

    /// The pairs that cannot be aligned, by reason.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.left_out
    }

    /// Writes each pair's tokens as `source ||| target`, which other aligners read.
    pub fn write_tokens(&self, mut output: Output) -> Result<()> {
        let mut splitter = Splitter::default();
        for block in 0..self.blocks() {
            let mut out = String::new();
            for pair in self.text(block)?.texts() {
                for ((text, side), end) in pair.iter().zip(&self.sides).zip([" ||| ", "\n"]) {
                    for (at, span) in splitter.split(text, side.splitting).iter().enumerate() {
                        out.extend([if at == 0 { "" } else { " " }, &text[span.clone()]]);
                    }
                    out.push_str(end);
                }
            }
            output.push(out)?;
        }
        output.finish()
    }

    pub(super) fn blocks(&self) -> usize {
        (self.pairs as usize).div_ceil(BLOCK_PAIRS)
    }

    pub(super) fn words(&self, block: usize) -> Result<Block<u32>> {
        self.block(block, |side| &side.words)
    }

    pub(super) fn text(&self, block: usize) -> Result<Block<u8>> {
        self.block(block, |side| &side.text)
    }

    pub(super) fn notes(&self, block: usize) -> Result<Block<u8>> {
        self.block(block, |side| &side.notes)
    }

    fn block<T: bytemuck::Pod>(&self, at: usize, of: fn(&Side) -> &Spool<T>) -> Result<Block<T>> {
        let lists = [of(&self.sides[0]).get(at)?, of(&self.sides[1]).get(at)?];
        Ok(Block { lists, first: (at * BLOCK_PAIRS) as u64 })
    }
}
