//! How much a feature says: the purity and rarity of its row, with any record taken out of it.

use std::sync::Mutex;

use super::counts::Counts;
use super::rows::{Row, RowTable};
use crate::Result;
use crate::model::counts::{Cell, amount, class_cells, row_records};
use crate::vector::math::ln;

/// Sums over a row, from which a record's own counts can be taken out again.
#[derive(Clone, Copy)]
pub struct RowSums {
    pub records: f64,
    /// Of the balanced and smoothed counts `q`, over all classes.
    pub total: f64,
    /// Of `q ln q`.
    q_log_q: f64,
    /// How many classes it has.
    cells: i32,
}

/// A group's rows, and the class statistics that they are measured against.
///
/// Those come from the full counts. Were a held-out record taken out of them, its own class would
/// look smaller, and a fit would learn to exploit that. Word senses are the exception.
pub struct GroupStatistics<'a> {
    pub counts: &'a Counts,
    /// Which of their groups it is.
    pub index: usize,
    pub table: RowTable,
    /// By class: its number of active features, over all of its records, plus one.
    pub masses: Vec<f64>,
    /// By class: what a count is multiplied by so that all classes have equal mass.
    balance: Vec<f64>,
    /// What every cell gets on top of its balanced count.
    smoothing: f64,
    log_classes: f64,
    log_records: f64,
}

impl<'a> GroupStatistics<'a> {
    pub fn new(counts: &'a Counts, index: usize) -> Result<Self> {
        let (table, classes) = (RowTable::new(counts, index)?, counts.labels().len());
        let masses = Mutex::new(vec![0u128; classes]);
        counts.budget().map_pieces(&table.parts, |_, part| {
            let mut own = vec![0u128; classes];
            for (row, features) in part.iter() {
                for cell in row.cells {
                    own[cell.class()] += u128::from(cell.count()) * u128::from(features);
                }
            }
            let mut masses = masses.lock().expect("no worker panicked");
            masses.iter_mut().zip(own).for_each(|(mass, own)| *mass += own);
            Ok(())
        })?;
        let masses = masses.into_inner().expect("no worker panicked");
        let masses: Vec<f64> =
            masses.into_iter().map(|mass| mass as f64 * amount(1) + 1.0).collect();
        let mean_mass = masses.iter().sum::<f64>() / classes as f64;
        Ok(Self {
            counts,
            index,
            table,
            balance: masses.iter().map(|mass| mean_mass / mass).collect(),
            masses,
            smoothing: 1.0 / classes as f64,
            log_classes: libm::log(classes.max(2) as f64),
            log_records: libm::log(counts.weight().max(2.0)),
        })
    }

    /// Balances the classes as another group does.
    pub fn balanced_as(self, other: &Self) -> Self {
        Self { masses: other.masses.clone(), balance: other.balance.clone(), ..self }
    }

    pub fn sums(&self, row: Row) -> RowSums {
        let mut sums = RowSums {
            records: amount(row.records),
            total: 1.0,
            q_log_q: -self.log_classes,
            cells: 0,
        };
        row.cells.iter().for_each(|cell| self.change(&mut sums, cell.class(), 0, cell.count()));
        sums
    }

    #[inline(always)]
    pub fn balanced(&self, class: usize, count: u64) -> f64 {
        amount(count) * self.balance[class] + self.smoothing
    }

    /// Updates a row's sums, but for its records, as one cell's count changes.
    #[inline(always)]
    pub fn change(&self, sums: &mut RowSums, class: usize, from: u64, to: u64) {
        self.change_to_balanced(sums, class, from, self.balanced(class, to));
    }

    /// The sums of a row of `cells`, with some counts taken out.
    pub fn without(&self, mut sums: RowSums, cells: &[Cell], withheld: &[Cell]) -> RowSums {
        sums.records -= amount(row_records(withheld));
        for own in class_cells(withheld) {
            if let Ok(at) = cells.binary_search_by_key(&own.label(), |cell| cell.label()) {
                let count = cells[at].count();
                self.change(&mut sums, own.class(), count, count.saturating_sub(own.count()));
            }
        }
        sums
    }

    /// The balanced count of a cell, were its class's mass less by `taken`.
    #[inline(always)]
    pub fn balanced_without(&self, class: usize, count: u64, taken: f64) -> f64 {
        let mass = self.masses[class];
        amount(count) * (self.balance[class] * (mass / (mass - taken))) + self.smoothing
    }

    /// Like `change`, given what the cell's balanced count becomes.
    #[inline(always)]
    pub fn change_to_balanced(&self, sums: &mut RowSums, class: usize, from: u64, new: f64) {
        let q_log_q =
            |q: f64| q * if q == self.smoothing { -self.log_classes } else { ln(q as f32).into() };
        let old = self.balanced(class, from);
        sums.cells += i32::from(new != self.smoothing) - i32::from(from > 0);
        sums.total += new - old;
        sums.q_log_q += q_log_q(new) - q_log_q(old);
    }

    /// One minus the row's normalised entropy.
    #[inline(always)]
    pub fn purity(&self, sums: RowSums) -> f32 {
        let entropy = f64::from(ln(sums.total as f32)) - sums.q_log_q / sums.total;
        (1.0 - entropy / self.log_classes) as f32
    }

    /// The row's normalised inverse document frequency.
    #[inline(always)]
    pub fn rarity(&self, sums: RowSums) -> f32 {
        (1.0 - f64::from(ln(sums.records as f32)) / self.log_records) as f32
    }

    /// How telling and rare the row is, and never zero.
    pub fn worth(&self, sums: RowSums) -> f32 {
        (self.purity(sums).max(0.0) + 0.01) * (self.rarity(sums).max(0.0) + 0.01)
    }

    /// What a feature is worth to a model that cannot keep all: it must be common and telling, and
    /// each of its cells takes room.
    #[inline(always)]
    pub fn usefulness(&self, sums: RowSums) -> f32 {
        let purity = self.purity(sums).max(1e-4);
        sums.records as f32 * purity * purity / (1 + sums.cells) as f32
    }
}
