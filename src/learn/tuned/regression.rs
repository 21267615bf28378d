//! Ridge softmax regression by damped Newton steps.
//!
//! With `x` a candidate's terms, `y` its truth and `p` the softmax of `θ·x + offset` over its
//! record's candidates, it minimises `-Σ importance · y ln p + ½ Σ_k ridge_k (θ_k - prior_k)²`.

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::examples::Examples;
use super::terms::TERMS;
use crate::vector::math::{LANES, add_scaled, dot, exp, ln, sum_exp};
use crate::vector::simd::SimdLevel;
use crate::vector::slices::{ranges, scratch};

/// Each job gives a whole matrix, so many small runs are joined.
const MOST_JOBS: usize = 128;
const MAX_STEPS: usize = 40;
/// A step is the last if it promises less than this, in nats over all the examples.
const LAST_STEP: f64 = 4.0;
/// The same after a step has overshot.
const CONVERGED: f64 = 0.25;
/// Less likely candidates are left out of the curvature, which only shapes the steps.
const NEGLIGIBLE: f32 = 1e-3;

/// Added to each term's mean square, so that a term that hardly varies in the sample cannot get a
/// huge coefficient and misfire on records where it does.
const LEAST_SQUARE: f64 = 0.05;

/// The terms of so many groups, one for `ln N`, and padding.
pub fn padded_width(groups: usize) -> usize {
    (groups * TERMS + 1).next_multiple_of(LANES)
}

/// Copies the values of some of `all` groups, and that for `ln N`.
#[inline(always)]
fn select<T: Copy>(values: &[T], (groups, all): (&[usize], usize), chosen: &mut [T]) {
    let by_group = values.as_chunks::<TERMS>().0;
    for (chosen, &group) in chosen.as_chunks_mut::<TERMS>().0.iter_mut().zip(groups) {
        *chosen = by_group[group];
    }
    chosen[groups.len() * TERMS] = values[all * TERMS];
}

/// The coefficients of some of the groups.
#[derive(Clone)]
pub struct Fit {
    pub groups: Vec<usize>,
    /// Those of each of the groups, then that of `ln N`, then zeros.
    pub coefficients: Vec<f32>,
    /// The log loss of all the examples, without the penalty.
    pub loss: f64,
}

impl Fit {
    /// A coefficient for every term of `all` groups, with zeros for the groups that it lacks.
    pub fn spread(&self, all: usize) -> Vec<f32> {
        let mut spread = vec![0.0; padded_width(all)];
        for (&group, own) in self.groups.iter().zip(self.coefficients.chunks(TERMS)) {
            spread[group * TERMS..][..TERMS].copy_from_slice(own);
        }
        spread[all * TERMS] = self.coefficients[self.groups.len() * TERMS];
        spread
    }

    /// Some groups' part of a coefficient for every term.
    pub fn of(spread: &[f32], groups: Vec<usize>, all: usize) -> Self {
        let mut coefficients = vec![0.0; padded_width(groups.len())];
        select(spread, (&groups, all), &mut coefficients);
        Self { groups, coefficients, loss: f64::INFINITY }
    }
}

/// The objective at a point, with its first and second derivatives.
struct Expansion {
    loss: f64,
    penalty: f64,
    gradient: Vec<f64>,
    /// Row by row; only the lower triangle counts.
    hessian: Vec<f64>,
}

#[inline(always)]
fn expand_runs(
    runs: &[&Examples],
    (groups, all): (&[usize], usize),
    theta: &[f32],
) -> (f64, Vec<f32>, Vec<f32>) {
    let width = theta.len();
    let (mut loss, mut gradient, mut hessian) = (0.0, vec![0.0; width], vec![0.0; width * width]);
    let (mut scores, mut mean, mut centred) = (Vec::new(), vec![0.0; width], vec![0.0; width]);
    let (mut chosen, stride) = (Vec::new(), padded_width(all));
    let records = runs
        .iter()
        .flat_map(|run| ranges(&run.ends).zip(&run.importances).map(move |it| (run, it)));
    for (examples, (record, &importance)) in records {
        let mut terms = &examples.terms[record.start * stride..record.end * stride];
        if !groups.iter().copied().eq(0..all) {
            let chosen = scratch(&mut chosen, record.len() * width);
            for (chosen, terms) in chosen.chunks_mut(width).zip(terms.chunks(stride)) {
                select(terms, (groups, all), chosen);
            }
            terms = chosen;
        }
        let terms = terms.chunks(width);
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

/// Examples with the terms of several groups, of which any may be fitted together.
pub struct Regression<'a> {
    runs: Vec<&'a Examples>,
    groups: usize,
    /// By term.
    prior: &'a [f32],
    ridge: Vec<f64>,
}

impl<'a> Regression<'a> {
    /// The coefficients are drawn toward `prior` with the given strength.
    pub fn new(runs: Vec<&'a Examples>, groups: usize, prior: &'a [f32], strength: f64) -> Self {
        let squares = mean_squares(&runs, prior.len());
        let ridge = squares.iter().map(|square| strength * (square + LEAST_SQUARE)).collect();
        Self { runs, groups, prior, ridge }
    }

    /// The same with more examples.
    pub fn with(mut self, runs: &'a [Examples]) -> Self {
        self.runs.extend(runs);
        self
    }

    pub fn records(&self) -> usize {
        self.runs.iter().map(|run| run.ends.len()).sum()
    }

    fn expand(&self, groups: &[usize], theta: &[f32]) -> Expansion {
        let (level, width, groups) =
            (SimdLevel::current().level, theta.len(), (groups, self.groups));
        let jobs = self.runs.par_chunks(self.runs.len() / MOST_JOBS + 1);
        let parts: Vec<_> =
            jobs.map(|runs| dispatch!(level, _ => expand_runs(runs, groups, theta))).collect();
        let (gradient, hessian) = (vec![0.0; width], vec![0.0; width * width]);
        let mut sum = Expansion { loss: 0.0, penalty: 0.0, gradient, hessian };
        for (loss, gradient, hessian) in parts {
            sum.loss += loss;
            add_wide(&mut sum.gradient, &gradient);
            add_wide(&mut sum.hessian, &hessian);
        }
        let (mut prior, mut ridge) = (vec![0.0; width], vec![1.0; width]);
        select(self.prior, groups, &mut prior);
        select(&self.ridge, groups, &mut ridge);
        for (at, ridge) in ridge.iter().enumerate() {
            let distance = f64::from(theta[at] - prior[at]);
            sum.penalty += ridge * distance * distance / 2.0;
            sum.gradient[at] += ridge * distance;
            sum.hessian[at * width + at] += ridge;
        }
        sum
    }

    /// Fits the coefficients of some groups, starting from those of another fit.
    pub fn fit(&self, start: &Fit, groups: Vec<usize>) -> Fit {
        let Fit { groups, coefficients: mut theta, .. } =
            Fit::of(&start.spread(self.groups), groups, self.groups);
        let mut here = self.expand(&groups, &theta);
        let mut damping = 1.0;
        for _ in 0..MAX_STEPS {
            crate::run::interrupt::checkpoint();
            let step = solve(here.hessian.clone(), here.gradient.clone());
            let promise: f64 =
                step.iter().zip(&here.gradient).map(|(step, slope)| step * slope).sum();
            let moved: Vec<f32> =
                theta.iter().zip(&step).map(|(at, step)| at - (damping * step) as f32).collect();
            if promise / 2.0 < if damping == 1.0 { LAST_STEP } else { CONVERGED } {
                // This near the optimum the loss is quadratic, so the step needs no check.
                return Fit {
                    groups,
                    coefficients: moved,
                    loss: here.loss - damping * promise / 2.0,
                };
            }
            let there = self.expand(&groups, &moved);
            if there.loss + there.penalty < here.loss + here.penalty {
                (theta, here, damping) = (moved, there, (damping * 3.0).min(1.0));
            } else {
                damping /= 3.0;
            }
        }
        Fit { groups, coefficients: theta, loss: here.loss }
    }
}
