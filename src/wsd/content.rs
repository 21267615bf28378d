//! Tells the function words of translations by their frequency.
//!
//! Frequency alone would not do: the commonest word in the translations of a word's sentences is
//! often its own translation, which is the best clue of all. A function word is frequent whatever
//! the sense.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Result;
use crate::vector::slices::Lists;

/// A sense with fewer instances says little about frequencies.
const FEWEST_INSTANCES: usize = 20;
/// A word is frequent for a sense if one in this many of its instances has it.
const FREQUENT: usize = 12;

/// The words that are frequent for most senses. Each sense comes as its instances' distinct words.
pub fn function_words(senses: impl Iterator<Item = Result<Lists<u64>>>) -> Result<FxHashSet<u64>> {
    let (mut votes, mut voters) = (FxHashMap::<u64, usize>::default(), 0);
    for instances in senses {
        let instances = instances?;
        if instances.len() < FEWEST_INSTANCES {
            continue;
        }
        let mut counts = FxHashMap::<u64, usize>::default();
        instances.items.iter().for_each(|&word| *counts.entry(word).or_default() += 1);
        counts.retain(|_, count| *count * FREQUENT >= instances.len());
        counts.into_keys().for_each(|word| *votes.entry(word).or_default() += 1);
        voters += 1;
    }
    Ok(votes
        .into_iter()
        .filter(|&(_, votes)| votes > 1 && 2 * votes > voters)
        .map(|it| it.0)
        .collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_word_that_is_frequent_for_one_sense_is_content() {
        let (the, bus, trainer) = (1, 2, 3);
        let (vehicle, person) = ([the, bus], [the, trainer]);
        let senses = [vec![&vehicle[..]; 900], vec![&person[..]; 30]];
        let found =
            super::function_words(senses.into_iter().map(|it| Ok(it.into_iter().collect())))
                .unwrap();
        assert_eq!(found.into_iter().collect::<Vec<_>>(), [the]);
    }
}
