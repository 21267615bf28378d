//! A model's labels, and how its scores become their probabilities.

use serde::{Deserialize, Serialize};

use super::counts::{ONE, amount};
use super::link::Link;
use crate::container::{Array, Sections, require};

/// All that is needed to read an engine's scores.
pub struct Classes {
    pub labels: Vec<Label>,
    pub link: Link,
    /// Only a numeric model has one.
    pub target: Option<super::Target>,
    /// What the training records weighed, in the unit of [`Label::weight`].
    pub weight: f64,
}

impl Classes {
    /// How many of the classes are labels. A model that learned from negative examples has one more
    /// class, for those. It comes last and has no name, and it is scored but never shown.
    #[inline]
    pub fn named(&self) -> usize {
        match &self.labels[..] {
            [_, .., last] if last.name.is_empty() => self.labels.len() - 1,
            all => all.len(),
        }
    }

    /// See [`Model::cut`](super::Model::cut).
    pub fn cut(&self) -> Option<f64> {
        match self.link {
            // It is a whole number of hundredths, which 32 bits hold only roughly.
            Link::PerLabel { cut: cut @ ..=1.0, .. } => {
                Some((f64::from(cut) * 100.0).round() / 100.0)
            }
            _ => None,
        }
    }

    /// The score that each class starts from.
    pub fn read_bias(&self, sections: &Sections) -> Result<Vec<f32>, String> {
        let bias = Array::<f32>::new(sections, "bias")?;
        require(bias.len() == self.labels.len(), "its bias does not fit its labels")?;
        require(are_moderate(&bias), "its bias is not a number, or far too large")?;
        Ok(bias.to_vec())
    }

    /// The logits of a record with no known feature, padded to `width` with a score that cannot win.
    pub fn prior(&self, width: usize) -> Vec<f32> {
        padded(log_sizes(&self.labels), width)
    }

    /// A class's logit, as explanations give it. Where only differences matter, the mean is zero.
    pub fn centred(&self, logits: &[f32], class: usize) -> f64 {
        let logits = &logits[..self.labels.len()];
        let mean = logits.iter().map(|&logit| f64::from(logit)).sum::<f64>() / logits.len() as f64;
        f64::from(logits[class]) - if self.link.is_relative() { mean } else { 0.0 }
    }
}

/// Whether stored weights are numbers so far from overflow that no score can be NaN.
pub fn are_moderate<T: Copy + Into<f64>>(values: &[T]) -> bool {
    values.iter().all(|&value| value.into().abs() <= 1e9)
}

/// Logits, padded to `width` with a score that cannot win.
pub fn padded(mut logits: Vec<f32>, width: usize) -> Vec<f32> {
    logits.resize(width, f32::NEG_INFINITY);
    logits
}

/// A class.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    /// Its name, without `__label__`.
    pub name: String,
    /// How many training records had it.
    pub records: u64,
    /// What they weighed, in fixed point, if any training record had a weight.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "in_records")]
    pub(crate) weight: Option<u64>,
}

/// People read a label's weight, so it is written in records.
mod in_records {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(weight: &Option<u64>, to: S) -> Result<S::Ok, S::Error> {
        weight.map(super::amount).serialize(to)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Option<u64>, D::Error> {
        Ok(Some((f64::deserialize(from)? * super::ONE as f64).round() as u64))
    }
}

impl Label {
    /// The sum of its training records' weights. Without weights, that is their number.
    pub fn weight(&self) -> f64 {
        amount(self.count())
    }

    /// The same in a cell's units.
    pub(crate) fn count(&self) -> u64 {
        self.weight.unwrap_or(self.records.saturating_mul(ONE))
    }
}

/// Scores whose softmax is each label's share of the training records.
pub(crate) fn log_sizes(labels: &[Label]) -> Vec<f32> {
    labels.iter().map(|label| libm::log(label.weight()) as f32).collect()
}
