//! Several models in one pass. Those whose settings agree share their tokens and features.

use super::results::{BatchResults, Tagger};
use super::scorer::Scorer;
use crate::features::{Extractor, FeatureSettings};
use crate::record::Batch;
use crate::vector::simd::SimdLevel;

/// One thread's scratch for all the taggers.
pub struct MultiScorer<'m> {
    taggers: &'m [Tagger<'m>],
    /// One for each `--chars` in use, with the longest `--ngrams` that goes with it.
    extractors: Vec<(FeatureSettings, Extractor)>,
    scorers: Vec<Scorer<'m>>,
}

impl<'m> MultiScorer<'m> {
    pub fn new(taggers: &'m [Tagger<'m>]) -> Self {
        let simd = SimdLevel::current();
        let mut all: Vec<_> = taggers.iter().map(|tagger| tagger.model.settings()).collect();
        all.sort_by_key(|settings| (settings.chars, std::cmp::Reverse(settings.ngrams)));
        all.dedup_by_key(|settings| settings.chars);
        Self {
            taggers,
            extractors: all
                .into_iter()
                .map(|settings| (settings, Extractor::new(settings, simd)))
                .collect(),
            scorers: taggers.iter().map(|tagger| Scorer::new(tagger.model, simd)).collect(),
        }
    }

    /// Replaces each tagger's results with those on `batch`.
    pub fn score(&mut self, batch: &Batch, results: &mut [BatchResults]) {
        for (shared, extractor) in &mut self.extractors {
            let (sequences, chars) = extractor.extract(batch).split_at(shared.ngrams.into());
            for ((tagger, scorer), results) in
                self.taggers.iter().zip(&mut self.scorers).zip(&mut *results)
            {
                let settings = tagger.model.settings();
                if settings.chars != shared.chars {
                    continue;
                }
                results.clear();
                scorer.score_batch(
                    (batch.len(), Some(batch)),
                    sequences[..settings.ngrams.into()].iter().chain(chars),
                    |_, scores| results.push(tagger, scores),
                );
            }
        }
    }
}
