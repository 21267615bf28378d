//! Records to weights: the count table, and then one module for each method.

pub(crate) mod counts;
mod paper;
mod rows;
mod tuned;
pub(crate) mod weights;

use std::fmt;

use serde::{Deserialize, Serialize};

use self::counts::{Counts, Label};
use self::weights::Weights;
use crate::{Error, Result};

/// A rule that turns training records into a classifier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Method {
    /// Count rules, weighted by what works on held-out training records
    #[default]
    Tuned,
    /// The SBFC paper's rule: sbfc1 times sbfc2
    Sbfc,
    /// How many of a record's features a label has been seen with
    Sbfc1,
    /// The sum, over a record's features, of the share of the label's records that had each
    Sbfc2,
    /// Always the most frequent label
    Baseline,
}

impl Method {
    /// Whether its scores are probabilities.
    pub fn gives_probabilities(self) -> bool {
        !matches!(self, Self::Sbfc | Self::Sbfc1 | Self::Sbfc2)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        clap::ValueEnum::to_possible_value(self)
            .map_or(Ok(()), |value| f.write_str(value.get_name()))
    }
}

/// How to fit a model.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FitOptions {
    /// The rule.
    pub method: Method,
    /// Features of fewer records than this are left out. By default the method decides.
    pub min_count: Option<u64>,
}

pub(crate) fn fit(counts: &Counts, options: &FitOptions) -> Result<Weights> {
    if counts.records() == 0 {
        return Err(Error::Data(
            "there is nothing to train on: the input has no labelled record".into(),
        ));
    }
    match options.method {
        Method::Tuned => Ok(tuned::fit(counts, options)),
        Method::Sbfc | Method::Sbfc1 | Method::Sbfc2 => paper::fit(counts, options),
        Method::Baseline => Ok(paper::baseline(counts, options.method)),
    }
}

/// Scores whose softmax is each label's share of the training records.
pub(crate) fn log_sizes(labels: &[Label]) -> Vec<f32> {
    labels.iter().map(|label| libm::log(label.records as f64) as f32).collect()
}
