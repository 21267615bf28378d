//! Chooses the features that pay for the time that they take to score.
//!
//! The regression is fitted with and without some features, on the same held-out records. They are
//! kept if they lower the mean log loss by more than a price, which grows with the lookups that
//! they add.

use super::regression::{Fit, Regression};
use super::terms::GroupTerms;
use crate::Result;
use crate::learn::rows::RowRun;
use crate::learn::statistics::GroupStatistics;
use crate::model::counts::ONE;
use crate::model::{Choice, OptionalFeatures};

/// The mean log loss that features must save if they take as long to score as the tokens do. On
/// the benchmark sets it is worth about 0.15 points of accuracy.
const PRICE: f64 = 0.005;
/// A table of more features than this is out of cache, where a lookup takes twice as long.
const CACHED_FEATURES: usize = 1_000_000;
/// As a share of the tokens' time: finding the unknown words, or reading a row for each word.
const SPELLING_OVERHEAD: f64 = 0.2;
/// The same for the larger table that the features of one record need.
const RARE_COST: f64 = 0.5;
/// Leaving out fewer features than this makes no model quicker.
const FEWEST_RARE: u64 = 200_000;
/// A group's coefficients save about this much loss in all by chance. A default is changed only by
/// a clearer margin, so that a few records change none.
const CHANCE: f64 = 8.0;
/// Spelling that alone explains this share of the labels' entropy is kept even if whole records
/// hardly need it, as in identifying languages. It then decides on a word or two.
const TELLING: f64 = 0.5;

/// Whether leaving out these groups' features of one record could make a model quicker.
pub fn has_many_rare(groups: &[GroupStatistics]) -> Result<bool> {
    let mut rare = 0;
    for GroupStatistics { counts, table, .. } in groups {
        let of_part = |_, part: &RowRun| {
            Ok(part.iter().filter(|(row, _)| row.records < 2 * ONE).map(|it| it.1).sum::<u64>())
        };
        rare += counts.budget().map_pieces(&table.parts, of_part)?.iter().sum::<u64>();
    }
    Ok(rare >= FEWEST_RARE)
}

/// Whether the group of unknown words' windows tells the labels by itself.
pub fn is_telling(regression: &Regression, start: &Fit, spelling: usize) -> bool {
    let [alone, none] = [vec![spelling], vec![]].map(|groups| regression.fit(start, groups).loss);
    alone + CHANCE < (1.0 - TELLING) * none
}

/// The groups to choose among, by their positions. The first is the tokens.
#[derive(Default)]
pub struct Alternatives {
    /// The groups of token sequences and characters.
    pub sequences: Vec<usize>,
    pub are_sequences_optional: bool,
    /// The same groups without their features of one record, if those are optional.
    pub frequent_sequences: Vec<usize>,
    pub spelling: Option<usize>,
    pub is_spelling_optional: bool,
    /// They are always optional.
    pub subwords: Option<usize>,
}

impl Alternatives {
    /// The groups that are used unless the held-out records say otherwise.
    pub fn usual(&self) -> Vec<usize> {
        let spelling = self.spelling.filter(|_| !self.is_spelling_optional);
        [0].into_iter().chain(self.sequences.iter().copied()).chain(spelling).collect()
    }

    /// The fit of the groups that pay, and what was chosen.
    pub fn choose(
        &self,
        groups: &[GroupTerms],
        regression: &Regression,
        start: &Fit,
    ) -> (Fit, Vec<Choice>) {
        let records = regression.records().max(1) as f64;
        let lookups = |group: usize| {
            let lookups = |group: &GroupTerms| group.sampled.of_record.items.len() as f64;
            lookups(&groups[group]) / lookups(&groups[0]).max(1.0)
        };
        let price = |cost: f64| PRICE * cost * records;
        let add = |fit: &Fit, group| regression.fit(fit, [&fit.groups[..], &[group]].concat());
        let (mut best, mut choices) = (regression.fit(start, self.usual()), Vec::new());
        let mut keeps = |features, gain: f64, kept| {
            choices.push(Choice { features, kept, gain: (gain / records) as f32 });
            kept
        };

        if let Some(subwords) = self.subwords {
            let with = add(&best, subwords);
            let gain = best.loss - with.loss;
            if keeps(OptionalFeatures::Subwords, gain, gain - CHANCE > price(SPELLING_OVERHEAD)) {
                best = with;
            }
        }
        if let Some(spelling) = self.spelling.filter(|_| self.is_spelling_optional) {
            let with = add(&best, spelling);
            let gain = best.loss - with.loss;
            // A window is made before it is looked up.
            let pays = gain - CHANCE > price(SPELLING_OVERHEAD + 2.0 * lookups(spelling));
            if keeps(
                OptionalFeatures::Spelling,
                gain,
                pays || gain > -CHANCE && is_telling(regression, &with, spelling),
            ) {
                best = with;
            }
        }
        if self.are_sequences_optional {
            let others = best.groups.iter().copied().filter(|it| !self.sequences.contains(it));
            let without = regression.fit(&best, others.collect());
            let cost = |&group: &usize| {
                let GroupStatistics { counts, index, .. } = groups[group].statistics;
                lookups(group) * if counts.ids(*index).len() > CACHED_FEATURES { 2.0 } else { 1.0 }
            };
            let gain = without.loss - best.loss;
            let pays = gain + CHANCE > price(self.sequences.iter().map(cost).sum());
            if !keeps(OptionalFeatures::Pairs, gain, pays) {
                return (without, choices);
            }
        }
        if !self.frequent_sequences.is_empty() {
            let mut start = best.clone();
            start.groups[1..=self.sequences.len()].copy_from_slice(&self.frequent_sequences);
            let without = regression.fit(&start, start.groups.clone());
            let gain = without.loss - best.loss;
            if !keeps(OptionalFeatures::RarePairs, gain, gain > price(RARE_COST)) {
                best = without;
            }
        }
        (best, choices)
    }
}
