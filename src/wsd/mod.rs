//! Word senses: one classifier for each ambiguous word, chosen by its context.
//!
//! It follows two papers:
//!
//! - the SBFC paper, for Selected Binary Feature Combination: "SBFC: An Efficient Feature
//!   Frequency-Based Approach to Tackle Cross-Lingual Word Sense Disambiguation", by Dieter Mourisse,
//!   Els Lefever, Nele Verbiest, Yvan Saeys, Martine De Cock and Chris Cornelis;
//! - the Maryland paper: "The University of Maryland SENSEVAL-3 System Descriptions", by Clara
//!   Cabezas, Indrajit Bhattacharya and Philip Resnik.
//!
//! ```
//! use sbfc::wsd::{Corpus, SenseModel, SenseOptions, SenseTagOptions, Sources};
//! use sbfc::{Input, Output, RunOptions};
//!
//! let sample = r#"<lexelt item="bank.n">
//!   <instance id="1"><answer senseid="money"/>
//!     <context>The <head>bank</head> lent us money.</context></instance>
//!   <instance id="2"><answer senseid="shore"/>
//!     <context>Reeds line the river <head>banks</head>.</context></instance>
//! </lexelt>"#;
//! let run = RunOptions::default();
//! let corpus = Corpus::read(&[Input::bytes(sample)], &run)?;
//! let model = SenseModel::train(&corpus, &SenseOptions::default(), &run)?.model;
//!
//! let text = Sources::open(&[Input::bytes("We walked along the river bank.\n")], &run)?;
//! let mut tagged = Vec::new();
//! model.tag(text, Output::writer(&mut tagged), &SenseTagOptions::default(), &run)?;
//! assert!(String::from_utf8_lossy(&tagged).contains(r#""word":"bank.n","sense":"shore""#));
//! # Ok::<(), sbfc::Error>(())
//! ```

mod answer;
mod batches;
mod content;
mod context;
mod corpus;
mod describe;
#[cfg(feature = "expansion")]
mod expansion;
mod forms;
mod grammar;
mod groups;
mod lexicon;
mod model;
mod options;
pub mod parallel;
mod prior;
mod read;
mod score;
mod syntax;
mod tag;
mod train;
mod validate;
mod vectors;
mod wordnet;

pub use answer::{Answer, AnswerStyle, Answers};
pub use corpus::{Corpus, Passage, Target, Translation};
#[cfg(feature = "expansion")]
pub use expansion::Collection;
pub use model::{About, SenseModel};
pub use options::{FeatureSet, SenseOptions};
pub use read::Sources;
pub use score::{Grain, Score, SenseMap, score};
pub use tag::{SenseTagOptions, Tagged};
pub use train::TrainedSenses;
pub use validate::Validation;
pub use wordnet::FirstSenses;
