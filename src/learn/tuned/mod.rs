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
use super::Fitting;
use super::counts::{SampleLimits, SampleRecord};
use super::held_out::{Candidate, HeldOutScores, per_label};
use super::weights::{GroupWeights, Rows, Weights};
use crate::math::dot;
use crate::slices::ranges;

/// How firmly coefficients are held to the built-in ones. A few records mislead more than chance
/// would: holding one out of a pair that differs only in its label makes the rest point away from
/// that label. So the hold is all but total below a hundred records.
fn ridge_strength(records: usize) -> f64 {
    let scarcity = 1000.0 / records.max(1) as f64;
    0.5 + scarcity * scarcity
}

pub fn fit(fitting: &Fitting) -> (Weights, HeldOutScores) {
    let Fitting { counts, selection, .. } = *fitting;
    let groups: Vec<_> =
        fitting.groups.par_iter().map(|statistics| GroupTerms::new(counts, statistics)).collect();
    let prior = prior::coefficients(counts.settings());
    let fit = |records: &[SampleRecord], guess: &[f32]| {
        let examples = examples::examples(counts, &groups, records, selection, guess);
        let strength = ridge_strength(examples.iter().map(|run| run.ends.len()).sum());
        (regression::fit(&examples, &prior, guess, strength), examples)
    };
    // Rivals are sampled by how they score, so first fits on parts of the sample find the real ones.
    let sample = counts.sample(SampleLimits::FITTED);
    let mut guess = prior.clone();
    for share in [16, 4].into_iter().filter(|_| counts.labels().len() > examples::RIVALS) {
        guess = fit(&sample[..sample.len() / share], &guess).0;
    }
    let (coefficients, examples) = fit(sample, &guess);

    let mut held_out = HeldOutScores::default();
    for run in &examples {
        for record in ranges(&run.ends) {
            let scored = |at: usize| Candidate {
                score: dot(&run.terms[at * prior.len()..], &coefficients),
                ..run.candidates[at]
            };
            held_out.items.extend(record.map(scored));
            held_out.close();
        }
    }
    let mut weights = fitting.prior();
    if fitting.is_multi_label {
        weights.link = per_label(&held_out, true, 1.0);
    }
    examples.iter().flat_map(|run| &run.left_out).for_each(|&answer| held_out.push(&[answer]));

    weights.bias.iter_mut().for_each(|log_size| *log_size *= coefficients[groups.len() * TERMS]);
    let weigh = |(group, coefficients): (GroupTerms, &[f32])| {
        let (kept, positions) = group.statistics.select(selection);
        let rows = kept.into_par_iter().map(|row| group.weigh(row, coefficients)).collect();
        let features = group.statistics.table.features(|_, row| positions[row]);
        GroupWeights {
            min_count: selection.min_count,
            features,
            rows: Rows::Linear { rows, vectors: group.vectors },
        }
    };
    weights.groups =
        groups.into_par_iter().zip(coefficients.par_chunks(TERMS)).map(weigh).collect();
    (weights, held_out)
}
