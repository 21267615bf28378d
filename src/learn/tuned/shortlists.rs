//! Each sampled record's likely classes under the fitted count rule, with the record held out.

use fearless_simd::dispatch;

use super::terms::{GroupTerms, TERMS};
use crate::learn::Fitting;
use crate::learn::held_out::Candidate;
use crate::learn::sampled::{HeldOutFeature, count_of};
use crate::model::counts::{Cell, amount, class_cells, row_records};
use crate::vector::math::{ln, sum_exp};
use crate::vector::simd::SimdLevel;
use crate::vector::slices::Lists;

/// The most classes on a record's shortlist. All others are lumped into one last candidate.
const MOST_CANDIDATES: usize = 12;
/// A class that scores this far below the best is among those others.
const MARGIN: f32 = 7.0;
/// In place of the position of a feature's first correction, if it has none.
pub const UNCORRECTED: u32 = u32::MAX;

/// Some records, one after another.
#[derive(Default)]
pub struct Shortlists {
    /// By record. They are chosen blind to the truth, or rare classes would seem always right.
    pub candidates: Lists<Candidate>,
    /// By record and group: what its features are multiplied by.
    pub norms: Vec<f32>,
    /// By candidate and group: the positions of the corrections that bear on it.
    pub corrections: Lists<u32>,
}

/// A group, and by sampled feature the position of its first cell's correction.
pub type Corrected<'a> = (&'a GroupTerms<'a>, &'a [u32]);

/// One thread's scratch.
#[derive(Default)]
struct Scoring<'a> {
    /// By class: for the record, and for one of its groups.
    scores: Vec<f32>,
    sums: Vec<f32>,
    known_tokens: u32,
    features: Vec<HeldOutFeature<'a>>,
    /// The record's cells in a row: where each is, and what is left of its count.
    own: Vec<(usize, u64)>,
    /// By group: the record's known features that have corrections.
    corrected: Lists<HeldOutFeature<'a>>,
}

impl<'a> Scoring<'a> {
    /// Adds a group to the scores, and returns what its features were multiplied by.
    #[inline(always)]
    fn add(
        &mut self,
        fitting: &Fitting<'a>,
        at: usize,
        (group, firsts): Corrected<'a>,
        coefficients: &[f32],
    ) -> f32 {
        let (GroupTerms { statistics, sampled, .. }, record) = (group, &fitting.records[at]);
        let (mut known, mut shared) = (0, [0.0; 2]);
        self.sums.clear();
        self.sums.resize(self.scores.len(), 0.0);
        group.known_features((at, record), &mut self.features);
        for &feature in &self.features {
            let HeldOutFeature { number, row, withheld } = feature;
            let ((cells, range), mut left) = (sampled.cells(row), sampled.sums[row as usize]);
            left.records -= amount(row_records(withheld));
            self.own.clear();
            for own in class_cells(withheld) {
                if let Some(at) = position(cells, own.class(), self.scores.len()) {
                    let count = cells[at].count().saturating_sub(own.count());
                    statistics.change(&mut left, own.class(), cells[at].count(), count);
                    self.own.push((at, count));
                }
            }
            if !group.selection.keeps(statistics, left) {
                continue;
            }
            let (rule, values) = (group.rule(left, coefficients), &group.values[range]);
            (known, shared) = (known + 1, [shared[0] + rule.shared[0], shared[1] + rule.shared[1]]);
            for (cell, values) in cells.iter().zip(values) {
                self.sums[cell.class()] += rule.weight(values);
            }
            for &(at, count) in &self.own {
                let left = Cell::new(cells[at].label(), count);
                let rest = if count > 0 { rule.weight(&group.cell_values(left)) } else { 0.0 };
                self.sums[cells[at].class()] += rest - rule.weight(&values[at]);
            }
            self.corrected
                .items
                .extend((firsts[number as usize] != UNCORRECTED).then_some(feature));
        }
        self.corrected.close();
        if self.corrected.len() == 1 {
            self.known_tokens = known;
        }
        let known = if group.is_folded { self.known_tokens } else { known };
        let (norm, [first, second]) = (1.0 / (known.max(1) as f32).sqrt(), &group.vectors);
        for (((score, sum), first), second) in
            self.scores.iter_mut().zip(&self.sums).zip(first).zip(second)
        {
            *score += (sum + shared[0] * first + shared[1] * second) * norm;
        }
        norm
    }
}

/// Where a class's cell is in a row.
#[inline(always)]
fn position(cells: &[Cell], class: usize, classes: usize) -> Option<usize> {
    if cells.len() == classes {
        return Some(class);
    }
    cells.binary_search_by_key(&class, |cell| cell.class()).ok()
}

/// Fills `classes` with the likeliest, in order.
#[inline(always)]
fn shortlist(scores: &[f32], classes: &mut Vec<usize>) {
    let least = scores.iter().copied().fold(f32::MIN, f32::max) - MARGIN;
    classes.clear();
    classes.extend((0..scores.len()).filter(|&class| scores[class] >= least));
    if classes.len() > MOST_CANDIDATES {
        let better = |&a: &usize, &b: &usize| scores[b].total_cmp(&scores[a]).then(a.cmp(&b));
        classes.select_nth_unstable_by(MOST_CANDIDATES, better);
        classes.truncate(MOST_CANDIDATES);
        classes.sort_unstable();
    }
}

/// The shortlists of some sampled records.
pub fn shortlists<'a>(
    fitting: &Fitting<'a>,
    groups: &[Corrected<'a>],
    coefficients: &[f32],
    records: &[u32],
) -> Shortlists {
    let mut bias = crate::learn::log_sizes(fitting.counts.labels());
    bias.iter_mut().for_each(|log_size| *log_size *= coefficients[groups.len() * TERMS]);
    let (mut out, mut scoring, mut classes) =
        (Shortlists::default(), Scoring::default(), Vec::new());
    dispatch!(SimdLevel::current().level, _ => for at in records.iter().map(|&at| at as usize) {
        scoring.scores.clone_from(&bias);
        scoring.corrected.clear();
        for (&group, coefficients) in groups.iter().zip(coefficients.chunks(TERMS)) {
            out.norms.push(scoring.add(fitting, at, group, coefficients));
        }
        let (Scoring { scores, corrected, .. }, record) = (&mut scoring, &fitting.records[at]);
        shortlist(scores, &mut classes);
        // A record that is surely right has nothing to teach.
        let is_settled = classes.len() == 1 && record.share_of(classes[0]) == 1.0;
        for &class in &classes {
            let (score, truth) = (std::mem::replace(&mut scores[class], f32::MIN), record.share_of(class));
            out.candidates.items.push(Candidate { record: at as u32, class: class as u16, score, truth, weight: 1.0 });
            for ((group, firsts), features) in groups.iter().zip(corrected.iter()) {
                for &HeldOutFeature { number, row, withheld } in features.iter().filter(|_| !is_settled) {
                    // A cell that only this record fills would give its label away.
                    let cells = group.sampled.cells(row).0;
                    let cell = position(cells, class, bias.len()).filter(|&at| cells[at].count() > count_of(withheld, class));
                    out.corrections.items.extend(cell.map(|at| firsts[number as usize] + at as u32));
                }
                out.corrections.close();
            }
        }
        if classes.len() < bias.len() {
            let (best, weight) = (scores.iter().copied().fold(f32::MIN, f32::max), (bias.len() - classes.len()) as f32);
            let others = class_cells(&record.row).iter().filter(|cell| !classes.contains(&cell.class()));
            let truth = others.map(|cell| record.share_of(cell.class())).sum();
            let score = best + ln(sum_exp(scores, best) / weight);
            out.candidates.items.push(Candidate { record: at as u32, class: Candidate::OTHERS, score, truth, weight });
            groups.iter().for_each(|_| out.corrections.close());
        }
        out.candidates.close();
    });
    out
}
