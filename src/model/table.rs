//! The lookup table from a feature's key to its row: one cache line, one vector comparison.
//!
//! A key's top 32 bits choose its home bucket and its low 32 bits are its fingerprint, so an
//! unknown feature passes for a known one about once in a billion lookups.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{prelude::*, u32x8, u32x16};

use crate::Result;
use crate::learn::weights::Features;
use crate::simd::{prefetch, set_bits};
use crate::store::{Area, Budget, working_bytes};

/// Lanes in a bucket. A feature's number is its bucket's times this, plus its lane.
pub const LANES: usize = 8;
/// The last lane holds no feature. It is where a failed search ends up, which saves a branch.
const MISS: usize = LANES - 1;
/// In the last lane: some key that passed this bucket is in a later one.
const SPILLED: u32 = u32::MAX;
/// The row of an unknown feature, and of a free lane.
pub const NO_ROW: u32 = 0;
const FEATURES_PER_BUCKET: usize = 4;
/// The same where size matters more than speed.
const FEATURES_PER_COMPACT_BUCKET: usize = 6;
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
    // One short record is done before the passes would be set up.
    if keys.len() < PREFETCH_AHEAD {
        keys.iter().for_each(|&key| prefetch(buckets, home(key, buckets.len())));
        for (row, &key) in rows.iter_mut().zip(keys) {
            *row = find(simd, buckets, key).1;
        }
        return;
    }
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

/// Puts a feature in the first bucket that has room, and marks those that it passes.
fn place<'a>(buckets: impl Iterator<Item = &'a mut Bucket>, key: u64, row: u32) -> bool {
    for bucket in buckets {
        if let Some(lane) = bucket.rows[..MISS].iter().position(|&row| row == NO_ROW) {
            bucket.put(lane, key, row);
            return true;
        }
        bucket.rows[MISS] = SPILLED;
        bucket.fingerprints[MISS] |= filter_bit(key);
    }
    false
}

/// Builds a table. `stored` gives each row number its stored form.
pub fn build(
    budget: &Budget,
    features: &Features,
    stored: &[u32],
    is_compact: bool,
) -> Result<Area> {
    let runs = &features.runs;
    let len = features.len
        / if is_compact { FEATURES_PER_COMPACT_BUCKET } else { FEATURES_PER_BUCKET }
        + 1;
    let mut area = Area::new::<Bucket>(budget, len)?;
    let starts: Vec<usize> = (0..=runs.len()).map(|run| run * len / runs.len()).collect();
    let left_over = area.fill(&starts, working_bytes(runs), |run, buckets: &mut [Bucket]| {
        let (features, mut moved) = (runs[run].get()?, Vec::new());
        let home = |key| home(key, len) - starts[run];
        // Keys rise, so the features of a bucket come together.
        let (mut last, mut lane, mut held) = (0, 0, [(0, 0); MISS]);
        for (&key, &number) in features.keys.iter().zip(&features.rows) {
            let at = home(key);
            lane = std::hint::select_unpredictable(std::mem::replace(&mut last, at) == at, lane, 0);
            let Some(bucket) = buckets.get_mut(at) else {
                moved.push((number, key));
                continue;
            };
            let mut into = lane;
            if lane == MISS {
                // The least used feature moves on, so that spills are seldom looked up.
                into = (0..MISS).max_by_key(|&lane| held[lane]).unwrap_or(0);
                moved.push(held[into].max((number, key)));
                if held[into] < (number, key) {
                    continue;
                }
            }
            held[into] = (number, key);
            bucket.put(into, key, stored[number as usize]);
            lane = (lane + 1).min(MISS);
        }
        moved.retain(|&(number, key)| {
            !place(buckets[home(key)..].iter_mut(), key, stored[number as usize])
        });
        Ok(moved)
    })?;
    for (number, key) in left_over.into_iter().flatten() {
        let (before, from_home) = area.items::<Bucket>().split_at_mut(home(key, len));
        place(from_home.iter_mut().chain(before), key, stored[number as usize]);
    }
    Ok(area)
}
