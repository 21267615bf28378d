//! The linear kernel for more classes than fit a cache line, where most rows are sparse.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::LinearRows;
use super::kernel::{Kernel, PREFETCH_AHEAD, Sum, add_rows, step};
use crate::model::linear::rows::{ROWS_PER_STEP as STEP, SPARSE, STRIPE, SparseCell};
use crate::model::weights::SHARED;
use crate::vector::simd::prefetch;
use crate::vector::slices::scratch;

/// Scratch for rows that are wider than a cache line.
#[derive(Default)]
pub struct WideScratch {
    dense: Vec<u32>,
    sparse: Vec<u32>,
    cells: Vec<u32>,
    /// A sum for each column, and then one for each shared vector.
    sums: Vec<i32>,
}

pub struct Wide<'a> {
    stripes: &'a [[i16; STRIPE]],
    words: &'a [u32],
    width: usize,
    scratch: &'a mut WideScratch,
}

impl<'a> Wide<'a> {
    pub fn new(group: &'a LinearRows, width: usize, scratch: &'a mut WideScratch) -> Self {
        Self { stripes: bytemuck::cast_slice(&group.dense), words: &group.sparse, width, scratch }
    }
}

impl Kernel for Wide<'_> {
    type Sums = Vec<i32>;

    #[inline(always)]
    fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    fn sum<S: Simd>(&mut self, simd: S, rows: &[u32], range: Range<usize>) -> (&Vec<i32>, u32) {
        let WideScratch { dense, sparse, cells, sums } = &mut *self.scratch;
        let (dense, sparse) =
            (scratch(dense, range.len() + STEP), scratch(sparse, range.len() + STEP));
        let (mut dense_count, mut sparse_count) = (0, 0);
        let stride = self.width / STRIPE;
        for at in range.clone().step_by(STEP) {
            for &later in &rows[at + PREFETCH_AHEAD..][..STEP] {
                prefetch(self.words, (later & !SPARSE) as usize);
            }
            let rows = step(simd, rows, at, range.end);
            let (is_dense, is_sparse) =
                (rows.cast_signed().simd_gt(0), rows.cast_signed().simd_lt(0));
            (rows * stride as u32)
                .compress(is_dense)
                .store_slice(&mut dense[dense_count..][..STEP]);
            (rows & !SPARSE).compress(is_sparse).store_slice(&mut sparse[sparse_count..][..STEP]);
            dense_count += is_dense.to_bitmask().count_ones() as usize;
            sparse_count += is_sparse.to_bitmask().count_ones() as usize;
        }

        sums.clear();
        sums.resize(self.width + SHARED, 0);
        let (columns, shared) = sums.split_at_mut(self.width);
        // The dense rows are fetched while the sparse ones are added.
        for &row in &dense[..STEP] {
            (0..4).for_each(|stripe| prefetch(self.stripes, row as usize + stripe));
        }

        // Rows differ in length, so their cells are first copied to one list in whole vectors.
        let (mut multiples, mut cell_count) = ([0; SHARED], 0);
        let cells = scratch(cells, (sparse_count + 1) * STEP);
        for &offset in &sparse[..sparse_count] {
            let Some([len, parts, rest @ ..]) = self.words.get(offset as usize..) else { continue };
            let parts: [i16; SHARED] = bytemuck::cast(*parts);
            multiples = [multiples[0] + i32::from(parts[0]), multiples[1] + i32::from(parts[1])];
            match rest.first_chunk::<STEP>() {
                Some(first) if *len as usize <= STEP => {
                    cells[cell_count..cell_count + STEP].copy_from_slice(first);
                    cell_count += *len as usize;
                }
                _ => add_cells(columns, &rest[..rest.len().min(*len as usize)]),
            }
        }
        add_cells(columns, &cells[..cell_count]);
        shared.copy_from_slice(&multiples);

        for at in (0..dense_count).step_by(STEP) {
            let (firsts, sums) = (
                step(simd, dense, at, dense_count).to_array(),
                columns.as_chunks_mut::<STRIPE>().0,
            );
            let last = self.stripes.len() - sums.len();
            let mut rows = [&self.stripes[..sums.len()]; STEP];
            for at in 0..STEP {
                rows[at] = &self.stripes[last.min(firsts[at] as usize)..][..sums.len()];
            }
            for stripe in 0..sums.len() {
                add_rows(simd, &mut sums[stripe], std::array::from_fn(|at| &rows[at][stripe]));
            }
        }
        (sums, (dense_count + sparse_count) as u32)
    }

    #[inline(always)]
    fn add<T: Sum>(sums: &[T], group: &LinearRows, factor: f32, scores: &mut [f32]) {
        let (first, second) = group.vectors.split_at(scores.len());
        let shared = [sums[scores.len()].float(), sums[scores.len() + 1].float()];
        for (((score, sum), first), second) in scores.iter_mut().zip(sums).zip(first).zip(second) {
            *score += (sum.float() + shared[0] * first + shared[1] * second) * factor;
        }
    }
}

#[inline(always)]
fn add_cells(columns: &mut [i32], cells: &[u32]) {
    let Some(last) = columns.len().checked_sub(1) else { return };
    for &SparseCell { class, weight } in bytemuck::cast_slice(cells) {
        let sum = &mut columns[usize::from(class).min(last)];
        *sum = sum.wrapping_add(weight.into());
    }
}
