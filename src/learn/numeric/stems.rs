//! Words that start alike lend each other their counts, so that a rare `delightfully` learns from
//! `delight`. What a word borrows goes into its own weight, and costs nothing when it is scored.

use rustc_hash::FxHashMap;

use super::moments::Moments;
use crate::learn::Fitting;
use crate::learn::counts::Block;
use crate::{FeatureKind, Result};

/// A word's stems are its first so many characters, or all of a shorter word.
const LENGTHS: [usize; 2] = [4, 6];

/// The keys of the stems of a block's feature, or none if it has no name.
fn keys(block: &Block, feature: usize) -> Option<[u64; 2]> {
    let name = block.names.get(block.named.binary_search(&(feature as u32)).ok()?);
    let word = std::str::from_utf8(name).ok()?;
    Some(LENGTHS.map(|length| {
        let end = word.char_indices().nth(length).map_or(word.len(), |(at, _)| at);
        twox_hash::XxHash3_64::oneshot_with_seed(length as u64, &name[..end])
    }))
}

/// The stems of the sample's words. No others are held, so that the sample bounds their memory.
pub struct Stems {
    ids: FxHashMap<u64, u32>,
    /// By sampled word.
    of_sampled: Vec<Option<[u32; 2]>>,
    /// By stem: the sum over all words that have it.
    pub moments: Vec<Moments>,
}

impl Stems {
    pub fn new(&Fitting { counts, sampled, .. }: &Fitting) -> Result<Option<Self>> {
        if counts.settings().kind != FeatureKind::Text {
            return Ok(None);
        }
        let (blocks, mut ids) = (counts.blocks(0), FxHashMap::default());
        let sampled =
            sampled[0].members.gather(counts.budget(), blocks, &counts.block_bounds(0), keys)?;
        let mut id = |key| {
            let next = ids.len() as u32;
            *ids.entry(key).or_insert(next)
        };
        let of_sampled = sampled.into_iter().map(|keys| Some(keys?.map(&mut id))).collect();
        let mut moments = vec![Moments::default(); ids.len()];
        let stems = Self { ids, of_sampled, moments: Vec::new() };
        for block in blocks {
            crate::run::interrupt::checkpoint();
            let block = block.get()?;
            for (word, row) in block.rows.iter().enumerate() {
                stems.of_word(&block, word).for_each(|stem| moments[stem] += Moments::of(row));
            }
        }
        Ok(Some(Self { moments, ..stems }))
    }

    /// The stems of any word in the counts.
    pub fn of_word(&self, block: &Block, word: usize) -> impl Iterator<Item = usize> {
        keys(block, word)
            .into_iter()
            .flatten()
            .filter_map(|key| Some(*self.ids.get(&key)? as usize))
    }

    /// The stems of some sampled words, with repeats.
    #[inline]
    pub fn of_words(&self, words: &[u32]) -> impl Iterator<Item = usize> {
        words
            .iter()
            .filter_map(|&word| self.of_sampled[word as usize])
            .flatten()
            .map(|it| it as usize)
    }
}
