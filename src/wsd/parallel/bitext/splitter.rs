//! The two ways to cut a sentence into the tokens that links count.

use std::ops::Range;

use crate::features::{Tokens, is_space};
use crate::input::Batch;
use crate::simd::SimdLevel;

/// What the numbers in links count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Splitting {
    /// The tokens that classifiers use, with punctuation on its own.
    Tokens,
    /// Whatever stands between white space.
    Spaces,
}

/// Scratch for cutting sentences.
pub struct Splitter {
    batch: Batch,
    tokens: Tokens,
    spans: Vec<Range<usize>>,
}

impl Default for Splitter {
    fn default() -> Self {
        Self { batch: Batch::default(), tokens: Tokens::with_spans(), spans: Vec::new() }
    }
}

impl Splitter {
    /// The bytes of each token of `text`.
    pub fn split(&mut self, text: &str, splitting: Splitting) -> &[Range<usize>] {
        self.spans.clear();
        match splitting {
            Splitting::Tokens => {
                // Text that is past the limit for a record has no tokens.
                if self.batch.hold(text).is_ok() {
                    self.tokens.scan(SimdLevel::current(), &self.batch);
                    self.spans.extend((0..self.tokens.keys().len()).map(|at| self.tokens.span(at)));
                }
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
