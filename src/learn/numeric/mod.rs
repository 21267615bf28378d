//! `tuned` for numeric targets, which arrive as counts of the soft labels `low` and `high`.
//!
//! Two linear models are stacked, and folded into one weight for each feature:
//!
//! - the count rule (`rule`), which weighs each feature by the mean target of all its records;
//! - a ridge regression on the sample (`ridge`), which allows for features that come together.
//!
//! Targets are standardised throughout: their mean is 0 and their variance 1.

mod choice;
mod labels;
mod least_squares;
mod moments;
mod ridge;
mod rule;
mod stems;

use rayon::prelude::*;

#[cfg(feature = "cli")]
pub(crate) use self::labels::are_measurements;
pub(crate) use self::labels::{check_labels, check_options};
use self::least_squares::LeastSquares;
use self::moments::{Moments, Problem, Tables};
use self::ridge::Ridge;
use self::rule::Rule;
use super::counts::Subset;
use super::held_out::{Candidate, HeldOutScores};
use super::{ESTIMATED_RECORDS, Fitting};
use crate::Result;
use crate::eval::spearman;
use crate::model::link::{log_odds, sigmoid};
use crate::model::weights::{GroupWeights, LinearRun, Rows, Weight, Weights};
use crate::model::{HeldOutError, Target};

/// The ridge regression is cross-validated in this many folds.
const FOLDS: usize = 5;
/// Folds are tried until they have held out this many records.
const STACKED_RECORDS: usize = ESTIMATED_RECORDS;

/// What is stacked: a constant, the count rule, the ridge regression of the targets, and that of
/// the count rule's scores. The difference of the last two is what the count rule has missed.
type Stacked = [f64; 4];
/// Where the stacking starts, and stays with few records.
const USUAL_MIX: Stacked = [0.0, 0.6, 0.6, -0.15];

/// Each distinct record's part in `Stacked`, by models that have not seen it. `None` if they would
/// know none of its features. `scores` are the rule's for those records.
fn cross_validate(
    problem: &Problem,
    (tables, rule): (&Tables, &Rule),
    scores: &[Option<f32>],
) -> Vec<(usize, Option<Stacked>)> {
    let records = scores.len();
    // Near copies share a fold.
    let fold_of = |record: usize| problem.fitting.roots[record] as usize % FOLDS;
    let of_fold = |fold: usize| {
        let in_fold = (0..problem.targets.len()).filter(|&record| fold_of(record) == fold);
        let tables = tables.without(problem, &Vec::from_iter(in_fold));
        let rest = Vec::from_iter(problem.distinct().filter(|&record| fold_of(record) != fold));
        let ridge = Ridge::fit(problem, &tables, &rest, &rule.held_out(problem, &tables, &rest));
        let stacked = |(record, score): (usize, &Option<f32>)| {
            let [of_targets, of_rule] = ridge.scores(problem, record).map(f64::from);
            (record, score.map(|score| [1.0, score.into(), of_targets, of_rule]))
        };
        let held_out = problem.distinct().zip(scores).filter(|it| fold_of(it.0) == fold);
        held_out.map(stacked).collect::<Vec<_>>()
    };
    let folds = (STACKED_RECORDS * FOLDS).div_ceil(records.max(1)).min(FOLDS);
    (0..folds).into_par_iter().flat_map_iter(of_fold).collect()
}

/// Turns standardised scores into the log-odds of `high`, with the same slope at the mean.
#[derive(Clone, Copy)]
struct Logistic {
    mean: f64,
    offset: f64,
    slope: f64,
}

impl Logistic {
    fn new(&Problem { mean, deviation, .. }: &Problem) -> Self {
        Self { mean, offset: log_odds(mean), slope: deviation / (mean * (1.0 - mean)) }
    }

    fn log_odds(self, score: f64) -> f64 {
        self.offset + self.slope * score
    }
}

fn dot(mix: &Stacked, parts: &Stacked) -> f64 {
    mix.iter().zip(parts).map(|(weight, part)| weight * part).sum()
}

/// Logistic regression of the share of `high` on the stacked scores, by iteratively reweighted
/// least squares.
fn stack(problem: &Problem, held_out: &[(usize, Option<Stacked>)]) -> Stacked {
    const STEPS: usize = 8;
    let (link, mut mix) = (Logistic::new(problem), USUAL_MIX);
    for _ in 0..STEPS {
        let mut sums = LeastSquares::new(mix.len());
        for (record, parts) in held_out.iter().filter_map(|&(at, parts)| Some((at, parts?))) {
            let score = dot(&mix, &parts);
            let share = sigmoid(link.log_odds(score));
            let variance = (share * (1.0 - share)).max(0.01);
            let error = (problem.share(record) - share) / (variance * link.slope);
            let weight = variance / (link.mean * (1.0 - link.mean));
            sums.add(&parts, score + error, weight * f64::from(problem.importances[record]));
        }
        mix.copy_from_slice(&sums.solve(&USUAL_MIX));
    }
    mix
}

/// One group's weights. Features with equal counts share a row, unless they are in the sample or are
/// words, which have stems.
fn group_weights(
    problem: &Problem,
    group: usize,
    (tables, rule, ridge): (&Tables, &Rule, &Ridge),
    [_, of_rule, ridge_mix @ ..]: [f32; 4],
) -> Result<GroupWeights> {
    let Fitting { counts, groups, sampled, .. } = *problem.fitting;
    let selection = problem.selections[group];
    let (statistics, members) = (&groups[group], &sampled[group].members);
    let push = |run: &mut LinearRun, weight| {
        run.push([Weight { class: Target::HIGH as u32, weight }], [0.0; 2])
    };
    let weigh = |moments| of_rule * rule.weight(group, problem.standardised(moments));
    let (mut runs, kept) = selection.map_rows(statistics, |run, _, (row, _), _| {
        push(run, weigh(Moments::of(row.cells)));
        true
    })?;

    let (bounds, stems) =
        (counts.block_bounds(group), problem.stems.as_ref().filter(|_| group == 0));
    let features = bounds[bounds.len() - 1];
    let all = stems.map(|_| Subset::new(features, 0..features));
    let unshared = all.as_ref().unwrap_or(members);
    runs.extend(counts.budget().map_pieces(counts.blocks(group), |at, block| {
        let mut run = LinearRun::default();
        for feature in unshared.within(bounds[at]..bounds[at + 1]) {
            let moments = Moments::of(block.rows.get(feature));
            let mut weight = weigh(moments);
            if let Some(stems) = stems {
                let stems = stems.of_word(block, feature).map(|stem| tables.stems[stem]);
                weight += of_rule * rule.stem_weight(problem, moments, stems);
            }
            if let Some(rank) = members.find(bounds[at] + feature as u32) {
                let [of_targets, of_rule] = ridge.weights(group, rank);
                weight += ridge_mix[0] * of_targets + ridge_mix[1] * of_rule;
            }
            push(&mut run, weight);
        }
        counts.budget().keep(run)
    })?);
    let shared_rows = kept.rank(statistics.table.len());
    let stored_row = |feature, row| {
        let shared = kept.find(row)? as u32;
        Some(unshared.find(feature).map_or(shared, |own| shared_rows + own as u32))
    };
    Ok(GroupWeights {
        min_count: selection.min_count,
        features: selection.features(statistics, stored_row)?,
        rows: Rows::Linear { runs, vectors: [vec![0.0; 2], vec![0.0; 2]] },
    })
}

pub(super) fn fit(fitting: &Fitting) -> Result<(Weights, HeldOutScores)> {
    let mut problem = Problem::new(fitting)?;
    let (tables, all) = (Tables::new(&problem), Vec::from_iter(problem.distinct()));
    let (rule, choices) = choice::choose(&mut problem, &tables)?;
    let scores = rule.held_out(&problem, &tables, &all);
    let (stacked, ridge) = rayon::join(
        || cross_validate(&problem, (&tables, &rule), &scores),
        || Ridge::fit(&problem, &tables, &all, &scores),
    );
    let (link, mix) = (Logistic::new(&problem), stack(&problem, &stacked));

    let mut weights = Weights { choices, ..fitting.baseline() };
    if problem.selections.len() < fitting.groups.len() {
        weights.settings.ngrams = 1;
    }
    weights.bias = vec![0.0, link.log_odds(mix[0]) as f32];
    for group in 0..problem.selections.len() {
        let scaled = mix.map(|weight| (weight * link.slope) as f32);
        weights.groups.push(group_weights(&problem, group, (&tables, &rule, &ridge), scaled)?);
    }
    let mut held_out = HeldOutScores::default();
    for (record, parts) in stacked {
        let score = link.log_odds(parts.map_or(0.0, |parts| dot(&mix, &parts))) as f32;
        let truth = problem.share(record) as f32;
        held_out.push(&[
            Candidate {
                record: record as u32,
                class: 0,
                score: 0.0,
                truth: 1.0 - truth,
                weight: 1.0,
            },
            Candidate { record: record as u32, class: 1, score, truth, weight: 1.0 },
        ]);
    }
    Ok((weights, held_out))
}

/// `target`, with how far off the held-out records' numbers were.
pub(super) fn with_error(target: Target, held_out: &HeldOutScores) -> Target {
    let pair = |record: &[Candidate]| {
        let [low, high] = record else { return None };
        let shares = [high.truth.into(), sigmoid((high.score - low.score).into())];
        Some(shares.map(|share| target.value(share)))
    };
    let pairs: Vec<[f64; 2]> = held_out.iter().filter_map(pair).collect();
    let errors = pairs.iter().map(|[truth, predicted]| (truth - predicted).abs());
    let held_out = (!pairs.is_empty()).then(|| HeldOutError {
        mae: (errors.sum::<f64>() / pairs.len() as f64) as f32,
        spearman: spearman(&pairs).map(|correlation| correlation as f32),
    });
    Target { held_out, ..target }
}
