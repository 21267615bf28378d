//! The engine that scores straight from counts: naive Bayes, and the three SBFC rules.

mod cell;
pub mod kernel;
mod rule;

pub use cell::*;
pub use rule::ExactRule;
