//! Sampled records as points: the weighted sum of their words' vectors, over the root of their number.
//!
//! That is how the kernel adds up weights, so whatever is linear in a point folds into them.

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::discriminant::{FOLDS, Points};
use super::table::{Vocabulary, WordVectors};
use crate::learn::counts::SampleRecord;
use crate::model::counts::class_cells;
use crate::vector::math::{add_scaled, dot, ln};
use crate::vector::simd::SimdLevel;
use crate::vector::slices::Lists;

/// What each token adds to a point.
pub struct Embedding<'a> {
    vectors: &'a WordVectors,
    vocabulary: &'a Vocabulary,
    /// By token: how many of the records have it.
    frequencies: &'a [u32],
    records: usize,
    /// The mean vector of the text, which says nothing of any one record.
    centre: Vec<f32>,
    scale: f32,
}

impl<'a> Embedding<'a> {
    pub fn new(
        (vectors, vocabulary): (&'a WordVectors, &'a Vocabulary),
        frequencies: &'a [u32],
        records: usize,
    ) -> Self {
        let mut centre = vec![0.0; vectors.width()];
        let mut embedding =
            Self { vectors, vocabulary, frequencies, records, centre: Vec::new(), scale: 1.0 };
        let seen = || frequencies.iter().zip(&vocabulary.words).filter(|it| *it.0 > 0);
        let weight = |count: u32| count as f32 * embedding.weight(count - 1);
        let total: f64 = seen().map(|(&count, _)| f64::from(weight(count))).sum();
        seen().for_each(|(&count, &word)| {
            vectors.add_to(&mut centre, weight(count) / total as f32, word)
        });
        embedding.centre = centre;
        embedding
    }

    /// The square root of the inverse document frequency.
    #[inline(always)]
    fn weight(&self, frequency: u32) -> f32 {
        self.scale * ln((self.records + 1) as f32 / (frequency as f32 + 0.5)).sqrt()
    }

    /// Sets `point` to the sum for some tokens, times `factor`. `own` is 1 if they are a sampled
    /// record's, whose words should be as rare as those of a new record.
    #[inline(always)]
    pub fn sum(&self, tokens: &[u32], own: u32, factor: f32, point: &mut [f32]) {
        let mut total = 0.0;
        point.fill(0.0);
        for &token in tokens {
            let weight = factor * self.weight(self.frequencies[token as usize] - own);
            self.vectors.add_to(point, weight, self.vocabulary.words[token as usize]);
            total += weight;
        }
        add_scaled(point, -total, &self.centre);
    }

    /// The points of records, given the tokens of each and the number of its known words. It also
    /// sets the scale, so that their mean square length is 1.
    pub fn points(&mut self, tokens: &Lists<u32>, known: &[u32]) -> Vec<f32> {
        let (width, level) = (self.centre.len(), SimdLevel::current().level);
        let mut values = vec![0.0; tokens.len() * width];
        values.par_chunks_mut(width).enumerate().with_min_len(64).for_each(|(at, point)| {
            let factor = 1.0 / (known[at].max(1) as f32).sqrt();
            dispatch!(level, _ => self.sum(tokens.get(at), 1, factor, point));
        });
        let squares: f64 = values.chunks(width).map(|point| f64::from(dot(point, point))).sum();
        self.scale = (tokens.len() as f64 / squares.max(1e-6)).sqrt() as f32;
        values.iter_mut().for_each(|value| *value *= self.scale);
        values
    }
}

/// Labels the points of some records, and deals them out to folds. Each class is dealt in turn, so
/// that a small one loses few records at a time. A record stays with the earlier one that `roots`
/// names, of which it is a near copy.
pub fn labelled(
    values: Vec<f32>,
    records: &[&SampleRecord],
    roots: &[u32],
    classes: usize,
) -> Points {
    let (mut labels, mut folds) = (Lists::default(), Vec::<u8>::new());
    let mut dealt: Vec<usize> = (0..classes).collect();
    let mut of_root = rustc_hash::FxHashMap::default();
    for (record, root) in records.iter().zip(roots) {
        let cells = class_cells(&record.row);
        let total: f64 = cells.iter().map(|cell| cell.amount()).sum();
        labels
            .items
            .extend(cells.iter().map(|it| (it.class() as u32, (it.amount() / total) as f32)));
        labels.close();
        folds.push(*of_root.entry(root).or_insert_with(|| {
            let turn = &mut dealt[cells.first().map_or(0, |cell| cell.class())];
            *turn += 1;
            (*turn % FOLDS) as u8
        }));
    }
    Points { width: values.len() / records.len(), classes, values, labels, folds }
}
