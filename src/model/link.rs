//! The link function: how class scores become probabilities.

use serde::{Deserialize, Serialize};

/// How class scores become probabilities.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    /// Exactly one label is right.
    Softmax,
    /// Each label is right or wrong by itself, with the log-odds `slope · evidence + offset`.
    PerLabel {
        /// The evidence is the log-odds of the label's softmax, and not its score as it stands.
        relative: bool,
        slope: f32,
        offset: f32,
        /// A record gets the labels with at least this probability.
        cut: f32,
        /// Whether a record gets no label when none reaches the cut. If not, it gets its best.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        allows_none: bool,
    },
}

impl Link {
    /// A plain sigmoid for each label. No probability reaches its cut, so a record gets its best.
    pub const SIGMOID: Self =
        Self::PerLabel { relative: false, slope: 1.0, offset: 0.0, cut: 2.0, allows_none: false };

    /// Whether its curve can be used. It must rise, so that labels keep their order.
    pub fn is_sound(self) -> bool {
        match self {
            Self::Softmax => true,
            Self::PerLabel { slope, offset, .. } => {
                slope > 0.0 && super::classes::are_moderate(&[slope, offset])
            }
        }
    }

    /// Whether only the differences between classes' scores matter.
    pub fn is_relative(self) -> bool {
        !matches!(self, Self::PerLabel { relative: false, .. })
    }
}

/// The log-odds of a softmax probability, kept finite.
#[inline]
pub fn log_odds(probability: f64) -> f64 {
    libm::log(probability.max(1e-30) / (1.0 - probability).max(1e-6))
}

#[inline]
pub fn sigmoid(log_odds: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-log_odds))
}
