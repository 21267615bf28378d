//! Whole jobs over streams: the ordered parallel pipeline, and each job that runs on it.

mod evaluate;
mod options;
mod ordered;
mod predict;
mod run;
mod train;

pub use options::{OnError, Progress, RunOptions, Summary};
pub use train::{TrainOptions, Trained, count, train};
