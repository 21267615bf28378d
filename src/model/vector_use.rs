//! What a model says of the word vectors that it was trained with.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What word vectors gave a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VectorUse {
    /// The words that got weights from their vectors. None did if the vectors were of no help.
    pub words: usize,
    /// How much they lowered the mean log loss of the held-out records.
    pub gain: f32,
}

impl fmt::Display for VectorUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { words: 0, .. } => {
                f.write_str("left out, as they did not help on held-out records")
            }
            Self { words, gain } => {
                write!(f, "folded into {words} words, for {gain:.3} less held-out log loss")
            }
        }
    }
}
