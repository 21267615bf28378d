//! For long records, which share few first features and so let no search leave a branch early:
//! each feature's records, from which a query's distance to every record is added up.
//!
//! Records are numbered in the trie's order, so those under one node are a range.

use super::trie::{END, Trie};
use crate::vector::slices::{Lists, scratch};

/// The trie is searched as it is, up to this many nodes to a record.
const MOST_NODES_EACH: usize = 16;

/// A trie turned inside out.
pub struct Postings {
    /// By feature: the first record of each range that has it, and the one past the last.
    ranges: Lists<[u32; 2]>,
    /// By record: what its features weigh, and the offset of its votes.
    records: Vec<(u64, u32)>,
}

impl Postings {
    /// The postings of a sound trie, if they are quicker to search than it is.
    pub fn of(trie: Trie) -> Option<Self> {
        let (nodes, count) = (trie.nodes, trie.nodes.len() - 1);
        let is_end = |node: usize| node > 0 && nodes[node].feature >= END;
        let children = |node: usize| {
            let all = nodes[node].children as usize..nodes[node + 1].children as usize;
            all.take(if is_end(node) { 0 } else { usize::MAX })
        };
        let mut sizes = vec![0; count];
        for node in (0..count).rev() {
            sizes[node] = u32::from(is_end(node)) + children(node).map(|it| sizes[it]).sum::<u32>();
        }
        if count <= MOST_NODES_EACH * sizes[0] as usize {
            return None;
        }

        // For each node that can be reached: its first record, and the weight of its path.
        let (mut paths, mut records) = (vec![None; count], vec![(0, 0); sizes[0] as usize]);
        paths[0] = Some((0u32, 0u64));
        for node in 0..count {
            let Some((mut first, weight)) = paths[node] else { continue };
            if is_end(node) {
                records[first as usize] = (weight, nodes[node].feature - END);
            }
            for child in children(node) {
                let own = trie.feature(nodes[child].feature).weight;
                paths[child] = Some((first, weight + u64::from(own)));
                first += sizes[child];
            }
        }
        let postings = (1..count).filter_map(|node| {
            let ((first, _), feature) = (paths[node]?, nodes[node].feature as usize);
            (feature < trie.features.len()).then_some((feature, [first, first + sizes[node]]))
        });
        Some(Self { ranges: Lists::grouped(trie.features.len(), postings), records })
    }

    /// Each record's distance from a query of distinct features, with the offset of its votes.
    pub fn measure(
        &self,
        trie: Trie,
        query: &[u32],
        changes: &mut Vec<u64>,
        out: &mut Vec<(u64, u32)>,
    ) {
        // How much more of the query each record shares than the one before it.
        let changes = scratch(changes, self.records.len() + 1);
        changes.fill(0);
        let mut total = 0;
        for &feature in query {
            let weight = u64::from(trie.feature(feature).weight);
            total += weight;
            for &[first, end] in self.ranges.get(feature as usize) {
                changes[first as usize] = changes[first as usize].wrapping_add(weight);
                changes[end as usize] = changes[end as usize].wrapping_sub(weight);
            }
        }
        let mut shared = 0u64;
        out.clear();
        out.extend(self.records.iter().zip(changes).map(|(&(weight, votes), change)| {
            shared = shared.wrapping_add(*change);
            ((total + weight).saturating_sub(2 * shared), votes)
        }));
    }
}
