//! The engine of `knn`: the training records in a trie, and the search for the nearest.

pub mod postings;
pub mod trie;

use std::ops::Range;
use std::sync::OnceLock;

use self::postings::Postings;
use self::trie::{Feature, Node, Search, Trie};
use super::classes::Classes;
use super::counts::Cell;
use super::engine::{Engine, Predictions, Records, Scratch, Terms};
use crate::container::{Array, Sections, require};
use crate::vector::math::ln;

/// The arrays of a `Trie`.
pub struct Neighbours {
    pub nodes: Vec<Node>,
    pub features: Vec<Feature>,
    pub votes: Vec<Cell>,
}

/// A feature's row is one more than its number in the trie.
pub struct NearestNeighbours {
    nodes: Array<Node>,
    features: Array<Feature>,
    votes: Array<Cell>,
    /// Made when the records are first searched.
    postings: OnceLock<Option<Postings>>,
    classes: usize,
    prior: Vec<f32>,
}

impl NearestNeighbours {
    pub fn open(sections: &Sections, classes: &Classes) -> Result<Self, String> {
        let engine = Self {
            nodes: Array::new(sections, "nodes")?,
            features: Array::new(sections, "features")?,
            votes: Array::new(sections, "votes")?,
            postings: OnceLock::new(),
            classes: classes.labels.len(),
            prior: classes.prior(super::linear::rows::width(classes.labels.len(), classes.link)),
        };
        require(engine.trie().is_sound(), "its records do not form a tree")?;
        require(
            engine.trie().has_sound_ranks(),
            "its features' ranks are out of order or too large",
        )?;
        Ok(engine)
    }

    fn trie(&self) -> Trie<'_> {
        Trie { nodes: &self.nodes, features: &self.features, votes: &self.votes, postings: None }
    }
}

impl Engine for NearestNeighbours {
    /// A class's probability is its share of the votes.
    fn score(
        &self,
        records: Records,
        run: Range<usize>,
        scratch: &mut Scratch,
        out: &mut Predictions,
    ) {
        let search: &mut Search = scratch.get();
        let rows = records.rows.iter().flat_map(|rows| rows.get(run.start));
        search.query.clear();
        search.query.extend(rows.filter_map(|row| row.checked_sub(1)));
        (out.known[0], out.best[0], out.width) = (search.query.len() as u32, 0, self.prior.len());
        out.logits.clone_from(&self.prior);
        if !search.query.is_empty() {
            let postings = self.postings.get_or_init(|| Postings::of(self.trie())).as_ref();
            out.best[0] = search.classify(Trie { postings, ..self.trie() }, self.classes, 0) as u32;
            for (logit, &votes) in out.logits.iter_mut().zip(&search.votes) {
                *logit = if votes == 0 { -100.0 } else { ln(votes as f32) };
            }
        }
    }

    fn explain(&self, _: Records, _: usize, _: usize, _: &mut Scratch) -> Option<Terms> {
        None
    }
}
