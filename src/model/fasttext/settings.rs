//! The training options of a fastText model that its scores depend on.

use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// Limits, far above any published model's.
const MOST_DIMENSIONS: usize = 4096;
const LONGEST_NGRAM: usize = 32;

/// How fastText turns output scores into probabilities: its option `-loss`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum FastTextLoss {
    /// Hierarchical softmax.
    Hs,
    /// Negative sampling, with a sigmoid for each label.
    Ns,
    /// A softmax over all labels.
    Softmax,
    /// One against all, with a sigmoid for each label.
    Ova,
}

/// The options that a fastText model was trained with, under fastText's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FastTextSettings {
    /// The length of its vectors.
    pub dim: usize,
    /// How scores become probabilities.
    pub loss: FastTextLoss,
    /// The longest word n-gram.
    pub word_ngrams: usize,
    /// The shortest character n-gram.
    pub minn: usize,
    /// The longest character n-gram, or 0 for none.
    pub maxn: usize,
    /// How many buckets n-grams are hashed into.
    pub bucket: u32,
}

impl FastTextSettings {
    pub(super) fn check(&self) -> Result<(), String> {
        let within = |name: &str, value: usize, range: RangeInclusive<usize>| {
            if range.contains(&value) {
                return Ok(());
            }
            Err(format!(
                "its -{name} is {value}, and must be from {} to {}",
                range.start(),
                range.end()
            ))
        };
        within("dim", self.dim, 1..=MOST_DIMENSIONS)?;
        within("wordNgrams", self.word_ngrams, 0..=LONGEST_NGRAM)?;
        within("maxn", self.maxn, 0..=LONGEST_NGRAM)?;
        let is_hashed = self.word_ngrams > 1 || self.has_subwords();
        within("bucket", self.bucket as usize, is_hashed.into()..=i32::MAX as usize)
    }

    pub(super) fn has_subwords(&self) -> bool {
        self.maxn >= self.minn.max(1)
    }
}

impl fmt::Display for FastTextSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { dim, loss, word_ngrams, minn, maxn, bucket } = self;
        write!(f, "-dim {dim} -loss {loss} -wordNgrams {word_ngrams} ")?;
        write!(f, "-minn {minn} -maxn {maxn} -bucket {bucket}")
    }
}
