//! The lookup table from a feature's key to its row: one cache line, one vector comparison.
//!
//! A key's top 32 bits choose its home bucket and its low 32 bits are its fingerprint, so an
//! unknown feature passes for a known one about once in a billion lookups.

mod build;

use std::cell::Cell;

use bytemuck::{Pod, Zeroable};
use fearless_simd::{prelude::*, u32x8};

pub use self::build::build;
use crate::vector::simd::{prefetch, set_bits};

/// Lanes in a bucket. A feature's number is its bucket's times this, plus its lane.
pub const LANES: usize = 8;
/// The last lane holds no feature. It is where a failed search ends up, which saves a branch.
const MISS: usize = LANES - 1;
/// In the last lane: some key that passed this bucket is in a later one.
const SPILLED: u32 = u32::MAX;
/// The row of an unknown feature, and of a free lane.
pub const NO_ROW: u32 = 0;
/// Keys are looked up this many at a time.
const STEP: usize = 8;
/// After this many steps, spilled keys are followed up while their homes are still in cache.
const RUN: usize = 128;
const WORDS: usize = size_of::<Bucket>() / 8;
/// How many keys ahead a bucket is fetched, from a table that stays in cache and from a larger one.
const AHEAD: [usize; 2] = [16, 64];
const CACHED_BYTES: usize = 8 << 20;
/// Room that `find_rows` needs past the last row.
pub const PADDING: usize = 64 + AHEAD[1];

/// Seven features. The last fingerprint is a filter with a bit set for each spilled key.
#[repr(C, align(64))]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Bucket {
    fingerprints: [u32; LANES],
    pub rows: [u32; LANES],
}

#[inline(always)]
fn home(key: u64, buckets: usize) -> usize {
    (((key >> 32) * buckets as u64) >> 32) as usize
}

#[inline(always)]
fn filter_bit(key: u64) -> u32 {
    1 << (key % 32)
}

impl Bucket {
    /// The row of a fingerprint: the least of those that match, or else the last lane's.
    #[inline(always)]
    fn row_of<S: Simd>(&self, simd: S, fingerprint: u32) -> u32 {
        let lanes = u32x8::from_slice(simd, &self.fingerprints).simd_eq(fingerprint).to_bitmask();
        if lanes & lanes.wrapping_sub(1) == 0 {
            return self.rows[(lanes | 1 << MISS).trailing_zeros() as usize % LANES];
        }
        std::hint::cold_path();
        let rows = set_bits(lanes | 1 << MISS).map(|lane| self.rows[lane % LANES]);
        rows.filter(|&row| row != NO_ROW).min().unwrap_or(NO_ROW)
    }
}

/// The bucket that has a key, and its row, which is `NO_ROW` if it is unknown.
#[inline(always)]
fn search<S: Simd>(simd: S, buckets: &[Bucket], key: u64) -> (usize, u32) {
    let mut at = home(key, buckets.len());
    for _ in 0..buckets.len() {
        match buckets[at].row_of(simd, key as u32) {
            SPILLED if buckets[at].fingerprints[MISS] & filter_bit(key) == 0 => break,
            SPILLED => at = if at + 1 == buckets.len() { 0 } else { at + 1 },
            row => return (at, row),
        }
    }
    (0, NO_ROW)
}

/// A feature's row, which is `NO_ROW` if it is unknown.
#[inline(always)]
pub fn find<S: Simd>(simd: S, buckets: &[Bucket], key: u64) -> u32 {
    search(simd, buckets, key).1
}

/// A feature's number, if it is known.
#[inline(always)]
pub fn number_of<S: Simd>(simd: S, buckets: &[Bucket], key: u64) -> Option<usize> {
    let (at, row) = search(simd, buckets, key);
    let Bucket { fingerprints, rows } = &buckets[at];
    let is_it = |&lane: &usize| (fingerprints[lane], rows[lane]) == (key as u32, row);
    (0..MISS).find(is_it).filter(|_| row != NO_ROW).map(|lane| at * LANES + lane)
}

/// The row of the feature with this number.
pub fn row_of(buckets: &[Bucket], feature: usize) -> u32 {
    let lane = feature % LANES;
    buckets.get(feature / LANES).filter(|_| lane != MISS).map_or(NO_ROW, |bucket| bucket.rows[lane])
}

/// What `Bucket::row_of` gives for each key in its bucket.
#[inline(always)]
fn rows_of_step<S: Simd>(simd: S, buckets: [&Bucket; STEP], keys: &[u64; STEP]) -> [u32; STEP] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        return crate::vector::avx2::rows_of_step(avx2, buckets.map(bytemuck::cast_ref), keys);
    }
    let mut rows = [NO_ROW; STEP];
    for at in 0..STEP {
        rows[at] = buckets[at].row_of(simd, keys[at] as u32);
    }
    rows
}

/// Writes each key's home, as an offset in 8-byte words, which the processor scales for free.
#[inline(always)]
fn find_homes<S: Simd>(simd: S, buckets: usize, keys: &[u64], offsets: &mut [u32]) {
    // Hidden from the optimiser, which would otherwise forget that a 32-bit multiply is enough.
    let len = u64::from(std::hint::black_box(buckets as u32));
    let (steps, rest) = keys.as_chunks::<STEP>();
    for (keys, offsets) in steps.iter().zip(offsets.as_chunks_mut::<STEP>().0) {
        let mut products = [0; STEP];
        for at in 0..STEP {
            products[at] = (keys[at] >> 32) * len;
        }
        let halves: [[u32; STEP]; 2] = bytemuck::cast(products);
        let homes = u32x8::from_slice(simd, &halves[0]).unzip_high(halves[1]);
        (homes * WORDS as u32).store_slice(offsets);
    }
    for (offset, &key) in offsets[keys.len() - rest.len()..].iter_mut().zip(rest) {
        *offset = (home(key, buckets) * WORDS) as u32;
    }
}

/// Finds each key's row, with many cache misses in flight at once. `rows` is padded.
///
/// The middle pass is the engine's hottest loop, so all that can be done on whole vectors is done
/// before or after it.
#[inline(always)]
#[allow(unsafe_code)]
pub fn find_rows<S: Simd>(simd: S, buckets: &[Bucket], keys: &[u64], rows: &mut [u32]) {
    assert!(
        (1..=u32::MAX as usize / WORDS).contains(&buckets.len())
            && rows.len() >= keys.len() + PADDING
    );
    // One short record is done before the passes would be set up.
    if keys.len() < 32 {
        keys.iter().for_each(|&key| prefetch(buckets, home(key, buckets.len())));
        for (row, &key) in rows.iter_mut().zip(keys) {
            *row = find(simd, buckets, key);
        }
        return;
    }
    let words: &[u64] = bytemuck::cast_slice(buckets);
    find_homes(simd, buckets.len(), keys, rows);
    rows[keys.len()..][..PADDING].fill(NO_ROW);
    let ahead = AHEAD[usize::from(size_of_val(buckets) > CACHED_BYTES)];
    for &offset in &rows[..ahead] {
        prefetch(words, offset as usize);
    }

    let (steps, rest) = keys.as_chunks::<STEP>();
    let cells = Cell::from_mut(&mut *rows).as_slice_of_cells();
    for (steps, first) in steps.chunks(RUN).zip((0..).step_by(RUN * STEP)) {
        let (rows, later) =
            (cells[first..].as_chunks::<STEP>().0, cells[first + ahead..].as_chunks::<STEP>().0);
        let (mut spills, mut count) = ([(0, 0); RUN], 0);
        for (step, (keys, (rows, later))) in steps.iter().zip(rows.iter().zip(later)).enumerate() {
            let mut homes = [&buckets[0]; STEP];
            for at in 0..STEP {
                prefetch(words, later[at].get() as usize);
                // SAFETY: `find_homes` wrote this entry and nothing has replaced it. It is the
                // offset of a `home`, which is below the number of buckets.
                homes[at] =
                    unsafe { &*words.as_ptr().add(rows[at].get() as usize).cast::<Bucket>() };
            }
            let found = rows_of_step(simd, homes, keys);
            rows.iter().zip(found).for_each(|(out, row)| out.set(row));
            let spilled = u32x8::from_slice(simd, &found).simd_eq(SPILLED).to_bitmask();
            spills[count % RUN] = (step as u8, spilled as u8);
            count += usize::from(spilled != 0);
        }
        for &(step, spilled) in &spills[..count] {
            for at in set_bits(spilled.into()).map(|at| first + usize::from(step) * STEP + at) {
                cells[at].set(find(simd, buckets, keys[at]));
            }
        }
    }
    for (row, &key) in rows[steps.len() * STEP..].iter_mut().zip(rest) {
        *row = find(simd, buckets, key);
    }
}
