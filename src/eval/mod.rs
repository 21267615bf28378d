//! Measures of a model's answers against true labels and targets.

mod correlation;
mod curve;
mod meter;
mod metrics;
pub(crate) mod numeric;
mod suspect;
mod worst;

pub(crate) use correlation::spearman;
pub use curve::LabelCut;
pub(crate) use meter::Meter;
pub use metrics::{CalibrationBin, Confusion, Coverage, LabelMetrics, Metrics, Mistake};
pub use numeric::{NumericCut, NumericMetrics};
pub(crate) use suspect::LabelChecker;
pub use suspect::{Disagreement, Suspect};
pub(crate) use worst::{Worst, excerpt};
