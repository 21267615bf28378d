//! How long the training records are, from which a model takes the length of its pieces.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A length is rounded up to this many leading bits, which keeps the histogram small.
const BITS: u32 = 5;

/// For each number of tokens, the weight of the records that have about so many. It adds up over
/// threads and files, in any order.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<(u32, u64)>", into = "Vec<(u32, u64)>")]
pub struct Lengths(BTreeMap<u32, u64>);

impl From<Vec<(u32, u64)>> for Lengths {
    fn from(bins: Vec<(u32, u64)>) -> Self {
        Self(bins.into_iter().collect())
    }
}

impl From<Lengths> for Vec<(u32, u64)> {
    fn from(lengths: Lengths) -> Self {
        lengths.0.into_iter().collect()
    }
}

impl Lengths {
    /// Adds records, each as its number of tokens and its weight.
    pub fn add(&mut self, records: impl Iterator<Item = (u32, u64)>) {
        for (tokens, weight) in records.filter(|&(tokens, weight)| tokens > 0 && weight > 0) {
            let step = 1 << (tokens.ilog2() + 1).saturating_sub(BITS);
            let bin = self.0.entry(tokens.div_ceil(step).saturating_mul(step)).or_default();
            *bin = bin.saturating_add(weight);
        }
    }

    pub fn bins(&self) -> impl Iterator<Item = (u32, u64)> + Clone {
        self.0.iter().map(|(&tokens, &weight)| (tokens, weight))
    }
}
