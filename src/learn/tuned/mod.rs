//! The default method: the training data decides how counts become weights.
//!
//! Each sampled record is scored against the counts of all the others, by a few dozen count
//! rules at once. A regression finds the best mix of those rules, and the mix is folded into one
//! weight for each cell.

mod examples;
mod held_out;
mod prior;
mod regression;
mod terms;

use rayon::prelude::*;

use self::terms::{GroupTerms, TERMS};
use super::counts::Counts;
use super::weights::{GroupWeights, Rows, Weights};
use super::{FitOptions, Method, paper};

/// How firmly coefficients are held to the built-in ones. A few records mislead more than chance
/// would: holding one out of a pair that differs only in its label makes the rest point away from
/// that label. So the hold is all but total below a hundred records.
fn ridge_strength(records: usize) -> f64 {
    let scarcity = 1000.0 / records.max(1) as f64;
    0.5 + scarcity * scarcity
}

pub fn fit(counts: &Counts, options: &FitOptions) -> Weights {
    let group_count = counts.settings().groups().count();
    let groups: Vec<_> =
        (0..group_count).into_par_iter().map(|group| GroupTerms::new(counts, group)).collect();
    let min_counts = vec![options.min_count.unwrap_or(1).max(1); group_count];

    let prior = prior::coefficients(counts.settings());
    let examples = examples::examples(counts, &groups, &min_counts, &prior);
    let strength = ridge_strength(examples.iter().map(|run| run.ends.len()).sum());
    let coefficients = regression::fit(&examples, &prior, strength);

    let weigh = |((group, coefficients), min_count): ((GroupTerms, &[f32]), u64)| {
        let kept = group.table.frequent(min_count).len();
        let rows = (0..kept).into_par_iter().map(|row| group.weigh(row, coefficients)).collect();
        let features = group.table.features(|row| row < kept);
        GroupWeights { min_count, features, rows: Rows::Linear { rows, vectors: group.vectors } }
    };
    let mut weights = paper::baseline(counts, Method::Tuned);
    weights.bias.iter_mut().for_each(|log_size| *log_size *= coefficients[group_count * TERMS]);
    weights.groups = groups
        .into_par_iter()
        .zip(coefficients.par_chunks(TERMS))
        .zip(min_counts)
        .map(weigh)
        .collect();
    weights
}
