//! A cell of the count table, and rows of them.

use bytemuck::{Pod, Zeroable};

/// The most labels that a model can have.
pub const MAX_LABELS: usize = SURPLUS as usize;

/// Stands in for a label. A record with several labels is counted once for each, and this cell
/// holds how far that makes a row's sum overstate its number of records.
pub const SURPLUS: u16 = u16::MAX;

const COUNT_BITS: u32 = 48;

/// What a record of weight 1 adds to a count. Fixed point keeps sums exact in any order.
pub const ONE: u64 = 1 << 10;

/// A count, in records.
#[inline(always)]
pub fn amount(count: u64) -> f64 {
    count.cast_signed() as f64 / ONE as f64
}

/// A label above a count, so that cells sort by label. A count of zero is never stored.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
pub struct Cell(u64);

impl std::hash::Hash for Cell {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        // A multiplying hasher spreads low bits, and loses high ones.
        state.write_u64(self.0.rotate_right(COUNT_BITS));
    }
}

impl Cell {
    pub const MAX_COUNT: u64 = (1 << COUNT_BITS) - 1;

    #[inline]
    pub fn new(label: u16, count: u64) -> Self {
        Self(u64::from(label) << COUNT_BITS | count)
    }

    #[inline]
    pub fn label(self) -> u16 {
        (self.0 >> COUNT_BITS) as u16
    }

    /// The label as an index.
    #[inline]
    pub fn class(self) -> usize {
        self.label().into()
    }

    #[inline]
    pub fn count(self) -> u64 {
        self.0 & Self::MAX_COUNT
    }

    /// The count, in records.
    #[inline(always)]
    pub fn amount(self) -> f64 {
        amount(self.count())
    }

    #[inline]
    pub fn plus(self, count: u64) -> Self {
        Self(self.0 + count)
    }

    /// The same count under the label that `labels` maps this one to.
    #[inline]
    pub fn relabelled(self, labels: &[u16]) -> Self {
        Self::new(labels.get(self.class()).copied().unwrap_or(SURPLUS), self.count())
    }
}

/// The cells of a sorted row that belong to real labels.
#[inline]
pub fn class_cells(row: &[Cell]) -> &[Cell] {
    match row.split_last() {
        Some((last, rest)) if last.label() == SURPLUS => rest,
        _ => row,
    }
}

/// What the records that a sorted row stands for weigh, as a count.
#[inline]
pub fn row_records(row: &[Cell]) -> u64 {
    let classes = class_cells(row);
    let sum = |cells: &[Cell]| cells.iter().map(|cell| cell.count()).sum::<u64>();
    sum(classes).saturating_sub(sum(&row[classes.len()..]))
}

/// Fills `row` with what one record adds to the row of each of its features. With no weight it adds
/// nothing, and its labels are not even looked up.
pub fn record_row(
    labels: impl Iterator<Item = crate::Result<u16>>,
    weight: u64,
    row: &mut Vec<Cell>,
) -> crate::Result<()> {
    row.clear();
    if weight > 0 {
        for label in labels {
            row.push(Cell::new(label?, weight));
        }
    }
    row.sort_unstable();
    row.dedup();
    if row.len() > 1 {
        row.push(Cell::new(SURPLUS, (row.len() as u64 - 1) * weight));
    }
    Ok(())
}

/// Adds a cell to a sorted row.
pub fn add_cell(row: &mut Vec<Cell>, cell: Cell) {
    match row.binary_search_by_key(&cell.label(), |found| found.label()) {
        Ok(at) => row[at] = row[at].plus(cell.count()),
        Err(at) => row.insert(at, cell),
    }
}

/// Appends a row after a cell that holds its length, as models store it, and returns its offset.
pub fn push_row(cells: &mut Vec<Cell>, row: &[Cell]) -> u32 {
    let offset = cells.len() as u32;
    cells.push(Cell::new(0, row.len() as u64));
    cells.extend_from_slice(row);
    offset
}

/// The row that `push_row` put at `offset`.
#[inline]
pub fn row_at(cells: &[Cell], offset: u32) -> &[Cell] {
    match cells.get(offset as usize..) {
        Some([len, cells @ ..]) => &cells[..cells.len().min(len.count() as usize)],
        _ => &[],
    }
}
