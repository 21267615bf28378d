//! Unknown text counts against confidence.
//!
//! A text's coverage is the share of it that is in words that the model knows. Where that is far
//! below the coverage of held-out training records, the text is not of their kind, and its
//! probabilities are drawn toward the prior.

use std::ops::Range;

use fearless_simd::{prelude::*, u32x8};
use serde::{Deserialize, Serialize};

use super::table::NO_ROW;
use crate::features::hash::{LETTERS_MASK, LETTERS_SHIFT, letters};

/// A few words are often all unknown by chance. So a short record that has a letter is taken to
/// have up to this many more, with the usual coverage. They fall to none at `SHORT_TOKENS`.
const SMOOTHING_LETTERS: f32 = 40.0;
const SHORT_TOKENS: u32 = 64;
/// Headers, signatures and markup are less of what a page says than their size suggests, so a
/// piece's size counts for this much when it is not trusted at all.
const LEAST_SIZE: f32 = 0.7;
/// What a text keeps of its own probabilities at worst, so that its labels keep their order.
const LEAST_TRUST: f32 = 0.1;

/// Sums of [`letters`] over a text's distinct tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Letters {
    /// In the tokens that the model knows.
    pub known: u32,
    /// In all.
    pub all: u32,
    /// How many tokens have none, which are numbers and signs. Each counts as one unknown letter.
    pub signs: u32,
}

impl Letters {
    pub fn add(&mut self, key: u64, is_known: bool) {
        self.known += letters(key) * u32::from(is_known);
        self.all += letters(key);
        self.signs += u32::from(letters(key) == 0);
    }

    /// Adds up the tokens in `range`. Eight keys and rows must be readable past it.
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, keys: &[u64], rows: &[u32], range: Range<usize>) -> Self {
        const { assert!(LETTERS_SHIFT == 32) };
        let zeros = u32x8::splat(simd, 0);
        let (mut known, mut all, mut words) = (zeros, zeros, zeros);
        let (halves, lanes): (&[u32], _) =
            (bytemuck::cast_slice(keys), u32x8::from_slice(simd, &[0, 1, 2, 3, 4, 5, 6, 7]));
        for at in range.clone().step_by(8) {
            let halves = &halves[2 * at..2 * at + 16];
            let tops = u32x8::from_slice(simd, &halves[..8])
                .unzip_high(u32x8::from_slice(simd, &halves[8..]));
            let is_wanted = lanes.simd_lt((range.end - at) as u32);
            let letters = is_wanted.select(tops & (LETTERS_MASK >> LETTERS_SHIFT) as u32, zeros);
            let is_unknown = u32x8::from_slice(simd, &rows[at..at + 8]).simd_eq(NO_ROW);
            known += is_unknown.select(zeros, letters);
            all += letters;
            words += letters.min(1);
        }
        let signs = range.len() as u32 - words.reduce_sum();
        Self { known: known.reduce_sum(), all: all.reduce_sum(), signs }
    }

    pub fn coverage(self) -> f32 {
        self.known as f32 / (self.all + self.signs).max(1) as f32
    }
}

/// How far a text's probabilities are drawn toward the prior: from 0, not at all, to 255.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Doubt(pub u8);

impl Doubt {
    pub const NONE: Self = Self(0);

    /// The weight of the text's own probabilities.
    #[inline]
    pub fn trust(self) -> f32 {
        1.0 - (1.0 - LEAST_TRUST) * f32::from(self.0) / f32::from(u8::MAX)
    }

    /// What a piece of this size weighs in its record.
    #[inline]
    pub fn weigh(self, size: usize) -> f64 {
        size as f64 * f64::from(LEAST_SIZE + (1.0 - LEAST_SIZE) * self.trust())
    }
}

/// What coverage a model expects, which it learned from held-out records.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CoverageCurve {
    /// The median.
    pub usual: f32,
    /// From this coverage up there is no doubt.
    pub high: f32,
    /// From this one down there is the most.
    pub low: f32,
    /// Whether the prior is even, as `--balance` makes it, and not the labels' shares.
    pub is_balanced: bool,
}

impl CoverageCurve {
    /// The doubt about a piece of a record. `tokens` gives the length of the record.
    #[inline(always)]
    pub fn doubt(&self, letters: Letters, tokens: impl FnOnce() -> u32) -> Doubt {
        if letters.known as f32 >= self.high * (letters.all + letters.signs) as f32 {
            return Doubt::NONE;
        }
        let lacking = if letters.all > 0 { SHORT_TOKENS.saturating_sub(tokens()) } else { 0 };
        let extra = SMOOTHING_LETTERS * lacking as f32 / SHORT_TOKENS as f32;
        let known = letters.known as f32 + extra * self.usual;
        let all = (letters.all + letters.signs) as f32 + extra;
        // The cast gives 0 above `high`, and 255 below `low`.
        Doubt((f32::from(u8::MAX) * (self.high - known / all) / (self.high - self.low)) as u8)
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::SimdLevel;
    use crate::features::hash::scramble;

    #[test]
    fn vector_sums_are_the_plain_ones() {
        let keys: Vec<u64> = (0..60).map(|n| scramble(n, 0)).collect();
        let rows: Vec<u32> = (0..60).map(|n| n % 3).collect();
        for (simd, range) in SimdLevel::available()
            .into_iter()
            .flat_map(|simd| [0..0, 3..4, 1..9, 5..52].map(|range| (simd, range)))
        {
            let mut plain = Letters::default();
            range.clone().for_each(|at| plain.add(keys[at], rows[at] != NO_ROW));
            assert_eq!(
                dispatch!(simd.level, simd => Letters::of(simd, &keys, &rows, range)),
                plain
            );
        }
    }
}
