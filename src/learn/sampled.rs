//! What fitting holds in memory of one group: the sample's features, and their rows.

use std::ops::Range;

use rayon::prelude::*;

use super::counts::{SampleRecord, SampledFeatures, Subset};
use super::rows::{Row, RowRun};
use super::statistics::{GroupStatistics, RowSums};
use crate::Result;
use crate::model::counts::{Cell, class_cells};
use crate::vector::slices::{Lists, range_of};

/// The sample is cut short where its rows in one group would have more cells than this.
const MOST_CELLS: usize = 4 << 20;

/// Features and rows are numbered afresh, in the order that they have in the whole table.
pub struct Sampled {
    /// The positions in the group of the features that the sample has.
    pub members: Subset,
    /// Each record's features.
    pub of_record: Lists<u32>,
    /// By feature.
    pub row_of: Vec<u32>,
    /// The numbers in the whole table of the rows that are here.
    pub row_members: Subset,
    pub rows: RowRun,
    /// By row.
    pub sums: Vec<RowSums>,
    /// By record and feature: what leaves the feature's row when the record is held out. Where
    /// there is no list, that is the record's own row.
    pub withheld: Vec<Lists<Cell>>,
}

/// One feature of a held-out record.
#[derive(Clone, Copy)]
pub struct HeldOutFeature<'a> {
    pub number: u32,
    pub row: u32,
    /// What the record and its near copies added to the row.
    pub withheld: &'a [Cell],
}

/// A class's count in a short row.
#[inline(always)]
pub fn count_of(row: &[Cell], class: usize) -> u64 {
    row.iter().find(|cell| cell.class() == class).map_or(0, |cell| cell.count())
}

/// What is left of each of a row's cells.
#[inline(always)]
pub fn without<'a>(cells: &'a [Cell], withheld: &'a [Cell]) -> impl Iterator<Item = Cell> + Clone {
    let left = |cell: &Cell| cell.count().saturating_sub(count_of(withheld, cell.class()));
    cells.iter().map(move |cell| Cell::new(cell.label(), left(cell)))
}

/// The number in the whole table of each feature's row.
fn row_numbers(group: &GroupStatistics, features: &Subset) -> Result<Vec<u32>> {
    let GroupStatistics { counts, index, ref table, .. } = *group;
    features
        .gather(counts.budget(), &table.row_of, &counts.block_bounds(index), |rows, at| rows[at])
}

/// How many of the records, from the first, have rows that can be held together.
pub fn affordable(group: &GroupStatistics, records: &[SampleRecord]) -> Result<usize> {
    let parts = &group.table.parts;
    if parts.iter().map(|part| part.bytes).sum::<usize>() <= MOST_CELLS * size_of::<Cell>() {
        return Ok(records.len());
    }
    let of_part =
        |_, part: &RowRun| Ok(Vec::from_iter(part.cells.iter().map(|row| row.len() as u32)));
    let mut unseen_cells = group.counts.budget().map_pieces(parts, of_part)?.concat();
    let features = SampledFeatures::new(group.counts, group.index, records);
    let (rows, mut cells) = (row_numbers(group, &features.members)?, 0);
    let fits = |record: &&[u32]| {
        for &feature in *record {
            cells += std::mem::take(&mut unseen_cells[rows[feature as usize] as usize]) as usize;
        }
        cells <= MOST_CELLS
    };
    // With very many labels, the commonest words alone can be past the limit.
    Ok(features.of_record.iter().take_while(fits).count().max(records.len().min(1000)))
}

impl Sampled {
    pub fn new(group: &GroupStatistics, records: &[SampleRecord]) -> Result<Self> {
        Self::of_features(group, SampledFeatures::new(group.counts, group.index, records))
    }

    pub fn of_features(group: &GroupStatistics, features: SampledFeatures) -> Result<Self> {
        let SampledFeatures { members, of_record } = features;
        let mut row_of = row_numbers(group, &members)?;
        let table = &group.table;
        let row_members = Subset::new(table.len(), row_of.iter().copied());
        row_of.iter_mut().for_each(|row| *row = row_members.rank(*row));
        let mut rows = RowRun::default();
        for (part, &[start, end]) in table.parts.iter().zip(table.part_bounds.array_windows()) {
            let part = part.get()?;
            row_members
                .within(start..end)
                .for_each(|at| rows.push(part.cells.get(at), part.features[at]));
        }
        let sums = (0..rows.cells.len()).into_par_iter().with_min_len(1 << 10);
        let sums = sums.map(|row| group.sums(Row::new(rows.cells.get(row)))).collect();
        Ok(Self { members, of_record, row_of, row_members, rows, sums, withheld: Vec::new() })
    }

    /// A row's cells, without the surplus, and where they are among those of all rows.
    #[inline(always)]
    pub fn cells(&self, row: u32) -> (&[Cell], Range<usize>) {
        let range = range_of(&self.rows.cells.ends, row as usize);
        let cells = class_cells(&self.rows.cells.items[range.clone()]);
        (cells, range.start..range.start + cells.len())
    }

    /// The features of the sampled record at a position, as it is held out.
    #[inline(always)]
    pub fn held_out<'a>(
        &'a self,
        at: usize,
        record: &'a SampleRecord,
    ) -> impl Iterator<Item = HeldOutFeature<'a>> {
        let withheld = self.withheld.get(at).filter(|lists| lists.len() > 0);
        self.of_record.get(at).iter().enumerate().map(move |(place, &number)| HeldOutFeature {
            number,
            row: self.row_of[number as usize],
            withheld: withheld.map_or(&record.row, |lists| lists.get(place)),
        })
    }

    /// The rows of a record's features.
    #[inline(always)]
    pub fn rows_of(&self, record: usize) -> impl Iterator<Item = u32> {
        self.of_record.get(record).iter().map(|&feature| self.row_of[feature as usize])
    }
}
