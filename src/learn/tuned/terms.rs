//! The terms that `tuned` weighs: each is a row factor times a cell value.
//!
//! With `M` a cell's count, `N` its class's size and `df` the row's number of records:
//!
//! - row factors: 1, purity, rarity;
//! - cell values: 1, `ln(1 + M)`, `ln(M / N)`, the balanced share of the row, `√(M / df)`;
//! - class-wide values: the logarithms of the class's relative feature mass and relative size.

use rayon::prelude::*;

use crate::learn::counts::{Cell, Counts};
use crate::learn::rows::{Row, RowTable};
use crate::learn::weights::{LinearRow, SHARED};
use crate::math::ln;

pub const FACTORS: usize = 3;
/// The values of one row factor: presence, four that vary by cell, and the class-wide ones.
pub const VALUES: usize = 1 + 4 + SHARED;
/// Terms in a group, ordered by factor and then by value.
pub const TERMS: usize = FACTORS * VALUES;

/// The four values of a cell, before they are divided by anything that depends on its row.
pub type CellValues = [f32; 4];

/// Sums over a row, from which a record's own counts can be taken out again.
#[derive(Clone, Copy)]
pub struct RowSums {
    pub records: f64,
    /// Of the balanced and smoothed counts `q`, over all classes.
    total: f64,
    /// Of `q ln q`.
    q_log_q: f64,
}

/// What a row multiplies its cells' values by.
#[derive(Clone, Copy)]
pub struct RowScales {
    pub factors: [f32; FACTORS],
    pub values: CellValues,
}

/// A group's rows, and the class statistics that their terms depend on.
pub struct GroupTerms<'a> {
    pub table: RowTable<'a>,
    /// By class: what a count is multiplied by so that all classes have equal mass.
    balance: Vec<f64>,
    log_sizes: Vec<f32>,
    /// By class: the class-wide values.
    pub vectors: [Vec<f32>; SHARED],
    /// What every cell gets on top of its balanced count.
    smoothing: f64,
    log_classes: f64,
    log_records: f64,
    /// By row.
    pub prepared: Vec<(RowSums, Vec<CellValues>)>,
}

fn log_relative(values: &[f64]) -> Vec<f32> {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter().map(|value| libm::log(value / mean) as f32).collect()
}

impl<'a> GroupTerms<'a> {
    /// Class sizes and masses always come from the full counts. Were a held-out record taken out
    /// of them, its own class would look smaller, and the fit would learn to exploit that.
    pub fn new(counts: &'a Counts, group: usize) -> Self {
        let table = RowTable::new(counts.blocks(group));
        let classes = counts.labels().len();
        let mut masses = vec![1.0; classes];
        for row in &table.rows {
            for cell in row.cells {
                masses[cell.class()] += cell.count() as f64 * row.features as f64;
            }
        }
        let mean_mass = masses.iter().sum::<f64>() / classes as f64;
        let sizes: Vec<f64> = counts.labels().iter().map(|label| label.records as f64).collect();
        let mut terms = Self {
            table,
            balance: masses.iter().map(|mass| mean_mass / mass).collect(),
            log_sizes: crate::learn::log_sizes(counts.labels()),
            vectors: [log_relative(&masses), log_relative(&sizes)],
            smoothing: 1.0 / classes as f64,
            log_classes: libm::log(classes.max(2) as f64),
            log_records: libm::log(counts.records().max(2) as f64),
            prepared: Vec::new(),
        };
        terms.prepared = terms.table.rows.par_iter().map(|row| terms.prepare(row)).collect();
        terms
    }

    fn prepare(&self, row: &Row) -> (RowSums, Vec<CellValues>) {
        let mut sums =
            RowSums { records: row.records as f64, total: 1.0, q_log_q: -self.log_classes };
        for &cell in row.cells {
            self.change(&mut sums, cell.class(), 0, cell.count());
        }
        (sums, row.cells.iter().map(|&cell| self.cell_values(cell)).collect())
    }

    #[inline(always)]
    fn balanced(&self, class: usize, count: u64) -> f64 {
        count as f64 * self.balance[class] + self.smoothing
    }

    /// Updates a row's sums, but for its records, as one cell's count changes.
    #[inline(always)]
    pub fn change(&self, sums: &mut RowSums, class: usize, from: u64, to: u64) {
        let q_log_q = |count: u64, q: f64| {
            q * if count == 0 { -self.log_classes } else { ln(q as f32).into() }
        };
        let (old, new) = (self.balanced(class, from), self.balanced(class, to));
        sums.total += new - old;
        sums.q_log_q += q_log_q(to, new) - q_log_q(from, old);
    }

    #[inline(always)]
    pub fn cell_values(&self, cell: Cell) -> CellValues {
        let count = cell.count() as f32;
        [
            ln(1.0 + count),
            ln(count) - self.log_sizes[cell.class()],
            self.balanced(cell.class(), cell.count()) as f32,
            count.sqrt(),
        ]
    }

    #[inline(always)]
    pub fn scales(&self, sums: RowSums) -> RowScales {
        let entropy = f64::from(ln(sums.total as f32)) - sums.q_log_q / sums.total;
        let purity = 1.0 - entropy / self.log_classes;
        let rarity = 1.0 - f64::from(ln(sums.records as f32)) / self.log_records;
        RowScales {
            factors: [1.0, purity as f32, rarity as f32],
            values: [1.0, 1.0, (1.0 / sums.total) as f32, (1.0 / sums.records.sqrt()) as f32],
        }
    }

    /// Folds a coefficient for each term into one row of weights.
    pub fn weigh(&self, row: usize, coefficients: &[f32]) -> LinearRow {
        let (sums, values) = &self.prepared[row];
        let scales = self.scales(*sums);
        let by_value: [f32; VALUES] = std::array::from_fn(|value| {
            let terms = scales.factors.iter().zip(coefficients[value..].iter().step_by(VALUES));
            terms.map(|(factor, coefficient)| factor * coefficient).sum()
        });
        let weight = |values: &CellValues| {
            (0..4).fold(by_value[0], |sum, at| {
                sum + by_value[1 + at] * scales.values[at] * values[at]
            })
        };
        let cells = self.table.rows[row].cells.iter().zip(values);
        LinearRow {
            cells: cells.map(|(cell, values)| (cell.label(), weight(values))).collect(),
            shared: [by_value[5], by_value[6]],
        }
    }
}
