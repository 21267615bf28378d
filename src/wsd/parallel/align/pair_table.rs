//! Counts of pairs of numbers, laid out to be looked up many times.
//!
//! Each first number has a row of buckets, and the second number picks one of them. So a sentence's
//! lookups for a rare word all fall in one cache line, and a lookup is one comparison of vectors.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{prelude::*, u32x8};

const LANES: usize = 8;
/// The last lane holds nothing. It is where a failed search ends up, which saves a branch.
const MISS: usize = LANES - 1;
/// At this load a few pairs in a thousand find their bucket full. Those have the least counts.
const PAIRS_PER_BUCKET: usize = 3;

#[repr(C, align(64))]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Bucket {
    seconds: [u32; LANES],
    counts: [f32; LANES],
}

const EMPTY: Bucket = Bucket { seconds: [u32::MAX; LANES], counts: [0.0; LANES] };

/// Where a first number's buckets are. The default is a row with no pairs.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Row {
    start: u32,
    len: u32,
}

#[derive(Clone, Default)]
pub struct PairTable {
    pub buckets: Vec<Bucket>,
}

#[inline(always)]
fn home(second: u32, buckets: usize) -> usize {
    ((u64::from(second.wrapping_mul(0x9E37_79B9)) * buckets as u64) >> 32) as usize
}

impl Row {
    /// The same row, after this many buckets have been put before its table's.
    pub fn after(self, buckets: usize) -> Self {
        Self { start: self.start + buckets as u32, ..self }
    }
}

impl PairTable {
    /// Adds a row of distinct second numbers with their counts.
    pub fn push(&mut self, pairs: &mut [(u32, f32)]) -> Row {
        pairs.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let start = self.buckets.len();
        let len = if pairs.len() <= MISS { 1 } else { pairs.len().div_ceil(PAIRS_PER_BUCKET) };
        self.buckets.resize(start + len, EMPTY);
        for &(second, count) in &*pairs {
            let bucket = &mut self.buckets[start + home(second, len)];
            if let Some(lane) = bucket.seconds[..MISS].iter().position(|&it| it == u32::MAX) {
                (bucket.seconds[lane], bucket.counts[lane]) = (second, count);
            }
        }
        Row { start: start as u32, len: len as u32 }
    }

    /// Writes the count of each of `seconds` in a row.
    #[inline(always)]
    pub fn find_all<S: Simd>(&self, simd: S, row: Row, seconds: &[u32], counts: &mut [f32]) {
        let buckets = self.buckets.get(row.start as usize..row.start as usize + row.len as usize);
        let buckets = buckets.filter(|buckets| !buckets.is_empty()).unwrap_or(&[EMPTY]);
        for (&second, count) in seconds.iter().zip(counts) {
            let bucket = &buckets[home(second, buckets.len())];
            let matches = u32x8::from_slice(simd, &bucket.seconds).simd_eq(second).to_bitmask();
            *count = bucket.counts[(matches as u32 | 1 << MISS).trailing_zeros() as usize % LANES];
        }
    }
}
