//! The rules that score straight from the counts: the SBFC paper's three, and naive Bayes.

use rayon::prelude::*;

use super::counts::{Cell, Label, SampleLimits, SampleRecord, row_records};
use super::held_out::{Candidate, HeldOutScores};
use super::weights::{GroupWeights, Rows, Weights};
use super::{Fitting, Method};
use crate::slices::Lists;
use crate::{Error, Result};

/// Naive Bayes stores logarithms in fixed point, with this as one.
const LOG_UNIT: f64 = (1u64 << 32) as f64;

/// A rule, and what it needs besides the cells.
#[derive(Clone, Copy)]
pub struct ExactRule<'a> {
    pub method: Method,
    pub labels: &'a [Label],
    /// For naive Bayes, by class: the logarithm of the denominator of its features' likelihoods.
    pub costs: &'a [f64],
}

impl ExactRule<'_> {
    /// What a model stores for a count.
    fn stored(method: Method, count: u64) -> u64 {
        if method == Method::Nb {
            (libm::log(1.0 + count as f64) * LOG_UNIT).round() as u64
        } else {
            count
        }
    }

    /// A class's score, when it had `present` of `known` features and their cells sum to `total`.
    /// Integers are summed first and divided last, so that no rounding picks a label.
    #[inline]
    pub fn score(&self, class: usize, (present, total): (u64, u128), known: u32) -> f64 {
        // Converting 128 bits is slow, and nearly every sum fits in 63.
        let float =
            |sum: u128| i64::try_from(sum).map_or_else(|_| sum as f64, |small| small as f64);
        let size = self.labels[class].records as f64;
        match self.method {
            Method::Nb => float(total) / LOG_UNIT - f64::from(known) * self.costs[class],
            Method::Sbfc1 => present as f64,
            Method::Sbfc2 => float(total) / size,
            _ => float(total * u128::from(present)) / size,
        }
    }
}

/// A sampled record's scores against the counts of all the others.
fn held_out(
    fitting: &Fitting,
    rule: ExactRule,
    bias: &[f32],
    record: &SampleRecord,
) -> Vec<Candidate> {
    let (mut sums, mut known, copies) =
        (vec![(0, 0); rule.labels.len()], 0, row_records(&record.row));
    let mut own = vec![0; fitting.counts.labels().len()];
    super::counts::class_cells(&record.row)
        .iter()
        .for_each(|cell| own[cell.class()] = cell.count());
    for (group, statistics) in fitting.groups.iter().enumerate() {
        let ids = fitting.counts.ids(group);
        for row in record
            .features
            .range(ids.clone())
            .map(|id| statistics.table.row_of[(id - ids.start) as usize] as usize)
        {
            let mut left = statistics.sums[row];
            left.records -= copies as f64;
            if !statistics.is_selected(left, fitting.selection) {
                continue;
            }
            known += 1;
            for cell in statistics.table.rows[row]
                .cells
                .iter()
                .take_while(|cell| cell.class() < rule.labels.len())
            {
                let (count, sum) =
                    (cell.count().saturating_sub(own[cell.class()]), &mut sums[cell.class()]);
                *sum = (
                    sum.0 + u64::from(count > 0),
                    sum.1 + u128::from(ExactRule::stored(rule.method, count)),
                );
            }
        }
    }
    // Only the best matters to the estimate.
    let score = |class: usize| {
        rule.score(class, sums[class], known) + bias.get(class).map_or(0.0, |&bias| f64::from(bias))
    };
    let best = (0..sums.len()).rev().max_by(|&a, &b| score(a).total_cmp(&score(b))).unwrap_or(0);
    vec![Candidate {
        class: best as u16,
        score: 0.0,
        truth: own[best] as f32 / copies as f32,
        weight: 1.0,
    }]
}

pub(super) fn fit(fitting: &Fitting) -> Result<(Weights, HeldOutScores)> {
    let (method, mut weights) = (fitting.options.method, fitting.prior());
    // The paper drops the labels that occur once. Labels are ordered by size, so they are the last.
    let classes = weights.labels.partition_point(|label| label.records > 1 || method == Method::Nb);
    if classes == 0 {
        return Err(Error::Data(format!(
            "every label occurs once, and `{method}` drops such records. Add records, or use --method tuned"
        )));
    }
    weights.labels.truncate(classes);
    let (mut masses, mut vocabulary) = (vec![0; classes], 0);
    for statistics in fitting.groups {
        let (mut rows, mut positions) = (Lists::default(), Vec::new());
        for (row, &sums) in statistics.table.rows.iter().zip(&statistics.sums) {
            let (kept, dropped) =
                row.cells.split_at(row.cells.partition_point(|cell| cell.class() < classes));
            let largest = kept.iter().map(|cell| cell.count()).max().unwrap_or(0);
            let records = row.records.saturating_sub(dropped.len() as u64).max(largest);
            let is_kept = largest > 0
                && records >= fitting.selection.min_count
                && statistics.is_selected(sums, fitting.selection);
            positions.push(is_kept.then_some(rows.len() as u32));
            if is_kept {
                rows.items.extend(
                    kept.iter().map(|cell| {
                        Cell::new(cell.label(), ExactRule::stored(method, cell.count()))
                    }),
                );
                rows.close();
                kept.iter().for_each(|cell| masses[cell.class()] += cell.count() * row.features);
                vocabulary += row.features;
            }
        }
        let features = statistics.table.features(|_, row| positions[row]);
        weights.groups.push(GroupWeights {
            min_count: fitting.selection.min_count,
            features,
            rows: Rows::Counts(rows),
        });
    }
    if method == Method::Nb {
        weights.costs =
            masses.iter().map(|mass| libm::log((mass + vocabulary).max(1) as f64)).collect();
    } else {
        weights.bias.clear();
    }

    let rule = ExactRule { method, labels: &weights.labels, costs: &weights.costs };
    let bias = if fitting.options.balance { &[] } else { &weights.bias[..] };
    let records: Vec<_> = fitting
        .counts
        .sample(SampleLimits::FITTED)
        .par_iter()
        .map(|record| held_out(fitting, rule, bias, record))
        .collect();
    Ok((weights, records.iter().map(Vec::as_slice).collect()))
}
