//! The terms that `tuned` weighs: each is a row factor times a cell value.
//!
//! With `M` a cell's count, `N` its class's size and `df` the row's number of records:
//!
//! - row factors: 1, purity, rarity;
//! - cell values: 1, `ln(1 + M)`, `ln(M / N)`, the balanced share of the row, `√(M / df)`;
//! - class-wide values: the logarithms of the class's relative feature mass and relative size.

use rayon::prelude::*;

use crate::learn::counts::{Cell, Counts};
use crate::learn::statistics::{GroupStatistics, RowSums};
use crate::learn::weights::{LinearRow, SHARED};
use crate::math::ln;

pub const FACTORS: usize = 3;
/// The values of one row factor: presence, four that vary by cell, and the class-wide ones.
pub const VALUES: usize = 1 + 4 + SHARED;
/// Terms in a group, ordered by factor and then by value.
pub const TERMS: usize = FACTORS * VALUES;

/// The four values of a cell, before they are divided by anything that depends on its row.
pub type CellValues = [f32; 4];

/// What a row multiplies its cells' values by.
#[derive(Clone, Copy)]
pub struct RowScales {
    pub factors: [f32; FACTORS],
    pub values: CellValues,
}

/// What a group's terms are computed from.
pub struct GroupTerms<'a> {
    pub statistics: &'a GroupStatistics<'a>,
    log_sizes: Vec<f32>,
    /// By class: the class-wide values.
    pub vectors: [Vec<f32>; SHARED],
    /// By row and cell.
    pub values: Vec<Vec<CellValues>>,
}

fn log_relative(values: &[f64]) -> Vec<f32> {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter().map(|value| libm::log(value / mean) as f32).collect()
}

impl<'a> GroupTerms<'a> {
    pub fn new(counts: &Counts, statistics: &'a GroupStatistics<'a>) -> Self {
        let sizes: Vec<f64> = counts.labels().iter().map(|label| label.records as f64).collect();
        let vectors = [log_relative(&statistics.masses), log_relative(&sizes)];
        let mut terms = Self {
            statistics,
            log_sizes: crate::learn::log_sizes(counts.labels()),
            vectors,
            values: Vec::new(),
        };
        let rows = statistics.table.rows.par_iter();
        terms.values = rows
            .map(|row| row.cells.iter().map(|&cell| terms.cell_values(cell)).collect())
            .collect();
        terms
    }

    #[inline(always)]
    pub fn cell_values(&self, cell: Cell) -> CellValues {
        let (count, balanced) =
            (cell.count() as f32, self.statistics.balanced(cell.class(), cell.count()));
        [ln(1.0 + count), ln(count) - self.log_sizes[cell.class()], balanced as f32, count.sqrt()]
    }

    #[inline(always)]
    pub fn scales(&self, sums: RowSums) -> RowScales {
        RowScales {
            factors: [1.0, self.statistics.purity(sums), self.statistics.rarity(sums)],
            values: [1.0, 1.0, (1.0 / sums.total) as f32, (1.0 / sums.records.sqrt()) as f32],
        }
    }

    /// Folds a coefficient for each term into one row of weights.
    pub fn weigh(&self, row: usize, coefficients: &[f32]) -> LinearRow {
        let scales = self.scales(self.statistics.sums[row]);
        let by_value: [f32; VALUES] = std::array::from_fn(|value| {
            let terms = scales.factors.iter().zip(coefficients[value..].iter().step_by(VALUES));
            terms.map(|(factor, coefficient)| factor * coefficient).sum()
        });
        let weight = |values: &CellValues| {
            (0..4).fold(by_value[0], |sum, at| {
                sum + by_value[1 + at] * scales.values[at] * values[at]
            })
        };
        let cells = self.statistics.table.rows[row].cells.iter().zip(&self.values[row]);
        LinearRow {
            cells: cells.map(|(cell, values)| (cell.label(), weight(values))).collect(),
            shared: [by_value[5], by_value[6]],
        }
    }
}
