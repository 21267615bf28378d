//! Counts of what a job found. They add up over threads, shards and reruns.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::examples::Examples;
use super::scale::Scale;
use crate::model::{Prediction, Tagger};

/// A series, a step of its [`Scale`], and how many scores fell there.
pub type Bin = (u32, u32, u64);

/// How often each step of each series occurred.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Bin>", into = "Vec<Bin>")]
pub struct Histograms(FxHashMap<(u32, u32), u64>);

impl From<Vec<Bin>> for Histograms {
    fn from(bins: Vec<Bin>) -> Self {
        Self(bins.into_iter().map(|(series, step, count)| ((series, step), count)).collect())
    }
}

impl From<Histograms> for Vec<Bin> {
    /// In order of series and then step.
    fn from(histograms: Histograms) -> Self {
        let mut bins: Self =
            histograms.0.into_iter().map(|((series, step), count)| (series, step, count)).collect();
        bins.sort_unstable();
        bins
    }
}

impl Histograms {
    #[inline]
    fn count(&mut self, series: usize, step: u32) {
        *self.0.entry((series as u32, step)).or_default() += 1;
    }

    fn add(&mut self, other: Self) {
        other.0.into_iter().for_each(|(bin, count)| *self.0.entry(bin).or_default() += count);
    }
}

/// What one model found.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ModelTally {
    pub unknown: u64,
    /// Records that got no label, and so are not in `best`.
    #[serde(default)]
    pub unlabelled: u64,
    /// The best score, with a series for each best class.
    pub best: Histograms,
    /// A series for each tracked class.
    pub tracked: Histograms,
    /// Never stored, since markers must hold no record's text.
    #[serde(skip)]
    pub examples: Examples,
}

impl ModelTally {
    #[inline]
    pub fn count(&mut self, tagger: &Tagger, scale: Scale, prediction: Prediction) {
        self.unknown += u64::from(!prediction.is_known());
        match prediction.answer() {
            Some((class, score)) => self.best.count(class, scale.step(score)),
            None => self.unlabelled += 1,
        }
        for place in tagger.counted() {
            if let Some(score) = prediction.tracked_score(place) {
                self.tracked.count(place, scale.step(score));
            }
        }
    }

    fn add(&mut self, other: Self) {
        self.unknown += other.unknown;
        self.unlabelled += other.unlabelled;
        self.best.add(other.best);
        self.tracked.add(other.tracked);
        self.examples.add(other.examples);
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tally {
    pub records: u64,
    pub rejected: u64,
    pub skipped: u64,
    #[serde(default)]
    pub without_text: u64,
    #[serde(default)]
    pub spans: u64,
    #[serde(default)]
    pub spans_dropped: u64,
    pub models: Vec<ModelTally>,
    /// What each model found in the spans. Only a report needs it.
    #[serde(skip)]
    pub in_spans: Vec<ModelTally>,
}

impl Tally {
    pub fn new(models: usize) -> Self {
        Self { models: vec![ModelTally::default(); models], ..Self::default() }
    }

    /// Gives what has been counted, and starts again.
    pub fn take(&mut self) -> Self {
        let in_spans = vec![ModelTally::default(); self.in_spans.len()];
        std::mem::replace(self, Self { in_spans, ..Self::new(self.models.len()) })
    }

    pub fn add(&mut self, other: Self) {
        self.records += other.records;
        self.rejected += other.rejected;
        self.skipped += other.skipped;
        self.without_text += other.without_text;
        self.spans += other.spans;
        self.spans_dropped += other.spans_dropped;
        for (own, more) in [(&mut self.models, other.models), (&mut self.in_spans, other.in_spans)]
        {
            own.resize_with(own.len().max(more.len()), Default::default);
            own.iter_mut().zip(more).for_each(|(own, more)| own.add(more));
        }
    }
}
