//! A streaming text classifier with nothing to tune.
//!
//! Training counts, for each feature and label, how many records had both, and turns the counts
//! into weights. Classifying is one sum over a record's active features.
//!
//! SBFC stands for Selected Binary Feature Combination, the classifier of "SBFC: An Efficient Feature
//! Frequency-Based Approach to Tackle Cross-Lingual Word Sense Disambiguation", by Dieter Mourisse,
//! Els Lefever, Nele Verbiest, Yvan Saeys, Martine De Cock and Chris Cornelis. It is [`Method::Sbfc`],
//! and "the paper" in these pages. [`wsd`] also follows "The University of Maryland SENSEVAL-3 System
//! Descriptions", by Clara Cabezas, Indrajit Bhattacharya and Philip Resnik.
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

#[cfg(feature = "cli")]
pub mod cli;
mod container;
mod error;
mod eval;
mod features;
mod input;
mod jobs;
mod learn;
mod model;
mod output;
mod record;
mod report;
mod run;
mod spill;
mod storage;
mod vector;
pub mod wsd;

pub use error::{Error, Fault, Result};
pub use eval::{CalibrationBin, Confusion, Coverage, LabelMetrics, Metrics, Mistake};
pub use eval::{Disagreement, LabelCut, NumericCut, NumericMetrics, Suspect};
pub use features::{FeatureKind, FeatureOptions, FeatureSettings, Instance};
pub use input::{Column, Columns, Format, Input, PassedOver, ReadOptions};
pub use jobs::tag::open_report;
pub use jobs::tag::{
    Cut, LabelSummary, ModelSummary, Quantiles, Share, TagOptions, TagSummary, tag,
};
#[cfg(feature = "parquet")]
pub use jobs::tag::{TaggedTexts, tag_texts};
pub use jobs::train_with_vectors;
pub use jobs::{Collector, Profile, ProfileRun, StageTimes, Workload, profile};
pub use jobs::{Comparison, ExplainStyle, MistakeOptions, Mistakes, compare};
pub use jobs::{OnError, Progress, RunOptions, Summary, TrainOptions, Trained, count, pack, train};
pub use jobs::{SampleOptions, sample};
pub use learn::FitOptions;
pub use learn::counts::Counts;
pub use learn::vectors::WordVectors;
pub use model::VectorUse;
pub use model::counts::MAX_LABELS;
pub use model::{Choice, Description, GroupDescription, Model, OptionalFeatures};
pub use model::{Classifier, Contribution, Explanation, Scores};
pub use model::{FastTextLoss, FastTextSettings, HeldOutError, Label, Method, Target};
pub use output::annotate::{Sidecar, SpanUnit};
pub use output::{Output, PredictOptions};
pub use record::MAX_RECORD_BYTES;
pub use run::interrupt::Interrupt;
pub use run::timing::Stage;
// Hidden items serve the command, the Python package and the tests, which are other crates.
#[doc(hidden)]
pub use {
    jobs::tag::{SpreadJob, TagPart},
    report::{Table, printable},
    vector::simd::SimdLevel,
};
