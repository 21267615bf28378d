//! The default method: the training data decides how counts become weights.
//!
//! Each sampled record is scored against the counts of all the others, by a few dozen count
//! rules at once. A regression finds the best mix of those rules, and the mix is folded into one
//! weight for each cell. One pass over the sample then corrects the cells.

mod examples;
mod leave_one_out;
mod prior;
mod refine;
mod regression;
mod shortlists;
mod terms;

use rayon::prelude::*;

use self::examples::Examples;
pub(super) use self::examples::importances;
use self::refine::Refinement;
pub(super) use self::regression::solve;
use self::terms::GroupTerms;
pub use self::{prior::Prior, terms::TERMS};
use super::Fitting;
use super::held_out::{Candidate, HeldOutScores, per_label};
use crate::Result;
use crate::model::counts::Cell;
use crate::model::weights::{GroupWeights, LinearRun, Rows, Weight, Weights};
use crate::vector::math::dot;
use crate::vector::slices::ranges;

/// The strength of the L2 penalty toward the built-in coefficients. Leave-one-out is biased on a
/// few records: holding one out of a pair that differs only in its label makes the rest point away
/// from that label. So below a hundred records the coefficients hardly move.
fn ridge_strength(records: usize) -> f64 {
    let scarcity = 1000.0 / records.max(1) as f64;
    0.5 + scarcity * scarcity
}

/// The most sampled records that the regression is given.
const EXAMPLES: usize = 10_000;

/// The same for all the problems that are fitted together.
const EXAMPLES_TOGETHER: usize = 40_000;

/// One set of counts while it is fitted.
struct Problem<'a> {
    fitting: &'a Fitting<'a>,
    groups: Vec<GroupTerms<'a>>,
    examples: Vec<Examples>,
}

impl<'a> Problem<'a> {
    fn new(fitting: &'a Fitting) -> Self {
        let groups = fitting.groups.iter().zip(fitting.sampled);
        let groups = groups.map(|(statistics, sampled)| GroupTerms::new(statistics, sampled));
        Self { fitting, groups: groups.collect(), examples: Vec::new() }
    }

    /// The examples' scores, and the answers to the sampled records that are no examples.
    fn held_out(&self, coefficients: &[f32]) -> (HeldOutScores, Vec<Candidate>) {
        let mut held_out = HeldOutScores::default();
        for run in &self.examples {
            for record in ranges(&run.ends) {
                let scored = |at: usize| Candidate {
                    score: dot(&run.terms[at * coefficients.len()..], coefficients),
                    ..run.candidates[at]
                };
                held_out.items.extend(record.map(scored));
                held_out.close();
            }
        }
        (held_out, self.examples.iter().flat_map(|run| run.left_out.clone()).collect())
    }

    fn weights(
        self,
        coefficients: &[f32],
        refined: Option<Refinement>,
    ) -> Result<(Weights, HeldOutScores)> {
        let (mut held_out, left_out) = match &refined {
            Some(refined) => (refined.held_out.clone(), Vec::new()),
            None => self.held_out(coefficients),
        };
        let Self { fitting, groups, .. } = self;
        let mut weights = fitting.baseline();
        if fitting.is_multi_label {
            weights.link = per_label(&held_out, true, 1.0, fitting.counts.negative_class());
        }
        left_out.into_iter().for_each(|answer| held_out.push(&[answer]));

        let scale = refined.as_ref().map_or(1.0, Refinement::rule_scale);
        let coefficients: Vec<f32> = coefficients.iter().map(|it| it * scale).collect();
        let mut gains = refined.iter().flat_map(Refinement::biases);
        for bias in &mut weights.bias {
            *bias = *bias * coefficients[groups.len() * TERMS] + gains.next().unwrap_or(0.0);
        }
        for (group, coefficients) in groups.into_iter().zip(coefficients.chunks(TERMS)) {
            weights.groups.push(fold(fitting, group, coefficients, refined.as_ref())?);
        }
        Ok((weights, held_out))
    }
}

/// Folds one group's coefficients and corrections into a weight for each cell.
fn fold(
    fitting: &Fitting,
    group: GroupTerms,
    coefficients: &[f32],
    refined: Option<&Refinement>,
) -> Result<GroupWeights> {
    let (selection, GroupTerms { statistics, sampled, .. }) = (fitting.selection, &group);
    let (runs, kept) =
        selection.map_rows(statistics, |run: &mut LinearRun, number, (row, sums), _| {
            let (rule, first) = (group.rule(sums, coefficients), run.cells.items.len());
            let weigh = |&cell: &Cell| Weight {
                class: cell.label().into(),
                weight: rule.weight(&group.cell_values(cell)),
            };
            run.push(row.cells.iter().map(weigh), rule.shared);
            if let Some((refined, row)) = refined.zip(sampled.row_members.find(number)) {
                let cells = run.cells.items[first..].iter_mut();
                cells
                    .zip(refined.cells(statistics.index, row))
                    .for_each(|(cell, gain)| cell.weight += gain);
            }
            true
        })?;
    Ok(GroupWeights {
        min_count: selection.min_count,
        features: selection.features(statistics, |_, row| Some(kept.find(row)? as u32))?,
        rows: Rows::Linear { runs, vectors: group.vectors },
    })
}

/// One set of coefficients for all the problems, which are left with their examples.
fn coefficients(problems: &mut [Problem]) -> Vec<f32> {
    let prior = problems[0].fitting.prior.coefficients();
    // Rivals are sampled by how they score, so first fits on parts of the sample find the real ones.
    let has_many = problems.iter().any(|it| it.fitting.counts.labels().len() > examples::RIVALS);
    let all: usize = problems.iter().map(|it| it.fitting.records.len().min(EXAMPLES)).sum();
    let mut guess = prior.clone();
    for share in [16, 4, 1].into_iter().filter(|&share| has_many || share == 1) {
        problems.par_iter_mut().for_each(|Problem { fitting, groups, examples }| {
            let records = fitting.records.len().min(EXAMPLES);
            let records =
                (records * EXAMPLES_TOGETHER).div_ceil(all.max(EXAMPLES_TOGETHER)) / share;
            *examples = examples::examples(fitting, groups, records, &guess);
        });
        let runs: Vec<_> = problems.iter().flat_map(|problem| &problem.examples).collect();
        let strength = ridge_strength(runs.iter().map(|run| run.ends.len()).sum());
        let strength = strength + problems[0].fitting.prior.extra_ridge;
        guess = regression::fit(&runs, &prior, &guess, strength);
    }
    guess
}

pub fn fit(fitting: &Fitting) -> Result<(Weights, HeldOutScores)> {
    let mut problem = Problem::new(fitting);
    let coefficients = coefficients(std::slice::from_mut(&mut problem));
    let refined = Refinement::new(fitting, &problem.groups, &coefficients);
    problem.weights(&coefficients, refined)
}

/// Fits one or more problems with the same coefficients. They are too small to be refined.
pub fn fit_together(fittings: &[Fitting]) -> Result<Vec<(Weights, HeldOutScores)>> {
    let mut problems: Vec<_> = fittings.par_iter().map(Problem::new).collect();
    let coefficients = coefficients(&mut problems);
    problems.into_par_iter().map(|problem| problem.weights(&coefficients, None)).collect()
}
