//! Word senses: one classifier for each ambiguous word, chosen by its context.

pub mod parallel;
