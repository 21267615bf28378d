//! The figures that evaluation gives. Ratios run from 0 to 1, and an undefined one is `None`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::curve::{Curve, LabelCut};
use super::meter::{BINS, Bin, Meter, PLACES, Tally, UNIT};

const CALIBRATION_BINS: usize = 15;
const THRESHOLDS: usize = 20;
const CONFUSIONS: usize = 20;

/// How well a model does on some labelled records.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Metrics {
    /// Labelled records.
    pub records: u64,
    /// The share whose best label is among their true ones.
    pub accuracy: f64,
    /// By k: the share with a true label among their k best.
    pub top_k_accuracy: BTreeMap<usize, f64>,
    /// The mean F1 of the labels that were either true or predicted.
    pub macro_f1: f64,
    /// The F1 of all labels together.
    pub micro_f1: f64,
    /// The mean of the labels' average precisions, if the scores are probabilities.
    pub mean_average_precision: Option<f64>,
    /// Expected calibration error, if the scores are probabilities.
    pub ece: Option<f64>,
    /// How often a record had a label that the model lacks.
    pub new_label_records: u64,
    /// Every label of the model or of the records.
    pub labels: BTreeMap<String, LabelMetrics>,
    /// The commonest errors.
    pub confusions: Vec<Confusion>,
    /// Accuracy by the best label's probability. Empty if the scores are not probabilities.
    pub calibration: Vec<CalibrationBin>,
    /// What each threshold would keep. Empty if the scores are not probabilities.
    pub coverage: Vec<Coverage>,
    /// The errors that the model was surest of. They quote records, so they are not serialised.
    #[serde(skip)]
    pub mistakes: Vec<Mistake>,
}

/// How well a model does on one label.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LabelMetrics {
    /// Records that have it.
    pub records: u64,
    /// The share of its predictions that were right.
    pub precision: Option<f64>,
    /// The share of its records that got it.
    pub recall: Option<f64>,
    /// The harmonic mean of the two.
    pub f1: Option<f64>,
    /// The mean, over its records, of the precision at each one's score. `None` if the scores are
    /// not probabilities, or the model or the records lack the label.
    pub average_precision: Option<f64>,
    /// What thresholds on its probability would keep, from the lowest up.
    pub thresholds: Vec<LabelCut>,
    /// Recall and precision at many more thresholds, for a plot.
    #[serde(skip)]
    pub(crate) curve: Vec<(f64, f64)>,
}

/// One label taken for another.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Confusion {
    /// The true label.
    pub label: String,
    /// The wrong best label.
    pub predicted: String,
    /// How often.
    pub records: u64,
}

/// Records whose best labels have about the same probability.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CalibrationBin {
    /// How many there are.
    pub records: u64,
    /// Their mean probability.
    pub confidence: f64,
    /// The share that is right.
    pub accuracy: f64,
}

/// The records whose best label has at least some probability.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// That probability.
    pub threshold: f64,
    /// Their share of all records.
    pub coverage: f64,
    /// The share of them that is right.
    pub accuracy: f64,
}

/// A record whose best label is wrong.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mistake {
    /// The start of its text.
    pub text: String,
    /// Its true labels.
    pub labels: Vec<String>,
    /// Its best label.
    pub predicted: String,
    /// That label's score.
    pub score: f64,
}

fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

fn joined(bins: &[Bin]) -> Bin {
    bins.iter().fold(Bin::default(), Bin::plus)
}

impl Meter<'_> {
    fn confusions(&self) -> Vec<Confusion> {
        let named = self.confusions.iter().map(|(&(truth, predicted), &count)| {
            (Reverse(count), &self.names[truth], &self.names[predicted])
        });
        let mut all: Vec<_> = named.collect();
        all.sort_unstable();
        let confusion = |(Reverse(records), label, predicted): (_, &String, &String)| Confusion {
            label: label.clone(),
            predicted: predicted.clone(),
            records,
        };
        all.into_iter().take(CONFUSIONS).map(confusion).collect()
    }

    pub fn metrics(self) -> Metrics {
        let records = joined(&self.bins).records;
        let label = |(class, &Tally { truths, predictions, hits })| {
            let Curve { average_precision, cuts, points } =
                self.curves.curve(class, truths, records);
            LabelMetrics {
                records: truths,
                precision: ratio(hits, predictions),
                recall: ratio(hits, truths),
                f1: ratio(2 * hits, truths + predictions),
                average_precision,
                thresholds: cuts,
                curve: points,
            }
        };
        let labels: BTreeMap<_, _> =
            self.names.iter().cloned().zip(self.tallies.iter().enumerate().map(label)).collect();
        let areas: Vec<f64> = labels.values().filter_map(|label| label.average_precision).collect();
        let f1s: Vec<f64> = labels.values().filter_map(|label| label.f1).collect();
        let total = |count: fn(&Tally) -> u64| self.tallies.iter().map(count).sum::<u64>();
        let share = |count: u64| count as f64 / records as f64;

        let bins = if self.model.method().gives_probabilities() { &self.bins[..] } else { &[] };
        let calibration = bins.chunks(BINS / CALIBRATION_BINS).map(joined).filter_map(|bin| {
            let confidence = bin.confidence as f64 / UNIT / bin.records as f64;
            Some(CalibrationBin {
                records: bin.records,
                confidence,
                accuracy: ratio(bin.hits, bin.records)?,
            })
        });
        let calibration: Vec<_> = calibration.collect();
        let coverage = (0..bins.len()).step_by(BINS / THRESHOLDS).filter_map(|from| {
            let kept = joined(&bins[from..]);
            Some(Coverage {
                threshold: from as f64 / BINS as f64,
                coverage: share(kept.records),
                accuracy: ratio(kept.hits, kept.records)?,
            })
        });
        let mistake = |(score, (text, labels, class)): (f64, super::meter::Mistake)| Mistake {
            text,
            labels,
            predicted: self.names[class].clone(),
            score,
        };
        Metrics {
            records,
            accuracy: share(self.places[0]),
            top_k_accuracy: (1..=PLACES)
                .map(|k| (k, share(self.places[..k].iter().sum())))
                .collect(),
            macro_f1: f1s.iter().sum::<f64>() / f1s.len().max(1) as f64,
            micro_f1: 2.0 * total(|tally| tally.hits) as f64
                / total(|tally| tally.truths + tally.predictions).max(1) as f64,
            mean_average_precision: (!areas.is_empty())
                .then(|| areas.iter().sum::<f64>() / areas.len() as f64),
            ece: calibration
                .iter()
                .map(|bin| share(bin.records) * (bin.confidence - bin.accuracy).abs())
                .reduce(|a, b| a + b),
            new_label_records: self.tallies[self.model.labels().len()..]
                .iter()
                .map(|tally| tally.truths)
                .sum(),
            labels,
            confusions: self.confusions(),
            calibration,
            coverage: coverage.collect(),
            mistakes: self.mistakes.into_sorted().map(mistake).collect(),
        }
    }
}
