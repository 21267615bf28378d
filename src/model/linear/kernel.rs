//! The kernel for linear models: sums a record's rows of small integers.
//!
//! Sums are exact, so neither the order of features nor the vector width changes a result. A group
//! adds its sum, divided by the square root of its known features.

use std::ops::Range;

use fearless_simd::{dispatch, i16x16, i32x8, prelude::*, u32x8};

use super::Active;
use super::LinearRows;
use super::wide::{Wide, WideScratch};
use crate::model::linear::rows::{ROWS_PER_STEP as STEP, STRIPE};
use crate::model::table::NO_ROW;
use crate::model::weights::SHARED;
use crate::vector::simd::{SimdLevel, items_at, prefetch};

/// This many rows cannot overflow a 32-bit sum.
const SAFE_ROWS: usize = 1 << 15;
pub const PREFETCH_AHEAD: usize = 12 * STEP;
/// Rows that must be readable past the last record's.
pub const PADDING: usize = STEP + PREFETCH_AHEAD;

/// The rows from `at` on, with `NO_ROW` in place of those from `end` on.
#[inline(always)]
pub fn step<S: Simd>(simd: S, rows: &[u32], at: usize, end: usize) -> u32x8<S> {
    let wanted = u32x8::from_slice(simd, &[0, 1, 2, 3, 4, 5, 6, 7]).simd_lt((end - at) as u32);
    wanted.select(u32x8::from_slice(simd, &rows[at..at + STEP]), u32x8::splat(simd, NO_ROW))
}

#[inline(always)]
fn count_known<S: Simd>(rows: u32x8<S>) -> u32 {
    STEP as u32 - rows.simd_eq(NO_ROW).to_bitmask().count_ones()
}

/// Adds a step of rows. Weights are small enough to be summed in 16 bits before they are widened.
#[inline(always)]
pub fn add_rows<S: Simd, const N: usize>(simd: S, sums: &mut [i32; N], rows: [&[i16; N]; STEP]) {
    if N < 16 {
        let mut narrow = [0i16; N];
        for row in rows {
            narrow = std::array::from_fn(|lane| narrow[lane].wrapping_add(row[lane]));
        }
        *sums = std::array::from_fn(|lane| sums[lane].wrapping_add(narrow[lane].into()));
    }
    // Left to itself, the compiler takes vectors of half this width.
    for at in (0..N / 16).map(|half| 16 * half) {
        let mut narrow = i16x16::splat(simd, 0);
        for row in rows {
            narrow += i16x16::from_slice(simd, &row[at..at + 16]);
        }
        let (low, high) = narrow.widen();
        for (wide, at) in [(low, at), (high, at + 8)] {
            (i32x8::from_slice(simd, &sums[at..at + 8]) + wide).store_slice(&mut sums[at..at + 8]);
        }
    }
}

/// Sums rows of one layout.
pub trait Kernel {
    type Sums: AsRef<[i32]>;

    /// The scores in a record.
    fn width(&self) -> usize;

    /// Sums `rows[range]`, at most `SAFE_ROWS` of them, and counts the known ones.
    fn sum<S: Simd>(&mut self, simd: S, rows: &[u32], range: Range<usize>) -> (&Self::Sums, u32);

    /// Adds `factor` times what the sums stand for to a record's scores.
    #[inline(always)]
    fn add<T: Sum>(sums: &[T], _group: &LinearRows, factor: f32, scores: &mut [f32]) {
        for (score, sum) in scores.iter_mut().zip(sums) {
            *score += sum.float() * factor;
        }
    }
}

/// A sum of either width. Both round to the same float.
pub trait Sum: Copy {
    fn float(self) -> f32;
}

impl Sum for i32 {
    #[inline(always)]
    fn float(self) -> f32 {
        self as f32
    }
}

impl Sum for i64 {
    fn float(self) -> f32 {
        self as f32
    }
}

/// Two classes: the lookup table itself holds the second's lead over the first.
struct Inline([i32; 2]);

impl Kernel for Inline {
    type Sums = [i32; 2];

    #[inline(always)]
    fn width(&self) -> usize {
        2
    }

    #[inline(always)]
    fn sum<S: Simd>(&mut self, simd: S, rows: &[u32], range: Range<usize>) -> (&[i32; 2], u32) {
        let (mut leads, mut known) = (u32x8::splat(simd, 0).cast_signed(), 0);
        for at in range.clone().step_by(STEP) {
            let rows = step(simd, rows, at, range.end);
            leads += rows.cast_signed() >> 16;
            known += count_known(rows);
        }
        self.0 = [0, leads.reduce_sum()];
        (&self.0, known)
    }
}

/// Rows that are `N` wide and all dense.
struct Narrow<'a, const N: usize>(&'a [[i16; N]], [i32; N]);

impl<'a, const N: usize> Narrow<'a, N> {
    fn new(group: &'a LinearRows) -> Self {
        Self(bytemuck::cast_slice::<_, i16>(&group.dense).as_chunks().0, [0; N])
    }
}

impl<const N: usize> Kernel for Narrow<'_, N> {
    type Sums = [i32; N];

    #[inline(always)]
    fn width(&self) -> usize {
        N
    }

    #[inline(always)]
    fn sum<S: Simd>(&mut self, simd: S, rows: &[u32], range: Range<usize>) -> (&[i32; N], u32) {
        let (mut sums, mut known) = ([0; N], 0);
        for at in range.clone().step_by(STEP) {
            if N >= 16 {
                for &later in &rows[at + PREFETCH_AHEAD..][..STEP] {
                    prefetch(self.0, later as usize);
                }
            }
            let rows = step(simd, rows, at, range.end);
            add_rows(simd, &mut sums, items_at(self.0, rows));
            known += count_known(rows);
        }
        self.1 = sums;
        (&self.1, known)
    }
}

/// What a run of records is scored into.
pub struct Totals<'a> {
    pub scores: &'a mut [f32],
    pub known: &'a mut [u32],
}

#[inline(always)]
fn add_records<S: Simd, K: Kernel>(
    simd: S,
    mut kernel: K,
    group: &LinearRows,
    active: Active,
    out: Totals,
) {
    let width = kernel.width();
    let factor = |known: u32| group.scale / (known.max(1) as f32).sqrt();
    for ((range, scores), all_known) in
        active.records().zip(out.scores.chunks_exact_mut(width)).zip(out.known)
    {
        if range.len() <= SAFE_ROWS {
            let (sums, known) = kernel.sum(simd, active.rows, range);
            K::add(sums.as_ref(), group, factor(known), scores);
            *all_known += known;
            continue;
        }
        std::hint::cold_path();
        let (mut totals, mut known) = (vec![0i64; width + SHARED], 0);
        for start in range.clone().step_by(SAFE_ROWS) {
            let (sums, more) =
                kernel.sum(simd, active.rows, start..range.end.min(start + SAFE_ROWS));
            totals.iter_mut().zip(sums.as_ref()).for_each(|(total, &sum)| *total += i64::from(sum));
            known += more;
        }
        K::add(&totals, group, factor(known), scores);
        *all_known += known;
    }
}

/// Adds one group to each record's scores and to its number of known features.
pub fn add_group(
    simd: SimdLevel,
    group: &LinearRows,
    scratch: &mut WideScratch,
    active: Active,
    out: Totals,
) {
    let width = group.vectors.len() / SHARED;
    // Each kernel is compiled by itself, and so has the registers to itself.
    macro_rules! add_with {
        ($kernel:expr) => {
            dispatch!(simd.level, simd => add_records(simd, $kernel, group, active, out))
        };
    }
    match width {
        2 => add_with!(Inline([0; 2])),
        4 => add_with!(Narrow::<4>::new(group)),
        8 => add_with!(Narrow::<8>::new(group)),
        16 => add_with!(Narrow::<16>::new(group)),
        STRIPE if group.sparse.is_empty() => add_with!(Narrow::<STRIPE>::new(group)),
        _ => add_with!(Wide::new(group, width, scratch)),
    }
}
