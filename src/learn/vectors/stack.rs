//! Stacking: a softmax regression on the held-out scores of a few models.
//!
//! With `x` a class's scores from the models, it minimises
//! `-Σ importance · y ln softmax(θ·x) + ½ Σ_k ((θ_k - usual_k) / spread_k)²` by Newton's method.

use rayon::prelude::*;

use super::algebra::Symmetric;
use crate::vector::math::{LANES, exp, ln, sum_exp};
use crate::vector::slices::{Lists, range_of};

const MAX_STEPS: usize = 30;
/// The fit ends when a step promises less than this, in nats over all records.
const CONVERGED: f32 = 0.02;
/// Records in one unit of parallel work. It is fixed, so that sums do not depend on the threads.
const RUN: usize = 256;

/// A score or a coefficient for each model.
pub type Terms = [f32; LANES];

/// One class of one held-out record.
#[derive(Clone, Copy, Default)]
pub struct Contender {
    pub terms: Terms,
    /// The logarithm of the number of classes that it stands for.
    pub offset: f32,
    /// Its share of the record's labels.
    pub truth: f32,
}

/// A normal prior on a coefficient. With no spread, the coefficient is fixed.
#[derive(Clone, Copy, Default)]
pub struct Prior {
    pub usual: f32,
    pub spread: f32,
}

#[derive(Default)]
pub struct Stack {
    records: Lists<Contender>,
    importances: Vec<f32>,
}

/// The loss at a point, with its first and second derivatives.
#[derive(Default)]
struct Expansion {
    loss: f64,
    gradient: Terms,
    hessian: [Terms; LANES],
}

/// Coefficients, and the loss that they leave.
pub struct Mix {
    pub coefficients: Terms,
    pub loss: f64,
}

impl Mix {
    #[inline]
    pub fn score(&self, terms: &Terms) -> f32 {
        crate::vector::math::dot(&self.coefficients, terms)
    }
}

fn plus(sums: Terms, factor: f32, terms: &Terms) -> Terms {
    std::array::from_fn(|at| sums[at] + factor * terms[at])
}

impl Stack {
    /// Adds a record. Only differences between its classes matter, so their mean is taken out.
    pub fn push(&mut self, contenders: &[Contender], importance: f32) {
        let share = 1.0 / contenders.len() as f32;
        let mean = contenders.iter().fold(Terms::default(), |sum, it| plus(sum, share, &it.terms));
        let centred = |it: &Contender| Contender { terms: plus(it.terms, -1.0, &mean), ..*it };
        self.records.items.extend(contenders.iter().map(centred));
        self.records.close();
        self.importances.push(importance);
    }

    pub fn records(&self) -> &Lists<Contender> {
        &self.records
    }

    /// The root mean square of a term, which is never 0.
    pub fn deviation(&self, term: usize) -> f32 {
        let squares =
            self.records.items.iter().map(|it| f64::from(it.terms[term] * it.terms[term]));
        (squares.sum::<f64>() / self.records.items.len().max(1) as f64).sqrt().max(1e-6) as f32
    }

    fn expand_run(&self, first: usize, mix: &Mix) -> Expansion {
        let (mut sum, mut scores) = (Expansion::default(), Vec::new());
        for record in first..self.records.len().min(first + RUN) {
            let contenders = &self.records.items[range_of(&self.records.ends, record)];
            let importance = self.importances[record];
            scores.clear();
            scores.extend(contenders.iter().map(|it| mix.score(&it.terms) + it.offset));
            let best = scores.iter().copied().fold(f32::MIN, f32::max);
            let (log_total, mut mean) = (best + ln(sum_exp(&scores, best)), Terms::default());
            for (score, it) in scores.iter_mut().zip(contenders) {
                sum.loss += f64::from(importance * it.truth * (log_total - *score));
                *score = exp(*score - log_total);
                sum.gradient = plus(sum.gradient, importance * (*score - it.truth), &it.terms);
                mean = plus(mean, *score, &it.terms);
            }
            for (share, it) in scores.iter().zip(contenders).filter(|it| *it.0 > 1e-4) {
                let centred = plus(it.terms, -1.0, &mean);
                for (row, own) in sum.hessian.iter_mut().zip(centred) {
                    *row = plus(*row, importance * share * own, &centred);
                }
            }
        }
        sum
    }

    /// The terms that have no prior are left out.
    pub fn fit(&self, priors: &[Prior]) -> Mix {
        let priors: [Prior; LANES] =
            std::array::from_fn(|at| priors.get(at).copied().unwrap_or_default());
        // Coefficients are measured in spreads from the usual, which makes the penalty a unit ridge.
        let spreads = priors.map(|prior| prior.spread);
        let at_distance = |distances: &Terms| {
            let coefficients =
                std::array::from_fn(|at| priors[at].usual + spreads[at] * distances[at]);
            let mut mix = Mix { coefficients, loss: 0.0 };
            let runs = (0..self.records.len()).into_par_iter().step_by(RUN);
            let runs: Vec<_> = runs.map(|first| self.expand_run(first, &mix)).collect();
            let (mut gradient, mut hessian) = (*distances, Symmetric::zeros(LANES));
            mix.loss = distances.iter().map(|&it| f64::from(it * it) / 2.0).sum();
            for run in runs {
                mix.loss += run.loss;
                for (row, own) in spreads.into_iter().enumerate() {
                    gradient[row] += own * run.gradient[row];
                    for (column, sum) in hessian.row_mut(row).iter_mut().enumerate() {
                        *sum += own * spreads[column] * run.hessian[row][column];
                    }
                }
            }
            let step = hessian.factor(1.0).solve(&gradient);
            let promise = crate::vector::math::dot(&step, &gradient) / 2.0;
            (mix, Terms::try_from(step).expect("one for each term"), promise)
        };

        let (mut distances, mut damping) = (Terms::default(), 1.0);
        let mut here = at_distance(&distances);
        for _ in 0..MAX_STEPS {
            if here.2 < CONVERGED {
                break;
            }
            let moved = plus(distances, -damping, &here.1);
            let there = at_distance(&moved);
            if there.0.loss < here.0.loss {
                (distances, here, damping) = (moved, there, (damping * 3.0).min(1.0));
            } else {
                damping /= 3.0;
            }
        }
        here.0
    }
}
