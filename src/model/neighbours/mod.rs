//! The engine of `knn`: the training records in a trie, and the search for the nearest.

pub mod postings;
pub mod trie;

use self::trie::{Feature, Node};
use super::counts::Cell;

/// The arrays of a `Trie`.
pub struct Neighbours {
    pub nodes: Vec<Node>,
    pub features: Vec<Feature>,
    pub votes: Vec<Cell>,
}
