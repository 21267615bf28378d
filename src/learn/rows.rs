//! A group's distinct rows of counts.
//!
//! Features with equal rows get equal weights under every count rule. Most features are rare, so
//! there are far fewer rows than features, and fitting and scoring both touch less memory.

use std::cmp::Reverse;
use std::hash::Hash;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::counts::{Block, Cell, NAMED_RECORDS, class_cells, row_records};
use super::weights::Features;
use crate::slices::Lists;

/// The distinct rows, those of the most records first, and each feature's row.
pub struct RowTable<'a> {
    blocks: &'a [Block],
    pub rows: Vec<Row<'a>>,
    /// By feature, in the order of their numbers.
    pub row_of: Vec<u32>,
}

/// A distinct row.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// Without the surplus cell.
    pub cells: &'a [Cell],
    /// How many records have a feature with this row.
    pub records: u64,
    /// How many features have it.
    pub features: u64,
}

/// The distinct items in order of first sight, and the position among them of each item.
fn intern<T: Copy + Eq + Hash>(items: impl Iterator<Item = T>) -> (Vec<T>, Vec<u32>) {
    let (mut ids, mut distinct) = (FxHashMap::default(), Vec::new());
    let id = |item| {
        *ids.entry(item).or_insert_with(|| {
            distinct.push(item);
            distinct.len() as u32 - 1
        })
    };
    let positions = items.map(id).collect();
    (distinct, positions)
}

impl<'a> RowTable<'a> {
    pub fn new(blocks: &'a [Block]) -> Self {
        let local: Vec<_> = blocks.par_iter().map(|block| intern(block.rows.iter())).collect();

        // Sorting every block's rows together brings equal ones side by side.
        let mut all: Vec<(Reverse<u64>, &[Cell], u32, u32)> = local
            .par_iter()
            .zip(0..blocks.len() as u32)
            .flat_map_iter(|((rows, _), block)| {
                rows.iter()
                    .zip(0..)
                    .map(move |(&row, at)| (Reverse(row_records(row)), row, block, at))
            })
            .collect();
        all.par_sort_unstable_by(|a, b| (a.0, a.1).cmp(&(b.0, b.1)));
        let uses: Vec<Vec<u32>> = local
            .par_iter()
            .map(|(rows, positions)| {
                let mut uses = vec![0; rows.len()];
                positions.iter().for_each(|&at| uses[at as usize] += 1);
                uses
            })
            .collect();

        let mut global: Vec<Vec<u32>> = local.iter().map(|(rows, _)| vec![0; rows.len()]).collect();
        let mut rows = Vec::new();
        for equal in all.chunk_by(|a, b| a.0 == b.0 && a.1 == b.1) {
            let (Reverse(records), cells, ..) = equal[0];
            let mut features = 0;
            for &(.., block, at) in equal {
                global[block as usize][at as usize] = rows.len() as u32;
                features += u64::from(uses[block as usize][at as usize]);
            }
            rows.push(Row { cells: class_cells(cells), records, features });
        }
        let row_of = local.into_par_iter().zip(global).flat_map_iter(|((_, positions), global)| {
            positions.into_iter().map(move |at| global[at as usize])
        });
        Self { blocks, rows, row_of: row_of.collect() }
    }

    /// The features that a model keeps, with the names that it may show. Given a feature's position
    /// and its row, `stored_row` says which of the model's rows it gets, if any.
    pub fn features(&self, stored_row: impl Fn(usize, usize) -> Option<u32> + Sync) -> Features {
        let mut next = 0;
        let place = |block: &'a Block| {
            (block, {
                next += block.keys.len();
                next - block.keys.len()
            })
        };
        let blocks: Vec<_> = self.blocks.iter().map(place).collect();
        let stored_row = |feature: usize| stored_row(feature, self.row_of[feature] as usize);
        let entries = blocks.par_iter().map(|&(block, first)| {
            block
                .keys
                .iter()
                .zip(first..)
                .filter_map(|(&key, feature)| Some((key, stored_row(feature)?)))
                .collect()
        });
        let names = blocks.par_iter().map(|&(block, first)| {
            let (mut keys, mut names) = (Vec::new(), Lists::default());
            for (at, name) in block.named.iter().map(|&at| at as usize).zip(block.names.iter()) {
                let cells = self.rows[self.row_of[first + at] as usize].cells;
                if stored_row(first + at).is_some()
                    && cells.iter().any(|cell| cell.count() >= NAMED_RECORDS)
                {
                    keys.push(block.keys[at]);
                    names.push(name);
                }
            }
            (keys, names)
        });
        Features { entries: entries.collect(), names: names.collect() }
    }
}
