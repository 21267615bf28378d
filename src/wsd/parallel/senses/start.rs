//! Where EM starts.
//!
//! The likelihood says little about a synset that only one word of the text belongs to, and most
//! are such. From equal shares, EM does no better than chance. So the start follows Diab and Resnik
//! (2002): words with the same translation mean much the same, and each supports those senses of
//! the others that are near its own in WordNet's hierarchy. Neither the order of the senses nor
//! their counts in tagged text play any part.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::WordNet;
use super::em::Pair;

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
                let weight = (other.count.min(FULL_COUNT) as f64 / FULL_COUNT as f64).sqrt();
                path.map_or(0.0, |steps| weight / f64::from(1 << steps))
            });
        given.sum()
    };
    pairs.iter().map(|it| it.synsets.iter().map(|&t| of_sense(it.word, t)).collect()).collect()
}

/// A weight for each sense of each pair. The pairs are in the order of their translations.
pub fn first_weights(wordnet: &WordNet, pairs: &[Pair]) -> Vec<Vec<f64>> {
    let groups = pairs.par_chunk_by(|a, b| a.translation == b.translation);
    let mut weights: Vec<_> = groups.flat_map_iter(|group| support(wordnet, group)).collect();

    // One pair's support is thin, so it is joined by that of all the word's translations.
    let mut of_word = FxHashMap::<u32, (u64, Vec<f64>)>::default();
    for (pair, support) in pairs.iter().zip(&weights) {
        let (count, sums) =
            of_word.entry(pair.word).or_insert_with(|| (0, vec![0.0; support.len()]));
        *count += pair.count;
        sums.iter_mut().zip(support).for_each(|(sum, it)| *sum += it * (pair.count as f64).sqrt());
    }
    for (pair, weights) in pairs.iter().zip(&mut weights) {
        let (count, sums) = &of_word[&pair.word];
        for (weight, sum) in weights.iter_mut().zip(sums) {
            let overall = BASE + sum / (*count as f64).sqrt();
            *weight = (BASE + *weight) * overall * overall;
        }
    }
    weights
}
