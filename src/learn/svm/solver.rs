//! Two-class SVMs with squared hinge loss, by dual coordinate descent with shrinking (Hsieh,
//! Chang, Lin, Keerthi and Sundararajan, 2008).
//!
//! Each minimises `½‖w‖² + Σ C_i max(0, 1 - y_i w·x_i)²`, where `x` is a unit vector and a constant 1.
//! In the dual each example has an `α ≥ 0`, with `w = Σ α_i y_i x_i`, and one step solves for one `α`.
//!
//! The time goes into fetching weights, so `N` machines are solved side by side, in vector lanes.

use std::array::from_fn;

use fearless_simd::dispatch;

use super::problem::{Problem, Vector};
use crate::learn::counts::SampleRecord;
use crate::model::counts::{amount, row_records};
use crate::vector::simd::{SimdLevel, prefetch};

const MAX_PASSES: usize = 200;

/// A record on one side of each boundary. One whose copies disagree makes two examples.
#[derive(Clone, Copy)]
pub struct Example<const N: usize> {
    pub record: u32,
    /// `y`: 1 or -1, or 0 in a lane that it takes no part in.
    pub signs: [f32; N],
    /// One over the weight of its copies. `C_i` is the cost divided by this.
    pub lightness: [f32; N],
    pub alphas: [f32; N],
}

/// The examples for `N` classes from `first` on, in the order of the records.
pub fn examples<const N: usize>(records: &[SampleRecord], first: usize) -> Vec<Example<N>> {
    let mut examples = Vec::with_capacity(records.len());
    for (record, index) in records.iter().zip(0..) {
        let all = row_records(&record.row);
        let with: [u64; N] = from_fn(|lane| record.copies_with(first + lane));
        let example = |sides: [(f32, u64); N]| Example {
            record: index,
            signs: sides.map(|(sign, _)| sign),
            lightness: sides.map(|(_, copies)| 1.0 / amount(copies) as f32),
            alphas: [0.0; N],
        };
        examples.push(example(with.map(|with| if with > 0 { (1.0, with) } else { (-1.0, all) })));
        let is_mixed = |with: u64| (1..all).contains(&with);
        if with.into_iter().any(is_mixed) {
            let against = |with| if is_mixed(with) { (-1.0, all - with) } else { (0.0, all) };
            examples.push(example(with.map(against)));
        }
    }
    examples
}

pub struct Solver<'a, const N: usize> {
    problem: &'a Problem,
    /// By column: what it adds to a score, before the record's factor.
    pub columns: Vec<[f32; N]>,
    pub bias: [f32; N],
    random: u64,
}

#[inline(always)]
fn plus<const N: usize>(sums: [f32; N], factor: f32, more: [f32; N]) -> [f32; N] {
    from_fn(|lane| sums[lane] + factor * more[lane])
}

#[inline(always)]
fn all<const N: usize>(holds: impl Fn(usize) -> bool) -> bool {
    (0..N).fold(true, |all, lane| all & holds(lane))
}

impl<'a, const N: usize> Solver<'a, N> {
    pub fn new(problem: &'a Problem) -> Self {
        Self { problem, columns: vec![[0.0; N]; problem.squares.len()], bias: [0.0; N], random: 1 }
    }

    /// `w·x`.
    #[inline(always)]
    pub fn scores(&self, vector: &Vector) -> [f32; N] {
        let mut scores = self.bias;
        for (columns, &factor) in vector.columns.iter().zip(&vector.factors) {
            // Independent sums do not wait for each other.
            let ((pairs, rest), mut sums) = (columns.as_chunks::<2>(), [[0.0; N]; 2]);
            for pair in pairs {
                sums = from_fn(|at| plus(sums[at], 1.0, self.columns[pair[at] as usize]));
            }
            for &column in rest {
                sums[0] = plus(sums[0], 1.0, self.columns[column as usize]);
            }
            scores = plus(scores, factor, plus(sums[0], 1.0, sums[1]));
        }
        scores
    }

    /// An example's squared hinge losses, by its weight.
    pub fn losses(&self, example: &Example<N>) -> [f32; N] {
        let (scores, signs) =
            (self.scores(&self.problem.vectors[example.record as usize]), example.signs);
        from_fn(|lane| {
            (signs[lane] * (signs[lane] - scores[lane])).max(0.0).powi(2) / example.lightness[lane]
        })
    }

    /// `w += amounts · x`.
    #[inline(always)]
    fn add(&mut self, vector: &Vector, amounts: [f32; N]) {
        self.bias = plus(self.bias, 1.0, amounts);
        for (columns, factor) in vector.columns.iter().zip(&vector.factors) {
            for column in columns.iter().map(|&column| column as usize) {
                let weights = &mut self.columns[column];
                *weights = plus(*weights, factor * self.problem.squares[column], amounts);
            }
        }
    }

    fn shuffle(&mut self, order: &mut [u32]) {
        for at in 1..order.len() {
            self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            order.swap(at, (((self.random >> 32) * (at as u64 + 1)) >> 32) as usize);
        }
    }

    /// Starts to fetch the examples that come next. Each step needs the one before to have arrived.
    #[inline(always)]
    fn prefetch(&self, examples: &[Example<N>], next: &[u32]) {
        if let Some(next) = next.first_chunk::<7>() {
            let record = |ahead: usize| examples[next[ahead] as usize].record as usize;
            prefetch(examples, next[6] as usize);
            prefetch(&examples[next[6] as usize].alphas, N - 1);
            prefetch(&self.problem.vectors, record(4));
            let vector = &self.problem.vectors[record(2)];
            prefetch(&vector.columns.items, 0);
            prefetch(&vector.columns.items, 16);
            prefetch(&vector.columns.ends, 0);
            prefetch(&vector.factors, 0);
        }
    }

    /// Goes on from the present weights, until the projected gradients span less than `tolerance`.
    pub fn solve(&mut self, examples: &mut [Example<N>], cost: f32, tolerance: f32) {
        let mut order: Vec<u32> = (0..examples.len() as u32).collect();
        let (mut active, mut shrink_above) = (order.len(), [f32::INFINITY; N]);
        for _ in 0..MAX_PASSES {
            crate::run::interrupt::checkpoint();
            self.shuffle(&mut order[..active]);
            let (mut at, mut lowest, mut highest) = (0, [0.0f32; N], [0.0f32; N]);
            let mut kept = 0;
            dispatch!(SimdLevel::current().level, _ => while at < active {
                self.prefetch(examples, &order[at..]);
                let example = &mut examples[order[at] as usize];
                let Example { record, signs, lightness, alphas } = *example;
                let (vector, softness) = (&self.problem.vectors[record as usize], lightness.map(|it| it * (0.5 / cost)));
                let scores = self.scores(vector);
                let gradients: [f32; N] =
                    from_fn(|lane| signs[lane] * (scores[lane] - signs[lane]) + alphas[lane] * softness[lane]);
                at += 1;
                if all::<N>(|lane| (alphas[lane] == 0.0) & (gradients[lane] > shrink_above[lane])) {
                    // Far on its right side: left out until the others have settled.
                    continue;
                }
                order.swap(kept, at - 1);
                kept += 1;
                let projected: [f32; N] = from_fn(|lane| {
                    if (alphas[lane] > 0.0) | (gradients[lane] < 0.0) { gradients[lane] } else { 0.0 }
                });
                if !all::<N>(|lane| projected[lane] == 0.0) {
                    let larger = |a: f32, b: f32| if a > b { a } else { b };
                    lowest = from_fn(|lane| larger(lowest[lane], -projected[lane]));
                    highest = from_fn(|lane| larger(highest[lane], projected[lane]));
                    let moved: [f32; N] =
                        from_fn(|lane| larger(alphas[lane] - projected[lane] / (2.0 + softness[lane]), 0.0));
                    example.alphas = moved;
                    self.add(vector, from_fn(|lane| (moved[lane] - alphas[lane]) * signs[lane]));
                }
            });
            if !all::<N>(|lane| highest[lane] + lowest[lane] <= tolerance) {
                active = kept;
                shrink_above = highest.map(|highest| highest.max(tolerance / 10.0));
            } else if active < order.len() {
                (active, shrink_above) = (order.len(), [f32::INFINITY; N]);
            } else {
                return;
            }
        }
    }
}
