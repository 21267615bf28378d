//! The rules that score straight from the counts: the SBFC paper's three, and naive Bayes.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::counts::SampleRecord;
use super::held_out::{Candidate, HeldOutScores};
use super::sampled::without;
use super::{Fitting, Method};
use crate::model::Label;
use crate::model::counts::ExactRule;
use crate::model::counts::{Cell, ONE, amount};
use crate::model::weights::{GroupWeights, Rows, Weights};
use crate::vector::slices::Lists;
use crate::{Error, Result};

/// A sampled record's scores against the counts of all the others.
fn held_out(
    fitting: &Fitting,
    rule: ExactRule,
    bias: &[f32],
    (at, record): (usize, &SampleRecord),
) -> Vec<Candidate> {
    let (mut sums, mut known) = (vec![(0, 0); rule.labels.len()], 0);
    for (statistics, sampled) in fitting.groups.iter().zip(fitting.sampled) {
        for feature in sampled.held_out(at, record) {
            if !fitting.selection.keeps_held_out(statistics, sampled, &feature) {
                continue;
            }
            known += 1;
            for cell in without(sampled.cells(feature.row).0, feature.withheld) {
                let count = cell.count();
                if let Some((present, total)) = sums.get_mut(cell.class()) {
                    *present += u64::from(count > 0);
                    *total += u128::from(rule.stored(count));
                }
            }
        }
    }
    // Only the best matters to the estimate.
    let score = |class: usize| {
        rule.score(class, sums[class], known) + bias.get(class).map_or(0.0, |&bias| f64::from(bias))
    };
    let best = (0..sums.len()).rev().max_by(|&a, &b| score(a).total_cmp(&score(b))).unwrap_or(0);
    vec![Candidate {
        record: at as u32,
        class: best as u16,
        score: 0.0,
        truth: record.share_of(best),
        weight: 1.0,
    }]
}

/// The paper's rules drop the labels that occur once, if `drops_single`.
pub(super) fn fit(fitting: &Fitting, drops_single: bool) -> Result<(Weights, HeldOutScores)> {
    let (method, selection, mut weights) =
        (fitting.options.method, fitting.selection, fitting.baseline());
    // Labels are ordered by size, so those are the last. With weights, none can be said to occur once.
    let is_kept = |label: &Label| {
        label.records > 1 || label.weight.is_some() || method == Method::Nb || !drops_single
    };
    let classes = weights.labels.partition_point(is_kept);
    if classes == 0 {
        return Err(Error::Data(format!(
            "every label occurs once, and `{method}` drops such records. Add records, or use --method tuned"
        )));
    }
    weights.labels.truncate(classes);
    let rule = ExactRule { method, labels: &weights.labels, costs: &[] };
    let masses: Vec<AtomicU64> = (0..classes).map(|_| 0.into()).collect();
    let mut vocabulary = 0;
    for statistics in fitting.groups {
        let (runs, kept) =
            selection.map_rows(statistics, |run: &mut Lists<Cell>, _, (row, _), features| {
                let (kept, dropped) =
                    row.cells.split_at(row.cells.partition_point(|cell| cell.class() < classes));
                let largest = kept.iter().map(|cell| cell.count()).max().unwrap_or(0);
                let records = row.records.saturating_sub(dropped.len() as u64 * ONE).max(largest);
                if largest == 0 || !selection.is_enough(amount(records)) {
                    return false;
                }
                for cell in kept {
                    run.items.push(Cell::new(cell.label(), rule.stored(cell.count())));
                    if method == Method::Nb {
                        masses[cell.class()]
                            .fetch_add(cell.count().saturating_mul(features), Relaxed);
                    }
                }
                run.close();
                true
            })?;
        let features = selection.features(statistics, |_, row| Some(kept.find(row)? as u32))?;
        vocabulary += features.len;
        let rows = Rows::Counts(runs);
        weights.groups.push(GroupWeights { min_count: selection.min_count, features, rows });
    }
    if method == Method::Nb {
        let cost =
            |mass: AtomicU64| libm::log((amount(mass.into_inner()) + vocabulary as f64).max(1.0));
        weights.costs = masses.into_iter().map(cost).collect();
    } else {
        weights.bias.clear();
    }

    let rule = ExactRule { method, labels: &weights.labels, costs: &weights.costs };
    let bias = if fitting.options.balance { &[] } else { &weights.bias[..] };
    let records: Vec<_> = fitting
        .distinct
        .par_iter()
        .map(|&at| held_out(fitting, rule, bias, (at as usize, &fitting.records[at as usize])))
        .collect();
    Ok((weights, records.iter().map(Vec::as_slice).collect()))
}
