//! Keeps the first occurrence of each key in each record of a batch.
//!
//! A first pass swaps every key into a table, at the slot that its low bits name. The table starts
//! one slot later for each record, so what an earlier record left there has other low bits, and it
//! seldom has to be cleared. A vector pass then judges what each key displaced. The same key is a
//! repeat, and other low bits make it new. The few keys that are left have displaced one of their
//! own record, and are settled exactly in a set of the displaced.

use fearless_simd::{mask64x4, prelude::*, u64x4};
use rustc_hash::FxHashSet;

use super::bits::{positions_in_byte, select};
use crate::vector::simd::set_bits;
use crate::vector::slices::{Lists, ranges, scratch};

/// The table is cleared before it has moved this far.
const FEWEST_SLOTS: usize = 2048;
/// The bits of a key that its slot always implies.
const SLOT_BITS: u64 = FEWEST_SLOTS as u64 - 1;
/// Up to this size the table is kept sparse enough that keys seldom meet.
const ROOMY_SLOTS: usize = 1 << 15;
/// Keys are swapped this many at a time. Running over into the next record's does no harm.
const STEP: usize = 8;
/// Keys are scored this many at a time.
const RUN: usize = 32;
/// Keys that must be readable past the last record's.
pub const PADDING: usize = RUN + STEP;

/// The keys that one record has displaced.
#[derive(Default)]
struct Displaced {
    record: usize,
    len: usize,
    few: [u64; 16],
    many: FxHashSet<u64>,
}

impl Displaced {
    /// Notes that `key` has displaced `old`, and says whether it was displaced itself before.
    #[inline(always)]
    fn exchange<S: Simd>(&mut self, simd: S, record: usize, key: u64, old: u64) -> bool {
        let is_same_record = std::mem::replace(&mut self.record, record) == record;
        let len = std::hint::select_unpredictable(is_same_record, self.len, 0);
        self.len = len + 1;
        let mut places = 0;
        for at in (0..self.few.len()).step_by(4) {
            places |=
                u64x4::from_slice(simd, &self.few[at..at + 4]).simd_eq(key).to_bitmask() << at;
        }
        let found = (places.trailing_zeros() as usize) < len.min(self.few.len());
        match self.few.get_mut(len) {
            Some(free) => *free = old,
            None => return self.exchange_among_many(key, old) | found,
        }
        found
    }

    #[cold]
    fn exchange_among_many(&mut self, key: u64, old: u64) -> bool {
        if self.len == self.few.len() + 1 {
            // Clearing takes as long as the set is large, so a huge one is not kept for long.
            let used = self.many.len();
            self.many.clear();
            self.many.shrink_to(4 * used + (1 << 14));
        }
        self.many.insert(old);
        self.many.contains(&key)
    }
}

/// How four keys differ from what they displaced.
#[derive(Clone, Copy)]
struct Four<S: Simd>(u64x4<S>);

impl<S: Simd> Four<S> {
    #[inline(always)]
    fn at(simd: S, differences: &[u64], at: usize) -> Self {
        Self(u64x4::from_slice(simd, &differences[at..at + 4]))
    }

    /// A bit for each that is not a repeat.
    #[inline(always)]
    fn firsts(self) -> usize {
        self.0.simd_eq(0).to_bitmask() as usize ^ 15
    }

    /// Which displaced another key of their own record.
    #[inline(always)]
    fn displacers(self) -> mask64x4<S> {
        (self.0 & SLOT_BITS).simd_eq(0) ^ self.0.simd_eq(0)
    }
}

/// Copies the keys of a run that are not repeats, after `kept` others. Returns how many there are,
/// and whether it has displacers.
#[inline(always)]
fn compact<S: Simd>(
    simd: S,
    (keys, differences): (&[u64; RUN], &[u64; RUN]),
    (kept, before): (usize, &mut [u32; RUN / STEP]),
    out: &mut [u64; RUN],
) -> (usize, bool) {
    let (mut count, mut displacers) = (0, mask64x4::splat(simd, false));
    for at in (0..RUN / 4).map(|four| 4 * four) {
        if at % STEP == 0 {
            before[at / STEP] = (kept + count) as u32;
        }
        let four = Four::at(simd, differences, at);
        displacers |= four.displacers();
        select(u64x4::from_slice(simd, &keys[at..at + 4]), four.firsts())
            .store_slice(&mut out[count..count + 4]);
        count += four.firsts().count_ones() as usize;
    }
    (count, displacers.any_true())
}

/// The table, reused from record to record.
#[derive(Default)]
pub struct Distinct {
    slots: Vec<u64>,
    /// Where the last record's table started, and the most slots used since they were cleared.
    start: usize,
    used: usize,
    /// How each key of the last batch differed from what it displaced. Zero marks a repeat.
    differences: Vec<u64>,
    /// For each step of keys, how many were kept before it.
    before: Vec<u32>,
    displaced: Displaced,
}

impl Distinct {
    /// Swaps in the keys of records that stop at `ends`. The last `ignored` of each are not its own.
    #[inline(always)]
    pub fn swap_in<S: Simd>(&mut self, simd: S, keys: &[u64], ends: &[u32], ignored: usize) {
        let len = ends.last().map_or(0, |&end| end as usize);
        let differences = scratch(&mut self.differences, len + PADDING);
        let longest = ranges(ends).map(|record| record.len()).max().unwrap_or(0);
        let wanted = (longest * 16).clamp(FEWEST_SLOTS, ROOMY_SLOTS).max(longest * 2);
        let mask = wanted.next_power_of_two() - 1;
        self.used = self.used.max(mask + FEWEST_SLOTS);
        let all_slots = scratch(&mut self.slots, self.used);
        for record in ranges(ends) {
            self.start = (self.start + 1) % FEWEST_SLOTS;
            if self.start == 0 {
                all_slots[..self.used].fill(0);
                self.used = mask + FEWEST_SLOTS;
            }
            let slots = &mut all_slots[self.start..][..=mask];
            let steps = record.start..record.start + record.len().next_multiple_of(STEP);
            let outputs = differences[steps.clone()].as_chunks_mut::<STEP>().0;
            for (keys, out) in keys[steps].as_chunks::<STEP>().0.iter().zip(outputs) {
                for half in [0, 4] {
                    let mut old = [0; 4];
                    for (old, &key) in old.iter_mut().zip(&keys[half..]) {
                        *old = std::mem::replace(&mut slots[key as usize & mask], key);
                    }
                    (u64x4::from_slice(simd, &old)
                        ^ u64x4::from_slice(simd, &keys[half..half + 4]))
                    .store_slice(&mut out[half..half + 4]);
                }
            }
            if ignored > 0 {
                let own = record.start + record.len().saturating_sub(ignored);
                differences[own..own + STEP].fill(0);
            }
        }
        differences[len..].fill(0);
    }

    /// Writes to the front of `firsts` each of the keys just swapped in that is not a repeat. At
    /// least eight more can be read after them.
    #[inline(always)]
    pub fn keep_firsts<S: Simd>(
        &mut self,
        simd: S,
        keys: &[u64],
        ends: &[u32],
        firsts: &mut Lists<u64>,
    ) {
        let len = (ends.last().map_or(0, |&end| end as usize) + 1).next_multiple_of(RUN);
        let out = scratch(&mut firsts.items, len + STEP);
        let before = scratch(&mut self.before, len / STEP);
        let runs = (keys[..len].as_chunks::<RUN>().0.iter())
            .zip(self.differences[..len].as_chunks_mut::<RUN>().0)
            .zip(before.as_chunks_mut::<{ RUN / STEP }>().0);
        let (mut kept, mut record) = (0, 0);
        self.displaced.len = 0;
        for (run, ((keys, differences), before)) in runs.enumerate() {
            let out: &mut [u64; RUN] = out[kept..].first_chunk_mut().expect("room was made");
            let (mut count, has_displacers) =
                compact(simd, (keys, differences), (kept, before), out);
            if has_displacers {
                std::hint::cold_path();
                // Hidden, or the optimiser would keep all of the run's vectors for this rare case.
                let (differences, mut displacers, mut has_repeats) =
                    (std::hint::black_box(differences), 0, false);
                for at in (0..RUN).step_by(4) {
                    displacers |= Four::at(simd, differences, at).displacers().to_bitmask() << at;
                }
                for at in set_bits(displacers).map(|at| at % RUN) {
                    while ends[record] as usize <= run * RUN + at {
                        record += 1;
                    }
                    if self.displaced.exchange(simd, record, keys[at], keys[at] ^ differences[at]) {
                        (differences[at], has_repeats) = (0, true);
                    }
                }
                if has_repeats {
                    count = compact(simd, (keys, differences), (kept, before), out).0;
                }
            }
            kept += count;
        }
        firsts.ends.resize(ends.len(), 0);
        for (kept, &end) in firsts.ends.iter_mut().zip(ends) {
            let (step, rest) = (end as usize / STEP, end as usize % STEP);
            let bits = self.firsts_of_step(simd, step) & ((1 << rest) - 1);
            *kept = self.before[step] + bits.count_ones();
        }
    }

    #[inline(always)]
    fn firsts_of_step<S: Simd>(&self, simd: S, step: usize) -> u8 {
        let differences = &self.differences[step * STEP..][..STEP];
        (Four::at(simd, differences, 0).firsts() | Four::at(simd, differences, 4).firsts() << 4)
            as u8
    }

    /// Writes to the front of `origins` where each key that was kept, of `len`, had been.
    #[inline(always)]
    pub fn find_origins<S: Simd>(&self, simd: S, len: usize, origins: &mut Vec<u32>) {
        let origins = scratch(origins, len + STEP);
        for step in 0..len.div_ceil(STEP) {
            let positions = positions_in_byte(simd, self.firsts_of_step(simd, step));
            (positions + (step * STEP) as u32)
                .store_slice(&mut origins[self.before[step] as usize..][..STEP]);
        }
    }
}
