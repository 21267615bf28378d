//! How sums of counts become a score.

use super::{ONE, amount};
use crate::model::{Label, Method};

/// Naive Bayes stores logarithms in fixed point, with this as one.
const LOG_UNIT: f64 = (1u64 << 32) as f64;

/// A rule, and what it needs besides the cells.
#[derive(Clone, Copy)]
pub struct ExactRule<'a> {
    pub method: Method,
    pub labels: &'a [Label],
    /// For naive Bayes, by class: the logarithm of the denominator of its features' likelihoods.
    pub costs: &'a [f64],
}

impl ExactRule<'_> {
    /// What a model stores for a count. Without weights, the paper's rules store whole records.
    pub fn stored(&self, count: u64) -> u64 {
        match (self.method, self.labels[0].weight) {
            (Method::Nb, _) => (libm::log(1.0 + amount(count)) * LOG_UNIT).round() as u64,
            (_, Some(_)) => count,
            (_, None) => count / ONE,
        }
    }

    /// A class's score, when it had `present` of `known` features and their cells sum to `total`.
    /// Integers are summed first and divided last, so that no rounding picks a label.
    #[inline]
    pub fn score(&self, class: usize, (present, total): (u64, u128), known: u32) -> f64 {
        // Converting 128 bits is slow, and nearly every sum fits in 63.
        let float =
            |sum: u128| i64::try_from(sum).map_or_else(|_| sum as f64, |small| small as f64);
        let size = self.labels[class].weight.unwrap_or(self.labels[class].records) as f64;
        match self.method {
            Method::Nb => float(total) / LOG_UNIT - f64::from(known) * self.costs[class],
            Method::Sbfc1 => present as f64,
            Method::Sbfc2 => float(total) / size,
            _ => float(total * u128::from(present)) / size,
        }
    }
}
