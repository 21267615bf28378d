//! A class, and how much of the training data it had.

use serde::{Deserialize, Serialize};

use super::counts::{ONE, amount};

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
