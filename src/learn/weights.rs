//! What a method hands to the model writer.

use super::Method;
use super::counts::{Cell, Label};
use super::held_out::Link;
use crate::features::FeatureSettings;
use crate::slices::Lists;

/// How many class vectors the rows of a group share.
pub const SHARED: usize = 2;

/// A fitted classifier, before it is laid out for scoring.
pub struct Weights {
    pub method: Method,
    pub settings: FeatureSettings,
    pub labels: Vec<Label>,
    pub records: u64,
    pub link: Link,
    pub held_out_accuracy: Option<f64>,
    /// By class: the score that a record starts from. Empty under the paper's rules.
    pub bias: Vec<f32>,
    /// By class, for naive Bayes: what each known feature takes from the score.
    pub costs: Vec<f64>,
    /// The training records, for `knn`.
    pub neighbours: Option<super::knn::Neighbours>,
    /// One for each group of features, or none at all.
    pub groups: Vec<GroupWeights>,
}

/// One group's features and their rows.
pub struct GroupWeights {
    pub min_count: u64,
    pub features: Features,
    pub rows: Rows,
}

/// The features that a model keeps. Both fields are in runs, and in key order through them.
pub struct Features {
    /// Each key with the number of its row. Rows with low numbers are the most used.
    pub entries: Vec<Vec<(u64, u32)>>,
    /// Keys and their names.
    pub names: Vec<(Vec<u64>, Lists<u8>)>,
}

/// The rows that features point to.
pub enum Rows {
    /// A row's weight for a class is its cell, if it has one, plus its multiples of the vectors.
    Linear { rows: Vec<LinearRow>, vectors: [Vec<f32>; SHARED] },
    /// The counts themselves, for rules that must be exact.
    Counts(Lists<Cell>),
    /// None: features only have numbers, which are below this.
    Numbered(u32),
}

/// A sparse row of weights.
pub struct LinearRow {
    pub cells: Vec<(u16, f32)>,
    pub shared: [f32; SHARED],
}
