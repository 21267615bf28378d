//! The stored records as a trie, and the search for the nearest.
//!
//! Features are numbered from the weightiest down, and a record is the path of its numbers. So a
//! search meets the largest differences first, and can leave most branches near the root.

use bytemuck::{Pod, Zeroable};

use super::postings::Postings;
use crate::model::counts::{Cell, row_at};

/// Set in the `feature` of a node that ends a record. The other bits are the offset of its votes.
pub const END: u32 = 1 << 31;

/// Nodes are in breadth-first order, so a node's children stop where the next node's start.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Node {
    pub feature: u32,
    pub children: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Feature {
    /// Shared by the values of one column, of which a record has only one.
    pub rank: u32,
    /// In fixed point, so that equal distances are exactly equal.
    pub weight: u32,
}

#[derive(Clone, Copy)]
pub struct Trie<'a> {
    /// The root first, and one more at the end for the last node's children to stop at.
    pub nodes: &'a [Node],
    pub features: &'a [Feature],
    /// For each record: a cell that holds how many follow, and its labels' counts.
    pub votes: &'a [Cell],
    /// What is searched in place of the nodes, if that is quicker.
    pub postings: Option<&'a Postings>,
}

/// A node whose children from `next` on are still to be visited.
struct Branch {
    next: u32,
    end: u32,
    /// The child that was visited first, as it matches the query.
    matched: u32,
    /// How many of the query's features the path has passed.
    passed: usize,
    distance: u64,
}

/// Scratch for searches.
#[derive(Default)]
pub struct Search {
    /// The query's features, which the caller fills in any order.
    pub query: Vec<u32>,
    /// Its features' ranks, and the weight of all before each.
    ranks: Vec<(u32, u64)>,
    stack: Vec<Branch>,
    /// From postings: scratch, and every record's distance and votes.
    changes: Vec<u64>,
    distances: Vec<(u64, u32)>,
    nearest: Vec<u32>,
    /// By class.
    pub votes: Vec<u64>,
}

impl Trie<'_> {
    /// Whether the ranks rise and stay below those that a search gives the ends of paths.
    pub fn has_sound_ranks(&self) -> bool {
        self.features.is_sorted_by_key(|feature| feature.rank)
            && self.features.last().is_none_or(|last| (last.rank as usize) < self.features.len())
    }

    /// Whether the nodes form a tree, so that every search ends.
    pub fn is_sound(&self) -> bool {
        let is_forward = |(node, at): (&Node, u64)| u64::from(node.children) > at;
        self.nodes.split_last().is_some_and(|(last, nodes)| {
            !nodes.is_empty()
                && last.children as usize == nodes.len()
                && nodes.iter().zip(0..).all(is_forward)
        }) && self.nodes.is_sorted_by_key(|node| node.children)
    }

    pub(super) fn feature(&self, feature: u32) -> Feature {
        self.features
            .get(feature as usize)
            .copied()
            .unwrap_or(Feature { rank: u32::MAX - 1, weight: 0 })
    }
}

impl Search {
    /// Goes down from a node along the query for as long as it can, and notes what is left to visit.
    #[inline]
    fn descend(&mut self, trie: Trie, mut node: usize, mut passed: usize, distance: u64) {
        loop {
            let (next, end) = (trie.nodes[node].children, trie.nodes[node + 1].children);
            let children = &trie.nodes[next as usize..end as usize];
            let found = self.query.get(passed).and_then(|wanted| {
                children.binary_search_by_key(wanted, |child| child.feature).ok()
            });
            let matched = found.map_or(u32::MAX, |at| next + at as u32);
            if children.len() > usize::from(found.is_some()) {
                self.stack.push(Branch { next, end, matched, passed, distance });
            }
            if found.is_none() {
                return;
            }
            (node, passed) = (matched as usize, passed + 1);
        }
    }

    /// Lists the nearest records that are at least `least` away, by their paths. Returns how far.
    fn walk(&mut self, trie: Trie, least: u64) -> u64 {
        let mut best = u64::MAX;
        self.descend(trie, 0, 0, 0);
        while let Some(branch) = self.stack.last_mut() {
            branch.next += u32::from(branch.next == branch.matched);
            if branch.next >= branch.end {
                self.stack.pop();
                continue;
            }
            let (child, node) = (branch.next as usize, trie.nodes[branch.next as usize]);
            branch.next += 1;
            // The query's features up to this rank are missed, but for the child's own.
            let Feature { rank, weight } = trie.feature(node.feature);
            let passed = branch.passed
                + self.ranks[branch.passed..].iter().take_while(|other| other.0 <= rank).count();
            let is_shared = passed > branch.passed && self.query[passed - 1] == node.feature;
            let missed = branch.distance + self.ranks[passed].1 - self.ranks[branch.passed].1;
            let distance =
                if is_shared { missed - u64::from(weight) } else { missed + u64::from(weight) };
            if distance > best {
                // Later children are no nearer, if they are values of the same column.
                if node.feature < END
                    && !is_shared
                    && trie.feature(trie.nodes[branch.end as usize - 1].feature).rank == rank
                {
                    self.stack.pop();
                }
            } else if node.feature < END {
                self.descend(trie, child, passed, distance);
            } else if distance >= least {
                if distance < best {
                    self.nearest.clear();
                }
                best = distance;
                self.nearest.push(node.feature - END);
            }
        }
        best
    }

    /// Adds the votes of the nearest records that are at least `least` away. Returns how far.
    fn add_ring(&mut self, trie: Trie, least: u64) -> u64 {
        self.nearest.clear();
        let best = if trie.postings.is_some() {
            let far_enough = self.distances.iter().map(|record| record.0).filter(|&it| it >= least);
            let best = far_enough.min().unwrap_or(u64::MAX);
            self.nearest.extend(self.distances.iter().filter(|it| it.0 == best).map(|it| it.1));
            best
        } else {
            self.walk(trie, least)
        };
        for cell in self.nearest.iter().flat_map(|&offset| row_at(trie.votes, offset)) {
            if let Some(votes) = self.votes.get_mut(cell.class()) {
                *votes += cell.count();
            }
        }
        best
    }

    fn leader(&self) -> Option<usize> {
        let most = self.votes.iter().max()?;
        let mut leaders = self.votes.iter().enumerate().filter(|&(_, votes)| votes == most);
        leaders.next().filter(|_| leaders.next().is_none()).map(|(class, _)| class)
    }

    /// Fills `votes` from the nearest records that are at least `least` away, and returns the best
    /// class. As in TiMBL, a tie is put to the next nearest too, and then goes to the larger class.
    pub fn classify(&mut self, trie: Trie, classes: usize, least: u64) -> usize {
        self.query.retain(|&feature| (feature as usize) < trie.features.len());
        self.query.sort_unstable();
        self.query.dedup();
        if let Some(postings) = trie.postings {
            postings.measure(trie, &self.query, &mut self.changes, &mut self.distances);
        }
        self.ranks.clear();
        let mut before = 0;
        for Feature { rank, weight } in self.query.iter().map(|&feature| trie.feature(feature)) {
            self.ranks.push((rank.min(u32::MAX - 1), before));
            before += u64::from(weight);
        }
        self.ranks.push((u32::MAX, before));
        self.votes.clear();
        self.votes.resize(classes, 0);

        let distance = self.add_ring(trie, least);
        if self.leader().is_none() && distance < u64::MAX {
            let first_ring = self.votes.clone();
            self.add_ring(trie, distance + 1);
            if self.leader().is_none() {
                self.votes = first_ring;
            }
        }
        (0..classes).rev().max_by_key(|&class| self.votes[class]).unwrap_or(0)
    }
}
