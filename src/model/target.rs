//! Numeric models.
//!
//! A numeric model is a two-label model. Its labels are `low` and `high`, and its number is linear
//! in the probability of `high`. So it runs on the two-label kernel, and whatever averages or ranks
//! that probability averages or ranks the number.

use serde::{Deserialize, Serialize};

use super::link::sigmoid;
use super::{Explanation, Link, Model};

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
    /// How it did on training records that it was fitted without.
    pub held_out: Option<HeldOutError>,
}

/// How far a numeric model's predictions for held-out records were from their targets.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HeldOutError {
    /// The mean absolute error.
    pub mae: f32,
    /// Spearman's rank correlation, unless the targets or the predictions were all equal.
    pub spearman: Option<f32>,
}

impl std::fmt::Display for HeldOutError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "mean absolute error {}", Number(self.mae.into(), 3))?;
        self.spearman.map_or(Ok(()), |it| write!(f, ", Spearman's correlation {it:.3}"))
    }
}

/// Shows a number with so many decimals, or with as many digits if it is below 0.1.
pub struct Number(pub f64, pub usize);

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self(number, digits) = *self;
        let zeros = if number == 0.0 { 0.0 } else { -libm::log10(number.abs()) };
        write!(f, "{number:.*}", digits + zeros.clamp(0.0, 12.0) as usize)
    }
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

impl Explanation {
    /// For a numeric model: the same explanation in the target's units, so that it adds up to the
    /// number. The contributions keep their proportions.
    pub(crate) fn in_units_of(mut self, target: Option<&Target>) -> Self {
        let (Some(target), Some(probability)) = (target, self.probability) else { return self };
        let is_high = std::mem::take(&mut self.label) == "high";
        let value = target.value(if is_high { probability } else { 1.0 - probability });
        // A label's score is half of its lead over the other.
        let to_lead = if is_high { 2.0 } else { -2.0 };
        let start = sigmoid(to_lead * self.bias);
        let bias = target.value(start);
        let factor = match self.score - self.bias {
            sum if sum.abs() > 1e-4 => (value - bias) / sum,
            _ => to_lead * start * (1.0 - start) * (target.high - target.low),
        };
        self.features.iter_mut().for_each(|feature| feature.contribution *= factor);
        if !is_high {
            self.features.reverse();
        }
        Self { value: Some(value), probability: None, score: value, bias, ..self }
    }
}
