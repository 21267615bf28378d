//! Several models in one pass. Those whose settings agree share their tokens and features.

use super::results::{BatchResults, Tagger};
use super::text_scorer::TextScorer;
use crate::features::SharedExtractors;
use crate::record::Batch;
use crate::vector::simd::SimdLevel;

/// One thread's scratch for all the taggers.
pub struct MultiScorer<'m> {
    taggers: &'m [Tagger<'m>],
    extractors: SharedExtractors,
    scorers: Vec<TextScorer<'m>>,
}

impl<'m> MultiScorer<'m> {
    pub fn new(taggers: &'m [Tagger<'m>]) -> Self {
        let simd = SimdLevel::current();
        Self {
            taggers,
            extractors: SharedExtractors::new(taggers.iter().map(|it| it.model.settings()), simd),
            scorers: taggers.iter().map(|tagger| TextScorer::new(tagger.model, simd)).collect(),
        }
    }

    /// Replaces each tagger's results with those on `batch`.
    pub fn score(&mut self, batch: &Batch, results: &mut [BatchResults]) {
        self.extractors.start();
        self.score_started(batch, results);
    }

    /// The same for a batch whose records are runs of the last one's, joined by white space, so
    /// that its tokens are known. `ends` says how many there are up to each run's end.
    pub fn score_joined(&mut self, batch: &Batch, ends: &[u32], results: &mut [BatchResults]) {
        self.extractors.join_records(ends);
        self.score_started(batch, results);
    }

    fn score_started(&mut self, batch: &Batch, results: &mut [BatchResults]) {
        let each = self.taggers.iter().zip(&mut self.scorers).zip(results);
        for (index, ((tagger, scorer), results)) in each.enumerate() {
            results.clear();
            let extractor = self.extractors.of(index);
            scorer.score_batch(extractor, batch, |_, scores| results.push(tagger, scores));
        }
    }
}
