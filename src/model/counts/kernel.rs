//! The kernel for the rules that score straight from counts.

use std::ops::Range;

use crate::model::counts::ExactRule;
use crate::model::counts::{Cell, row_at};
use crate::model::table::NO_ROW;
use crate::vector::simd::prefetch;
use crate::vector::slices::scratch;

/// In a run, a class's number of features is kept above the sum of their counts, so that one
/// addition does both.
const TOTAL_BITS: u32 = 56;
/// This many rows cannot overflow either part.
const RUN: usize = 255;
/// Rows up to this long are copied at a fixed length.
const SHORT: usize = 24;
/// Rows that must be readable past a record's.
pub const PADDING: usize = 16;

/// One record's sums by class: how many of its features the class had, and their counts.
#[derive(Default)]
pub struct ExactSums {
    sums: Vec<(u64, u128)>,
    run_sums: Vec<u64>,
    /// The cells of short rows.
    cells: Vec<Cell>,
    pub known: u32,
}

#[inline(always)]
fn add_cells(sums: &mut [u64], cells: &[Cell]) {
    let mut add = |cell: &Cell| {
        if let Some(sum) = sums.get_mut(cell.class()) {
            *sum = sum.wrapping_add(1 << TOTAL_BITS | cell.count());
        }
    };
    let (fours, rest) = cells.as_chunks::<4>();
    fours.iter().for_each(|four| four.iter().for_each(&mut add));
    rest.iter().for_each(add);
}

impl ExactSums {
    pub fn start(&mut self, classes: usize) {
        self.sums.clear();
        self.sums.resize(classes, (0, 0));
        self.run_sums.resize(classes, 0);
        self.known = 0;
    }

    /// Adds the stored rows that `rows[range]` give the offsets of.
    #[inline(always)]
    pub fn add(&mut self, stored: &[Cell], rows: &[u32], range: Range<usize>) {
        // A loop over each row would end with a mispredicted branch, so rows are first joined.
        let cells = scratch(&mut self.cells, (RUN + 1) * SHORT);
        let later = &rows[range.start + PADDING..range.end + PADDING];
        for (rows, later) in rows[range].chunks(RUN).zip(later.chunks(RUN)) {
            let mut count = 0;
            for (&offset, &later) in rows.iter().zip(later) {
                (0..=SHORT).step_by(8).for_each(|at| prefetch(stored, later as usize + at));
                self.known += u32::from(offset != NO_ROW);
                match stored.get(offset as usize..).and_then(<[_]>::first_chunk::<{ SHORT + 1 }>) {
                    Some([len, row @ ..]) if len.count() <= SHORT as u64 => {
                        cells[count..count + SHORT].copy_from_slice(row);
                        count += len.count() as usize;
                    }
                    _ => add_cells(&mut self.run_sums, row_at(stored, offset)),
                }
            }
            add_cells(&mut self.run_sums, &cells[..count]);
            for ((present, total), sum) in self.sums.iter_mut().zip(&mut self.run_sums) {
                *present += *sum >> TOTAL_BITS;
                *total += u128::from(std::mem::take(sum) % (1 << TOTAL_BITS));
            }
        }
    }

    /// Fills `scores` and returns the best class, the first on a tie.
    pub fn finish(&self, rule: ExactRule, bias: &[f32], scores: &mut Vec<f64>) -> usize {
        scores.clear();
        scores.extend(
            self.sums.iter().enumerate().map(|(class, &sum)| rule.score(class, sum, self.known)),
        );
        scores.iter_mut().zip(bias).for_each(|(score, &bias)| *score += f64::from(bias));
        (0..scores.len())
            .fold(0, |best, class| if scores[class] > scores[best] { class } else { best })
    }
}
