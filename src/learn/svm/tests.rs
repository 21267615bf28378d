//! The solver's objective, against its own dual and against LIBLINEAR's.

use std::fmt::Write;
use std::process::Command;

use super::problem::Problem;
use super::solver::{Example, Solver, examples};
use super::{COST, TOLERANCE};
use crate::features::hash::scramble;
use crate::learn::Learner;
use crate::learn::counts::{Counts, Purpose, SampleRecord};
use crate::{FitOptions, Input, Method};

const LANES: usize = 4;

/// Solves the first classes of some records, and passes on the result.
fn solved(
    input: Input,
    check: impl FnOnce(&Problem, &[SampleRecord], &Solver<LANES>, &[Example<LANES>]),
) {
    let options = FitOptions { method: Method::Svm, ..Default::default() };
    let counts = Counts::of_lines(&input.read_whole().unwrap(), Purpose::FitRecords(Method::Svm));
    let learner = Learner::new(&counts, &options, None).unwrap();
    let fitting = learner.fitting(None).unwrap();
    let problem = Problem::new(&fitting);
    let (mut solver, mut examples) = (Solver::new(&problem), examples(fitting.records, 0));
    solver.solve(&mut examples, COST, TOLERANCE);
    check(&problem, fitting.records, &solver, &examples);
}

/// The primal and the dual objective of one lane. The optimum lies between them.
fn objectives(
    problem: &Problem,
    solver: &Solver<LANES>,
    examples: &[Example<LANES>],
    lane: usize,
) -> [f64; 2] {
    let square =
        |(weights, square): (&[f32; LANES], &f32)| f64::from(weights[lane].powi(2) / square);
    let norm = solver.columns.iter().zip(&problem.squares).map(square).sum::<f64>();
    let half_norm = (norm + f64::from(solver.bias[lane].powi(2))) / 2.0;
    let [mut primal, mut dual] = [half_norm, -half_norm];
    for example in examples.iter().filter(|example| example.signs[lane] != 0.0) {
        let (cost, alpha) = (COST / example.lightness[lane], example.alphas[lane]);
        primal += f64::from(COST * solver.losses(example)[lane]);
        dual += f64::from(alpha - alpha * alpha / (4.0 * cost));
    }
    [primal, dual]
}

#[test]
fn the_primal_and_dual_objectives_meet() {
    // Texts repeat, some of them under different labels.
    let line = |record: u64| {
        let words = (0..60).filter(|&word| scramble(record % 700, word).is_multiple_of(5));
        let words: Vec<_> = words.collect();
        let label = (words[0] + u64::from(record.is_multiple_of(9))) % 5;
        words.iter().fold(format!("\n__label__{label}"), |line, word| line + &format!(" w{word}"))
    };
    solved(
        Input::bytes((0..900).map(line).collect::<String>()),
        |problem, records, solver, examples| {
            assert!(examples.len() > records.len());
            for lane in 0..LANES {
                let [primal, dual] = objectives(problem, solver, examples, lane);
                assert!(dual <= primal && primal < 1.01 * dual, "{primal} against {dual}");
            }
        },
    );
}

/// One class's problem in LIBSVM's format, with each copy of a record on a line.
fn libsvm(problem: &Problem, examples: &[Example<LANES>], lane: usize) -> String {
    let mut text = String::new();
    for example in examples.iter().filter(|example| example.signs[lane] != 0.0) {
        let (vector, mut line) =
            (&problem.vectors[example.record as usize], example.signs[lane].to_string());
        for (columns, factor) in vector.columns.iter().zip(&vector.factors) {
            for &column in std::collections::BTreeSet::from_iter(columns) {
                let value = factor * problem.squares[column as usize].sqrt();
                write!(line, " {}:{value}", column + 1).unwrap();
            }
        }
        text += &(line + "\n").repeat((1.0 / example.lightness[lane]).round() as usize);
    }
    text
}

#[test]
#[ignore = "needs SBFC_DATA and liblinear-train"]
#[allow(clippy::print_stdout)]
fn the_objective_is_liblinears() {
    let data = std::env::var("SBFC_DATA").expect("SBFC_DATA names the data folder");
    let file = tempfile::NamedTempFile::new().unwrap();
    for set in ["r8", "mr", "trec50", "banking77"] {
        let input = Input::Path(format!("{data}/text/{set}/train.txt.zst").into());
        solved(input, |problem, _, solver, examples| {
            for lane in 0..2 {
                std::fs::write(&file, libsvm(problem, examples, lane)).unwrap();
                let mut command = Command::new("liblinear-train");
                command.args(["-s", "1", "-B", "1", "-e", "0.001", "-c", &COST.to_string()]);
                let log = command.arg(file.path()).arg("/dev/null").output().unwrap().stdout;
                // It prints the dual objective, negated.
                let log = String::from_utf8(log).unwrap();
                let optimum = log.lines().find_map(|line| line.strip_prefix("Objective value = -"));
                let optimum: f64 = optimum.unwrap().parse().unwrap();
                let excess = objectives(problem, solver, examples, lane)[0] / optimum - 1.0;
                println!("{set}, class {lane}: {:+.3}%", 100.0 * excess);
                assert!(excess.abs() < 0.01, "{set}: {excess}");
            }
        });
    }
}
