//! Word senses: one classifier for each ambiguous word, chosen by its context.

mod corpus;
pub mod parallel;

pub use corpus::{Passage, Target, Translation};
