//! Judges unknown words by their spelling.
//!
//! A model's last group may hold character windows. A record's features in it are the distinct
//! windows of the tokens that the first group does not know, so known words cost nothing.

use fearless_simd::{dispatch, prelude::*, u32x8};
use rustc_hash::FxHashMap;

use super::table::NO_ROW;
use crate::features::spelling::for_each_window;
use crate::features::{Extractor, GroupKeys, KeyLists};
use crate::vector::simd::SimdLevel;
use crate::vector::slices::{Lists, scratch};

/// One thread's scratch.
pub struct Speller {
    simd: SimdLevel,
    /// The positions of the unknown tokens.
    unknown: Vec<u32>,
    windows: KeyLists,
    names: FxHashMap<u64, Vec<u8>>,
}

/// Writes the positions of the unknown features among the first `len` of padded rows, and returns
/// how many there are.
#[inline(always)]
fn find_unknown<S: Simd>(simd: S, rows: &[u32], len: usize, positions: &mut [u32]) -> usize {
    let (mut count, lanes) = (0, u32x8::from_slice(simd, &[0, 1, 2, 3, 4, 5, 6, 7]));
    for at in (0..len).step_by(8) {
        let here = lanes + at as u32;
        let is_unknown =
            u32x8::from_slice(simd, &rows[at..at + 8]).simd_eq(NO_ROW) & here.simd_lt(len as u32);
        here.compress(is_unknown).store_slice(&mut positions[count..count + 8]);
        count += is_unknown.to_bitmask().count_ones() as usize;
    }
    count
}

impl Speller {
    pub fn new(simd: SimdLevel) -> Self {
        Self {
            simd,
            unknown: Vec::new(),
            windows: KeyLists::new(simd),
            names: FxHashMap::default(),
        }
    }

    /// Lists the windows of each record's unknown tokens, given the padded rows of the tokens that
    /// `extractor` has found.
    pub fn spell(&mut self, extractor: &Extractor, tokens: &Lists<u32>) {
        let len = tokens.ends.last().map_or(0, |&end| end as usize);
        let unknown = scratch(&mut self.unknown, len + 8);
        let count =
            dispatch!(self.simd.level, simd => find_unknown(simd, &tokens.items, len, unknown));
        let (keys, mut rest) = (&mut self.windows.start(1)[0], unknown[..count].iter().peekable());
        for end in &tokens.ends {
            while let Some(&position) = rest.next_if(|&position| position < end) {
                let word = extractor.token(position as usize);
                for_each_window(word, |key, _| keys.items.push(key));
            }
            keys.close();
        }
        self.windows.finish(|_| false);

        self.names.clear();
        for &position in unknown[..count].iter().take_while(|_| extractor.is_named()) {
            let word = extractor.token(position as usize);
            let marked = [b"<", word, b">"].concat();
            for_each_window(word, |key, bytes| {
                drop(self.names.insert(key, marked[bytes].to_vec()))
            });
        }
    }

    /// The windows that were last listed.
    pub fn windows(&self) -> &GroupKeys {
        &self.windows.groups()[0]
    }

    /// The text of the window at a position among them, if their batch was extracted with names.
    pub fn name(&self, position: usize) -> &[u8] {
        &self.names[&self.windows().all()[position]]
    }
}
