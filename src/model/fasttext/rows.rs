//! The input matrix as it is stored, and sums of its rows.
//!
//! A row that fits one cache line is stored as floats. A wider one is stored as 16-bit integers,
//! which halves the wait for memory, unless it is too large for them. Rows are always added one after
//! another in the order given, so that a sum has the same bits however the work is cut up.

use std::ops::Range;

use crate::container::{Array, Sections, require};
use crate::vector::math::ROUNDER;
use crate::vector::simd::prefetch;

/// The floats in a cache line.
pub const LINE: usize = 16;
/// Each run of this many wide rows has its own section for those that stay floats.
pub const RUN_ROWS: usize = 4096;
/// Starts a wide row that is stored as floats. Its place among its run's floats comes next.
const AS_FLOATS: i16 = i16::MIN;

/// The stored length of a row of `len` values.
pub fn width_for(len: usize) -> usize {
    if len <= LINE { len.next_power_of_two() } else { len.next_multiple_of(2 * LINE) }
}

/// Stores a run of wide rows as integers. Returns those that do not fit.
#[inline(always)]
pub fn quantise(rows: &[f32], width: usize, integers: &mut [i16]) -> Vec<f32> {
    let mut floats = Vec::new();
    for (row, integers) in rows.chunks(width).zip(integers.chunks_mut(width)) {
        if row.iter().fold(true, |fits, value| fits & (value.abs() <= f32::from(i16::MAX))) {
            integers
                .iter_mut()
                .zip(row)
                .for_each(|(to, from)| *to = (from + ROUNDER).to_bits() as i16);
        } else {
            integers[..2].copy_from_slice(&[AS_FLOATS, (floats.len() / width) as i16]);
            floats.extend_from_slice(row);
        }
    }
    floats
}

/// A stored matrix.
pub enum Rows {
    Narrow(Array<f32>),
    Wide { integers: Array<i16>, floats: Vec<Array<f32>> },
}

impl Rows {
    pub fn open(sections: &Sections, count: usize, width: usize) -> Result<Self, String> {
        let (rows, len) = if width <= LINE {
            let floats = Array::new(sections, "rows")?;
            (Self::Narrow(floats.clone()), floats.len())
        } else {
            let (integers, floats) =
                (Array::new(sections, "rows")?, Array::all(sections, "floats")?);
            require(floats.len() == count.div_ceil(RUN_ROWS), "some of its rows are missing")?;
            (Self::Wide { integers: integers.clone(), floats }, integers.len())
        };
        require(len == count * width, "its rows do not fit its dictionary").map(|()| rows)
    }

    #[inline(always)]
    pub fn table(&self) -> Table<'_> {
        match self {
            Self::Narrow(floats) => Table::Floats(floats),
            Self::Wide { integers, floats } => Table::Integers(integers, floats),
        }
    }
}

/// Rows to add up: the model's, or the sums that are cached for tokens.
#[derive(Clone, Copy)]
pub enum Table<'a> {
    Floats(&'a [f32]),
    Integers(&'a [i16], &'a [Array<f32>]),
}

impl Table<'_> {
    /// Starts fetching rows that fit a cache line.
    #[inline(always)]
    pub fn prefetch(self, rows: &[u32], width: usize) {
        if let (Self::Floats(table), ..=LINE) = (self, width) {
            rows.iter().for_each(|&row| prefetch(table, row as usize * width));
        }
    }

    /// Adds the rows `all[part]` to `sum`, which is as wide as a row. If they are wide, it starts
    /// fetching those that follow them in `all`.
    #[inline(always)]
    pub fn add(self, all: &[u32], part: Range<usize>, sum: &mut [f32]) {
        match (self, sum.len()) {
            (Self::Floats(table), 1) => add_narrow::<1>(table, &all[part], sum),
            (Self::Floats(table), 2) => add_narrow::<2>(table, &all[part], sum),
            (Self::Floats(table), 4) => add_narrow::<4>(table, &all[part], sum),
            (Self::Floats(table), 8) => add_narrow::<8>(table, &all[part], sum),
            (Self::Floats(table), LINE) => add_narrow::<LINE>(table, &all[part], sum),
            (Self::Floats(table), _) => {
                for at in part {
                    add_wide(wide_row(table, all, at, sum.len()), sum);
                }
            }
            (Self::Integers(table, floats), width) => {
                for at in part {
                    let row = wide_row(table, all, at, width);
                    if row[0] != AS_FLOATS {
                        add_wide(row, sum);
                    } else {
                        let (run, start) =
                            (all[at] as usize / RUN_ROWS, row[1] as u16 as usize * width);
                        add_wide(floats[run].get(start..start + width).unwrap_or_default(), sum);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn add_narrow<const WIDTH: usize>(table: &[f32], rows: &[u32], sum: &mut [f32]) {
    let table = table.as_chunks::<WIDTH>().0;
    let sum: &mut [f32; WIDTH] = sum.try_into().expect("it is as wide as a row");
    let mut total = *sum;
    for &row in rows {
        let row = &table[row as usize];
        for lane in 0..WIDTH {
            total[lane] += row[lane];
        }
    }
    *sum = total;
}

/// The row `all[at]`. A later one is fetched meanwhile.
#[inline(always)]
fn wide_row<'a, T>(table: &'a [T], all: &[u32], at: usize, width: usize) -> &'a [T] {
    const AHEAD: usize = 20;
    if let Some(&later) = all.get(at + AHEAD) {
        let per_line = 64 / size_of::<T>();
        (0..width / per_line)
            .for_each(|line| prefetch(table, later as usize * width + line * per_line));
    }
    &table[all[at] as usize * width..][..width]
}

#[inline(always)]
fn add_wide<T: Copy + Into<f32>>(row: &[T], sum: &mut [f32]) {
    let sums = sum.as_chunks_mut::<{ 2 * LINE }>().0;
    for (sum, row) in sums.iter_mut().zip(row.as_chunks::<{ 2 * LINE }>().0) {
        let mut total = *sum;
        for lane in 0..2 * LINE {
            total[lane] += row[lane].into();
        }
        *sum = total;
    }
}
