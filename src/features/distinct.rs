//! Drops a record's repeated keys, with a small hash set that is stamped in place of being cleared.

/// A slot holds a stamp above the key's top 48 bits; the key's low bits choose the slot.
const KEY_BITS: u32 = 48;
const FEWEST_SLOTS: usize = 1 << 10;
/// Up to this size the set is kept sparse enough that keys seldom meet.
const ROOMY_SLOTS: usize = 1 << 15;

/// The set, reused from record to record.
#[derive(Default)]
pub struct Distinct {
    slots: Vec<u64>,
    stamp: u16,
}

impl Distinct {
    /// Writes each key once to the front of `out`, in order, and returns how many there are.
    /// `note(to, from)` hears that `out[to]` was written from the key at position `from`.
    #[inline(always)]
    pub fn filter(
        &mut self,
        keys: impl ExactSizeIterator<Item = u64>,
        out: &mut [u64],
        mut note: impl FnMut(usize, usize),
    ) -> usize {
        let wanted = (keys.len() * 8).clamp(FEWEST_SLOTS, ROOMY_SLOTS).max(keys.len() * 3 / 2);
        let mask = wanted.next_power_of_two() - 1;
        if self.stamp == u16::MAX {
            *self = Self::default();
        }
        self.stamp += 1;
        let stamp = u64::from(self.stamp) << KEY_BITS;
        let slots = &mut crate::slices::scratch(&mut self.slots, mask + 1)[..=mask];

        let mut count = 0;
        for (position, key) in keys.enumerate() {
            let entry = key >> (64 - KEY_BITS) | stamp;
            let mut slot = key as usize & mask;
            let mut difference = slots[slot] ^ entry;
            // One comparison finds the rare case of this record's stamp on another key. A repeat
            // is as likely as a new key, so neither may be a branch.
            while difference.wrapping_sub(1) < (1 << KEY_BITS) - 1 {
                std::hint::cold_path();
                slot = (slot + 1) & mask;
                difference = slots[slot] ^ entry;
            }
            slots[slot] = entry;
            out[count] = key;
            note(count, position);
            count += usize::from(difference != 0);
        }
        count
    }
}
