//! Finds the known words in running text: the longest form that starts at each token.

use std::ops::Range;

use fearless_simd::dispatch;
use rustc_hash::FxHashMap;

use super::context::form_key;
use crate::Result;
use crate::features::hash::sequence_key;
use crate::model::table::{self, Bucket, NO_ROW};
use crate::model::weights::{FeatureRun, Features};
use crate::spill::{Area, Budget};
use crate::vector::simd::SimdLevel;
use crate::vector::slices::scratch;

/// In a row: some longer form starts with these tokens. The other bits are one more than the
/// number of the form's word, or 0 if only longer forms are known.
const GOES_ON: u32 = 1;

/// The lookup table of some forms, each given as the keys of its tokens, with its word.
pub fn build<'a>(forms: impl Iterator<Item = (&'a [u64], u32)>) -> Result<Area> {
    let mut rows = FxHashMap::<u64, u32>::default();
    for (tokens, word) in forms {
        *rows.entry(form_key(tokens)).or_default() |= (word + 1) << 1;
        (1..tokens.len())
            .for_each(|len| *rows.entry(form_key(&tokens[..len])).or_default() |= GOES_ON);
    }
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort_unstable();
    let (keys, stored): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    let run = FeatureRun { rows: (0..keys.len() as u32).collect(), keys, ..FeatureRun::default() };
    let budget = Budget::new(Some(u64::MAX));
    table::build(
        &budget,
        &Features { len: stored.len(), runs: vec![budget.keep(run)?] },
        &stored,
        false,
    )
}

/// A table of forms, and the scratch to search with it.
pub struct Lexicon<'m> {
    buckets: &'m [Bucket],
    simd: SimdLevel,
    /// By token of the loaded text.
    rows: Vec<u32>,
}

fn word_of(row: u32) -> Option<u32> {
    (row >> 1).checked_sub(1)
}

impl<'m> Lexicon<'m> {
    pub fn new(buckets: &'m [Bucket]) -> Self {
        Self { buckets, simd: SimdLevel::current(), rows: Vec::new() }
    }

    fn row(&self, key: u64) -> u32 {
        dispatch!(self.simd.level, simd => table::find(simd, self.buckets, key))
    }

    /// The word that has exactly this form.
    pub fn word(&self, tokens: &[u64]) -> Option<u32> {
        word_of(self.row(form_key(tokens)))
    }

    /// Looks up all the tokens of a batch at once.
    pub fn load(&mut self, keys: &[u64]) {
        let rows = scratch(&mut self.rows, keys.len() + table::PADDING);
        dispatch!(self.simd.level, simd => table::find_rows(simd, self.buckets, keys, rows));
    }

    /// Calls `each` with the tokens and the word of every occurrence among some loaded tokens.
    #[inline]
    pub fn find(
        &self,
        keys: &[u64],
        within: Range<usize>,
        mut each: impl FnMut(Range<usize>, u32),
    ) {
        let Range { mut start, end } = within;
        while let Some(skipped) = self.rows[start..end].iter().position(|&row| row != NO_ROW) {
            start += skipped;
            let (mut key, mut row, mut next) = (keys[start], self.rows[start], start + 1);
            let mut longest = word_of(row).map(|word| (next, word));
            while row & GOES_ON != 0 && next < end {
                (key, next) = (sequence_key(key, keys[next]), next + 1);
                row = self.row(key);
                longest = word_of(row).map(|word| (next, word)).or(longest);
            }
            longest.inspect(|&(stop, word)| each(start..stop, word));
            start = longest.map_or(start + 1, |(stop, _)| stop);
        }
    }
}
