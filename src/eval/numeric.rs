//! How far a numeric model's predictions are from their targets.

use serde::Serialize;

use super::correlation::{Pearson, spearman};
use super::worst::Worst;
use crate::features::hash::scramble;

/// Ranks need the pairs themselves. Of more than this, a uniform sample of at least half as many is
/// ranked, which leaves Spearman's correlation within about 0.002.
const MOST_RANKED: usize = 1 << 20;
const PLOTTED: usize = 2000;
const LARGEST_ERRORS: usize = 25;
/// The shares of the records that the listed thresholds keep.
const KEPT_SHARES: [f64; 8] = [1.0, 0.9, 0.75, 0.5, 0.25, 0.1, 0.05, 0.01];

/// How well a numeric model does on some records. An undefined figure is `None`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NumericMetrics {
    /// Records with a target. One in which the model knows nothing is given the training mean.
    pub records: u64,
    /// The mean absolute error.
    pub mae: f64,
    /// The root of the mean squared error.
    pub rmse: f64,
    /// Pearson's correlation of predictions and targets.
    pub pearson: Option<f64>,
    /// Spearman's rank correlation.
    pub spearman: Option<f64>,
    /// The mean of the targets.
    pub mean_target: f64,
    /// The mean of the predictions.
    pub mean_prediction: f64,
    /// What thresholds on the prediction would keep, from the lowest up.
    pub thresholds: Vec<NumericCut>,
    /// The targets and predictions of a uniform sample of the records.
    #[serde(skip)]
    pub(crate) plotted: Vec<[f64; 2]>,
    /// They quote records, so they are not serialised.
    #[serde(skip)]
    pub(crate) largest_errors: Vec<([f64; 2], String)>,
}

/// The records whose prediction reaches some number.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct NumericCut {
    /// That number.
    pub threshold: f64,
    /// Their share of all records.
    pub coverage: f64,
    /// The mean of their targets.
    pub mean_target: f64,
}

/// The bits of a target and of its prediction, and the start of the record's text.
pub type LargestErrors = Worst<([u64; 2], String)>;

pub fn largest_errors() -> LargestErrors {
    Worst::new(LARGEST_ERRORS)
}

/// Takes pairs of a target and its prediction in input order, so that no sum depends on threads.
#[derive(Default)]
pub struct NumericMeter {
    pearson: Pearson,
    absolute: f64,
    squared: f64,
    /// The pairs whose random keys start with `halvings` zeros.
    sample: Vec<(u64, [f64; 2])>,
    halvings: u32,
}

impl NumericMeter {
    pub fn add(&mut self, pair @ [target, predicted]: [f64; 2]) {
        self.pearson.add(pair);
        self.absolute += (predicted - target).abs();
        self.squared += (predicted - target) * (predicted - target);
        let key = scramble(scramble(self.pearson.count, 0), 1);
        if key.leading_zeros() >= self.halvings {
            self.sample.push((key, pair));
        }
        if self.sample.len() > MOST_RANKED {
            self.halvings += 1;
            self.sample.retain(|it| it.0.leading_zeros() >= self.halvings);
        }
    }

    /// `None` if there were no records.
    pub fn metrics(mut self, largest: LargestErrors) -> Option<NumericMetrics> {
        let Pearson { count: records, means: [mean_target, mean_prediction], .. } = self.pearson;
        self.sample.sort_by_key(|it| it.0);
        let mut pairs: Vec<[f64; 2]> = self.sample.into_iter().map(|it| it.1).collect();
        let plotted = pairs[..pairs.len().min(PLOTTED)].to_vec();
        pairs.sort_by(|a, b| b[1].total_cmp(&a[1]));
        let cut = |share: f64| {
            let last = ((share * pairs.len() as f64).ceil() as usize).checked_sub(1)?;
            let threshold = pairs.get(last)?[1];
            let kept = &pairs[..pairs.partition_point(|pair| pair[1] >= threshold)];
            let mean_target = kept.iter().map(|pair| pair[0]).sum::<f64>() / kept.len() as f64;
            Some(NumericCut {
                threshold,
                coverage: kept.len() as f64 / pairs.len() as f64,
                mean_target,
            })
        };
        let mut thresholds = KEPT_SHARES.into_iter().map(cut).collect::<Option<Vec<_>>>()?;
        thresholds.dedup_by_key(|cut| cut.threshold);
        let largest =
            largest.into_sorted().map(|(_, (pair, text))| (pair.map(f64::from_bits), text));
        Some(NumericMetrics {
            records,
            mae: self.absolute / records as f64,
            rmse: (self.squared / records as f64).sqrt(),
            pearson: self.pearson.correlation(),
            spearman: spearman(&pairs),
            mean_target,
            mean_prediction,
            thresholds,
            plotted,
            largest_errors: largest.collect(),
        })
    }
}
