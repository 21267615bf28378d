//! What a method hands to the model writer.

use bytemuck::{Pod, Zeroable};

use super::Label;
use super::Method;
use super::counts::Cell;
use super::link::Link;
use crate::features::FeatureSettings;
use crate::spill::arrays::encode_fields;
use crate::spill::{Budget, Spillable};
use crate::vector::slices::Lists;

/// How many class vectors the rows of a group share.
pub const SHARED: usize = 2;

/// A fitted classifier, before it is laid out for scoring.
pub struct Weights {
    pub method: Method,
    pub settings: FeatureSettings,
    pub labels: Vec<Label>,
    pub records: u64,
    /// The sum of their weights, if they had any.
    pub weight: Option<f64>,
    pub link: Link,
    pub target: Option<super::Target>,
    pub coverage: Option<super::coverage::CoverageCurve>,
    pub vectors: Option<super::VectorUse>,
    pub held_out_accuracy: Option<f64>,
    /// By class: the score that a record starts from. Empty under the paper's rules.
    pub bias: Vec<f32>,
    /// By class, for naive Bayes: what each known feature takes from the score.
    pub costs: Vec<f64>,
    /// The training records, for `knn`.
    pub neighbours: Option<super::neighbours::Neighbours>,
    /// One for each group of features, or none at all.
    pub groups: Vec<GroupWeights>,
    pub choices: Vec<super::Choice>,
    /// Whether a small file matters more than speed.
    pub is_compact: bool,
    pub budget: Budget,
}

/// One group's features and their rows.
pub struct GroupWeights {
    pub min_count: u64,
    pub features: Features,
    pub rows: Rows,
}

/// The features that a model keeps.
pub struct Features {
    pub len: usize,
    /// They cut the range of keys into equal parts.
    pub runs: Vec<Spillable<FeatureRun>>,
}

/// Some features, in key order.
#[derive(Clone, Default)]
pub struct FeatureRun {
    pub keys: Vec<u64>,
    /// By key: the number of its row. Rows with low numbers are the most used.
    pub rows: Vec<u32>,
    /// The keys that have names.
    pub named: Vec<u64>,
    pub names: Lists<u8>,
}

encode_fields!(FeatureRun { keys, rows, named, names });

/// The rows that features point to, numbered through their runs.
pub enum Rows {
    /// A row's weight for a class is its cell, if it has one, plus its multiples of the vectors.
    Linear { runs: Vec<Spillable<LinearRun>>, vectors: [Vec<f32>; SHARED] },
    /// The counts themselves, for rules that must be exact.
    Counts(Vec<Spillable<Lists<Cell>>>),
    /// None: features only have numbers, which are below this.
    Numbered(u32),
}

/// One class's weight in a sparse row.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Weight {
    pub class: u32,
    pub weight: f32,
}

/// Some sparse rows of weights.
#[derive(Clone, Default)]
pub struct LinearRun {
    pub cells: Lists<Weight>,
    /// By row: its multiples of the vectors.
    pub shared: Vec<[f32; SHARED]>,
}

encode_fields!(LinearRun { cells, shared });

impl LinearRun {
    pub fn push(&mut self, cells: impl IntoIterator<Item = Weight>, shared: [f32; SHARED]) {
        self.cells.items.extend(cells);
        self.cells.close();
        self.shared.push(shared);
    }
}
