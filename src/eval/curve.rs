//! Precision and recall by threshold, for each label against the rest.
//!
//! Scores are tallied in narrow bins of their odds, so memory does not grow with the records, and
//! tallies add up in any order. Every listed threshold is the edge of a bin, so its figures are exact.

use serde::Serialize;

use crate::Scores;

/// Finer toward both ends, where the cuts of rare labels and of confident models lie.
const THRESHOLDS: [f64; 25] = [
    0.0001, 0.0003, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7,
    0.8, 0.85, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999, 0.9999,
];
/// The odds that are told apart run from 2 to the minus this, up to 2 to the plus this.
const DOUBLINGS: [u32; 2] = [24, 40];
/// A plotted curve has about this many points.
const POINTS: u64 = 100;

/// What a threshold on one label's probability would keep.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct LabelCut {
    /// The least probability.
    pub threshold: f64,
    /// The records that reach it.
    pub records: u64,
    /// The share of them that has the label.
    pub precision: f64,
    /// The share of the label's records that is among them.
    pub recall: f64,
    /// The harmonic mean of the two.
    pub f1: f64,
}

/// One label's figures.
#[derive(Default)]
pub struct Curve {
    pub average_precision: Option<f64>,
    pub cuts: Vec<LabelCut>,
    /// Recall and precision, from the highest threshold down.
    pub points: Vec<(f64, f64)>,
}

/// Records, and those of them that have the label.
#[derive(Clone, Copy, Default)]
struct Bin {
    records: u64,
    positives: u64,
}

impl std::ops::AddAssign for Bin {
    fn add_assign(&mut self, other: Self) {
        self.records += other.records;
        self.positives += other.positives;
    }
}

/// One thread's tallies.
pub struct CurveMeter {
    /// Each doubling of the odds has 2 to the power of this bins.
    resolution: u32,
    /// By class, as far up as its scores have gone. Scores below the lowest odds are left out.
    bins: Vec<Vec<Bin>>,
}

impl CurveMeter {
    pub fn new(classes: usize) -> Self {
        // The bins of all labels together take at most about 16 MB, and more only past 8,000 labels.
        let resolution = 14u32.saturating_sub(classes.next_power_of_two().ilog2()).clamp(1, 9);
        Self { resolution, bins: vec![Vec::new(); classes] }
    }

    /// It rises with the odds, and also at each threshold.
    #[inline]
    fn bin(&self, probability: f64, odds: f64) -> Option<usize> {
        let place = |odds: f64| (odds.to_bits() >> (52 - self.resolution)) as usize;
        let [low, high] = DOUBLINGS.map(|doublings| (1u64 << doublings) as f64);
        let by_odds = place(odds.min(high)).checked_sub(place(1.0 / low))?;
        Some(by_odds + THRESHOLDS.partition_point(|&threshold| threshold <= probability))
    }

    /// Tallies a record that has scores. `truths` are its classes, in order.
    pub fn add(&mut self, scores: &Scores, truths: &[usize]) {
        let mut truths = truths.iter().peekable();
        for class in 0..self.bins.len() {
            let (probability, is_true) =
                (scores.score(class), truths.next_if_eq(&&class).is_some());
            // Probabilities near 1 have been rounded, and their log-odds have not.
            let odds = match probability {
                ..0.99995 => probability / (1.0 - probability),
                _ => libm::exp(scores.log_odds(class)),
            };
            let Some(bin) = self.bin(probability, odds) else { continue };
            let bins = &mut self.bins[class];
            if bins.len() <= bin {
                bins.resize(bin + 1, Bin::default());
            }
            bins[bin] += Bin { records: 1, positives: is_true.into() };
        }
    }

    pub fn add_meter(&mut self, other: Self) {
        for (bins, more) in self.bins.iter_mut().zip(other.bins) {
            bins.resize(bins.len().max(more.len()), Bin::default());
            bins.iter_mut().zip(more).for_each(|(bin, more)| *bin += more);
        }
    }

    /// The figures of a class that `positives` of all `records` have.
    pub fn curve(&self, class: usize, positives: u64, records: u64) -> Curve {
        let Some(bins) = self.bins.get(class).filter(|_| positives > 0) else {
            return Curve::default();
        };
        let rates =
            |kept: Bin| [kept.records, positives].map(|whole| kept.positives as f64 / whole as f64);
        let first_bin = |threshold: f64| self.bin(threshold, threshold / (1.0 - threshold));
        let mut thresholds = THRESHOLDS.into_iter().rev().peekable();
        let (mut curve, mut kept, mut area) = (Curve::default(), Bin::default(), 0.0);
        // The records with no score, or too low a one, tie for the last place.
        let bins = bins.iter().enumerate().rev().map(|(at, &bin)| (Some(at), Some(bin)));
        for (at, bin) in bins.chain([(None, None)]) {
            while let Some(threshold) = thresholds.next_if(|&it| first_bin(it) > at) {
                let [precision, recall] = rates(kept);
                let f1 = 2.0 * kept.positives as f64 / (kept.records + positives) as f64;
                let cut = LabelCut { threshold, records: kept.records, precision, recall, f1 };
                curve.cuts.extend((kept.records > 0).then_some(cut));
            }
            let rest =
                Bin { records: records - kept.records, positives: positives - kept.positives };
            let (bin, before) = (bin.unwrap_or(rest), kept.positives);
            kept += bin;
            if bin.positives > 0 {
                let [precision, recall] = rates(kept);
                area += precision * bin.positives as f64;
                if before == 0 || before * POINTS / positives < kept.positives * POINTS / positives
                {
                    curve.points.push((recall, precision));
                }
            }
        }
        curve.cuts.reverse();
        Curve { average_precision: Some(area / positives as f64), ..curve }
    }
}
