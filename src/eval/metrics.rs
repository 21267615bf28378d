//! The figures that evaluation gives. Ratios run from 0 to 1, and an undefined one is `None`.

use std::collections::BTreeMap;

use serde::Serialize;

/// How well a model does on some labelled records.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Metrics {
    /// Labelled records.
    pub records: u64,
    /// The share whose best label is among their true ones.
    pub accuracy: f64,
    /// The mean F1 of the labels that were either true or predicted.
    pub macro_f1: f64,
    /// Expected calibration error, if the scores are probabilities.
    pub ece: Option<f64>,
    /// How often a record had a label that the model lacks.
    pub new_label_records: u64,
    /// Every label of the model or of the records.
    pub labels: BTreeMap<String, LabelMetrics>,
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
}
