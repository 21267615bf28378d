//! What WordNet says of each translation pair's senses, which is where EM starts.
//!
//! The likelihood says little about a synset that only one word of the text belongs to, and most
//! are such. From equal shares, EM does no better than chance. So a sense starts with a product of
//! powers of these:
//!
//! - its number of pointers, and whether the noun is its first word;
//! - how near it is, in the hierarchy, to other nouns with the same translation (Diab and Resnik 2002);
//! - how many of the other English words with that translation are in its signature;
//! - how well its signature fits the sentences in which the noun has that translation.
//!
//! Neither the order of the senses nor their counts in tagged text play any part. The powers are
//! those of a logistic regression on 1,500 sentences of SemCor.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::WordNet;
use super::count::Foreign;
use super::em::Pair;
use super::glosses::{Clue, Glosses, overlap};

/// The powers of the two facts about a sense, and of the two measures for a pair.
const POINTERS: f64 = 0.72;
const FIRST_WORD: f64 = 0.93;
const NEARNESS: f64 = 0.33;
const CONTEXTS: f64 = 0.33;
/// One pair's evidence is thin, so it is joined by that of all the noun's translations.
const ALL_SYNONYMS: f64 = 0.46;
const ALL_CONTEXTS: f64 = 0.42;
/// The overlap that every sense has.
const BASE_OVERLAP: f64 = 0.1;
/// The contexts of this many occurrences count half as much as those of very many.
const FEW_CONTEXTS: f64 = 3.0;

/// How far up the hierarchy a common ancestor is looked for.
const MAX_CLIMB: u32 = 3;
/// Only the commonest words with a translation give support, and theirs grows up to this count.
const SUPPORTERS: usize = 20;
const FULL_COUNT: u64 = 8;
/// The support that every sense has.
const BASE: f64 = 0.3;

/// The synsets at or above any of some, each with the fewest steps to it.
fn ancestors(wordnet: &WordNet, synsets: &[u32]) -> FxHashMap<u32, u32> {
    let (mut found, mut level) = (FxHashMap::default(), synsets.to_vec());
    for steps in 0..=MAX_CLIMB {
        level.retain(|&synset| *found.entry(synset).or_insert(steps) == steps);
        level = level.iter().flat_map(|&synset| wordnet.hypernyms(synset)).copied().collect();
    }
    found
}

/// What a word that has a translation so often counts for.
fn voice(count: u64) -> f64 {
    (count.min(FULL_COUNT) as f64 / FULL_COUNT as f64).sqrt()
}

/// For each of a translation's pairs, how well the others support each of its senses.
fn support(wordnet: &WordNet, pairs: &[Pair]) -> Vec<Vec<f64>> {
    let mut ranked: Vec<&Pair> = pairs.iter().collect();
    ranked.sort_by_key(|pair| Reverse(pair.count));
    let supporters: Vec<_> =
        ranked.iter().take(SUPPORTERS).map(|it| (it, ancestors(wordnet, it.synsets))).collect();
    let of_sense = |word: u32, synset: u32| {
        let above = ancestors(wordnet, &[synset]);
        let given =
            supporters.iter().filter(|(other, _)| other.word != word).map(|(other, its)| {
                let path = above.iter().filter_map(|(at, steps)| Some(steps + its.get(at)?)).min();
                path.map_or(0.0, |steps| voice(other.count) / f64::from(1 << steps))
            });
        given.sum()
    };
    pairs.iter().map(|it| it.synsets.iter().map(|&t| of_sense(it.word, t)).collect()).collect()
}

/// The weights of an item's senses before any text is read.
pub fn prior(wordnet: &WordNet, item: usize) -> impl Iterator<Item = f64> {
    let item = &wordnet.items[item];
    item.synsets.iter().map(|offset| {
        wordnet.synsets.get(offset).map_or(1.0, |synset| {
            let is_first = synset.words.split(' ').next() == Some(item.lemma());
            libm::exp(
                POINTERS * libm::log(1.0 + synset.pointers as f64)
                    + FIRST_WORD * f64::from(is_first),
            )
        })
    })
}

/// The measures of a sense, for one pair or summed over a noun's.
#[derive(Clone, Copy, Default)]
struct Evidence {
    nearness: f64,
    synonyms: f64,
    /// A sum over occurrences.
    contexts: f64,
}

impl Evidence {
    fn of_contexts(self, count: u64, power: f64) -> f64 {
        let count = count as f64;
        libm::pow(BASE_OVERLAP + self.contexts / count, power * count / (count + FEW_CONTEXTS))
    }
}

/// A weight for each sense of each pair. The pairs are in the order of their translations, which
/// are numbered as in `words`.
pub fn first_weights(
    wordnet: &WordNet,
    glosses: &Glosses,
    words: &[&Foreign],
    pairs: &[Pair],
) -> Vec<Vec<f64>> {
    let of_translation = |pairs: &[Pair]| {
        let foreign = words[pairs[0].translation as usize];
        let mut english = Vec::from_iter(
            foreign.stems.iter().map(|(&stem, &count)| Clue { stem, weight: voice(count) as f32 }),
        );
        english.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        english.truncate(SUPPORTERS);
        let of_pair = |(pair, nearness): (&Pair, Vec<f64>)| {
            let (signatures, overlaps) =
                (&glosses.signatures[pair.word as usize], &foreign.nouns[&pair.word].overlaps);
            let of_sense = |(sense, nearness): (usize, f64)| Evidence {
                nearness,
                synonyms: signatures.get(sense).map_or(0.0, |it| overlap(it, &english).into()),
                contexts: overlaps[sense].into(),
            };
            nearness.into_iter().enumerate().map(of_sense).collect::<Vec<_>>()
        };
        pairs.iter().zip(support(wordnet, pairs)).map(of_pair).collect::<Vec<_>>()
    };
    let groups = pairs.par_chunk_by(|a, b| a.translation == b.translation);
    let evidence: Vec<_> = groups.flat_map_iter(of_translation).collect();

    let mut of_word = FxHashMap::<u32, (u64, Vec<Evidence>)>::default();
    for (pair, senses) in pairs.iter().zip(&evidence) {
        let (count, sums) = of_word
            .entry(pair.word)
            .or_insert_with(|| (0, vec![Evidence::default(); senses.len()]));
        *count += pair.count;
        for (sum, sense) in sums.iter_mut().zip(senses) {
            sum.synonyms += sense.synonyms * (pair.count as f64).sqrt();
            sum.contexts += sense.contexts;
        }
    }
    let weights = |(pair, senses): (&Pair, Vec<Evidence>)| {
        let (count, sums) = &of_word[&pair.word];
        let weight = |((own, all), prior): ((Evidence, &Evidence), f64)| {
            let synonyms =
                libm::pow(BASE_OVERLAP + all.synonyms / (*count as f64).sqrt(), ALL_SYNONYMS);
            let usual = prior * synonyms * all.of_contexts(*count, ALL_CONTEXTS);
            usual * libm::pow(BASE + own.nearness, NEARNESS) * own.of_contexts(pair.count, CONTEXTS)
        };
        senses.into_iter().zip(sums).zip(prior(wordnet, pair.word as usize)).map(weight).collect()
    };
    pairs.iter().zip(evidence).map(weights).collect()
}
