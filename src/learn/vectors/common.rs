//! Which of a file's words are common.
//!
//! Most files list their words by falling frequency, but not all do, and none says so. Vectors
//! themselves show how common a word is. So a linear discriminant of the vector and the place in the
//! file learns to tell the training text's words from the rest, and ranks all words.

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::algebra::Symmetric;
use super::table::{Vocabulary, WordVectors};
use crate::vector::math::{add_scaled, dot, ln};
use crate::vector::simd::SimdLevel;

/// The file's covariance is estimated from about this many words.
const SAMPLED: usize = 8192;
/// As a share of the mean variance.
const RIDGE: f32 = 0.1;

/// The tokens, the likeliest to occur first. `frequencies` has their counts in the training text.
pub fn ranked(vectors: &WordVectors, vocabulary: &Vocabulary, frequencies: &[u32]) -> Vec<u32> {
    let (width, tokens, level) = (vectors.width(), frequencies.len(), SimdLevel::current().level);
    let spread = 1.0 / (width as f32).sqrt();
    let describe = |token: usize, row: &mut [f32]| {
        row.fill(0.0);
        vectors.add_to(row, 1.0, vocabulary.words[token]);
        row[width - 1] = spread * ln((token + 100) as f32 / tokens as f32);
    };
    let mean = |tokens: &mut dyn Iterator<Item = usize>| {
        let (mut sum, mut row, mut count) = (vec![0.0; width], vec![0.0; width], 0.0f32);
        for token in tokens {
            describe(token, &mut row);
            add_scaled(&mut sum, 1.0, &row);
            count += 1.0;
        }
        Vec::from_iter(sum.into_iter().map(|sum| sum / count.max(1.0)))
    };
    let sampled = || (0..tokens).step_by(tokens / SAMPLED + 1);
    let (of_file, mut difference) =
        (mean(&mut sampled()), mean(&mut (0..tokens).filter(|&token| frequencies[token] > 0)));
    add_scaled(&mut difference, -1.0, &of_file);
    let direction = dispatch!(level, _ => {
        let (mut scatter, mut row) = (Symmetric::zeros(width), vec![0.0; width]);
        for token in sampled() {
            describe(token, &mut row);
            add_scaled(&mut row, -1.0, &of_file);
            scatter.add_outer(1.0, &row);
        }
        let ridge = RIDGE * scatter.trace().max(1.0) / width as f32;
        scatter.factor(ridge).solve(&difference)
    });

    let score = |row: &mut Vec<f32>, token| {
        describe(token, row);
        // A word of one record may be a name or a slip, and gets no favour.
        (Some(frequencies[token]).filter(|&count| count > 1), dot(row, &direction), token as u32)
    };
    let mut scored: Vec<_> =
        (0..tokens).into_par_iter().map_init(|| vec![0.0; width], score).collect();
    scored.par_sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    scored.into_iter().map(|(.., token)| token).collect()
}
