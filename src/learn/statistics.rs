//! How much a feature says: the purity and rarity of its row, with any record taken out of it.

use super::counts::Counts;
use super::rows::{Row, RowTable};
use crate::math::ln;

/// Sums over a row, from which a record's own counts can be taken out again.
#[derive(Clone, Copy)]
pub struct RowSums {
    pub records: f64,
    /// Of the balanced and smoothed counts `q`, over all classes.
    pub total: f64,
    /// Of `q ln q`.
    q_log_q: f64,
}

/// Which features a model keeps.
#[derive(Clone, Copy)]
pub struct Selection {
    pub min_count: u64,
    pub least_usefulness: f32,
}

/// A group's rows, and the class statistics that they are measured against.
///
/// Those always come from the full counts. Were a held-out record taken out of them, its own class
/// would look smaller, and a fit would learn to exploit that.
pub struct GroupStatistics<'a> {
    pub table: RowTable<'a>,
    /// By row.
    pub sums: Vec<RowSums>,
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
    pub fn new(counts: &'a Counts, group: usize) -> Self {
        use rayon::prelude::*;

        let (table, classes) = (RowTable::new(counts.blocks(group)), counts.labels().len());
        let add = |mut masses: Vec<u64>, row: &Row| {
            row.cells.iter().for_each(|cell| masses[cell.class()] += cell.count() * row.features);
            masses
        };
        let parts: Vec<_> =
            table.rows.par_iter().with_min_len(1 << 14).fold(|| vec![0; classes], add).collect();
        let masses: Vec<f64> = (0..classes)
            .map(|class| (parts.iter().map(|part| part[class]).sum::<u64>() + 1) as f64)
            .collect();
        let mean_mass = masses.iter().sum::<f64>() / classes as f64;
        let mut statistics = Self {
            table,
            sums: Vec::new(),
            balance: masses.iter().map(|mass| mean_mass / mass).collect(),
            masses,
            smoothing: 1.0 / classes as f64,
            log_classes: libm::log(classes.max(2) as f64),
            log_records: libm::log(counts.records().max(2) as f64),
        };
        statistics.sums =
            statistics.table.rows.par_iter().map(|row| statistics.sums_of(row)).collect();
        statistics
    }

    fn sums_of(&self, row: &Row) -> RowSums {
        let mut sums =
            RowSums { records: row.records as f64, total: 1.0, q_log_q: -self.log_classes };
        row.cells.iter().for_each(|cell| self.change(&mut sums, cell.class(), 0, cell.count()));
        sums
    }

    #[inline(always)]
    pub fn balanced(&self, class: usize, count: u64) -> f64 {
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

    /// What a feature is worth to a model that cannot keep all: it must be both common and telling.
    #[inline(always)]
    pub fn usefulness(&self, sums: RowSums) -> f32 {
        let purity = self.purity(sums).max(1e-4);
        (sums.records as f32).sqrt() * purity * purity
    }

    #[inline(always)]
    pub fn is_selected(&self, sums: RowSums, selection: Selection) -> bool {
        sums.records >= selection.min_count as f64
            && (selection.least_usefulness == 0.0
                || self.usefulness(sums) >= selection.least_usefulness)
    }

    /// The rows that are kept, and for every row its position among them.
    pub fn select(&self, selection: Selection) -> (Vec<usize>, Vec<Option<u32>>) {
        let mut kept = Vec::new();
        let position = |(row, &sums)| {
            self.is_selected(sums, selection).then(|| {
                kept.push(row);
                kept.len() as u32 - 1
            })
        };
        let positions = self.sums.iter().enumerate().map(position).collect();
        (kept, positions)
    }
}

/// The usefulness above which there are at most this many features.
pub fn usefulness_for(groups: &[GroupStatistics], min_count: u64, mut features: u64) -> f32 {
    let rows = groups.iter().flat_map(|group| {
        let rows =
            group.sums.iter().zip(&group.table.rows).filter(|(_, row)| row.records >= min_count);
        rows.map(|(&sums, row)| (group.usefulness(sums), row.features))
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let first_left_out =
        rows.iter().find(|row| features.checked_sub(row.1).map(|left| features = left).is_none());
    first_left_out.map_or(0.0, |row| row.0.next_up())
}
