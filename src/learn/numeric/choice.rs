//! Leaves out the token pairs, or those seen once, unless they pay for the time that they take.

use super::moments::{Problem, Tables};
use super::rule::Rule;
use crate::Result;
use crate::learn::tuned::has_many_rare;
use crate::model::{Choice, OptionalFeatures};

/// The mean log loss, of normal errors, that pairs must save. It is worth about as much correlation.
const PAIRS_PRICE: f64 = 0.002;
const RARE_PAIRS_PRICE: f64 = 0.001;
/// A group's coefficients save about this much loss in all by chance, so a few records change nothing.
const CHANCE: f64 = 8.0;

/// Settles which features `problem` uses, and fits the count rule on them.
pub fn choose(problem: &mut Problem, tables: &Tables) -> Result<(Rule, Vec<Choice>)> {
    let (fitting, mut rule, mut choices) =
        (problem.fitting, Rule::fit(problem, tables), Vec::new());
    let (tokens, groups) = (fitting.selection, problem.selections.len());
    let mut alternatives = Vec::new();
    if fitting.wanted.pairs.is_none() {
        alternatives.push((OptionalFeatures::Pairs, PAIRS_PRICE, vec![tokens]));
    }
    if fitting.wanted.rare_pairs.is_none() && has_many_rare(&fitting.groups[1..groups])? {
        let mut frequent = vec![tokens.with_min_count(2); groups];
        frequent[0] = tokens;
        alternatives.push((OptionalFeatures::RarePairs, RARE_PAIRS_PRICE, frequent));
    }
    for (features, price, selections) in alternatives {
        let usual = std::mem::replace(&mut problem.selections, selections);
        let without = Rule::fit(problem, tables);
        let gain = libm::log(without.squared_error / rule.squared_error) / 2.0;
        let kept = gain + CHANCE / rule.records.max(1) as f64 > price;
        choices.push(Choice { features, kept, gain: gain as f32 });
        if !kept {
            rule = without;
            break;
        }
        problem.selections = usual;
    }
    Ok((rule, choices))
}
