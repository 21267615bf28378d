//! The kernel for linear models: sums a record's 16-bit rows into 32-bit lanes.
//!
//! Rows are summed as integers, so neither the order of features nor the vector width changes a
//! result. A group adds its sum, divided by the square root of its known features.

use super::Active;
use crate::learn::weights::SHARED;
use crate::model::LinearRows;
use crate::model::rows::{SPARSE, STRIPE, SparseCell};
use crate::model::table::NO_ROW;
use crate::simd::prefetch;
use crate::slices::scratch;

/// This many rows cannot overflow a lane, even with a sparse and a dense part each.
const SAFE_ROWS: usize = 1 << 15;
const PREFETCH_AHEAD: usize = 16;

/// The sum of `N` columns of the listed rows. A row is `stride` items long.
#[inline(always)]
fn sum_columns<const N: usize>(
    items: &[[i16; N]],
    stride: usize,
    rows: &[u32],
    later: &[u32],
) -> [i32; N] {
    let mut sums = [0; N];
    let last = items.len().checked_sub(1).expect("the row of zeros is always there");
    for (at, &row) in rows.iter().enumerate() {
        if N >= 16
            && let Some(&ahead) = later.get(at)
        {
            prefetch(items, ahead as usize * stride);
        }
        let weights = &items[last.min(row as usize * stride)];
        sums = std::array::from_fn(|lane| sums[lane] + i32::from(weights[lane]));
    }
    sums
}

#[inline(always)]
fn count_known(rows: &[u32]) -> u32 {
    rows.iter().map(|&row| u32::from(row != NO_ROW)).sum()
}

#[inline(always)]
fn factor(group: &LinearRows, known: u32) -> f32 {
    group.scale / (known.max(1) as f32).sqrt()
}

/// Adds a group whose rows are `N` wide and all dense.
#[inline(always)]
fn add_narrow<const N: usize>(
    group: &LinearRows,
    active: Active,
    scores: &mut [f32],
    known: &mut [u32],
) {
    let items = bytemuck::cast_slice::<_, i16>(&group.dense).as_chunks::<N>().0;
    for ((range, scores), all_known) in
        active.records().zip(scores.as_chunks_mut::<N>().0).zip(known)
    {
        let later = active.rows.get(range.start + PREFETCH_AHEAD..).unwrap_or(&[]);
        let rows = &active.rows[range];
        let sums = if rows.len() <= SAFE_ROWS {
            sum_columns(items, 1, rows, later).map(|sum| sum as f32)
        } else {
            let mut totals = [0i64; N];
            for rows in rows.chunks(SAFE_ROWS) {
                let sums = sum_columns(items, 1, rows, rows.get(PREFETCH_AHEAD..).unwrap_or(&[]));
                totals = std::array::from_fn(|lane| totals[lane] + i64::from(sums[lane]));
            }
            totals.map(|total| total as f32)
        };
        let known = count_known(rows);
        let factor = factor(group, known);
        *scores = std::array::from_fn(|lane| scores[lane] + sums[lane] * factor);
        *all_known += known;
    }
}

/// Scratch for groups whose rows are wider than a cache line.
#[derive(Default)]
pub struct Wide {
    dense: Vec<u32>,
    sparse: Vec<u32>,
    /// A sum for each column, and then one for each shared vector.
    sums: Vec<i32>,
    totals: Vec<i64>,
    floats: Vec<f32>,
}

impl Wide {
    /// Fills `self.sums` from at most `SAFE_ROWS` rows.
    #[inline(always)]
    fn sum(&mut self, stripes: &[[i16; STRIPE]], words: &[u32], width: usize, rows: &[u32]) {
        let (dense, sparse) =
            (scratch(&mut self.dense, rows.len()), scratch(&mut self.sparse, rows.len()));
        let (mut dense_count, mut sparse_count) = (0, 0);
        for &row in rows {
            (dense[dense_count], sparse[sparse_count]) = (row, row & !SPARSE);
            dense_count += usize::from(row.cast_signed() > 0);
            sparse_count += usize::from(row >= SPARSE);
        }
        let (sums, shared) = scratch(&mut self.sums, width + SHARED).split_at_mut(width);
        for (stripe, sums) in sums.as_chunks_mut::<STRIPE>().0.iter_mut().enumerate() {
            *sums = sum_columns(&stripes[stripe..], width / STRIPE, &dense[..dense_count], &[]);
        }
        let mut multiples = [0; SHARED];
        for &offset in &sparse[..sparse_count] {
            let Some([len, parts, cells @ ..]) = words.get(offset as usize..) else { continue };
            let parts: [i16; SHARED] = bytemuck::cast(*parts);
            multiples = std::array::from_fn(|at| multiples[at] + i32::from(parts[at]));
            for &cell in cells.iter().take(*len as usize) {
                let SparseCell { class, weight } = bytemuck::cast(cell);
                if let Some(sum) = sums.get_mut(usize::from(class)) {
                    *sum = sum.wrapping_add(weight.into());
                }
            }
        }
        shared.copy_from_slice(&multiples);
    }

    #[inline(always)]
    fn add(&mut self, group: &LinearRows, active: Active, scores: &mut [f32], known: &mut [u32]) {
        let (stripes, words) = (bytemuck::cast_slice(&group.dense), &group.sparse[..]);
        let width = group.vectors.len() / SHARED;
        let (first, second) = group.vectors.split_at(width);
        self.floats.resize(width + SHARED, 0.0);
        for ((range, scores), all_known) in
            active.records().zip(scores.chunks_mut(width)).zip(known)
        {
            let rows = &active.rows[range];
            if rows.len() <= SAFE_ROWS {
                self.sum(stripes, words, width, rows);
                self.floats
                    .iter_mut()
                    .zip(&self.sums)
                    .for_each(|(float, &sum)| *float = sum as f32);
            } else {
                self.totals.clear();
                self.totals.resize(width + SHARED, 0);
                for rows in rows.chunks(SAFE_ROWS) {
                    self.sum(stripes, words, width, rows);
                    self.totals
                        .iter_mut()
                        .zip(&self.sums)
                        .for_each(|(total, &sum)| *total += i64::from(sum));
                }
                self.floats
                    .iter_mut()
                    .zip(&self.totals)
                    .for_each(|(float, &total)| *float = total as f32);
            }
            let known = count_known(rows);
            let (factor, shared) =
                (factor(group, known), [self.floats[width], self.floats[width + 1]]);
            for (((score, sum), first), second) in
                scores.iter_mut().zip(&self.floats).zip(first).zip(second)
            {
                *score += (sum + shared[0] * first + shared[1] * second) * factor;
            }
            *all_known += known;
        }
    }
}

/// Adds one group to each record's scores and to its number of known features.
#[inline(always)]
pub fn add_group(
    group: &LinearRows,
    wide: &mut Wide,
    active: Active,
    scores: &mut [f32],
    known: &mut [u32],
) {
    match group.vectors.len() / SHARED {
        2 => add_narrow::<2>(group, active, scores, known),
        4 => add_narrow::<4>(group, active, scores, known),
        8 => add_narrow::<8>(group, active, scores, known),
        16 => add_narrow::<16>(group, active, scores, known),
        STRIPE => add_narrow::<STRIPE>(group, active, scores, known),
        _ => wide.add(group, active, scores, known),
    }
}
