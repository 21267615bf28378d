//! A group's distinct rows of counts.
//!
//! Features with equal rows get equal weights under every count rule. Most features are rare, so
//! there are far fewer rows than features, and fitting and scoring both touch less memory.
//!
//! The rows of each block are dealt out to parts, so that equal ones meet without all being held.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::counts::{Block, Counts};
use crate::model::counts::{Cell, ONE, class_cells, row_records};
use crate::spill::arrays::encode_fields;
use crate::spill::{Spillable, working_bytes};
use crate::vector::slices::{Lists, bounds};
use crate::{Error, Result};

/// Rows are ordered by the logarithm of their records, up to this, so that busy ones share pages.
const TIERS: usize = 12;
/// A tier is cut in one part for each so many features.
const FEATURES_PER_PART: usize = 1 << 21;

/// A distinct row.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// Without the surplus cell.
    pub cells: &'a [Cell],
    /// The count of the records that have a feature with this row.
    pub records: u64,
}

impl<'a> Row<'a> {
    pub fn new(cells: &'a [Cell]) -> Self {
        Self { cells: class_cells(cells), records: row_records(cells) }
    }
}

/// Some rows, and how many features have each.
#[derive(Clone, Default)]
pub struct RowRun {
    pub cells: Lists<Cell>,
    pub features: Vec<u32>,
}

encode_fields!(RowRun { cells, features });

impl RowRun {
    pub fn iter(&self) -> impl Iterator<Item = (Row<'_>, u64)> {
        self.cells.iter().zip(&self.features).map(|(cells, &uses)| (Row::new(cells), uses.into()))
    }

    pub fn push(&mut self, cells: &[Cell], features: u32) {
        self.cells.push(cells);
        self.features.push(features);
    }
}

/// A row's key, its cells and its number of features.
type KeyedRow<'a, K> = (K, &'a [Cell], u32);

/// The distinct rows in the order of `key`, and the position among them of every row given.
fn intern<'a, K: Ord>(
    rows: impl Iterator<Item = (&'a [Cell], u32)>,
    key: impl Fn(&'a [Cell]) -> K,
) -> (Vec<KeyedRow<'a, K>>, Vec<u32>) {
    let (mut ids, mut distinct) = (FxHashMap::default(), Vec::new());
    let id = |(cells, features)| {
        let id = *ids.entry(cells).or_insert_with(|| {
            distinct.push((key(cells), distinct.len(), cells, 0));
            distinct.len() as u32 - 1
        });
        distinct[id as usize].3 += features;
        id
    };
    let mut positions: Vec<u32> = rows.map(id).collect();
    distinct.sort_unstable_by(|a, b| (&a.0, a.1).cmp(&(&b.0, b.1)));
    let mut places = vec![0; distinct.len()];
    distinct.iter().zip(0..).for_each(|(row, place)| places[row.1] = place);
    positions.iter_mut().for_each(|position| *position = places[*position as usize]);
    (distinct.into_iter().map(|(key, _, cells, uses)| (key, cells, uses)).collect(), positions)
}

/// One block's distinct rows by part, and each feature's position among them.
type Dealt = (Vec<Option<Spillable<RowRun>>>, Spillable<Vec<u32>>);

/// The distinct rows, those of the most records first, and each feature's row.
pub struct RowTable {
    pub parts: Vec<Spillable<RowRun>>,
    /// The number of each part's first row, and then the number of rows.
    pub part_bounds: Vec<u32>,
    /// By block and feature.
    pub row_of: Vec<Spillable<Vec<u32>>>,
}

impl RowTable {
    pub fn new(counts: &Counts, group: usize) -> Result<Self> {
        let (budget, blocks) = (counts.budget(), counts.blocks(group));
        let (tiers, cuts) = match counts.ids(group).len() {
            ..20_000 => (1, 1),
            features => (TIERS, features.div_ceil(FEATURES_PER_PART)),
        };
        let part_of = |cells: &[Cell]| {
            let tier = ((row_records(cells) / ONE).max(1).ilog2() as usize).min(tiers - 1);
            let cut = if cuts > 1 { FxBuildHasher.hash_one(cells) as usize % cuts } else { 0 };
            (tiers - 1 - tier) * cuts + cut
        };
        let dealt: Vec<Dealt> = budget.map_pieces(blocks, |_, block: &Block| {
            let (rows, positions) = intern(block.rows.iter().map(|cells| (cells, 1)), part_of);
            let mut pieces: Vec<_> = (0..tiers * cuts).map(|_| None).collect();
            for same in rows.chunk_by(|a, b| a.0 == b.0) {
                let mut piece = RowRun::default();
                same.iter().for_each(|&(_, cells, features)| piece.push(cells, features));
                pieces[same[0].0] = Some(budget.keep(piece)?);
            }
            Ok((pieces, budget.keep(positions)?))
        })?;

        let pieces = |part: usize| dealt.iter().map(move |(pieces, _)| pieces[part].as_ref());
        let bytes = |part| pieces(part).flatten().map(|piece| piece.bytes).sum::<usize>();
        let largest = (0..tiers * cuts).map(bytes).max().unwrap_or(0);
        let merged = budget.map(tiers * cuts, 5 * largest, |part| {
            let pieces =
                pieces(part).map(|piece| piece.map_or(Ok(Default::default()), Spillable::get));
            let pieces = pieces.collect::<Result<Vec<_>>>()?;
            let all = pieces.iter().flat_map(|it| it.cells.iter().zip(it.features.iter().copied()));
            let (rows, positions) = intern(all, |cells| Reverse(row_records(cells)));
            let mut run = RowRun::default();
            rows.iter().for_each(|&(_, cells, features)| run.push(cells, features));
            let mut rest = &positions[..];
            let of_piece = |len| budget.keep(rest.split_off(..len).expect("one for each").to_vec());
            let by_block = pieces.iter().map(|piece| piece.features.len()).map(of_piece);
            Ok((rows.len(), budget.keep(run)?, by_block.collect::<Result<Vec<_>>>()?))
        })?;
        let (lens, parts, positions): (Vec<_>, _, Vec<_>) = merged.into_iter().collect();
        let part_bounds =
            bounds(0, lens).into_iter().map(u32::try_from).collect::<Result<Vec<_>, _>>();
        let part_bounds =
            part_bounds.map_err(|_| Error::Data("there are too many features".into()))?;

        let row_of = budget.map(blocks.len(), working_bytes(blocks), |block| {
            let mut numbers = Vec::new();
            for (by_block, first) in positions.iter().zip(&part_bounds) {
                numbers.extend(by_block[block].get()?.iter().map(|position| first + position));
            }
            budget.keep(dealt[block].1.get()?.iter().map(|&at| numbers[at as usize]).collect())
        })?;
        Ok(Self { parts, part_bounds, row_of })
    }

    pub fn len(&self) -> u32 {
        self.part_bounds[self.parts.len()]
    }
}
