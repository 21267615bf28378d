//! Fits the classifiers of many words a batch at a time, so that memory holds the features and the
//! counts of only one batch. The batches depend on the corpus alone, so no limit shows in a model.

use rayon::prelude::*;

use super::model::NewRule;
use super::train::Example;
use crate::learn::counts::KeyedRecord;
use crate::learn::together::Together;
use crate::spill::Budget;
use crate::{Counts, FeatureSettings, Model, Result};

/// About how many features the examples of a batch have. Senseval's lexical samples fit in one.
const BATCH_FEATURES: usize = 2_000_000;
/// What a classifier costs however few its examples, in features.
const OVERHEAD: usize = 400;

/// The positions of the problems in each batch. Each batch has large and small ones, so the first
/// is a fair sample.
fn deal(problems: &[Vec<&Example>]) -> Vec<Vec<usize>> {
    let cost =
        |examples: &Vec<&Example>| OVERHEAD + examples.iter().map(|it| it.features).sum::<usize>();
    let mut costs: Vec<_> = problems.iter().map(cost).zip(0..).collect();
    let total: usize = costs.iter().map(|(cost, _)| cost).sum();
    let mut batches = vec![(0, Vec::new()); total.div_ceil(BATCH_FEATURES).min(problems.len())];
    costs.sort_unstable_by(|a, b| b.cmp(a));
    for (cost, problem) in costs {
        // From the last, so that the first does not get the largest problem.
        let lightest = batches.iter_mut().rev().min_by_key(|batch| batch.0).expect("there is one");
        lightest.0 += cost;
        lightest.1.push(problem);
    }
    batches.iter_mut().for_each(|batch| batch.1.sort_unstable());
    batches.into_iter().map(|batch| batch.1).collect()
}

/// A rule for each problem, with its held-out accuracy. `records` describes a problem's examples.
pub fn fit<'a>(
    problems: &[Vec<&Example<'a>>],
    records: impl Fn(&[&Example<'a>]) -> Result<Vec<KeyedRecord<'a>>> + Sync,
    (settings, budget): (FeatureSettings, &Budget),
    learner: &mut Together,
    common_words: impl Fn(u64) -> u32 + Sync,
) -> Result<Vec<(NewRule, Option<f32>)>> {
    let mut rules = Vec::new();
    for batch in deal(problems) {
        let count = |&problem: &usize| Counts::of_records(settings, &records(&problems[problem])?);
        let counts = batch.par_iter().map(count).collect::<Result<Vec<_>>>()?;
        let rule =
            |model: Model| Ok((NewRule::of(&model, budget)?, model.describe().held_out_accuracy));
        let fitted = learner.fit(&counts, &common_words)?.into_par_iter().map(rule);
        rules.extend(batch.into_iter().zip(fitted.collect::<Result<Vec<_>>>()?));
    }
    rules.sort_unstable_by_key(|(problem, _)| *problem);
    Ok(rules.into_iter().map(|(_, rule)| rule).collect())
}
