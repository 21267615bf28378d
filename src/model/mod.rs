//! The stored model. Opening one maps it and checks it; its tables are then used where they lie.

mod classifier;
pub(crate) mod counts;
mod describe;
mod explain;
mod header;
mod inspect;
mod label;
pub(crate) mod linear;
pub(crate) mod link;
mod method;
pub(crate) mod neighbours;
mod panel;
mod scorer;
mod scores;
pub(crate) mod table;
pub(crate) mod weights;
mod write;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

pub use classifier::Classifier;
pub use describe::{Description, GroupDescription};
pub use explain::{Contribution, Explanation};
pub(crate) use inspect::{MeanWeight, centre};
pub use label::Label;
pub(crate) use label::log_sizes;
pub(crate) use link::Link;
pub use method::Method;
pub(crate) use panel::{Judge, Panel, Verdict, Verdicts};
pub(crate) use scorer::Scorer;
pub use scores::Scores;

use self::header::Header;
use self::linear::rows::{self, Line};
use self::table::Bucket;
use crate::container::{Array, MODEL, Sections, damaged};
use crate::features::FeatureSettings;
use crate::model::counts::ExactRule;
use crate::model::counts::{Cell, MAX_LABELS};
use crate::model::neighbours::postings::Postings;
use crate::model::neighbours::trie::{Feature, Node, Trie};
use crate::model::weights::SHARED;
use crate::{Error, Input, Result};

/// A trained classifier. It is read-only, and any number of threads can share it.
#[derive(Clone)]
pub struct Model {
    /// The format version of the file that it was read from.
    version: u64,
    header: Header,
    sections: Sections,
    /// By class, padded to the row width with a score that cannot win.
    pub(crate) bias: Vec<f32>,
    /// Likewise, for a record with no known feature.
    pub(crate) prior: Vec<f32>,
    costs: Array<f64>,
    neighbours: Option<(Array<Node>, Array<Feature>, Array<Cell>)>,
    /// Made from `neighbours` when they are first searched.
    postings: Arc<OnceLock<Option<Postings>>>,
    pub(crate) groups: Vec<ModelGroup>,
}

/// One group's tables.
#[derive(Clone)]
pub(crate) struct ModelGroup {
    pub table: Array<Bucket>,
    /// The number of its first feature in an `Instance`.
    pub first_id: u32,
    pub rows: GroupRows,
}

#[derive(Clone)]
pub(crate) enum GroupRows {
    Linear(LinearRows),
    Counts(Array<Cell>),
    /// A row is one more than the feature's number in the trie.
    Numbered,
}

#[derive(Clone)]
pub(crate) struct LinearRows {
    pub scale: f32,
    pub dense: Array<Line>,
    pub sparse: Array<u32>,
    pub vectors: Array<f32>,
}

fn require(holds: bool, problem: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.to_owned()) }
}

impl Model {
    /// Maps a model file and verifies all of its checksums.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self> {
        Self::read(&Input::Path(path.into()))
    }

    /// Reads a model from the bytes of its file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(&Input::bytes(bytes.to_vec()))
    }

    fn read(input: &Input) -> Result<Self> {
        let file = input.read_whole().map_err(Error::io(input))?;
        Self::from_file(&file).map_err(|problem| Error::file(input, problem))
    }

    /// Checks a whole file, which must start on a cache line, and uses it where it lies.
    pub(crate) fn from_file(file: &bytes::Bytes) -> Result<Self, String> {
        let sections = Sections::parse(MODEL, file)?;
        Self::from_sections(sections, Sections::version_of(file))
            .map_err(|detail| damaged(MODEL, detail))
    }

    fn from_sections(sections: Sections, version: u64) -> Result<Self, String> {
        let header: Header =
            serde_json::from_slice(sections.get("header")?).map_err(|error| error.to_string())?;
        let settings = header.features.checked().map_err(|error| error.to_string())?;
        let (classes, linear) = (header.labels.len(), header.method.is_linear());
        require((1..=MAX_LABELS).contains(&classes), "it has no labels, or too many")?;
        require(
            [0, settings.groups().count()].contains(&header.groups.len()),
            "a group is missing",
        )?;
        let width = rows::width(classes, header.link);

        let (mut groups, mut next_id) = (Vec::new(), 0);
        for (index, group) in header.groups.iter().enumerate() {
            let name = |kind: &str| format!("{kind}{index}");
            let table = Array::<Bucket>::new(&sections, &name("table"))?;
            let first_id = next_id as u32;
            next_id += table.len() * table::LANES;
            require(
                !table.is_empty() && u32::try_from(next_id).is_ok(),
                "a table has a wrong size",
            )?;
            let rows = if linear {
                let dense = Array::<Line>::new(&sections, &name("dense"))?;
                let vectors = Array::new(&sections, &name("vectors"))?;
                let whole = (width == 2 || dense.len() * rows::STRIPE >= width)
                    && vectors.len() == SHARED * width;
                require(whole, "its rows do not fit its labels")?;
                let sparse = Array::new(&sections, &name("sparse"))?;
                GroupRows::Linear(LinearRows { scale: group.scale, dense, sparse, vectors })
            } else if header.method == Method::Knn {
                GroupRows::Numbered
            } else {
                GroupRows::Counts(Array::new(&sections, &name("counts"))?)
            };
            groups.push(ModelGroup { table, first_id, rows });
        }

        let mut bias = Array::<f32>::new(&sections, "bias")?.to_vec();
        let costs = Array::<f64>::new(&sections, "costs")?;
        let has_bias = !header.method.gives_probabilities() || bias.len() == classes;
        require(
            has_bias && (header.method != Method::Nb || costs.len() == classes),
            "its bias does not fit its labels",
        )?;
        let mut prior = log_sizes(&header.labels);
        bias.resize(width, f32::NEG_INFINITY);
        prior.resize(width, f32::NEG_INFINITY);
        let trie = || {
            Ok::<_, String>((
                Array::new(&sections, "nodes")?,
                Array::new(&sections, "features")?,
                Array::new(&sections, "votes")?,
            ))
        };
        let neighbours = (header.method == Method::Knn).then(trie).transpose()?;
        let model = Self {
            version,
            header,
            sections,
            bias,
            prior,
            costs,
            neighbours,
            postings: Arc::default(),
            groups,
        };
        require(
            model.bare_trie().is_none_or(|trie| trie.is_sound()),
            "its records do not form a tree",
        )?;
        Ok(model)
    }

    /// The bytes of the model's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.sections.pieces(MODEL).concat()
    }

    pub(crate) fn sections(&self) -> &Sections {
        &self.sections
    }

    /// What the training records weighed, in the unit of [`Label::weight`].
    pub(crate) fn weight(&self) -> f64 {
        self.header.weight.unwrap_or(self.header.records as f64)
    }

    pub(crate) fn trie(&self) -> Option<Trie<'_>> {
        let trie = self.bare_trie()?;
        Some(Trie { postings: self.postings.get_or_init(|| Postings::of(trie)).as_ref(), ..trie })
    }

    fn bare_trie(&self) -> Option<Trie<'_>> {
        let (nodes, features, votes) = self.neighbours.as_ref()?;
        Some(Trie { nodes, features, votes, postings: None })
    }

    pub(crate) fn link(&self) -> Link {
        self.header.link
    }

    pub(crate) fn exact_rule(&self) -> ExactRule<'_> {
        ExactRule { method: self.method(), labels: self.labels(), costs: &self.costs }
    }

    /// For a multi-label model: a record gets the labels with at least this probability.
    pub fn cut(&self) -> Option<f64> {
        match self.link() {
            // It is a whole number of hundredths, which 32 bits hold only roughly.
            Link::PerLabel { cut, .. } => Some((f64::from(cut) * 100.0).round() / 100.0),
            Link::Softmax => None,
        }
    }

    /// The method that made it.
    pub fn method(&self) -> Method {
        self.header.method
    }

    /// The features that it takes.
    pub fn settings(&self) -> FeatureSettings {
        self.header.features
    }

    /// Its labels, the most frequent first. A class is a position in this list.
    pub fn labels(&self) -> &[Label] {
        &self.header.labels
    }
}
