//! Measures of a model's answers against true labels.

mod correlation;
mod meter;
mod metrics;

pub(crate) use correlation::spearman;
pub(crate) use meter::Meter;
pub use metrics::{CalibrationBin, Confusion, Coverage, LabelMetrics, Metrics, Mistake};
