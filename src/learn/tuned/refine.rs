//! One discriminative pass over the sample, which corrects the count rule where it goes wrong.
//!
//! A count rule weighs each feature alone, so it overrates those that come together. The pass is
//! softmax regression by AdaGrad, on top of the held-out scores: a correction for each cell, and a
//! bias for each class. Only a row that belongs to one feature is corrected, so the model is as small
//! and as quick as before. Correcting rarer features would also make it sure of noise. Each record
//! is scored before it is learned from, so those scores are held out too.

use rayon::prelude::*;

use super::examples::importances;
use super::shortlists::{Shortlists, UNCORRECTED, shortlists};
use super::terms::GroupTerms;
use crate::learn::held_out::{Candidate, HeldOutScores, temperature};
use crate::learn::{ESTIMATED_RECORDS, Fitting};
use crate::vector::math::{exp, ln, sum_exp};
use crate::vector::slices::ranges;

/// With fewer sampled records, the count rule is left as it is.
const FEWEST_RECORDS: usize = 1000;
/// Records times classes stay below this, which bounds the time with thousands of labels.
const MOST_SCORES: usize = 150_000_000;
/// A row of fewer records is not corrected.
const FEWEST_ROW_RECORDS: f64 = 3.0;
/// The count rule starts at this share of its strength, which leaves room for the corrections.
const RULE_SHARE: f32 = 0.75;
/// AdaGrad's rates, and what its sums of squared slopes start from.
const RATE: f32 = 1.35;
const BIAS_RATE: f32 = 0.05;
const FIRST_SQUARES: f32 = 0.4;
/// A smaller error takes no step.
const NEGLIGIBLE: f32 = 0.005;
/// Records in one unit of parallel work, and the units that are held at once.
const RUN: usize = 128;
const RUNS_AT_ONCE: usize = 16;

#[derive(Clone, Copy)]
struct Correction {
    value: f32,
    squares: f32,
    rate: f32,
}

impl Correction {
    fn new(rate: f32) -> Self {
        Self { value: 0.0, squares: FIRST_SQUARES, rate }
    }

    #[inline]
    fn step(&mut self, slope: f32) {
        self.squares += slope * slope;
        self.value += self.rate * slope / self.squares.sqrt();
    }
}

/// A weight is `scale` times the rule's, at its share, plus its correction.
pub struct Refinement {
    /// By group and sampled feature: the position of its first cell's correction.
    firsts: Vec<Vec<u32>>,
    pass: Pass,
    scale: f32,
    /// The refined scores of the last records.
    pub held_out: HeldOutScores,
}

struct Pass {
    cells: Vec<Correction>,
    /// By class.
    biases: Vec<Correction>,
}

impl Pass {
    /// Adds the corrections to each record's scores, and then learns from it.
    fn learn(&mut self, run: &mut Shortlists, importances: &[f32]) {
        let Shortlists { candidates, norms, corrections } = run;
        let (groups, mut scores) = (norms.len() / candidates.len(), Vec::new());
        for ((record, norms), importance) in
            ranges(&candidates.ends).zip(norms.chunks(groups)).zip(importances)
        {
            let cells_of = |at: usize| {
                (at * groups..).map(|list| corrections.get(list)).zip(norms).take(groups)
            };
            let candidates = &mut candidates.items[record.clone()];
            scores.clear();
            for (candidate, at) in candidates.iter_mut().zip(record.clone()) {
                let value = |&cell: &u32| self.cells[cell as usize].value;
                let cells: f32 = cells_of(at)
                    .map(|(cells, norm)| norm * cells.iter().map(value).sum::<f32>())
                    .sum();
                let bias =
                    self.biases.get(usize::from(candidate.class)).map_or(0.0, |bias| bias.value);
                candidate.score = RULE_SHARE * candidate.score + bias + cells;
                scores.push(candidate.score + ln(candidate.weight));
            }
            let best = scores.iter().copied().fold(f32::MIN, f32::max);
            let (total, truths) =
                (sum_exp(&scores, best), candidates.iter().map(|it| it.truth).sum::<f32>());
            for ((candidate, score), at) in candidates.iter().zip(&scores).zip(record) {
                let error = candidate.truth / truths - exp(score - best) / total;
                if error.abs() < NEGLIGIBLE || candidate.class == Candidate::OTHERS {
                    continue;
                }
                self.biases[usize::from(candidate.class)].step(importance * error);
                for (cells, norm) in cells_of(at) {
                    cells.iter().for_each(|&cell| {
                        self.cells[cell as usize].step(importance * error * norm)
                    });
                }
            }
        }
    }
}

impl Refinement {
    pub fn new<'a>(
        fitting: &Fitting<'a>,
        groups: &'a [GroupTerms<'a>],
        coefficients: &[f32],
    ) -> Option<Self> {
        let classes = fitting.counts.labels().len();
        let records = fitting.distinct.len().min(MOST_SCORES / classes);
        if records < FEWEST_RECORDS || classes < 2 {
            return None;
        }
        let mut pass =
            Pass { cells: Vec::new(), biases: vec![Correction::new(BIAS_RATE); classes] };
        let of_group = |GroupTerms { statistics, sampled, .. }: &GroupTerms| {
            let first = |&row: &u32| {
                let (features, sums) =
                    (sampled.rows.features[row as usize], sampled.sums[row as usize]);
                if features > 1 || sums.records < FEWEST_ROW_RECORDS {
                    return UNCORRECTED;
                }
                // Telling and rare features move fastest, as their values are largest in the SVM.
                let (first, rate) = (pass.cells.len(), RATE * statistics.worth(sums).sqrt());
                pass.cells.resize(first + sampled.cells(row).0.len(), Correction::new(rate));
                first as u32
            };
            sampled.row_of.iter().map(first).collect()
        };
        let firsts: Vec<Vec<u32>> = groups.iter().map(of_group).collect();
        let corrected: Vec<_> = groups.iter().zip(firsts.iter().map(Vec::as_slice)).collect();

        let (of_record, mut held_out) = (importances(fitting.records), HeldOutScores::default());
        let importances = Vec::from_iter(fitting.distinct.iter().map(|&at| of_record[at as usize]));
        let score = |first: usize| -> Vec<(usize, Shortlists)> {
            let starts =
                (first..records.min(first + RUN * RUNS_AT_ONCE)).into_par_iter().step_by(RUN);
            let of_run = |start: usize| {
                let run = &fitting.distinct[start..records.min(start + RUN)];
                (start, shortlists(fitting, &corrected, coefficients, run))
            };
            starts.map(of_run).collect()
        };
        // The pass is serial, so the other threads meanwhile score the records that come next.
        let mut ready = Vec::new();
        for first in (0..records + RUN * RUNS_AT_ONCE).step_by(RUN * RUNS_AT_ONCE) {
            crate::run::interrupt::checkpoint();
            let learn = || {
                for (start, mut run) in ready {
                    pass.learn(&mut run, &importances[start..]);
                    if start + ESTIMATED_RECORDS.min(records / 2) >= records {
                        run.candidates.iter().for_each(|record| held_out.push(record));
                    }
                }
            };
            ready = rayon::join(learn, || score(first)).1;
        }
        let scale = temperature(&held_out, 1.0) as f32;
        held_out.items.iter_mut().for_each(|candidate| candidate.score *= scale);
        Some(Self { firsts, pass, scale, held_out })
    }

    /// What the rule's coefficients are multiplied by.
    pub fn rule_scale(&self) -> f32 {
        self.scale * RULE_SHARE
    }

    /// What each class's bias gains.
    pub fn biases(&self) -> impl Iterator<Item = f32> {
        self.pass.biases.iter().map(|bias| self.scale * bias.value)
    }

    /// What the cells of a sampled feature gain, from its first on, if it is corrected.
    pub fn cells(&self, group: usize, feature: usize) -> Option<impl Iterator<Item = f32>> {
        let cells = self.pass.cells.get(self.firsts[group][feature] as usize..)?;
        Some(cells.iter().map(|cell| self.scale * cell.value))
    }
}
