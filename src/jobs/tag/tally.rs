//! Counts of what a job found. They add up over threads, shards and reruns.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::model::Prediction;

/// Scores are counted in steps of one over this, rounded down.
pub const STEPS: f64 = 1000.0;

/// How often each (series, step) occurred.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<(u32, u32, u64)>", into = "Vec<(u32, u32, u64)>")]
pub struct Histograms(FxHashMap<(u32, u32), u64>);

impl From<Vec<(u32, u32, u64)>> for Histograms {
    fn from(bins: Vec<(u32, u32, u64)>) -> Self {
        Self(bins.into_iter().map(|(series, step, count)| ((series, step), count)).collect())
    }
}

impl From<Histograms> for Vec<(u32, u32, u64)> {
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
    fn count(&mut self, series: usize, score: f64) {
        // Raw scores have no upper bound, so above 1 the steps grow with them.
        let step = if score <= 1.0 { score * STEPS } else { (1.0 + score.ln()) * STEPS };
        *self.0.entry((series as u32, step as u32)).or_default() += 1;
    }

    /// The lowest score of a step.
    pub fn score(step: u32) -> f64 {
        let scaled = f64::from(step) / STEPS;
        if scaled <= 1.0 { scaled } else { (scaled - 1.0).exp() }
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
}

impl ModelTally {
    /// Tracked scores are counted only if there are this few, as each costs a lookup.
    const MOST_TRACKED: usize = 16;

    #[inline]
    pub fn count(&mut self, prediction: Prediction) {
        self.unknown += u64::from(!prediction.known);
        match prediction.answer {
            Some((class, score)) => self.best.count(class, score),
            None => self.unlabelled += 1,
        }
        if prediction.all_tracked().len() <= Self::MOST_TRACKED {
            let scores = prediction.all_tracked().flatten().enumerate();
            scores.for_each(|(place, score)| self.tracked.count(place, score));
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tally {
    pub records: u64,
    pub rejected: u64,
    pub skipped: u64,
    pub models: Vec<ModelTally>,
}

impl Tally {
    pub fn new(models: usize) -> Self {
        Self { models: vec![ModelTally::default(); models], ..Self::default() }
    }

    pub fn add(&mut self, other: Self) {
        self.records += other.records;
        self.rejected += other.rejected;
        self.skipped += other.skipped;
        for (model, more) in self.models.iter_mut().zip(other.models) {
            model.unknown += more.unknown;
            model.unlabelled += more.unlabelled;
            model.best.add(more.best);
            model.tracked.add(more.tracked);
        }
    }
}
