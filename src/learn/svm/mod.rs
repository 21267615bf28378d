//! One-against-rest linear SVMs, with the classes trained in parallel.
//!
//! Each is first solved without a tenth of the records. Their scores choose the cost and
//! calibrate the probabilities. Then they are added, and the solver goes on from where it was.

mod problem;
mod solver;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use self::problem::{Problem, Vector};
use self::solver::{Example, Solver, examples};
use super::counts::SampleRecord;
use super::held_out::{Candidate, HeldOutScores, per_label, temperature};
use super::{ESTIMATED_RECORDS, Fitting};
use crate::Result;
use crate::model::counts::row_records;
use crate::model::weights::{GroupWeights, LinearRun, Rows, Weight, Weights};
use crate::vector::slices::Lists;

/// The cost of an error, and the lower one that suits noisy labels.
const COST: f32 = 1.0;
const NOISY_COST: f32 = 0.4;
/// With fewer held-out records, there is no telling which is better.
const FEWEST_TO_CHOOSE: usize = 300;
const TOLERANCE: f32 = 0.1;
/// Calibration needs less precision than the model.
const FIRST_TOLERANCE: f32 = 0.5;
/// Held-out records times classes stay below this.
const MOST_HELD_OUT_SCORES: usize = 4 << 20;
/// About what margins must be multiplied by to be log-odds.
const USUAL_SLOPE: f64 = 4.0;
/// Smaller weights, as a share of a class's largest, are lost when stored or hardly count.
const NEGLIGIBLE: f32 = 1.0 / 2048.0;

/// Rows are handed over in runs of this many.
const RUN_ROWS: u32 = 1 << 14;

/// The records that the first solution does not see: the first so many, which are a fair sample as
/// records are in hash order, and their near copies.
#[derive(Clone, Copy)]
struct HeldOut<'a> {
    scored: usize,
    /// By record: the first of its near copies.
    roots: &'a [u32],
}

impl<'a> HeldOut<'a> {
    /// Hides at most a tenth of the records, and scores at most `most`.
    fn new(roots: &'a [u32], most: usize) -> Self {
        let tenth = roots.len() / 10;
        let mut sorted = roots.to_vec();
        let scored = if tenth == 0 { 0 } else { *sorted.select_nth_unstable(tenth).1 as usize };
        Self { scored: scored.min(most), roots }
    }

    fn hides(self, record: u32) -> bool {
        (self.roots[record as usize] as usize) < self.scored
    }
}

struct Machine {
    bias: f32,
    weights: Vec<(u32, f32)>,
    held_out: Vec<f32>,
}

/// `N` machines that have been solved without the held-out records.
struct Started<'a, const N: usize> {
    solver: Solver<'a, N>,
    examples: Vec<Example<N>>,
    cost: f32,
    /// On the held-out records.
    loss: f64,
}

impl<'a, const N: usize> Started<'a, N> {
    fn new(
        problem: &'a Problem,
        records: &[SampleRecord],
        held_out: HeldOut,
        first: usize,
        cost: f32,
    ) -> Self {
        let (mut solver, mut examples) = (Solver::new(problem), examples(records, first));
        examples.sort_by_key(|example| !held_out.hides(example.record));
        let first_seen = examples.partition_point(|example| held_out.hides(example.record));
        let (unseen, seen) = examples.split_at_mut(first_seen);
        solver.solve(seen, cost, FIRST_TOLERANCE);
        let loss = unseen.iter().flat_map(|example| solver.losses(example)).map(f64::from).sum();
        Self { solver, examples, cost, loss }
    }
}

/// The machines of the first so many classes, solved `N` at a time.
fn train<const N: usize>(
    problem: &Problem,
    records: &[SampleRecord],
    held_out: HeldOut,
    classes: usize,
) -> Vec<Machine> {
    let start = |first, cost| Started::<N>::new(problem, records, held_out, first, cost);
    // The largest classes choose the cost for all.
    let lower = || (held_out.scored >= FEWEST_TO_CHOOSE).then(|| start(0, NOISY_COST));
    let (usual, lower) = rayon::join(|| start(0, COST), lower);
    let largest = lower.filter(|lower| lower.loss < usual.loss).unwrap_or(usual);
    let cost = largest.cost;
    let finish = |(batch, started): (usize, Option<Started<N>>)| {
        let first = batch * N;
        let Started { mut solver, mut examples, .. } =
            started.unwrap_or_else(|| start(first, cost));
        let as_kernel = |vector: &Vector| -> [f32; N] {
            let (scores, bias) = (solver.scores(vector), solver.bias);
            std::array::from_fn(|lane| (scores[lane] - bias[lane]) * vector.length + bias[lane])
        };
        let held_out: Vec<_> = problem.vectors[..held_out.scored].iter().map(as_kernel).collect();
        solver.solve(&mut examples, cost, TOLERANCE);

        let mut largest = [0.0f32; N];
        for (weights, &features) in solver.columns.iter_mut().zip(&problem.features) {
            *weights = weights.map(|weight| weight / features as f32);
            largest = std::array::from_fn(|lane| largest[lane].max(weights[lane].abs()));
        }
        let machine = |lane: usize| {
            let weights = (0..).zip(solver.columns.iter().map(|weights| weights[lane]));
            Machine {
                bias: solver.bias[lane],
                weights: weights.filter(|it| it.1.abs() > largest[lane] * NEGLIGIBLE).collect(),
                held_out: held_out.iter().map(|scores| scores[lane]).collect(),
            }
        };
        (0..N.min(classes - first)).map(machine).collect::<Vec<_>>()
    };
    let mut batches = vec![Some(largest)];
    batches.resize_with(classes.div_ceil(N), || None);
    batches.into_par_iter().enumerate().with_max_len(1).flat_map_iter(finish).collect()
}

pub fn fit(fitting: &Fitting) -> Result<(Weights, HeldOutScores)> {
    let (records, classes) = (fitting.records, fitting.counts.labels().len());
    let problem = Problem::new(fitting);
    let held = HeldOut::new(fitting.roots, (MOST_HELD_OUT_SCORES / classes).min(ESTIMATED_RECORDS));
    // With two classes and one label each, the second machine is the first one's mirror image.
    let is_mirrored = classes == 2
        && records.iter().all(|record| {
            record.copies_with(0) + record.copies_with(1) == row_records(&record.row)
        });
    // Few classes take few lanes, so that there is work for several threads.
    let mut machines = match if is_mirrored { 1 } else { classes } {
        few @ ..3 => train::<1>(&problem, records, held, few),
        ..32 => train::<4>(&problem, records, held, classes),
        32..128 => train::<8>(&problem, records, held, classes),
        128.. => train::<16>(&problem, records, held, classes),
    };
    if let ([first], true) = (&machines[..], is_mirrored) {
        let weights = first.weights.iter().map(|&(column, weight)| (column, -weight)).collect();
        machines.push(Machine {
            bias: -first.bias,
            weights,
            held_out: first.held_out.iter().map(|score| -score).collect(),
        });
    }

    let mut held_out = HeldOutScores::default();
    for (at, record) in records[..held.scored].iter().enumerate() {
        held_out.items.extend(machines.iter().zip(0..).map(|(machine, class)| {
            let truth = record.share_of(usize::from(class));
            Candidate { record: at as u32, class, score: machine.held_out[at], truth, weight: 1.0 }
        }));
        held_out.close();
    }
    let mut weights = fitting.baseline();
    let scale = temperature(&held_out, USUAL_SLOPE) as f32;
    held_out.items.iter_mut().for_each(|candidate| candidate.score *= scale);
    if fitting.is_multi_label {
        weights.link = per_label(&held_out, false, 1.0, fitting.counts.negative_class());
    }

    weights.bias = machines.iter().map(|machine| machine.bias * scale).collect();
    let (budget, selection) = (fitting.counts.budget(), fitting.selection);
    for (group, (statistics, sampled)) in fitting.groups.iter().zip(fitting.sampled).enumerate() {
        let (start, end) = (problem.starts[group], problem.starts[group + 1]);
        let column_of = &problem.column_of[group];
        let row = |feature, _| Some(column_of[sampled.members.find(feature)?]? - start);
        let runs = (start..end).into_par_iter().step_by(RUN_ROWS as usize).map(|first| {
            budget.keep(by_column(&machines, first..end.min(first + RUN_ROWS), scale))
        });
        let vectors = [vec![0.0; classes], vec![0.0; classes]];
        weights.groups.push(GroupWeights {
            min_count: selection.min_count,
            features: selection.features(statistics, row)?,
            rows: Rows::Linear { runs: runs.collect::<Result<_>>()?, vectors },
        });
    }
    Ok((weights, held_out))
}

/// The machines' weights for some columns, as a row for each.
fn by_column(machines: &[Machine], columns: std::ops::Range<u32>, scale: f32) -> LinearRun {
    let weights = machines.iter().zip(0..).flat_map(|(machine, class)| {
        let [first, end] =
            [columns.start, columns.end].map(|at| machine.weights.partition_point(|it| it.0 < at));
        machine.weights[first..end].iter().map(move |&(column, weight)| {
            ((column - columns.start) as usize, Weight { class, weight: weight * scale })
        })
    });
    let cells = Lists::grouped(columns.len(), weights);
    LinearRun { cells, shared: vec![[0.0; 2]; columns.len()] }
}
