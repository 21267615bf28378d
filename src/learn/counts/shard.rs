//! One shard of the count table: the features of one group whose keys share their top bits.

use super::cell::Cell;
use crate::simd::prefetch;
use crate::slices::Lists;

const SHARD_BITS: u32 = 7;
/// Shards per group: enough that threads seldom want the same one.
pub const SHARDS: usize = 1 << SHARD_BITS;
const PREFETCH_AHEAD: usize = 16;

#[inline]
pub fn shard_of(key: u64) -> usize {
    (key >> (64 - SHARD_BITS)) as usize
}

/// A count to add, or one that is held.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub key: u64,
    pub cell: Cell,
}

impl Slot {
    /// A feature's cells are scattered, since one feature can have thousands.
    #[inline]
    fn home(self) -> usize {
        self.key.wrapping_add(u64::from(self.cell.label()) * 0x9E37_79B1) as usize
    }

    #[inline]
    fn is_free(self) -> bool {
        self.cell == Cell::default()
    }
}

/// A shard while it is counted: an open-addressing table of (feature, label) pairs.
#[derive(Default)]
pub struct Shard {
    slots: Vec<Slot>,
    used: usize,
    named_keys: Vec<u64>,
    names: Lists<u8>,
}

impl Shard {
    /// Adds the counts. When one takes its cell to `name_at` or past it, `name` is asked to
    /// append the text of the feature at that position in `counts`.
    pub fn add(
        &mut self,
        counts: &[Slot],
        name_at: u64,
        mut name: impl FnMut(usize, &mut Vec<u8>),
    ) {
        for (position, &count) in counts.iter().enumerate() {
            if self.used * 8 >= self.slots.len() * 5 {
                self.grow();
            }
            if let Some(later) = counts.get(position + PREFETCH_AHEAD) {
                prefetch(&self.slots, later.home() & (self.slots.len() - 1));
            }
            let slot = find(&mut self.slots, count);
            let before = slot.cell.count();
            *slot = Slot { key: count.key, cell: count.cell.plus(before) };
            self.used += usize::from(before == 0);
            if name_at.wrapping_sub(before + 1) < count.cell.count() {
                name(position, &mut self.names.items);
                self.names.close();
                self.named_keys.push(count.key);
            }
        }
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![Slot::default(); (self.slots.len() * 2).max(64)];
        for slot in used_slots(std::mem::replace(&mut self.slots, larger)) {
            *find(&mut self.slots, slot) = slot;
        }
    }

    /// Sorts the shard, with each label renumbered by `labels`.
    pub fn into_block(self, labels: &[u16]) -> Block {
        let mut slots = used_slots(self.slots);
        slots.iter_mut().for_each(|slot| slot.cell = slot.cell.relabelled(labels));
        let slots = sorted(&slots);
        let mut block = Block::default();
        block.rows.items = slots.iter().map(|slot| slot.cell).collect();
        let mut end = 0;
        for row in slots.chunk_by(|a, b| a.key == b.key) {
            end += row.len() as u32;
            block.keys.push(row[0].key);
            block.rows.ends.push(end);
        }

        let mut named: Vec<(u64, usize)> = self.named_keys.into_iter().zip(0..).collect();
        named.sort_unstable_by_key(|&(key, _)| key);
        named.dedup_by_key(|&mut (key, _)| key);
        let mut feature = 0;
        for (key, name) in named {
            feature += block.keys[feature..].iter().take_while(|&&other| other < key).count();
            block.named.push(feature as u32);
            block.names.push(self.names.get(name));
        }
        block
    }
}

/// The slot that holds `wanted`'s feature and label, or the free one that would.
#[inline(always)]
fn find(slots: &mut [Slot], wanted: Slot) -> &mut Slot {
    let mask = slots.len() - 1;
    let mut at = wanted.home() & mask;
    loop {
        let slot = slots[at];
        let other = (slot.key ^ wanted.key) | u64::from(slot.cell.label() ^ wanted.cell.label());
        // A free slot and a match are equally likely, so they share one branch.
        if other.min(slot.cell.count()) == 0 {
            return &mut slots[at];
        }
        at = (at + 1) & mask;
    }
}

fn used_slots(mut slots: Vec<Slot>) -> Vec<Slot> {
    let mut used = 0;
    for at in 0..slots.len() {
        let slot = slots[at];
        slots[used] = slot;
        used += usize::from(!slot.is_free());
    }
    slots.truncate(used);
    slots
}

/// Which of `bins` equal ranges of its shard a key is in.
#[inline]
fn bin_of(key: u64, bins: usize) -> usize {
    ((u128::from(key << SHARD_BITS) * bins as u128) >> 64) as usize
}

/// Where each bin would start if the keys were sorted, and then their number.
fn bin_starts(keys: impl Iterator<Item = u64>, bins: usize) -> Vec<u32> {
    let mut starts = vec![0u32; bins + 1];
    keys.for_each(|key| starts[bin_of(key, bins) + 1] += 1);
    (1..=bins).for_each(|bin| starts[bin] += starts[bin - 1]);
    starts
}

/// Keys are uniform, so one pass into small bins does nearly all of the sorting.
fn sorted(slots: &[Slot]) -> Vec<Slot> {
    let bins = slots.len();
    let mut next = bin_starts(slots.iter().map(|slot| slot.key), bins);
    let mut sorted = vec![Slot::default(); slots.len()];
    for &slot in slots {
        let at = &mut next[bin_of(slot.key, bins)];
        sorted[*at as usize] = slot;
        *at += 1;
    }
    for bin in crate::slices::ranges(&next[..bins]).filter(|bin| bin.len() > 1) {
        sorted[bin].sort_unstable();
    }
    sorted
}

/// A shard once it is counted: features in key order, each with its row of cells in label order.
#[derive(Default)]
pub struct Block {
    pub keys: Vec<u64>,
    pub rows: Lists<Cell>,
    /// The positions in `keys` of the features that have names, rising.
    pub named: Vec<u32>,
    pub names: Lists<u8>,
}

/// Finds a block's keys in a step or two.
pub struct KeyIndex<'a> {
    keys: &'a [u64],
    starts: Vec<u32>,
}

impl<'a> KeyIndex<'a> {
    pub fn new(block: &'a Block) -> Self {
        Self { keys: &block.keys, starts: bin_starts(block.keys.iter().copied(), block.keys.len()) }
    }

    /// Starts to fetch what `near` reads.
    #[inline]
    pub fn prefetch(&self, key: u64) {
        prefetch(&self.starts, bin_of(key, self.keys.len()));
    }

    /// A position at or just before a key's. It starts to fetch what `position` reads.
    #[inline]
    pub fn near(&self, key: u64) -> u32 {
        let start = self.starts[bin_of(key, self.keys.len())];
        prefetch(self.keys, start as usize);
        start
    }

    /// The position of a key that the block has.
    #[inline]
    pub fn position(&self, key: u64, near: u32) -> u32 {
        let rest = &self.keys[near as usize..];
        // Counting a few keys without a branch nearly always gets there.
        let passed = rest
            .first_chunk::<4>()
            .map_or(0, |few| few.iter().filter(|&&other| other < key).count());
        near + (passed + rest[passed..].iter().take_while(|&&other| other < key).count()) as u32
    }
}
