//! Word vectors, which tell a model about the words that its training text lacks.
//!
//! A linear discriminant is fitted on the sums of the sampled records' vectors. Held-out records
//! decide how to mix its scores with those of the fitted weights. The mix is linear in a record's
//! words, so it folds into one row of weights for each word, and the model needs no vectors.

mod algebra;
mod common;
mod discriminant;
mod fold;
mod leave_one_out;
mod mix;
mod sample;
pub(crate) mod slots;
pub(super) mod stack;
mod table;
pub(crate) mod text;

pub use table::WordVectors;

use self::discriminant::{Discriminant, Linear, Points};
use self::mix::{HeldOut, SIZES, VECTORS, WEIGHTS};
use self::sample::Embedding;
use self::stack::{Mix, Prior, Stack};
use self::table::Vocabulary;
use super::held_out::{HeldOutScores, per_label};
use super::options::Wanted;
use super::{Fitting, Learner, familiarity, numeric, tuned};
use crate::features::{FeatureKind, Tokens};
use crate::model::weights::Weights;
use crate::model::{Choice, Link, OptionalFeatures, VectorUse, log_sizes};
use crate::vector::simd::SimdLevel;
use crate::vector::slices::Lists;
use crate::{Counts, Error, FitOptions, Method, Result};
use fearless_simd::dispatch;

/// The most words that a model gains, and the most weights in the rows of words with vectors. Rarer
/// words add little but to the size of the model.
const MOST_NEW_WORDS: usize = 100_000;
const MOST_WEIGHTS: usize = 8 << 20;
/// In a model that is cut to a size, one feature in this many is kept for new words.
const NEW_SHARE: u64 = 4;
/// With more labels, those weights would cover too few words to be of use.
const MAX_LABELS: usize = 4096;
/// The most sampled records that are learnt from, besides the held-out ones.
const MOST_RECORDS: usize = 40_000;
/// With fewer records, a second discriminant finds nothing that the first has missed.
const FEWEST_TO_BOOST: usize = 1000;
/// What a record counts for in the second if the first got it right, beside 1 more for a mistake.
const LEAST_ERROR: f32 = 0.1;
/// Each discriminant's ridge is 1, and 1 more for so many records.
const RIDGE_RECORDS: [f32; 2] = [300.0, 1500.0];

/// Refuses the methods whose weights cannot take in vectors.
pub(crate) fn check_options(options: &FitOptions) -> Result<()> {
    match options.method {
        Method::Tuned => Ok(()),
        method => Err(Error::Options(format!("--vectors does not go with --method {method}"))),
    }
}

/// Word vectors, with their words as the tokens of some counts.
pub(super) struct TokenVectors<'a> {
    vectors: &'a WordVectors,
    vocabulary: Vocabulary,
}

/// The words of the sampled records that are learnt from.
struct Sample {
    /// Their positions among the sampled records, rising.
    positions: Vec<u32>,
    /// By record: its tokens that have vectors, and the number of its other tokens.
    tokens: Lists<u32>,
    others: Vec<u32>,
}

impl<'a> TokenVectors<'a> {
    pub fn new(vectors: &'a WordVectors, counts: &Counts, options: &FitOptions) -> Result<Self> {
        check_options(options)?;
        let (kind, labels) = (counts.settings().kind, counts.labels().len());
        if kind != FeatureKind::Text {
            return Err(Error::Options(format!("--vectors is for text, and the input has {kind}")));
        } else if labels > MAX_LABELS {
            let problem =
                format!("--vectors is for at most {MAX_LABELS} labels, and there are {labels}");
            return Err(Error::Options(problem));
        }
        Ok(Self { vectors, vocabulary: vectors.vocabulary(Tokens::new(counts.settings().rules())) })
    }

    fn sample(&self, fitting: &Fitting, held_out: &HeldOut) -> Result<Sample> {
        let (counts, sampled) = (fitting.counts, &fitting.sampled[0]);
        let mut positions = Vec::from_iter(0..fitting.records.len().min(MOST_RECORDS) as u32);
        positions.extend(held_out.positions());
        positions.sort_unstable();
        positions.dedup();
        let (blocks, bounds) = (counts.blocks(0), counts.block_bounds(0));
        let token_of = sampled.members.gather(counts.budget(), blocks, &bounds, |block, at| {
            self.vocabulary.find(block.keys[at])
        })?;
        let (mut tokens, mut others) = (Lists::default(), Vec::new());
        for features in positions.iter().map(|&at| sampled.of_record.get(at as usize)) {
            let start = tokens.items.len();
            tokens.items.extend(features.iter().filter_map(|&feature| token_of[feature as usize]));
            others.push((features.len() - (tokens.items.len() - start)) as u32);
            tokens.close();
        }
        Ok(Sample { positions, tokens, others })
    }

    /// The tokens that get weights from their vectors, the commonest first. The model may gain at
    /// most `room` features.
    fn words(&self, weights: &Weights, frequencies: &[u32], room: usize) -> Result<Vec<u32>> {
        let rows = fold::rows_of(&weights.budget, &weights.groups[0], &self.vocabulary.keys)?;
        let mut new = 0..room.min(MOST_NEW_WORDS);
        let ranked = common::ranked(self.vectors, &self.vocabulary, frequencies).into_iter();
        let words = ranked.filter(|&token| rows[token as usize].is_some() || new.next().is_some());
        Ok(words.take(MOST_WEIGHTS / weights.labels.len()).collect())
    }

    /// Fits `tuned` with the vectors, on all features or on at most so many.
    pub fn fit(&self, learner: &Learner, most_features: Option<u64>) -> Result<Weights> {
        let fitting = &learner.fitting(most_features.map(|most| most - most / NEW_SHARE))?;
        let learn = if fitting.counts.is_numeric() { numeric::fit } else { tuned::fit };
        let plain = learn(fitting)?;
        let is_spelling = |choice: &Choice| choice.features == OptionalFeatures::Spelling;
        let spelling = plain.0.choices.iter().find(|choice| is_spelling(choice) && choice.kept);
        let outcome = match spelling.map(|choice| choice.gain) {
            None => self.add_to(fitting, plain, most_features, None)?,
            // A word that has weights is not spelt out, so vectors take the place of spelling.
            Some(gain) => {
                let wanted = Wanted { spelling: Some(false), ..fitting.wanted };
                let fitting = &Fitting { spellings: None, wanted, ..*fitting };
                let mut unspelt = learn(fitting)?;
                unspelt.0.choices.push(Choice {
                    features: OptionalFeatures::Spelling,
                    kept: false,
                    gain,
                });
                let outcome = self.add_to(fitting, unspelt, most_features, Some(gain))?;
                if outcome.0.vectors.is_some() { outcome } else { plain }
            }
        };
        let weights = match most_features {
            Some(_) if outcome.0.vectors.is_none() => learner.fit(most_features)?,
            _ => familiarity::learn(fitting, fitting.finish(outcome))?,
        };
        Ok(Weights { vectors: Some(weights.vectors.unwrap_or_default()), ..weights })
    }

    /// Adds the vectors to fitted weights, if that helps on the held-out records. The model may then
    /// have `most_features`. `of_spelling` is the gain of any spelling that they would displace.
    fn add_to(
        &self,
        fitting: &Fitting,
        (mut weights, scores): (Weights, HeldOutScores),
        most_features: Option<u64>,
        of_spelling: Option<f32>,
    ) -> Result<(Weights, HeldOutScores)> {
        let held_out = HeldOut::new(fitting, &scores, usize::MAX);
        if held_out.is_empty() {
            return Ok((weights, scores));
        }
        let sample = self.sample(fitting, &held_out)?;
        // Vectors that lack a third of the words are of another language, and no match for spelling.
        if of_spelling.is_some()
            && sample.others.iter().map(|&it| it as usize).sum::<usize>()
                > sample.tokens.items.len() / 2
        {
            return Ok((weights, scores));
        }
        let frequencies = self.vocabulary.frequencies(&sample.tokens);
        let features: usize = weights.groups.iter().map(|group| group.features.len).sum();
        let room =
            most_features.map_or(usize::MAX, |most| (most as usize).saturating_sub(features));
        let words = self.words(&weights, &frequencies, room)?;

        let (tokens, known, dilution) = sample.as_new_records(&words, &frequencies, room);
        let mut embedding =
            Embedding::new((self.vectors, &self.vocabulary), &frequencies, tokens.len());
        let records =
            Vec::from_iter(sample.positions.iter().map(|&at| &fitting.records[at as usize]));
        let values = embedding.points(&tokens, &known);
        let roots = Vec::from_iter(sample.positions.iter().map(|&at| fitting.roots[at as usize]));
        let points = sample::labelled(values, &records, &roots, weights.labels.len());
        let importances = tuned::importances(fitting.records);
        let importances =
            Vec::from_iter(sample.positions.iter().map(|&at| importances[at as usize]));
        let discriminants = discriminants(&points, &importances);

        let place = |position| sample.positions.partition_point(|&other| other < position) as u32;
        let wanted: Vec<u32> = held_out.positions().map(place).collect();
        let mut opinions: Vec<_> =
            discriminants.iter().map(|it| it.held_out(&points, &wanted)).collect();
        // The two say much the same, so the stack weighs the first and what the second adds.
        if let [first, second] = &mut opinions[..] {
            second.iter_mut().zip(first).for_each(|(second, first)| *second -= *first);
        }
        let mut stack = Stack::default();
        let candidates = held_out.stack(&opinions, &mut stack);
        let best = best_mix(&stack, opinions.len(), fitting.counts.is_numeric());
        let Some((mix, gain)) = best.filter(|&(_, gain)| gain > of_spelling.unwrap_or(0.0)) else {
            return Ok((weights, scores));
        };
        let scores = held_out.rescored(candidates, &stack, &mix);

        let (of_weights, mut mixed) = (mix.coefficients[WEIGHTS], Linear::default());
        for (discriminant, [own, next]) in
            discriminants.iter().zip(mix.coefficients[VECTORS..].array_windows())
        {
            mixed.add(own - next, discriminant.whole());
        }
        let sizes = log_sizes(&weights.labels);
        for ((bias, more), size) in weights.bias.iter_mut().zip(&mut mixed.biases).zip(sizes) {
            *bias = of_weights * *bias + std::mem::take(more) + mix.coefficients[SIZES] * size;
        }
        let (budget, level) = (fitting.counts.budget(), SimdLevel::current().level);
        for (index, group) in weights.groups.iter_mut().enumerate() {
            fold::scale(
                budget,
                group,
                if index == 0 { of_weights * dilution } else { of_weights },
            )?;
        }
        let keys = Vec::from_iter(words.iter().map(|&token| self.vocabulary.keys[token as usize]));
        fold::add_words(
            budget,
            &mut weights.groups[0],
            &keys,
            points.classes,
            |word, point, out| {
                point.resize(points.width, 0.0);
                dispatch!(level, _ => {
                    embedding.sum(&words[word..=word], 0, 1.0, point);
                    mixed.score(point, out);
                });
            },
        )?;
        if weights.link != Link::Softmax {
            weights.link = per_label(&scores, true, 1.0, fitting.counts.negative_class());
        }
        weights.vectors = Some(VectorUse { words: words.len(), gain });
        Ok((weights, scores))
    }
}

impl Sample {
    /// What a model would know of each record if it had been trained without it: the tokens that
    /// have weights from vectors, and the number of all known tokens.
    ///
    /// A group's sum is divided by the root of that number, which the new words raise. The last
    /// result is the factor that makes up for it, on average.
    fn as_new_records(
        &self,
        words: &[u32],
        frequencies: &[u32],
        room: usize,
    ) -> (Lists<u32>, Vec<u32>, f32) {
        let mut is_covered = vec![false; frequencies.len()];
        for (rank, &token) in words.iter().enumerate() {
            // A word that only this record has would be new to the model.
            is_covered[token as usize] =
                frequencies[token as usize] > 1 || rank < room.min(MOST_NEW_WORDS);
        }
        let (mut tokens, mut known, mut shrinkage) = (Lists::default(), Vec::new(), 0.0);
        for (all, &others) in self.tokens.iter().zip(&self.others) {
            tokens.items.extend(all.iter().filter(|&&token| is_covered[token as usize]));
            tokens.close();
            let is_seen = |token: &&u32| frequencies[**token as usize] > 1;
            let gained =
                tokens.get(tokens.len() - 1).iter().filter(|it| !is_seen(it)).count() as u32;
            // Some of the tokens without vectors are known, and half is as good a guess as any.
            let before = all.iter().filter(is_seen).count() as u32 + others / 2;
            known.push(before + gained);
            shrinkage += (f64::from(before.max(1)) / f64::from((before + gained).max(1))).sqrt();
        }
        let dilution = (known.len() as f64 / shrinkage) as f32;
        (tokens, known, dilution)
    }
}

/// With a hundred records, the mix stays near what is usual for so few.
fn best_mix(stack: &Stack, discriminants: usize, is_numeric: bool) -> Option<(Mix, f32)> {
    let (unit, prior) = (1.0 / stack.deviation(VECTORS), |usual, spread| Prior { usual, spread });
    // For a number, the sizes of `low` and `high` stand in for an intercept.
    let of_sizes = prior(0.0, if is_numeric { 1.0 } else { 0.15 });
    let with = [prior(0.6, 0.35), of_sizes, prior(unit, unit), prior(0.0, unit)];
    mix::if_better(stack, &[prior(1.0, 0.25), of_sizes], &with[..VECTORS + discriminants])
        // A lone discriminant that points the wrong way only reflects the records that it lacked.
        .filter(|(mix, _)| discriminants > 1 || mix.coefficients[VECTORS] > 0.0)
}

/// A discriminant and, if there are records enough, another that weighs the first one's mistakes
/// more. Together they do as well as logistic regression, which would take many passes.
fn discriminants(points: &Points, importances: &[f32]) -> Vec<Discriminant> {
    let records = importances.len();
    let ridges = RIDGE_RECORDS.map(|each| 1.0 + records as f32 / each);
    let first = Discriminant::fit(points, importances, ridges[0]);
    if records < FEWEST_TO_BOOST {
        return vec![first];
    }
    let errors = mix::errors(points, &first, importances);
    let mut weights = Vec::from_iter(
        errors.iter().zip(importances).map(|(error, it)| it * (error + LEAST_ERROR)),
    );
    let mean = (weights.iter().map(|&it| f64::from(it)).sum::<f64>() / records as f64) as f32;
    weights.iter_mut().for_each(|weight| *weight /= mean);
    let second = Discriminant::fit(points, &weights, ridges[1]);
    vec![first, second]
}
