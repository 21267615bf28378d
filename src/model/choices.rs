//! The features that training kept or left out by itself.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Features that cost speed, and that training keeps only where they pay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OptionalFeatures {
    /// Pairs of neighbouring tokens.
    Pairs,
    /// The character windows of words that the model does not know.
    Spelling,
    /// The character windows of known words, which are added to the words' own weights.
    Subwords,
    /// The pairs, and any other sequences, that only one training record has.
    RarePairs,
}

impl fmt::Display for OptionalFeatures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pairs => "token pairs",
            Self::Spelling => "spelling",
            Self::Subwords => "subwords",
            Self::RarePairs => "pairs seen once",
        })
    }
}

/// What training decided about some features.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Choice {
    /// Which features.
    pub features: OptionalFeatures,
    /// Whether the model has them.
    pub kept: bool,
    /// How much they lowered the mean log loss of held-out records.
    pub gain: f32,
}
