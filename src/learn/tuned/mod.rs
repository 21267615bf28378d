//! The default method: the training data decides how counts become weights.
//!
//! Each sampled record is scored against the counts of all the others, by a few dozen count
//! rules at once. A regression finds the best mix of those rules, and the mix is folded into one
//! weight for each cell. One pass over the sample then corrects the cells.

mod choice;
mod examples;
mod fold;
mod leave_one_out;
mod prior;
mod refine;
mod regression;
mod shortlists;
mod terms;

use rayon::prelude::*;

use self::choice::Alternatives;
pub(super) use self::choice::has_many_rare;
pub(super) use self::examples::importances;
use self::examples::{Examples, Extent};
use self::fold::Fitted;
use self::refine::Refinement;
pub(super) use self::regression::solve;
use self::regression::{Fit, Regression, padded_width};
use self::terms::GroupTerms;
pub use self::{prior::Prior, terms::TERMS};
use super::Fitting;
use super::held_out::{Candidate, HeldOutScores, per_label};
use super::sampled::Sampled;
use super::spelling::{self, Subwords};
use crate::Result;
use crate::model::Choice;
use crate::model::weights::Weights;
use crate::vector::math::dot;
use crate::vector::slices::ranges;

/// The strength of the L2 penalty toward the built-in coefficients. Leave-one-out is biased on a
/// few records: holding one out of a pair that differs only in its label makes the rest point away
/// from that label. So below a hundred records the coefficients hardly move.
fn ridge_strength(records: usize) -> f64 {
    let scarcity = 1000.0 / records.max(1) as f64;
    0.5 + scarcity * scarcity
}

/// The most sampled records that the regression is given.
const EXAMPLES: usize = 10_000;

/// How many of them also give an example of one word, if spelling tells the labels.
const WORD_EXAMPLES: usize = 4000;

/// The most examples of all the problems that are fitted together.
const EXAMPLES_TOGETHER: usize = 40_000;

/// One set of counts while it is fitted.
struct Problem<'a> {
    fitting: &'a Fitting<'a>,
    /// Every group that the model may have.
    groups: Vec<GroupTerms<'a>>,
    alternatives: Alternatives,
    subwords: Option<&'a Subwords>,
    /// A built-in coefficient for each of their terms.
    prior: Vec<f32>,
    examples: Vec<Examples>,
}

impl<'a> Problem<'a> {
    /// The windows of the sample's unknown and known words are given if the model may have them.
    fn new(
        fitting: &'a Fitting,
        unknown: Option<&'a Sampled>,
        subwords: Option<&'a Subwords>,
    ) -> Result<Self> {
        let Fitting { selection, wanted, .. } = *fitting;
        let counted = if wanted.pairs == Some(false) { 1 } else { fitting.groups.len() };
        let groups = fitting.groups.iter().zip(fitting.sampled).take(counted);
        let mut groups: Vec<_> = groups
            .map(|(statistics, sampled)| GroupTerms::new(statistics, sampled, selection))
            .collect();
        let mut prior = fitting.prior.groups[..counted].to_vec();
        let mut alternatives = Alternatives {
            sequences: (1..counted).collect(),
            are_sequences_optional: wanted.pairs.is_none(),
            is_spelling_optional: wanted.spelling.is_none(),
            ..Default::default()
        };
        if let Some((statistics, windows)) = fitting.spellings.zip(unknown) {
            alternatives.spelling = Some(groups.len());
            groups.push(GroupTerms::new(statistics, windows, selection));
            prior.push(prior::minor());
        }
        if let Some((statistics, Subwords { sampled, .. })) = fitting.subwords.zip(subwords) {
            alternatives.subwords = Some(groups.len());
            groups.push(GroupTerms::new(statistics, sampled, selection));
            groups.last_mut().expect("it was just added").is_folded = true;
            prior.push(prior::minor());
        }
        if wanted.rare_pairs.is_none() && choice::has_many_rare(&fitting.groups[1..counted])? {
            for group in 1..counted {
                alternatives.frequent_sequences.push(groups.len());
                groups.push(groups[group].clone());
                groups.last_mut().expect("it was just added").selection =
                    selection.with_min_count(2);
                prior.push(prior[group]);
            }
        }
        let mut prior = [prior.as_flattened(), &[fitting.prior.log_size]].concat();
        prior.resize(padded_width(groups.len()), 0.0);
        Ok(Self { fitting, groups, alternatives, subwords, prior, examples: Vec::new() })
    }

    /// The examples' scores, and the answers to the sampled records that are no examples.
    fn held_out(&self, fit: &Fit) -> (HeldOutScores, Vec<Candidate>) {
        let (coefficients, mut held_out) =
            (fit.spread(self.groups.len()), HeldOutScores::default());
        for run in &self.examples {
            for record in ranges(&run.ends) {
                let scored = |at: usize| Candidate {
                    score: dot(&run.terms[at * coefficients.len()..], &coefficients),
                    ..run.candidates[at]
                };
                held_out.items.extend(record.map(scored));
                held_out.close();
            }
        }
        (held_out, self.examples.iter().flat_map(|run| run.left_out.clone()).collect())
    }

    fn weights(mut self, fit: &Fit, refines: bool) -> Result<(Weights, HeldOutScores)> {
        let (mut held_out, mut left_out) = self.held_out(fit);
        self.examples = Vec::new();
        let Self { fitting, groups, alternatives, subwords, .. } = self;
        let groups: Vec<_> = fit.groups.iter().map(|&group| groups[group].clone()).collect();
        let refined =
            refines.then(|| Refinement::new(fitting, &groups, &fit.coefficients)).flatten();
        if let Some(refined) = &refined {
            (held_out, left_out) = (refined.held_out.clone(), Vec::new());
        }
        let mut weights = fitting.baseline();
        if fitting.is_multi_label {
            weights.link = per_label(&held_out, true, 1.0, fitting.counts.negative_class());
        }
        left_out.into_iter().for_each(|answer| held_out.push(&[answer]));

        let scale = refined.as_ref().map_or(1.0, Refinement::rule_scale);
        let coefficients: Vec<f32> = fit.coefficients.iter().map(|it| it * scale).collect();
        let mut gains = refined.iter().flat_map(Refinement::biases);
        for bias in &mut weights.bias {
            *bias = *bias * coefficients[groups.len() * TERMS] + gains.next().unwrap_or(0.0);
        }
        let fitted = |at: usize| Fitted {
            terms: &groups[at],
            coefficients: &coefficients[at * TERMS..],
            refined: refined.as_ref().map(|refined| (refined, at)),
        };
        let folded = groups.iter().position(|group| group.is_folded);
        for at in (0..groups.len()).filter(|&at| Some(at) != folded) {
            weights.groups.push(match folded.zip(subwords).filter(|_| at == 0) {
                Some((folded, subwords)) => {
                    fitted(at).weights_with(fitted(folded), &subwords.of_word)?
                }
                None => fitted(at).weights()?,
            });
        }
        let has_spelling = alternatives.spelling.is_some_and(|group| fit.groups.contains(&group));
        weights.settings.spelling = has_spelling;
        if weights.groups.len() - usize::from(has_spelling) < fitting.groups.len() {
            weights.settings.ngrams = 1;
        }
        Ok((weights, held_out))
    }
}

/// One set of groups and coefficients for all the problems, which are left with their examples.
fn regress(problems: &mut [Problem]) -> (Fit, Vec<Choice>) {
    let (all_groups, prior) = (problems[0].groups.len(), problems[0].prior.clone());
    let mut fit = Fit::of(&prior, problems[0].alternatives.usual(), all_groups);
    // Rivals are sampled by how they score, so first fits on parts of the sample find the real ones.
    let is_final = problems[0].fitting.prior.is_final;
    let has_many =
        !is_final && problems.iter().any(|it| it.fitting.counts.labels().len() > examples::RIVALS);
    let all: usize = problems.iter().map(|it| it.fitting.distinct.len().min(EXAMPLES)).sum();
    let mut choices = Vec::new();
    for share in [16, 4, 1].into_iter().filter(|&share| has_many || share == 1) {
        let guess = fit.spread(all_groups);
        problems.par_iter_mut().for_each(
            |Problem { fitting, groups, alternatives, examples, .. }| {
                let records = fitting.distinct.len().min(EXAMPLES);
                let records =
                    (records * EXAMPLES_TOGETHER).div_ceil(all.max(EXAMPLES_TOGETHER)) / share;
                *examples = examples::examples(
                    fitting,
                    (groups, alternatives.frequent_sequences.len()),
                    records,
                    &guess,
                    Extent::Whole,
                );
            },
        );
        if is_final {
            break;
        }
        let runs: Vec<_> = problems.iter().flat_map(|problem| &problem.examples).collect();
        let Problem { fitting, groups, alternatives, .. } = &problems[0];
        let strength = ridge_strength(runs.iter().map(|run| run.ends.len()).sum());
        let regression =
            Regression::new(runs, all_groups, &prior, strength + fitting.prior.extra_ridge);
        if share == 1 {
            (fit, choices) = alternatives.choose(groups, &regression, &fit);
            // Whole records leave open how much one word should say. Where it can tell the label,
            // as it can a language, models are asked about single words, so those are fitted too.
            let spelling = alternatives.spelling.filter(|it| fit.groups.contains(it));
            if let Some(spelling) = spelling.filter(|&it| choice::is_telling(&regression, &fit, it))
            {
                let words = examples::examples(
                    fitting,
                    (groups, alternatives.frequent_sequences.len()),
                    fitting.distinct.len().min(WORD_EXAMPLES),
                    &fit.spread(all_groups),
                    Extent::OneWord { spelling },
                );
                fit = regression.with(&words).fit(&fit, fit.groups.clone());
            }
        } else {
            fit = regression.fit(&fit, alternatives.usual());
        }
    }
    (fit, choices)
}

pub fn fit(fitting: &Fitting) -> Result<(Weights, HeldOutScores)> {
    let unknown = fitting.spellings.map(|it| spelling::unknown_words(fitting, it)).transpose()?;
    let subwords = fitting.subwords.map(|it| Subwords::new(fitting, it)).transpose()?;
    let mut problem = Problem::new(fitting, unknown.as_ref(), subwords.as_ref())?;
    let (fit, choices) = regress(std::slice::from_mut(&mut problem));
    let (weights, held_out) = problem.weights(&fit, true)?;
    Ok((Weights { choices, ..weights }, held_out))
}

/// Fits one or more problems with the same coefficients. They are too small to be refined.
pub fn fit_together(fittings: &[Fitting]) -> Result<(Vec<(Weights, HeldOutScores)>, Prior)> {
    let problems = fittings.par_iter().map(|fitting| Problem::new(fitting, None, None));
    let mut problems = problems.collect::<Result<Vec<_>>>()?;
    let (fit, _) = regress(&mut problems);
    let fitted = problems.into_par_iter().map(|problem| problem.weights(&fit, false));
    Ok((fitted.collect::<Result<_>>()?, fittings[0].prior.made_final(&fit.coefficients)))
}
