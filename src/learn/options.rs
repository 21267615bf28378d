//! The methods, and what can be asked of them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A rule that turns training records into a classifier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Method {
    /// Count rules, weighted by what works on held-out training records
    #[default]
    Tuned,
    /// One linear support vector machine for each label; it holds all records in memory
    Svm,
    /// Multinomial naive Bayes
    Nb,
    /// Nearest neighbours, as in TiMBL; the model holds every training record's features
    Knn,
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

    /// Whether its model holds weights, and not counts.
    pub(crate) fn is_linear(self) -> bool {
        matches!(self, Self::Tuned | Self::Svm | Self::Baseline)
    }

    /// Whether it learns from the records themselves, which counts do not hold.
    pub(crate) fn needs_records(self) -> bool {
        matches!(self, Self::Svm | Self::Knn)
    }

    pub(crate) fn refuse_counts(self) -> Error {
        Error::Data(format!(
            "`{self}` learns from the records themselves, and counts do not hold them. Train on the records, or on a packed stream"
        ))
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
    /// Features of fewer records than this are left out. By default none is.
    pub min_count: Option<u64>,
    /// The most bytes that the model may take. Its least useful features are left out to fit.
    pub max_size: Option<u64>,
    /// Whether each label gets a probability of its own. By default it does, under `tuned` and
    /// `svm`, if any record has several labels.
    pub multi_label: Option<bool>,
    /// Whether to treat all labels as equally likely, however many records each has.
    pub balance: bool,
}

impl FitOptions {
    pub(crate) fn check(&self) -> Result<()> {
        let refuse = |option: &str| {
            Err(Error::Options(format!("{option} does not go with --method {}", self.method)))
        };
        match self.method {
            Method::Tuned | Method::Svm => Ok(()),
            _ if self.multi_label == Some(true) => refuse("--multi-label"),
            method if self.balance && method != Method::Nb => refuse("--balance"),
            _ => Ok(()),
        }
    }
}
