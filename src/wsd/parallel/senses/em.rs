//! The sense model of Bhattacharya, Getoor and Bengio (2004), as section 2 of "The University of
//! Maryland SENSEVAL-3 System Descriptions" (Cabezas, Bhattacharya and Resnik 2004) has it.
//!
//! A hidden sense `t` generates both words of a translation pair:
//! `P(e, f) = Σ P(t) · P(e | t) · P(f | t)`, over the synsets of `e`. So `f` can take only the senses
//! of words that it translates. EM raises the likelihood of the pairs that were seen.

use std::collections::BTreeMap;

const MAX_ITERATIONS: usize = 100;
/// It stops when an iteration adds less than this to the mean log-likelihood of a pair.
const TOLERANCE: f64 = 1e-3;

/// A translation pair, with words and synsets by number.
pub struct Pair<'a> {
    pub word: u32,
    pub translation: u32,
    pub count: u64,
    /// The senses of `word`.
    pub synsets: &'a [u32],
}

pub struct Estimate {
    /// By pair: the probability of each of its senses.
    pub posteriors: Vec<Vec<f64>>,
    /// The mean log-likelihood of a pair, at each iteration.
    pub log_likelihoods: Vec<f64>,
}

/// `P(t) · P(e | t) · P(f | t)` times the number of pairs, given the places of its expected counts.
fn joint(counts: &[f64], &[t, e, f]: &[usize; 3]) -> f64 {
    counts[e] * counts[f] / counts[t].max(f64::MIN_POSITIVE)
}

/// Gives each distinct key a place in one vector of counts.
fn place<K: Ord>(places: &mut BTreeMap<K, usize>, key: K, taken: &mut usize) -> usize {
    *places.entry(key).or_insert_with(|| std::mem::replace(taken, *taken + 1))
}

/// At first, each pair is shared among its senses in proportion to their positive `weights`.
pub fn estimate(pairs: &[Pair], weights: &[Vec<f64>]) -> Estimate {
    let (mut synsets, mut words, mut translations) = Default::default();
    let mut taken = 0;
    // For each pair and sense, the places of the three counts that it adds to.
    let mut choices = |pair: &Pair| -> Vec<[usize; 3]> {
        let places = |&synset| {
            [
                place(&mut synsets, synset, &mut taken),
                place(&mut words, [pair.word, synset], &mut taken),
                place(&mut translations, [pair.translation, synset], &mut taken),
            ]
        };
        pair.synsets.iter().map(places).collect()
    };
    let choices: Vec<_> = pairs.iter().map(|pair| (pair.count as f64, choices(pair))).collect();
    let total: f64 = choices.iter().map(|(count, _)| count).sum();

    let step = |counts: &[f64]| {
        let joint = |places| joint(counts, places);
        let (mut next, mut log_likelihood) = (vec![0.0; counts.len()], 0.0);
        for (count, senses) in &choices {
            let sum: f64 = senses.iter().map(joint).sum();
            log_likelihood += count * libm::log(sum / total);
            for places in senses {
                let share = count * joint(places) / sum;
                places.iter().for_each(|&place| next[place] += share);
            }
        }
        (next, log_likelihood / total)
    };
    let (mut counts, mut log_likelihoods) = (vec![0.0; taken], Vec::new());
    for ((count, senses), weights) in choices.iter().zip(weights) {
        let scale = count / weights.iter().sum::<f64>();
        for (places, weight) in senses.iter().zip(weights) {
            places.iter().for_each(|&place| counts[place] += scale * weight);
        }
    }
    while log_likelihoods.len() < MAX_ITERATIONS
        && !matches!(log_likelihoods[..], [.., before, last] if last - before < TOLERANCE)
    {
        let log_likelihood;
        (counts, log_likelihood) = step(&counts);
        log_likelihoods.push(log_likelihood);
    }
    let posterior = |(_, senses): &(f64, Vec<[usize; 3]>)| {
        let joints = senses.iter().map(|places| joint(&counts, places));
        let sum: f64 = joints.clone().sum();
        joints.map(|joint| joint / sum).collect()
    };
    Estimate { posteriors: choices.iter().map(posterior).collect(), log_likelihoods }
}

#[cfg(test)]
mod tests {
    use proptest::collection::{btree_map, btree_set, vec};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{Pair, estimate};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_likelihood_never_falls_and_no_pair_is_lost(
            senses in vec(btree_set(0..12u32, 1..5), 10),
            counts in btree_map((0..10u32, 0..8u32), (1..1000u64, vec(0.01..1.0, 4)), 1..60),
        ) {
            let senses: Vec<Vec<u32>> = senses.into_iter().map(Vec::from_iter).collect();
            let (pairs, weights): (Vec<_>, Vec<_>) = counts
                .into_iter()
                .map(|((word, translation), (count, weights))| {
                    let synsets = &senses[word as usize][..];
                    (Pair { word, translation, count, synsets }, weights[..synsets.len()].to_vec())
                })
                .unzip();
            let found = estimate(&pairs, &weights);
            prop_assert!(found.log_likelihoods.is_sorted_by(|a, b| *a <= b + 1e-12 && *b <= 1e-12));
            prop_assert!(found.posteriors.iter().all(|it| (it.iter().sum::<f64>() - 1.0).abs() < 1e-9));
        }
    }
}
