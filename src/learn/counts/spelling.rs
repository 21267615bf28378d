//! Counts of the character windows of words, worked out from the counts of the words.

use std::ops::Range;

use super::block::{Block, KeyIndex};
use super::shard::{SHARDS, Slot, shard_of};
use super::{Counter, Counts, Purpose, Subset};
use crate::Result;
use crate::features::FeatureSettings;
use crate::features::spelling::for_each_window;
use crate::model::counts::{Cell, ONE, class_cells};
use crate::vector::slices::Lists;

/// Of a larger vocabulary, the words with the lowest keys are a sample of about this size.
const MOST_WORDS: usize = 2_000_000;
/// A word's labels share it in this many steps. That keeps rows short, and many of them equal.
const STEPS: u64 = 4;

/// What a window's row counts.
#[derive(Clone, Copy, PartialEq)]
pub enum WindowCounts {
    /// The distinct words that have it. Most are rare, so they are like the words still to come.
    Words,
    /// The records that have each of those words.
    Occurrences,
}

/// What a word adds to its windows as one of `WindowCounts::Words`, given its classes' counts.
pub fn word_shares(cells: impl Iterator<Item = Cell> + Clone) -> impl Iterator<Item = Cell> {
    let total = cells.clone().map(Cell::count).sum::<u64>().max(1);
    let share = move |cell: Cell| (cell.count() * STEPS + total / 2) / total * (ONE / STEPS);
    cells.map(move |cell| Cell::new(cell.label(), share(cell))).filter(|cell| cell.count() > 0)
}

/// The keys of a word's distinct windows.
fn distinct_windows(word: &[u8], keys: &mut Vec<u64>) {
    let first = keys.len();
    for_each_window(word, |key, _| {
        if !keys[first..].contains(&key) {
            keys.push(key);
        }
    });
}

impl Counts {
    /// The blocks of tokens that spellings are counted from.
    fn spelling_blocks(&self) -> Range<usize> {
        0..(SHARDS * MOST_WORDS / self.ids(0).len().max(1)).clamp(1, SHARDS)
    }

    /// The counts of the words' windows, as a table of one group with the same labels.
    pub(crate) fn spellings(&self, what: WindowCounts) -> Result<Self> {
        let settings = FeatureSettings { ngrams: 1, chars: 0, ..self.settings };
        let counter = Counter::new(settings, Purpose::Unnamed, self.budget.clone());
        let ids = counter.add_labels(self)?;
        self.budget.map_pieces(&self.blocks(0)[self.spelling_blocks()], |at, block| {
            let (mut by_shard, mut keys) = (vec![Vec::new(); SHARDS], Vec::new());
            for (&word, name) in block.named.iter().zip(block.names.iter()) {
                keys.clear();
                distinct_windows(name, &mut keys);
                let add = |cell: Cell| {
                    let cell = cell.relabelled(&ids);
                    keys.iter().for_each(|&key| by_shard[shard_of(key)].push(Slot { key, cell }));
                };
                let row = block.rows.get(word as usize);
                match what {
                    WindowCounts::Words => {
                        word_shares(class_cells(row).iter().copied()).for_each(add)
                    }
                    WindowCounts::Occurrences => row.iter().copied().for_each(add),
                }
            }
            // Threads start at different shards, so that they do not queue behind one another.
            let mut shards = (0..SHARDS).map(|shard| (shard + at * 37) % SHARDS);
            shards.try_for_each(|shard| counter.add_slots(shard, &by_shard[shard]))
        })?;
        counter.finish()
    }

    /// For each of some tokens, the positions of its windows in `spellings`. Also how many of the
    /// tokens, from the first, those were counted from.
    pub(crate) fn windows_of(
        &self,
        tokens: &Subset,
        spellings: &Self,
    ) -> Result<(Lists<u32>, usize)> {
        let bounds = self.block_bounds(0);
        let of_block = |at: usize, block: &Block| {
            let mut windows = Lists::default();
            let mut names = block.named.iter().zip(block.names.iter()).peekable();
            for token in tokens.within(bounds[at]..bounds[at + 1]) {
                while names.next_if(|name| (*name.0 as usize) < token).is_some() {}
                if let Some((_, name)) = names.next_if(|name| *name.0 as usize == token) {
                    distinct_windows(name, &mut windows.items);
                }
                windows.close();
            }
            Ok(windows)
        };
        let words = self.budget.map_pieces(self.blocks(0), of_block)?;
        let keys = || words.iter().flat_map(|words| &words.items);
        let by_shard = Lists::grouped(SHARDS, keys().map(|&key| (shard_of(key), key)));
        let firsts = spellings.block_bounds(0);
        let found = self.budget.map_pieces(spellings.blocks(0), |shard, block| {
            let index = KeyIndex::new(block);
            let find = |&key: &u64| Some(firsts[shard] + index.find(key)?);
            Ok(Vec::from_iter(by_shard.get(shard).iter().map(find)).into_iter())
        });
        let (mut found, mut positions) = (found?, Lists::default());
        for keys in words.iter().flat_map(Lists::iter) {
            positions.items.extend(keys.iter().filter_map(|&key| found[shard_of(key)].next()?));
            positions.close();
        }
        Ok((positions, tokens.rank(bounds[self.spelling_blocks().end]) as usize))
    }
}
