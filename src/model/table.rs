//! The lookup table from a feature's key to its row: one cache line, one vector comparison.
//!
//! A key's top 32 bits choose its home bucket and its low 32 bits are its fingerprint, so an
//! unknown feature passes for a known one about once in a billion lookups.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{prelude::*, u32x8, u32x16};
use rayon::prelude::*;

use crate::simd::{prefetch, set_bits};

/// Lanes in a bucket. A feature's number is its bucket's times this, plus its lane.
pub const LANES: usize = 8;
/// The last lane holds no feature. It is where a failed search ends up, which saves a branch.
const MISS: usize = LANES - 1;
/// In the last lane: some key that passed this bucket is in a later one.
const SPILLED: u32 = u32::MAX;
/// The row of an unknown feature, and of a free lane.
pub const NO_ROW: u32 = 0;
const FEATURES_PER_BUCKET: usize = 4;
const PREFETCH_AHEAD: usize = 32;
/// Room that `find_rows` needs past the last row.
pub const PADDING: usize = 64 + PREFETCH_AHEAD;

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
    #[inline(always)]
    fn lane_of<S: Simd>(&self, simd: S, fingerprint: u32) -> usize {
        let matches = u32x8::from_slice(simd, &self.fingerprints).simd_eq(fingerprint);
        (matches.to_bitmask() as u32 | u32::MAX << MISS).trailing_zeros() as usize
    }

    fn put(&mut self, lane: usize, key: u64, row: u32) {
        (self.fingerprints[lane], self.rows[lane]) = (key as u32, row);
    }
}

/// A feature's number and row. The row is `NO_ROW` if it is unknown.
#[inline(always)]
pub fn find<S: Simd>(simd: S, buckets: &[Bucket], key: u64) -> (usize, u32) {
    let mut at = home(key, buckets.len());
    let mut probes = 0;
    loop {
        let bucket = &buckets[at];
        let lane = bucket.lane_of(simd, key as u32);
        if bucket.rows[lane] != SPILLED {
            return (at * LANES + lane, bucket.rows[lane]);
        }
        probes += 1;
        if bucket.fingerprints[MISS] & filter_bit(key) == 0 || probes == buckets.len() {
            return (0, NO_ROW);
        }
        at = if at + 1 == buckets.len() { 0 } else { at + 1 };
    }
}

/// The row of the feature with this number.
pub fn row_of(buckets: &[Bucket], feature: usize) -> u32 {
    let lane = feature % LANES;
    buckets.get(feature / LANES).filter(|_| lane != MISS).map_or(NO_ROW, |bucket| bucket.rows[lane])
}

/// Finds each key's row, with many cache misses in flight at once. `rows` is padded.
///
/// The middle pass is the engine's hottest loop, so all that can be done on whole vectors is done
/// before or after it.
#[inline(always)]
#[allow(unsafe_code)]
pub fn find_rows<S: Simd>(simd: S, buckets: &[Bucket], keys: &[u64], rows: &mut [u32]) {
    // A bucket's offset in 8-byte words fits 32 bits, and the processor scales it for free.
    const WORDS: usize = size_of::<Bucket>() / 8;
    assert!(
        (1..=u32::MAX as usize / WORDS).contains(&buckets.len())
            && rows.len() >= keys.len() + PADDING
    );
    let words: &[u64] = bytemuck::cast_slice(buckets);
    // Hidden from the optimiser, which would otherwise forget that a 32-bit multiply is enough.
    let len = std::hint::black_box(buckets.len() as u32);
    for (row, &key) in rows.iter_mut().zip(keys) {
        *row = (home(key, len as usize) * WORDS) as u32;
    }
    rows[keys.len()..].fill(NO_ROW);
    for &offset in &rows[..PREFETCH_AHEAD] {
        prefetch(words, offset as usize);
    }

    let (runs, rest) = keys.as_chunks::<8>();
    for (run, keys) in runs.iter().enumerate() {
        let rows: &mut [u32; 8 + PREFETCH_AHEAD] =
            rows[run * 8..].first_chunk_mut().expect("padded");
        for at in 0..8 {
            prefetch(words, rows[at + PREFETCH_AHEAD] as usize);
            // SAFETY: the first pass wrote this entry and nothing has replaced it. It is the offset
            // of a `home`, which is below the number of buckets.
            let bucket = unsafe { &*words.as_ptr().add(rows[at] as usize).cast::<Bucket>() };
            let [fingerprint, _] = bytemuck::cast_ref::<_, [u32; 2]>(&keys[at]);
            rows[at] = bucket.rows[bucket.lane_of(simd, *fingerprint)];
        }
    }
    rows[runs.len() * 8..][..rest.len()].fill(SPILLED);

    for (rows, keys) in rows.as_chunks_mut::<64>().0.iter_mut().zip(keys.chunks(64)) {
        let mut spilled = 0;
        for at in (0..64).step_by(16) {
            spilled |=
                u32x16::from_slice(simd, &rows[at..at + 16]).simd_eq(SPILLED).to_bitmask() << at;
        }
        for at in set_bits(spilled) {
            rows[at] = find(simd, buckets, keys[at]).1;
        }
    }
}

/// Builds a table from runs of keys that are in order through them. `stored` gives each row
/// number its stored form.
pub fn build(runs: &[Vec<(u64, u32)>], stored: &[u32]) -> Vec<Bucket> {
    const STRETCH: usize = 1 << 12;
    let len = runs.iter().map(Vec::len).sum::<usize>() / FEATURES_PER_BUCKET + 1;
    let mut buckets: Vec<Bucket> = rayon::iter::repeat_n(Bucket::zeroed(), len).collect();

    let fill = |(stretch, buckets): (usize, &mut [Bucket])| {
        let first = stretch * STRETCH;
        let (mut spilled, mut used) = (Vec::new(), vec![0u8; buckets.len()]);
        let mut numbers = vec![[0; MISS]; buckets.len()];
        let mut keys = vec![[0; MISS]; buckets.len()];
        for run in runs {
            let before = |limit: usize| run.partition_point(|&(key, _)| home(key, len) < limit);
            for &(key, number) in &run[before(first)..before(first + buckets.len())] {
                let at = home(key, len) - first;
                let mut lane = usize::from(used[at]);
                if lane < MISS {
                    used[at] += 1;
                } else {
                    // The least used feature moves on, so that spills are seldom looked up.
                    lane = (0..MISS).max_by_key(|&lane| numbers[at][lane]).unwrap_or(0);
                    let rarest = (keys[at][lane], numbers[at][lane]);
                    spilled.push(if rarest.1 > number { rarest } else { (key, number) });
                    if rarest.1 <= number {
                        continue;
                    }
                }
                (keys[at][lane], numbers[at][lane]) = (key, number);
                buckets[at].put(lane, key, stored[number as usize]);
            }
        }
        spilled
    };
    let spilled: Vec<_> = buckets.par_chunks_mut(STRETCH).enumerate().flat_map_iter(fill).collect();
    for (key, number) in spilled {
        let mut at = home(key, len);
        while buckets[at].rows[MISS - 1] != NO_ROW {
            buckets[at].rows[MISS] = SPILLED;
            buckets[at].fingerprints[MISS] |= filter_bit(key);
            at = (at + 1) % len;
        }
        let lane = buckets[at].rows.iter().take_while(|&&row| row != NO_ROW).count();
        buckets[at].put(lane, key, stored[number as usize]);
    }
    buckets
}
