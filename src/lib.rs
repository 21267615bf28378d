//! A streaming text classifier with nothing to tune.
//!
//! Training counts, for each feature and label, how many records had both, and turns the counts
//! into weights. Classifying is one sum over a record's active features.
//!
//! ```
//! use sbfc::{Input, Output, PredictOptions, RunOptions, TrainOptions};
//!
//! let records = "__label__weather rain and wind all day\n\
//!                __label__weather a cold wind, then snow\n\
//!                __label__sport a late goal won the match\n\
//!                __label__sport the match went to extra time\n";
//! let run = RunOptions::default();
//! let model = sbfc::train(&[Input::bytes(records)], &TrainOptions::default(), &run)?.model;
//!
//! // One record at a time, as text or as a bitmap of its features.
//! let mut classifier = model.classifier();
//! assert_eq!(classifier.classify("Snow and wind")?.label(), "weather");
//! let instance = classifier.instance("what a goal")?;
//! assert_eq!(classifier.score(&instance).label(), "sport");
//!
//! // Or a whole stream, on every core.
//! let mut labels = Vec::new();
//! let corpus = [Input::bytes("more rain\nthe match is on\n")];
//! model.predict(&corpus, Output::writer(&mut labels), &PredictOptions::default(), &run)?;
//! assert_eq!(labels, b"weather\nsport\n");
//! # Ok::<(), sbfc::Error>(())
//! ```

#![warn(missing_docs, clippy::print_stdout, clippy::print_stderr, clippy::exit)]

mod ahead;
#[cfg(target_arch = "x86_64")]
mod avx2;
mod compression;
mod error;
mod eval;
mod features;
mod input;
mod interrupt;
mod learn;
mod math;
mod model;
mod output;
mod pipeline;
mod report;
mod score;
mod simd;
mod slices;
mod store;
mod timing;
pub mod wsd;

pub use error::{Error, Fault, Result};
pub use eval::{CalibrationBin, Confusion, Coverage, LabelMetrics, Metrics, Mistake};
pub use features::{FeatureKind, FeatureOptions, FeatureSettings, Instance};
pub use input::{Column, Columns, Format, Input, MAX_RECORD_BYTES, ReadOptions};
pub use interrupt::Interrupt;
pub use learn::counts::{Counts, Label, MAX_LABELS};
pub use learn::{FitOptions, Method};
pub use model::{Description, GroupDescription, Model};
pub use output::annotate::Sidecar;
pub use output::{Output, PredictOptions};
pub use pipeline::tag::{
    LabelSummary, ModelSummary, Quantiles, Share, TagOptions, TagSummary, tag,
};
pub use pipeline::{Collector, Profile, ProfileRun, StageTimes, Workload, profile};
pub use pipeline::{Comparison, ExplainStyle, compare};
pub use pipeline::{
    OnError, Progress, RunOptions, Summary, TrainOptions, Trained, count, pack, train,
};
pub use score::{Classifier, Contribution, Explanation, Scores};
pub use timing::Stage;
// Hidden items serve the command, the Python package and the tests, which are other crates.
#[doc(hidden)]
pub use {
    pipeline::tag::{SpreadJob, TagPart},
    report::{Table, printable},
    simd::SimdLevel,
};
