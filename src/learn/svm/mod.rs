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
use super::counts::{SampleRecord, amount, row_records};
use super::held_out::{Candidate, HeldOutScores, per_label, temperature};
use super::weights::{GroupWeights, LinearRun, Rows, Weight, Weights};
use crate::Result;
use crate::slices::bounds;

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

/// Rows are handed over in runs of this many.
const RUN_ROWS: u32 = 1 << 14;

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
            softness: 0.5 / (COST * amount(copies) as f32),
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

pub fn fit(fitting: &Fitting) -> Result<(Weights, HeldOutScores)> {
    let (records, classes) = (fitting.records, fitting.counts.labels().len());
    let problem = Problem::new(fitting);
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
    let (budget, selection) = (fitting.counts.budget(), fitting.selection);
    for (group, (statistics, sampled)) in fitting.groups.iter().zip(fitting.sampled).enumerate() {
        let (start, end) = (problem.starts[group], problem.starts[group + 1]);
        let column_of = &problem.column_of[group];
        let row = |feature, _| Some(column_of[sampled.members.find(feature)?]? - start);
        let runs = (start..end).into_par_iter().step_by(RUN_ROWS as usize).map(|first| {
            budget.park(by_column(&machines, first..end.min(first + RUN_ROWS), scale))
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
    let each_weight = |each: &mut dyn FnMut(usize, Weight)| {
        for (machine, class) in machines.iter().zip(0..) {
            let first = machine.weights.partition_point(|it| it.0 < columns.start);
            for &(column, weight) in
                machine.weights[first..].iter().take_while(|it| it.0 < columns.end)
            {
                each((column - columns.start) as usize, Weight { class, weight: weight * scale });
            }
        }
    };
    let mut lens = vec![0; columns.len()];
    each_weight(&mut |row, _| lens[row] += 1);
    let mut next = bounds(0, lens);
    let mut run = LinearRun { shared: vec![[0.0; 2]; columns.len()], ..Default::default() };
    run.cells.items.resize(next[columns.len()], bytemuck::Zeroable::zeroed());
    run.cells.ends.extend(next[1..].iter().map(|&end| end as u32));
    each_weight(&mut |row, weight| {
        run.cells.items[next[row]] = weight;
        next[row] += 1;
    });
    run
}
