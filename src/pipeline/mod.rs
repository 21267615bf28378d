//! Whole jobs over streams: the ordered parallel pipeline, and each job that runs on it.

mod collect;
mod compare;
mod counts_bytes;
mod evaluate;
mod explain;
mod lanes;
mod options;
pub(crate) mod ordered;
mod pack;
mod predict;
mod profile;
pub(crate) mod run;
pub(crate) mod tag;
pub(crate) mod train;

pub use collect::Collector;
pub use compare::{Comparison, compare};
pub use explain::ExplainStyle;
pub use options::{OnError, Progress, RunOptions, Summary};
pub use pack::pack;
pub use profile::{Profile, ProfileRun, StageTimes, Workload, profile};
pub use train::{TrainOptions, Trained, count, train};
