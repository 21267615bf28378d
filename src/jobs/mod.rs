//! Whole jobs over streams: train, predict, tag and the rest. Each is a `Task` on the executor.

mod collect;
mod compare;
mod counts_bytes;
mod evaluate;
mod explain;
mod import;
mod mistakes;
mod options;
mod pack;
mod predict;
mod profile;
mod reservoir;
mod sample;
pub(crate) mod tag;
pub(crate) mod task;
pub(crate) mod train;
mod vectors;

pub use collect::Collector;
pub use compare::{Comparison, compare};
pub use explain::ExplainStyle;
pub use mistakes::{MistakeOptions, Mistakes};
pub use options::{OnError, Progress, RunOptions, Summary};
pub use pack::pack;
pub use profile::{Profile, ProfileRun, StageTimes, Workload, profile};
pub use sample::{SampleOptions, sample};
pub use train::{TrainOptions, Trained, count, train, train_with_vectors};
