//! Numeric models.
//!
//! A numeric model is a two-label model. Its labels are `low` and `high`, and its number is linear
//! in the probability of `high`. So it runs on the two-label kernel, and whatever averages or ranks
//! that probability averages or ranks the number.

use serde::{Deserialize, Serialize};

use super::{Link, Model};

/// How a numeric model's scores become a number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Target {
    /// The number at which the label `high` has the probability 0.
    pub low: f64,
    /// The number at which it has the probability 1.
    pub high: f64,
    /// The smallest target in training. No prediction is below it.
    pub min: f64,
    /// The largest target in training. No prediction is above it.
    pub max: f64,
}

impl Target {
    /// The class whose probability rises with the number.
    pub const HIGH: usize = 1;

    /// The number that a probability of [`HIGH`](Self::HIGH) stands for.
    #[inline]
    pub fn value(&self, probability: f64) -> f64 {
        (self.low + (self.high - self.low) * probability).max(self.min).min(self.max)
    }

    /// Whether it can go with a stored model's labels and link.
    pub(super) fn is_sound(&self, labels: usize, link: Link) -> bool {
        labels == 2 && link == Link::Softmax && self.low <= self.high && self.min <= self.max
    }
}

impl Model {
    /// Whether it predicts a number, which [`Scores::value`](crate::Scores::value) gives.
    pub fn is_numeric(&self) -> bool {
        self.target().is_some()
    }

    /// For a numeric model: how its scores become the number.
    pub fn target(&self) -> Option<&Target> {
        self.classes.target.as_ref()
    }
}
