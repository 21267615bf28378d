//! One two-class SVM with squared hinge loss, by dual coordinate descent with shrinking (Hsieh,
//! Chang, Lin, Keerthi and Sundararajan, 2008).
//!
//! It minimises `½‖w‖² + Σ C_i max(0, 1 - y_i w·x_i)²`, where `x` is a unit vector and a constant 1. In
//! the dual each example has an `α ≥ 0`, with `w = Σ α_i y_i x_i`, and one step solves for one `α`.

use super::problem::{Problem, Vector};

const MAX_PASSES: usize = 200;

/// A record on one side of the boundary. One whose copies disagree is on both.
#[derive(Clone, Copy)]
pub struct Example {
    pub record: u32,
    /// `y`: 1 or -1.
    pub sign: f32,
    /// `1 / 2C`.
    pub softness: f32,
    pub alpha: f32,
}

pub struct Solver<'a> {
    problem: &'a Problem,
    /// By column: what it adds to a score before the record's factor, and its entry in `squares`.
    pub columns: Vec<[f32; 2]>,
    pub bias: f32,
    random: u64,
}

impl<'a> Solver<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        Self {
            problem,
            columns: problem.squares.iter().map(|&square| [0.0, square]).collect(),
            bias: 0.0,
            random: 1,
        }
    }

    /// `w·x`.
    #[inline]
    pub fn score(&self, vector: &Vector) -> f32 {
        let group = |(columns, factor): (&[u32], &f32)| {
            // Independent sums do not wait for each other.
            let (runs, rest) = columns.as_chunks::<4>();
            let weight = |column: u32| self.columns[column as usize][0];
            let sums = runs
                .iter()
                .fold([0.0; 4], |sums, run| std::array::from_fn(|at| sums[at] + weight(run[at])));
            factor * rest.iter().fold(sums.iter().sum::<f32>(), |sum, &column| sum + weight(column))
        };
        self.bias + vector.columns.iter().zip(&vector.factors).map(group).sum::<f32>()
    }

    /// `w += amount · x`.
    #[inline]
    fn add(&mut self, vector: &Vector, amount: f32) {
        self.bias += amount;
        for (columns, factor) in vector.columns.iter().zip(&vector.factors) {
            for &column in columns {
                let [weight, square] = &mut self.columns[column as usize];
                *weight += amount * factor * *square;
            }
        }
    }

    fn shuffle(&mut self, examples: &mut [Example]) {
        for at in 1..examples.len() {
            self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            examples.swap(at, (((self.random >> 32) * (at as u64 + 1)) >> 32) as usize);
        }
    }

    /// Goes on from the present weights, until the projected gradients span less than `tolerance`.
    pub fn solve(&mut self, examples: &mut [Example], tolerance: f32) {
        let (mut active, mut shrink_above) = (examples.len(), f32::INFINITY);
        for _ in 0..MAX_PASSES {
            crate::interrupt::checkpoint();
            self.shuffle(&mut examples[..active]);
            let (mut at, mut lowest, mut highest) = (0, 0.0f32, 0.0f32);
            while at < active {
                if let Some(later) = examples.get(at + 4) {
                    crate::simd::prefetch(
                        &self.problem.vectors[later.record as usize].columns.items,
                        0,
                    );
                }
                let Example { record, sign, softness, alpha } = examples[at];
                let vector = &self.problem.vectors[record as usize];
                let gradient = sign * self.score(vector) - 1.0 + alpha * softness;
                if alpha == 0.0 && gradient > shrink_above {
                    // Far on its right side: left out until the others have settled.
                    active -= 1;
                    examples.swap(at, active);
                    continue;
                }
                if alpha > 0.0 || gradient < 0.0 {
                    (lowest, highest) = (lowest.min(gradient), highest.max(gradient));
                    examples[at].alpha = (alpha - gradient / (2.0 + softness)).max(0.0);
                    self.add(vector, (examples[at].alpha - alpha) * sign);
                }
                at += 1;
            }
            if highest - lowest > tolerance {
                shrink_above = if highest > 0.0 { highest } else { f32::INFINITY };
            } else if active < examples.len() {
                (active, shrink_above) = (examples.len(), f32::INFINITY);
            } else {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_primal_and_dual_objectives_meet() {
        let bit = |record: u64, column: u32| {
            crate::features::hash::scramble(record, column.into()).is_multiple_of(5)
        };
        let vector = |record: u64| {
            let columns: Vec<u32> = (0..60).filter(|&column| bit(record, column)).collect();
            Vector {
                factors: vec![0.3],
                length: 1.0,
                columns: [&columns[..]].into_iter().collect(),
            }
        };
        let squares = (0..60).map(|column| 0.5 + column as f32 / 40.0).collect();
        let mut problem = Problem {
            vectors: (0..800).map(vector).collect(),
            squares,
            features: vec![],
            starts: vec![],
            column_of: vec![],
        };
        problem.normalise();
        let sign = |record: u32| {
            if [0, 1, 99].iter().any(|&column| bit(record.into(), column)) { 1.0 } else { -1.0 }
        };
        let mut examples: Vec<_> = (0..800)
            .map(|record| Example { record, sign: sign(record), softness: 0.5, alpha: 0.0 })
            .collect();
        let mut solver = Solver::new(&problem);
        solver.solve(&mut examples, super::super::TOLERANCE);

        let half_norm = (solver.bias.powi(2)
            + solver.columns.iter().map(|[weight, square]| weight * weight / square).sum::<f32>())
            / 2.0;
        let loss = |it: &Example| {
            (1.0 - it.sign * solver.score(&problem.vectors[it.record as usize])).max(0.0).powi(2)
        };
        let primal = half_norm + examples.iter().map(loss).sum::<f32>();
        let dual =
            examples.iter().map(|it| it.alpha - it.alpha * it.alpha / 4.0).sum::<f32>() - half_norm;
        // The optimum lies between the two.
        assert!(dual <= primal && primal < 1.01 * dual, "{primal} against {dual}");
    }
}
