//! Several models in one pass. Those whose settings agree share their tokens and features.

use super::scorer::Scorer;
use crate::features::{Extractor, FeatureSettings};
use crate::model::Model;
use crate::record::Batch;
use crate::vector::simd::SimdLevel;

/// A model under the name that it tags records with, and which of its scores are wanted besides the best.
pub struct Tagger<'m> {
    pub name: &'m str,
    pub model: &'m Model,
    /// Classes whose scores are worked out. The first `shown` of them are also written.
    pub tracked: Vec<usize>,
    pub shown: usize,
}

impl Tagger<'_> {
    /// The place of a class in `tracked`, where it is added if need be.
    pub fn track(&mut self, class: usize) -> usize {
        self.tracked.iter().position(|&tracked| tracked == class).unwrap_or_else(|| {
            self.tracked.push(class);
            self.tracked.len() - 1
        })
    }

    pub fn label(&self, class: usize) -> &str {
        &self.model.labels()[class].name
    }

    /// The names of the labels whose scores are written.
    pub fn shown_labels(&self) -> impl Iterator<Item = &str> {
        self.tracked[..self.shown].iter().map(|&class| self.label(class))
    }
}

/// What one model says of one record.
#[derive(Clone, Copy)]
pub struct Prediction<'a> {
    /// The record's label and its score, if it gets one.
    pub answer: Option<(usize, f64)>,
    /// Whether the model knew any of its features.
    pub known: bool,
    tracked: &'a [f64],
}

impl Prediction<'_> {
    #[inline]
    pub fn class(&self) -> Option<usize> {
        self.answer.map(|(class, _)| class)
    }

    #[inline]
    pub fn score(&self) -> Option<f64> {
        self.answer.map(|(_, score)| score)
    }

    /// The score of a tracked class. A record with no evidence has none.
    #[inline]
    pub fn tracked(&self, place: usize) -> Option<f64> {
        (self.known || self.answer.is_some()).then(|| self.tracked[place])
    }

    /// The scores of all tracked classes.
    #[inline]
    pub fn all_tracked(&self) -> impl ExactSizeIterator<Item = Option<f64>> {
        (0..self.tracked.len()).map(|place| self.tracked(place))
    }
}

/// What one model says of a batch.
#[derive(Default)]
pub struct BatchResults {
    best: Vec<(Option<u32>, bool, f64)>,
    tracked: Vec<f64>,
    stride: usize,
}

impl BatchResults {
    #[inline]
    pub fn of(&self, record: usize) -> Prediction<'_> {
        let (best, known, score) = self.best[record];
        Prediction {
            answer: best.map(|best| (best as usize, score)),
            known,
            tracked: &self.tracked[record * self.stride..][..self.stride],
        }
    }
}

/// One thread's scratch for all the taggers.
pub struct MultiScorer<'m> {
    taggers: &'m [Tagger<'m>],
    /// One for each `--chars` in use, with the longest `--ngrams` that goes with it.
    extractors: Vec<(FeatureSettings, Extractor)>,
    scorers: Vec<Scorer<'m>>,
    results: Vec<BatchResults>,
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
            results: taggers
                .iter()
                .map(|tagger| BatchResults { stride: tagger.tracked.len(), ..Default::default() })
                .collect(),
        }
    }

    /// Each tagger's results on a batch.
    pub fn score(&mut self, batch: &Batch) -> &[BatchResults] {
        for (shared, extractor) in &mut self.extractors {
            let (sequences, chars) = extractor.extract(batch).split_at(shared.ngrams.into());
            for ((tagger, scorer), results) in
                self.taggers.iter().zip(&mut self.scorers).zip(&mut self.results)
            {
                let settings = tagger.model.settings();
                if settings.chars != shared.chars {
                    continue;
                }
                results.best.clear();
                results.tracked.clear();
                scorer.score_batch(
                    (batch.len(), Some(batch)),
                    sequences[..settings.ngrams.into()].iter().chain(chars),
                    |_, scores| {
                        results.best.push((
                            scores.answer().map(|class| class as u32),
                            scores.is_known(),
                            scores.score(scores.best()),
                        ));
                        results
                            .tracked
                            .extend(tagger.tracked.iter().map(|&class| scores.score(class)));
                    },
                );
            }
        }
        &self.results
    }
}
