//! The methods that a model can be made by.

use serde::{Deserialize, Serialize};

use crate::Error;

/// A rule that turns training records into a classifier.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumMessage,
    strum::EnumString,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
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
    /// Selected Binary Feature Combination (Mourisse and others): sbfc1 times sbfc2
    Sbfc,
    /// How many of a record's features a label has been seen with
    Sbfc1,
    /// The sum, over a record's features, of the share of the label's records that had each
    Sbfc2,
    /// Always the most frequent label
    Baseline,
    /// A model that fastText trained. sbfc runs these, and cannot train one
    #[strum(serialize = "fasttext")]
    FastText,
}

impl Method {
    /// Whether its scores are probabilities.
    pub fn gives_probabilities(self) -> bool {
        !matches!(self, Self::Sbfc | Self::Sbfc1 | Self::Sbfc2)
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
