//! One shard of the count table: the features of one group whose keys share their top bits.

use super::block::{Block, bin_of, bin_starts};
use crate::model::counts::Cell;
use crate::vector::simd::prefetch;
use crate::vector::slices::Lists;

pub const SHARD_BITS: u32 = 7;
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
    pub fn bytes(&self) -> usize {
        let names = 12 * self.named_keys.capacity() + self.names.items.capacity();
        size_of_val(&self.slots[..]) + names
    }

    /// Adds counts until it would outgrow `most_bytes`, and returns how many. When one takes its
    /// cell to `name_at` or past it, `name` is asked to append the text of the feature at that
    /// position in `counts`.
    pub fn add(
        &mut self,
        counts: &[Slot],
        name_at: u64,
        most_bytes: usize,
        mut name: impl FnMut(usize, &mut Vec<u8>),
    ) -> usize {
        // Long names can fill it while the table has room.
        if self.bytes() > most_bytes {
            return 0;
        }
        for (position, &count) in counts.iter().enumerate() {
            if self.used * 8 >= self.slots.len() * 5 {
                if self.bytes() > most_bytes / 2 {
                    return position;
                }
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
        counts.len()
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![Slot::default(); (self.slots.len() * 2).max(64)];
        for slot in used_slots(std::mem::replace(&mut self.slots, larger)) {
            *find(&mut self.slots, slot) = slot;
        }
    }

    /// Sorts the shard.
    pub fn into_block(self, relabel: impl Fn(Cell) -> Cell) -> Block {
        let mut slots = used_slots(self.slots);
        slots.iter_mut().for_each(|slot| slot.cell = relabel(slot.cell));
        let mut block = Block::of_sorted(&sorted(&slots));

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
    for bin in crate::vector::slices::ranges(&next[..bins]).filter(|bin| bin.len() > 1) {
        sorted[bin].sort_unstable();
    }
    sorted
}
