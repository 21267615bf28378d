//! Several models in one pass. Those whose settings agree share their tokens and features.

use super::scorer::Scorer;
use crate::features::{Extractor, FeatureSettings};
use crate::model::Model;
use crate::record::Batch;
use crate::vector::simd::SimdLevel;

/// A model on a panel, and which of its scores are wanted besides the best.
pub struct Judge<'m> {
    pub name: &'m str,
    pub model: &'m Model,
    /// Classes whose scores are worked out. The first `shown` of them are also written.
    pub tracked: Vec<usize>,
    pub shown: usize,
}

impl Judge<'_> {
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
pub struct Verdict<'a> {
    pub best: usize,
    pub known: bool,
    pub score: f64,
    pub tracked: &'a [f64],
}

/// What one model says of a batch.
#[derive(Default)]
pub struct Verdicts {
    best: Vec<(u32, bool, f64)>,
    tracked: Vec<f64>,
    stride: usize,
}

impl Verdicts {
    #[inline]
    pub fn of(&self, record: usize) -> Verdict<'_> {
        let (best, known, score) = self.best[record];
        Verdict {
            best: best as usize,
            known,
            score,
            tracked: &self.tracked[record * self.stride..][..self.stride],
        }
    }
}

/// One thread's scratch for all the judges.
pub struct Panel<'m> {
    judges: &'m [Judge<'m>],
    /// One for each `--chars` in use, with the longest `--ngrams` that goes with it.
    extractors: Vec<(FeatureSettings, Extractor)>,
    scorers: Vec<Scorer<'m>>,
    verdicts: Vec<Verdicts>,
}

impl<'m> Panel<'m> {
    pub fn new(judges: &'m [Judge<'m>]) -> Self {
        let simd = SimdLevel::current();
        let mut all: Vec<_> = judges.iter().map(|judge| judge.model.settings()).collect();
        all.sort_by_key(|settings| (settings.chars, std::cmp::Reverse(settings.ngrams)));
        all.dedup_by_key(|settings| settings.chars);
        Self {
            judges,
            extractors: all
                .into_iter()
                .map(|settings| (settings, Extractor::new(settings, simd)))
                .collect(),
            scorers: judges.iter().map(|judge| Scorer::new(judge.model, simd)).collect(),
            verdicts: judges
                .iter()
                .map(|judge| Verdicts { stride: judge.tracked.len(), ..Default::default() })
                .collect(),
        }
    }

    /// Each judge's verdicts on a batch.
    pub fn judge(&mut self, batch: &Batch) -> &[Verdicts] {
        for (shared, extractor) in &mut self.extractors {
            let (sequences, chars) = extractor.extract(batch).split_at(shared.ngrams.into());
            for ((judge, scorer), verdicts) in
                self.judges.iter().zip(&mut self.scorers).zip(&mut self.verdicts)
            {
                let settings = judge.model.settings();
                if settings.chars != shared.chars {
                    continue;
                }
                verdicts.best.clear();
                verdicts.tracked.clear();
                scorer.score_batch(
                    batch.len(),
                    sequences[..settings.ngrams.into()].iter().chain(chars),
                    |_, scores| {
                        verdicts.best.push((
                            scores.best() as u32,
                            scores.is_known(),
                            scores.score(scores.best()),
                        ));
                        verdicts
                            .tracked
                            .extend(judge.tracked.iter().map(|&class| scores.score(class)));
                    },
                );
            }
        }
        &self.verdicts
    }
}
