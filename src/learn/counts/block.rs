//! A counted part of the table, and how to find keys in one.

use super::shard::{SHARD_BITS, Slot};
use crate::model::counts::Cell;
use crate::spill::arrays::encode_fields;
use crate::vector::slices::Lists;

/// Features in key order, each with its row of cells in label order.
#[derive(Clone, Default)]
pub struct Block {
    pub keys: Vec<u64>,
    pub rows: Lists<Cell>,
    /// The positions in `keys` of the features that have names, rising.
    pub named: Vec<u32>,
    pub names: Lists<u8>,
}

encode_fields!(Block { keys, rows, named, names });

impl Block {
    /// A block without names, of slots that are sorted and distinct.
    pub fn of_sorted(slots: &[Slot]) -> Self {
        let (mut block, mut end) = (Self::default(), 0);
        block.rows.items = slots.iter().map(|slot| slot.cell).collect();
        for row in slots.chunk_by(|a, b| a.key == b.key) {
            end += row.len() as u32;
            block.keys.push(row[0].key);
            block.rows.ends.push(end);
        }
        block.keys.shrink_to_fit();
        block.rows.ends.shrink_to_fit();
        block
    }

    /// Its cells as counts to add, and what appends the name of the one at a position. Positions
    /// must be asked for in order.
    pub fn slots(
        &self,
        relabel: impl Fn(Cell) -> Cell,
    ) -> (Vec<Slot>, impl FnMut(usize, &mut Vec<u8>)) {
        let mut slots = Vec::with_capacity(self.rows.items.len());
        for (&key, row) in self.keys.iter().zip(self.rows.iter()) {
            slots.extend(row.iter().map(|&cell| Slot { key, cell: relabel(cell) }));
        }
        let (mut feature, mut named) = (0, 0);
        let name = move |position: usize, out: &mut Vec<u8>| {
            feature += self.rows.ends[feature..]
                .iter()
                .take_while(|&&end| end as usize <= position)
                .count();
            named += self.named[named..].iter().take_while(|&&at| (at as usize) < feature).count();
            if self.named.get(named) == Some(&(feature as u32)) {
                out.extend_from_slice(self.names.get(named));
            }
        };
        (slots, name)
    }
}

/// Which of `bins` equal ranges of its shard a key is in.
#[inline]
pub fn bin_of(key: u64, bins: usize) -> usize {
    ((u128::from(key << SHARD_BITS) * bins as u128) >> 64) as usize
}

/// Where each bin would start if the keys were sorted, and then their number.
pub fn bin_starts(keys: impl Iterator<Item = u64>, bins: usize) -> Vec<u32> {
    let mut starts = vec![0u32; bins + 1];
    keys.for_each(|key| starts[bin_of(key, bins) + 1] += 1);
    (1..=bins).for_each(|bin| starts[bin] += starts[bin - 1]);
    starts
}

/// Finds the keys of one shard's block in a step or two.
pub struct KeyIndex<'a> {
    keys: &'a [u64],
    starts: Vec<u32>,
}

impl<'a> KeyIndex<'a> {
    pub fn new(block: &'a Block) -> Self {
        Self { keys: &block.keys, starts: bin_starts(block.keys.iter().copied(), block.keys.len()) }
    }

    /// The position of a key, if the block has it.
    #[inline]
    pub fn find(&self, key: u64) -> Option<u32> {
        Some(self.position(key)).filter(|&at| self.keys.get(at as usize) == Some(&key))
    }

    /// The position of a key that the block has.
    #[inline]
    pub fn position(&self, key: u64) -> u32 {
        let near = self.starts[bin_of(key, self.keys.len())];
        let rest = &self.keys[near as usize..];
        // Counting a few keys without a branch nearly always gets there.
        let passed = rest
            .first_chunk::<4>()
            .map_or(0, |few| few.iter().filter(|&&other| other < key).count());
        near + (passed + rest[passed..].iter().take_while(|&&other| other < key).count()) as u32
    }
}
