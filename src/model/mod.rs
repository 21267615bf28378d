//! The stored model. Opening one maps it and checks it; its tables are then used where they lie.

mod alike;
mod choices;
mod classes;
mod classifier;
pub(crate) mod counts;
pub(crate) mod coverage;
mod describe;
mod engine;
mod explain;
mod fasttext;
mod fingerprint;
mod header;
mod inspect;
mod label_order;
pub(crate) mod linear;
pub(crate) mod link;
mod method;
mod mixture;
mod multi;
pub(crate) mod neighbours;
mod open;
mod results;
mod scorer;
mod scores;
mod spelling;
pub(crate) mod table;
mod target;
mod text_scorer;
mod vector_use;
pub(crate) mod weights;
mod write;

use std::sync::Arc;

pub use choices::{Choice, OptionalFeatures};
pub use classes::Label;
pub(crate) use classes::{Classes, log_sizes};
pub use classifier::Classifier;
pub use describe::{Description, GroupDescription};
pub use explain::{Contribution, Explanation};
pub use fasttext::{FastTextLoss, FastTextSettings};
pub(crate) use link::Link;
pub use method::Method;
pub(crate) use multi::MultiScorer;
pub(crate) use open::IMPORT_MEMORY;
pub(crate) use results::{BatchResults, Prediction, Ranking, Score, Tagger};
pub(crate) use scorer::Scorer;
pub use scores::Scores;
pub(crate) use target::Number;
pub use target::{HeldOutError, Target};
pub use vector_use::VectorUse;

use self::counts::{CountRules, MAX_LABELS};
use self::engine::Engine;
use self::fasttext::FastText;
use self::header::Header;
use self::linear::Linear;
use self::neighbours::NearestNeighbours;
use self::table::Bucket;
use crate::Result;
use crate::container::{Array, MODEL, Sections, damaged, require};
use crate::features::FeatureSettings;
use crate::storage::watch::Watch;

/// A trained classifier. It is read-only, and any number of threads can share it.
#[derive(Clone)]
pub struct Model {
    /// The format version of the file that it was read from.
    version: u64,
    /// Its labels have been moved to `classes`.
    header: Header,
    sections: Sections,
    classes: Arc<Classes>,
    /// One for each group of features, or none if the engine looks up no keys.
    tables: Vec<LookupTable>,
    engine: Arc<dyn Engine>,
    /// The size of the fastText file that it was converted from as it was opened, or 0.
    converted_bytes: usize,
    /// The file that it was opened from, if any.
    source: Watch,
}

/// From the keys of one group's features to their rows.
#[derive(Clone)]
struct LookupTable {
    buckets: Array<Bucket>,
    /// The number of its first feature in an `Instance`.
    first_id: u32,
}

impl Model {
    /// Checks a whole file, which must start on a cache line, and uses it where it lies.
    pub(crate) fn from_file(file: &bytes::Bytes) -> Result<Self, String> {
        let sections = Sections::parse(MODEL, file)?;
        Self::from_sections(sections, Sections::version_of(file))
            .map_err(|detail| damaged(MODEL, detail))
    }

    fn from_sections(sections: Sections, version: u64) -> Result<Self, String> {
        let mut header: Header =
            serde_json::from_slice(sections.get("header")?).map_err(|error| error.to_string())?;
        let settings = match header.method {
            Method::FastText => FeatureSettings::WHOLE_TEXT,
            _ => header.features.checked().map_err(|error| error.to_string())?,
        };
        require(settings == header.features, "its features do not fit its method")?;
        require((1..=MAX_LABELS).contains(&header.labels.len()), "it has no labels, or too many")?;
        require(
            header.groups.len() == settings.groups().count() + usize::from(settings.spelling)
                || header.groups.is_empty() && !settings.spelling,
            "a group is missing",
        )?;
        require(
            header.target.is_none_or(|target| target.is_sound(header.labels.len(), header.link)),
            "its numeric target does not fit its labels",
        )?;
        require(header.link.is_sound(), "its curve of probabilities is not valid")?;

        let is_mixed = settings.piece_tokens > 0 || header.coverage.is_some();
        require(
            !is_mixed || header.method.gives_probabilities() && settings.counts_letters(),
            "its method or its features cannot be scored in pieces",
        )?;

        let (mut tables, mut next_id) = (Vec::new(), 0);
        for index in 0..header.groups.len() {
            let buckets = Array::<Bucket>::new(&sections, &format!("table{index}"))?;
            let first_id = next_id as u32;
            next_id += buckets.len() * table::LANES;
            require(
                !buckets.is_empty() && next_id <= classifier::FIRST_DOUBT_ID as usize,
                "a table has a wrong size",
            )?;
            tables.push(LookupTable { buckets, first_id });
        }
        let classes = Arc::new(Classes {
            labels: std::mem::take(&mut header.labels),
            link: header.link,
            target: header.target,
            weight: header.weight.unwrap_or(header.records as f64),
        });
        let engine: Arc<dyn Engine> = match header.method {
            Method::Tuned | Method::Svm | Method::Baseline => {
                Arc::new(Linear::open(&header, &sections, classes.clone())?)
            }
            Method::Nb | Method::Sbfc | Method::Sbfc1 | Method::Sbfc2 => {
                Arc::new(CountRules::open(&header, &sections, classes.clone())?)
            }
            Method::Knn => Arc::new(NearestNeighbours::open(&sections, &classes)?),
            Method::FastText => Arc::new(FastText::open(&sections, &classes)?),
        };
        let source = Watch::default();
        Ok(Self { version, header, sections, classes, tables, engine, converted_bytes: 0, source })
    }

    /// The bytes of the model's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.sections.pieces(MODEL).concat()
    }

    pub(crate) fn sections(&self) -> &Sections {
        &self.sections
    }

    /// For a multi-label model: a record gets the labels with at least this probability.
    pub fn cut(&self) -> Option<f64> {
        self.classes.cut()
    }

    /// The method that made it.
    pub fn method(&self) -> Method {
        self.header.method
    }

    /// The features that it takes.
    pub fn settings(&self) -> FeatureSettings {
        self.header.features
    }

    /// Its labels: in numeric order if all are numbers, and otherwise the most frequent first. A
    /// class is a position in this list.
    pub fn labels(&self) -> &[Label] {
        &self.classes.labels[..self.classes.named()]
    }

    /// How many training records were examples of none of its labels.
    pub fn negatives(&self) -> u64 {
        self.classes.labels.get(self.classes.named()).map_or(0, |class| class.records)
    }
}
