//! The terms that `tuned` weighs: each is a row factor times a cell value.
//!
//! With `M` a cell's count, `N` its class's size and `df` the row's number of records:
//!
//! - row factors: 1, purity, rarity;
//! - cell values: 1, `ln(1 + M)`, `ln(M / N)`, the balanced share of the row, `√(M / df)`;
//! - class-wide values: the logarithms of the class's relative feature mass and relative size.

use std::sync::Arc;

use rayon::prelude::*;

use crate::learn::counts::SampleRecord;
use crate::learn::sampled::{HeldOutFeature, Sampled};
use crate::learn::selection::Selection;
use crate::learn::statistics::{GroupStatistics, RowSums};
use crate::model::counts::{Cell, amount, row_records};
use crate::model::weights::SHARED;
use crate::vector::math::ln;
use crate::vector::simd::prefetch;
use crate::vector::slices::range_of;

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
#[derive(Clone)]
pub struct GroupTerms<'a> {
    pub statistics: &'a GroupStatistics<'a>,
    pub sampled: &'a Sampled,
    pub selection: Selection,
    /// Whether its weights are added to those of tokens, and so are divided as those are.
    pub is_folded: bool,
    log_sizes: Vec<f32>,
    /// By class: the class-wide values.
    pub vectors: [Vec<f32>; SHARED],
    /// For each cell of the sample's rows.
    pub values: Arc<Vec<CellValues>>,
}

fn log_relative(values: &[f64]) -> Vec<f32> {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter().map(|value| libm::log(value / mean) as f32).collect()
}

impl<'a> GroupTerms<'a> {
    pub fn new(
        statistics: &'a GroupStatistics<'a>,
        sampled: &'a Sampled,
        selection: Selection,
    ) -> Self {
        let labels = statistics.counts.labels();
        let sizes: Vec<f64> = labels.iter().map(|label| label.weight()).collect();
        let vectors = [log_relative(&statistics.masses), log_relative(&sizes)];
        let log_sizes = crate::learn::log_sizes(labels);
        let terms = Self {
            statistics,
            sampled,
            selection,
            is_folded: false,
            log_sizes,
            vectors,
            values: Arc::default(),
        };
        let values = |&cell: &Cell| {
            if cell.class() < labels.len() { terms.cell_values(cell) } else { [0.0; 4] }
        };
        let cells = sampled.rows.cells.items.par_iter().with_min_len(1 << 12);
        Self { values: Arc::new(cells.map(values).collect()), ..terms }
    }

    #[inline(always)]
    pub fn cell_values(&self, cell: Cell) -> CellValues {
        let (count, balanced) =
            (cell.amount() as f32, self.statistics.balanced(cell.class(), cell.count()));
        [ln(1.0 + count), ln(count) - self.log_sizes[cell.class()], balanced as f32, count.sqrt()]
    }

    /// Fills `features` with those of a held-out record that enough other records have, and starts
    /// to fetch their rows.
    #[inline(always)]
    pub fn known_features(
        &self,
        (at, record): (usize, &'a SampleRecord),
        features: &mut Vec<HeldOutFeature<'a>>,
    ) {
        let Sampled { sums, rows: run, .. } = self.sampled;
        features.clear();
        features.extend(self.sampled.held_out(at, record));
        features.retain(|feature| {
            let withheld = amount(row_records(feature.withheld));
            self.selection.is_enough(sums[feature.row as usize].records - withheld)
        });
        for feature in &*features {
            let first = range_of(&run.cells.ends, feature.row as usize).start;
            prefetch(&run.cells.items, first);
            prefetch(&self.values, first);
        }
    }

    #[inline(always)]
    pub fn scales(&self, sums: RowSums) -> RowScales {
        RowScales {
            factors: [1.0, self.statistics.purity(sums), self.statistics.rarity(sums)],
            values: [1.0, 1.0, (1.0 / sums.total) as f32, (1.0 / sums.records.sqrt()) as f32],
        }
    }

    /// Folds a coefficient for each term into the rule for one row.
    #[inline(always)]
    pub fn rule(&self, sums: RowSums, coefficients: &[f32]) -> RowRule {
        let RowScales { factors, values: scales } = self.scales(sums);
        let by_value: [f32; VALUES] = std::array::from_fn(|value| {
            (0..FACTORS).map(|at| factors[at] * coefficients[at * VALUES + value]).sum()
        });
        RowRule {
            presence: by_value[0],
            values: std::array::from_fn(|at| by_value[1 + at] * scales[at]),
            shared: [by_value[5], by_value[6]],
        }
    }
}

/// How one row's cells become weights.
#[derive(Clone, Copy)]
pub struct RowRule {
    presence: f32,
    values: CellValues,
    /// Its multiples of the class-wide values.
    pub shared: [f32; SHARED],
}

impl RowRule {
    #[inline(always)]
    pub fn weight(&self, values: &CellValues) -> f32 {
        let [a, b, c, d] = std::array::from_fn(|at| self.values[at] * values[at]);
        self.presence + (a + b) + (c + d)
    }
}
