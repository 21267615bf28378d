//! The two ways to cut a sentence into the tokens that links count.

use std::ops::Range;

use crate::record::is_space;
use crate::wsd::describe::Tokenised;

/// What the numbers in links count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Splitting {
    /// The tokens that classifiers use, with punctuation on its own.
    Tokens,
    /// Whatever stands between white space.
    Spaces,
}

/// Scratch for cutting sentences.
#[derive(Default)]
pub struct Splitter {
    text: Tokenised,
    spans: Vec<Range<usize>>,
}

impl Splitter {
    /// The bytes of each token of `text`.
    pub fn split(&mut self, text: &str, splitting: Splitting) -> &[Range<usize>] {
        self.spans.clear();
        match splitting {
            Splitting::Tokens => {
                // Text that is past the limit for a record has no tokens.
                let count = self.text.load(text).map_or(0, <[_]>::len);
                self.spans.extend((0..count).map(|at| self.text.tokens.span(at)));
            }
            Splitting::Spaces => {
                let words = text.split(is_space).filter(|word| !word.is_empty());
                self.spans.extend(words.map(|word| {
                    let start = word.as_ptr().addr() - text.as_ptr().addr();
                    start..start + word.len()
                }));
            }
        }
        &self.spans
    }
}
