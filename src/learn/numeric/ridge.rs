//! Ridge regression on the sample, by dual coordinate descent (Ho and Lin, "Large-scale Linear
//! Support Vector Regression", 2012, with the squared loss and ε = 0).
//!
//! It minimises `Σ importance · (target − w·x)² + λ ‖w‖²`. A feature's value in `x` grows with its
//! rarity and with the size of its mean target, so that telling features are held back least.
//! Two regressions are solved at once: of the targets, and of the count rule's held-out scores.

use super::moments::{Problem, Standardised, Tables};
use crate::vector::math::ln;

/// `λ`, as a multiple of the mean squared length of a record.
const STRENGTH: f32 = 1.2;
/// The squared values of groups other than single tokens count this much.
const LATER_GROUPS: f32 = 0.5;
/// With so strong a penalty, later passes change nothing that matters.
const PASSES: usize = 5;

#[derive(Clone, Copy)]
struct Feature {
    /// The square of its value, which is 0 if it is not kept.
    square: f32,
    /// Its weights times its value, so that they are summed as a model's are.
    weights: [f32; 2],
}

/// The features, by group and rank.
pub struct Ridge(Vec<Vec<Feature>>);

impl Ridge {
    /// Fits some records, which `tables` have counted. `rule_scores` has one for each of them.
    pub fn fit(
        problem: &Problem,
        tables: &Tables,
        records: &[usize],
        rule_scores: &[Option<f32>],
    ) -> Self {
        let log_records = ln(problem.fitting.counts.records() as f32 + 2.0);
        let of_group = |(group, table): (usize, &Vec<_>)| {
            let scale = if group == 0 { 1.0 } else { LATER_GROUPS };
            let feature = |&moments| {
                let Standardised { records, sum } = problem.standardised(moments);
                let rarity = (1.0 - ln(records + 1.0) / log_records).max(0.01);
                let square = scale * rarity * ((sum / (records + 3.0)).abs() + 0.05);
                Feature {
                    square: f32::from(problem.keeps(group, moments)) * square,
                    weights: [0.0; 2],
                }
            };
            table.iter().map(feature).collect()
        };
        let mut ridge = Self(
            tables.features[..problem.selections.len()].iter().enumerate().map(of_group).collect(),
        );

        let groups = ridge.0.len();
        let norms: Vec<f32> =
            records.iter().flat_map(|&record| ridge.norms(problem, record)).collect();
        let squared_length = |(&record, norms): (&usize, &[f32])| {
            let of_group = |(group, norm): (usize, &f32)| {
                norm * norm * ridge.of(problem, group, record).map(|it| it.square).sum::<f32>()
            };
            norms.iter().enumerate().map(of_group).sum()
        };
        let lengths: Vec<f32> =
            records.iter().zip(norms.chunks(groups)).map(squared_length).collect();
        let mean_length =
            lengths.iter().copied().map(f64::from).sum::<f64>() / records.len().max(1) as f64;
        let lambda = STRENGTH * (mean_length as f32).max(1e-9);

        // Records are in the order of their hashes, which is as good as shuffled.
        let mut duals = vec![[0.0; 2]; records.len()];
        for _ in 0..PASSES {
            crate::run::interrupt::checkpoint();
            for (at, (&record, norms)) in records.iter().zip(norms.chunks(groups)).enumerate() {
                let targets = [problem.targets[record], rule_scores[at].unwrap_or(0.0)];
                let scores = ridge.sum(problem, record, norms);
                let penalty = lambda / problem.importances[record];
                let steps: [f32; 2] = std::array::from_fn(|lane| {
                    (targets[lane] - scores[lane] - penalty * duals[at][lane])
                        / (lengths[at] + penalty)
                });
                duals[at] = [duals[at][0] + steps[0], duals[at][1] + steps[1]];
                for ((group, features), norm) in ridge.0.iter_mut().enumerate().zip(norms) {
                    for &rank in problem.features(group, record) {
                        let Feature { square, weights } = &mut features[rank as usize];
                        *weights = [0, 1].map(|lane| weights[lane] + steps[lane] * norm * *square);
                    }
                }
            }
        }
        ridge
    }

    #[inline]
    fn of(&self, problem: &Problem, group: usize, record: usize) -> impl Iterator<Item = Feature> {
        let features = &self.0[group];
        problem.features(group, record).iter().map(|&rank| features[rank as usize])
    }

    /// By group: one over the square root of the number of a record's known features.
    fn norms(&self, problem: &Problem, record: usize) -> Vec<f32> {
        let known = |group| self.of(problem, group, record).filter(|it| it.square > 0.0).count();
        (0..self.0.len()).map(|group| 1.0 / (known(group).max(1) as f32).sqrt()).collect()
    }

    #[inline]
    fn sum(&self, problem: &Problem, record: usize, norms: &[f32]) -> [f32; 2] {
        norms.iter().enumerate().fold([0.0; 2], |scores, (group, norm)| {
            let add = |[a, b]: [f32; 2], it: Feature| [a + it.weights[0], b + it.weights[1]];
            let sums = self.of(problem, group, record).fold([0.0; 2], add);
            [scores[0] + norm * sums[0], scores[1] + norm * sums[1]]
        })
    }

    /// A sampled record's scores under the two regressions.
    pub fn scores(&self, problem: &Problem, record: usize) -> [f32; 2] {
        self.sum(problem, record, &self.norms(problem, record))
    }

    pub fn weights(&self, group: usize, rank: usize) -> [f32; 2] {
        self.0[group][rank].weights
    }
}
