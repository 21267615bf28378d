//! One-against-rest linear SVMs, with the classes trained in parallel.
//!
//! Each is first solved without a tenth of the records. Their scores calibrate the probabilities,
//! and then they are added and the solver goes on from where it was.

mod problem;
mod solver;

use rayon::prelude::*;

use self::problem::{Problem, Vector};
use self::solver::{Example, Solver};
use super::Fitting;
use super::counts::{SampleLimits, SampleRecord, row_records};
use super::held_out::{Candidate, HeldOutScores, per_label, temperature};
use super::weights::{GroupWeights, LinearRow, Rows, Weights};

const COST: f32 = 1.0;
const TOLERANCE: f32 = 0.1;
/// Calibration needs less precision than the model.
const FIRST_TOLERANCE: f32 = 0.5;
/// Held-out records times classes stay below this.
const MOST_HELD_OUT_SCORES: usize = 4 << 20;
/// About what margins must be multiplied by to be log-odds.
const USUAL_SLOPE: f64 = 4.0;
/// Smaller weights, as a share of a class's largest, are lost when stored or hardly count.
const NEGLIGIBLE: f32 = 1.0 / 2048.0;

struct Machine {
    bias: f32,
    weights: Vec<(u32, f32)>,
    held_out: Vec<f32>,
}

fn train(problem: &Problem, records: &[SampleRecord], held_out: usize, class: usize) -> Machine {
    let sides = |(record, index): (&SampleRecord, u32)| {
        let with = record.copies_with(class);
        let sides = [(1.0, with), (-1.0, row_records(&record.row) - with)]
            .into_iter()
            .filter(|side| side.1 > 0);
        sides.map(move |(sign, copies)| Example {
            record: index,
            sign,
            softness: 0.5 / (COST * copies as f32),
            alpha: 0.0,
        })
    };
    // Records are in hash order, so the first are a fair sample, and copies stay together.
    let mut examples: Vec<Example> = records.iter().zip(0..).flat_map(sides).collect();
    let first_seen = examples.partition_point(|example| (example.record as usize) < held_out);
    let mut solver = Solver::new(problem);
    solver.solve(&mut examples[first_seen..], FIRST_TOLERANCE);
    let as_kernel =
        |vector: &Vector| (solver.score(vector) - solver.bias) * vector.length + solver.bias;
    let held_out = problem.vectors[..held_out].iter().map(as_kernel).collect();
    solver.solve(&mut examples, TOLERANCE);

    let weights = || {
        solver
            .columns
            .iter()
            .zip(&problem.features)
            .map(|(column, &features)| column[0] / features as f32)
    };
    let least = weights().fold(0.0f32, |largest, weight| largest.max(weight.abs())) * NEGLIGIBLE;
    Machine {
        bias: solver.bias,
        weights: (0..).zip(weights()).filter(|(_, weight)| weight.abs() > least).collect(),
        held_out,
    }
}

pub fn fit(fitting: &Fitting) -> (Weights, HeldOutScores) {
    let (records, classes) =
        (fitting.counts.sample(SampleLimits::ALL), fitting.counts.labels().len());
    let problem = Problem::new(fitting, records);
    let held = (records.len() / 10).min(MOST_HELD_OUT_SCORES / classes).min(10_000);
    // With two classes and one label each, the second machine is the first one's mirror image.
    let is_mirrored = classes == 2
        && records.iter().all(|record| {
            record.copies_with(0) + record.copies_with(1) == row_records(&record.row)
        });
    let solved = if is_mirrored { 1 } else { classes };
    let mut machines: Vec<_> = (0..solved)
        .into_par_iter()
        .with_max_len(1)
        .map(|class| train(&problem, records, held, class))
        .collect();
    if let ([first], true) = (&machines[..], is_mirrored) {
        let weights = first.weights.iter().map(|&(column, weight)| (column, -weight)).collect();
        machines.push(Machine {
            bias: -first.bias,
            weights,
            held_out: first.held_out.iter().map(|score| -score).collect(),
        });
    }

    let mut held_out = HeldOutScores::default();
    for (at, record) in records[..held].iter().enumerate() {
        held_out.items.extend(machines.iter().zip(0..).map(|(machine, class)| {
            let truth = record.share_of(usize::from(class));
            Candidate { class, score: machine.held_out[at], truth, weight: 1.0 }
        }));
        held_out.close();
    }
    let mut weights = fitting.prior();
    let scale = temperature(&held_out, USUAL_SLOPE) as f32;
    held_out.items.iter_mut().for_each(|candidate| candidate.score *= scale);
    if fitting.is_multi_label {
        weights.link = per_label(&held_out, false, 1.0);
    }

    weights.bias = machines.iter().map(|machine| machine.bias * scale).collect();
    let mut rows: Vec<_> =
        problem.squares.iter().map(|_| LinearRow { cells: Vec::new(), shared: [0.0; 2] }).collect();
    for (machine, class) in machines.into_iter().zip(0..) {
        machine
            .weights
            .into_iter()
            .for_each(|(column, weight)| rows[column as usize].cells.push((class, weight * scale)));
    }
    for (group, statistics) in fitting.groups.iter().enumerate().rev() {
        let (start, column_of) = (problem.starts[group], &problem.column_of[group]);
        let features = statistics.table.features(|feature, _| Some(column_of[feature]? - start));
        let rows = Rows::Linear {
            rows: rows.split_off(start as usize),
            vectors: [vec![0.0; classes], vec![0.0; classes]],
        };
        weights
            .groups
            .insert(0, GroupWeights { min_count: fitting.selection.min_count, features, rows });
    }
    (weights, held_out)
}
