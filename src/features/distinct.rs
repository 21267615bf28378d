//! Finds the first occurrence of each key in each record of a batch.
//!
//! A first pass swaps every key into a table, salted by its record, and notes how it differs from
//! what was there. It has no branch, and the table is never cleared. A vector pass then reads the
//! differences. None is a repeat. Keys that share a slot share their low bits, so a difference
//! there comes from another record's salt, and the key is new. The few keys that are left may have
//! displaced one of their own record, and are settled exactly in a set of the displaced.

use fearless_simd::{prelude::*, u64x8};
use rustc_hash::FxHashSet;

use super::bits::Mask;
use crate::simd::set_bits;
use crate::slices::{ranges, scratch};

const FEWEST_SLOTS: usize = 2048;
/// The bits of a key that its slot always implies.
const SLOT_BITS: u64 = FEWEST_SLOTS as u64 - 1;
/// Odd, so that a salt's low bits are not used again for thousands of records.
const SALT_STEP: u64 = 0x9E37_79B9_7F4A_7C15;
/// Up to this size the table is kept sparse enough that keys seldom meet.
const ROOMY_SLOTS: usize = 1 << 15;
/// Keys are taken this many at a time. Running over into the next record's does no harm.
const STEP: usize = 8;
/// Keys that must be readable past the last record's.
pub const PADDING: usize = 64;

/// The keys that one record has displaced.
#[derive(Default)]
struct Displaced {
    few: Vec<u64>,
    many: FxHashSet<u64>,
}

impl Displaced {
    fn clear(&mut self) {
        self.few.clear();
        if !self.many.is_empty() {
            self.many = FxHashSet::default();
        }
    }

    #[inline(always)]
    fn contains(&self, key: u64) -> bool {
        self.few.iter().fold(false, |found, &other| found | (other == key))
            || !self.many.is_empty() && self.many.contains(&key)
    }

    #[inline(always)]
    fn insert(&mut self, key: u64) {
        if self.few.len() < 32 {
            self.few.push(key);
        } else {
            self.many.insert(key);
        }
    }
}

/// The table, reused from record to record.
#[derive(Default)]
pub struct Distinct {
    slots: Vec<u64>,
    salt: u64,
    differences: Vec<u64>,
    displaced: Displaced,
}

impl Distinct {
    /// Marks in `firsts` each key that has not occurred before in its record. The records stop at
    /// `ends`, and the last `ignored` keys of each are not its own.
    #[inline(always)]
    pub fn mark<S: Simd>(
        &mut self,
        simd: S,
        keys: &[u64],
        ends: &[u32],
        ignored: usize,
        firsts: &mut Mask,
    ) {
        let len = ends.last().map_or(0, |&end| end as usize);
        let differences = scratch(&mut self.differences, len + PADDING);
        for record in ranges(ends) {
            self.salt = self.salt.wrapping_add(SALT_STEP);
            let wanted = (record.len() * 16).clamp(FEWEST_SLOTS, ROOMY_SLOTS).max(record.len() * 2);
            let mask = wanted.next_power_of_two() - 1;
            let (slots, salt) = (&mut scratch(&mut self.slots, mask + 1)[..=mask], self.salt);

            let steps = record.start..record.start + record.len().next_multiple_of(STEP);
            let outputs = differences[steps.clone()].as_chunks_mut::<STEP>().0;
            for (keys, differences) in keys[steps].as_chunks::<STEP>().0.iter().zip(outputs) {
                for at in 0..STEP {
                    let entry = keys[at] ^ salt;
                    differences[at] =
                        std::mem::replace(&mut slots[keys[at] as usize & mask], entry) ^ entry;
                }
            }
            for back in 1..=ignored.min(record.len()) {
                differences[record.end - back] = 0;
            }
        }
        differences[len..].fill(0);

        let (differences, displaced) = (&*differences, &mut self.displaced);
        let mut record = 0;
        displaced.clear();
        firsts.fill(
            len,
            #[inline(always)]
            |word| {
                let (mut repeats, mut same_salt) = (0, 0);
                let differences: &[u64; 64] =
                    differences[word * 64..].first_chunk().expect("padded");
                for at in (0..64).step_by(8) {
                    let lanes = u64x8::from_slice(simd, &differences[at..at + 8]);
                    repeats |= lanes.simd_eq(0).to_bitmask() << at;
                    same_salt |= (lanes & SLOT_BITS).simd_eq(0).to_bitmask() << at;
                }
                for at in set_bits(same_salt & !repeats) {
                    let position = word * 64 + at;
                    while ends[record] as usize <= position {
                        record += 1;
                        displaced.clear();
                    }
                    repeats |= u64::from(displaced.contains(keys[position])) << at;
                    displaced.insert(keys[position] ^ differences[at]);
                }
                !repeats
            },
        );
    }
}
