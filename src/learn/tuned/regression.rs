//! Ridge softmax regression by damped Newton steps.
//!
//! With `x` a candidate's terms, `y` its truth and `p` the softmax of `θ·x + offset` over its
//! record's candidates, it minimises `-Σ importance · y ln p + ½ Σ_k ridge_k (θ_k - prior_k)²`.

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::examples::Examples;
use crate::vector::math::{LANES, add_scaled, dot, exp, ln, sum_exp};
use crate::vector::simd::SimdLevel;
use crate::vector::slices::ranges;

/// Each job gives a whole matrix, so many small runs are joined.
const MOST_JOBS: usize = 128;
const MAX_STEPS: usize = 40;
/// The fit ends when a step promises less than this, in nats over the whole sample.
const CONVERGED: f64 = 0.25;
/// Less likely candidates are left out of the curvature, which only shapes the steps.
const NEGLIGIBLE: f32 = 1e-3;

/// Added to each term's mean square, so that a term that hardly varies in the sample cannot get a
/// huge coefficient and misfire on records where it does.
const LEAST_SQUARE: f64 = 0.05;

/// The objective at a point, with its first and second derivatives.
struct Expansion {
    loss: f64,
    gradient: Vec<f64>,
    /// Row by row; only the lower triangle counts.
    hessian: Vec<f64>,
}

#[inline(always)]
fn expand_runs(runs: &[&Examples], theta: &[f32]) -> (f64, Vec<f32>, Vec<f32>) {
    let width = theta.len();
    let (mut loss, mut gradient, mut hessian) = (0.0, vec![0.0; width], vec![0.0; width * width]);
    let (mut scores, mut mean, mut centred) = (Vec::new(), vec![0.0; width], vec![0.0; width]);
    let records = runs
        .iter()
        .flat_map(|run| ranges(&run.ends).zip(&run.importances).map(move |it| (run, it)));
    for (examples, (record, &importance)) in records {
        let terms = examples.terms[record.start * width..record.end * width].chunks(width);
        scores.clear();
        for (terms, offset) in terms.clone().zip(&examples.offsets[record.clone()]) {
            scores.push(dot(terms, theta) + offset);
        }
        let best = scores.iter().copied().fold(f32::MIN, f32::max);
        let log_total = best + ln(sum_exp(&scores, best));
        mean.fill(0.0);
        for ((score, terms), &truth) in
            scores.iter_mut().zip(terms.clone()).zip(&examples.truths[record])
        {
            if truth > 0.0 {
                loss += f64::from(importance * truth * (log_total - *score));
                add_scaled(&mut gradient, -importance * truth, terms);
            }
            *score = exp(*score - log_total);
            add_scaled(&mut mean, *score, terms);
        }
        add_scaled(&mut gradient, importance, &mean);
        for (&probability, terms) in scores.iter().zip(terms) {
            if probability * (1.0 - probability) < NEGLIGIBLE {
                continue;
            }
            centred.copy_from_slice(terms);
            add_scaled(&mut centred, -1.0, &mean);
            for (at, row) in hessian.chunks_mut(width).enumerate() {
                add_scaled(
                    &mut row[..(at + 1).next_multiple_of(LANES)],
                    importance * probability * centred[at],
                    &centred,
                );
            }
        }
    }
    (loss, gradient, hessian)
}

/// Solves `matrix · x = vector` by Cholesky's method, for a positive definite lower triangle.
pub fn solve(mut matrix: Vec<f64>, mut vector: Vec<f64>) -> Vec<f64> {
    let n = vector.len();
    for row in 0..n {
        for column in 0..=row {
            let known: f64 =
                (0..column).map(|k| matrix[row * n + k] * matrix[column * n + k]).sum();
            let rest = matrix[row * n + column] - known;
            // Rounding can leave a pivot at zero when terms are collinear.
            let floor = matrix[row * n + row] * 1e-7;
            matrix[row * n + column] = if row == column {
                rest.max(floor).sqrt()
            } else {
                rest / matrix[column * n + column]
            };
        }
        let known: f64 = (0..row).map(|k| matrix[row * n + k] * vector[k]).sum();
        vector[row] = (vector[row] - known) / matrix[row * n + row];
    }
    for row in (0..n).rev() {
        let known: f64 = (row + 1..n).map(|k| matrix[k * n + row] * vector[k]).sum();
        vector[row] = (vector[row] - known) / matrix[row * n + row];
    }
    vector
}

/// Each term's mean square, by which its coefficient's ridge is scaled.
fn mean_squares(runs: &[&Examples], width: usize) -> Vec<f64> {
    let by_run = runs.par_iter().map(|run| {
        let mut sums = vec![0.0f32; width];
        for terms in run.terms.chunks(width) {
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term * term);
        }
        sums
    });
    let mut squares = vec![0.0; width];
    by_run.collect::<Vec<_>>().iter().for_each(|sums| add_wide(&mut squares, sums));
    let candidates = runs.iter().map(|run| run.truths.len()).sum::<usize>().max(1);
    squares.into_iter().map(|sum| sum / candidates as f64).collect()
}

fn add_wide(sums: &mut [f64], values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += f64::from(value));
}

/// The coefficients, drawn toward `prior` with the given strength.
pub fn fit(runs: &[&Examples], prior: &[f32], start: &[f32], strength: f64) -> Vec<f32> {
    let width = prior.len();
    let ridge: Vec<f64> =
        mean_squares(runs, width).iter().map(|square| strength * (square + LEAST_SQUARE)).collect();
    let expand = |theta: &[f32]| {
        let level = SimdLevel::current().level;
        let parts: Vec<_> = runs
            .par_chunks(runs.len() / MOST_JOBS + 1)
            .map(|runs| dispatch!(level, _ => expand_runs(runs, theta)))
            .collect();
        let mut sum =
            Expansion { loss: 0.0, gradient: vec![0.0; width], hessian: vec![0.0; width * width] };
        for (loss, gradient, hessian) in parts {
            sum.loss += loss;
            add_wide(&mut sum.gradient, &gradient);
            add_wide(&mut sum.hessian, &hessian);
        }
        for (at, ridge) in ridge.iter().enumerate() {
            let distance = f64::from(theta[at] - prior[at]);
            sum.loss += ridge * distance * distance / 2.0;
            sum.gradient[at] += ridge * distance;
            sum.hessian[at * width + at] += ridge;
        }
        sum
    };

    let mut theta = start.to_vec();
    let mut here = expand(&theta);
    let mut damping = 1.0;
    for _ in 0..MAX_STEPS {
        crate::run::interrupt::checkpoint();
        let step = solve(here.hessian.clone(), here.gradient.clone());
        let promise: f64 = step.iter().zip(&here.gradient).map(|(step, slope)| step * slope).sum();
        if promise / 2.0 < CONVERGED {
            break;
        }
        let moved: Vec<f32> =
            theta.iter().zip(&step).map(|(at, step)| at - (damping * step) as f32).collect();
        let there = expand(&moved);
        if there.loss < here.loss {
            (theta, here, damping) = (moved, there, (damping * 3.0).min(1.0));
        } else {
            damping /= 3.0;
        }
    }
    theta
}
