//! A long mask, and branch-free ways to use its set bits.

use fearless_simd::{mask64x4, prelude::*, u32x8, u64x4};

use crate::slices::scratch;

/// The positions of the set bits of every byte value.
static BIT_POSITIONS: [[u32; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut value = 0;
    while value < 256 {
        let (mut bits, mut count) = (value as u8, 0);
        while bits != 0 {
            table[value][count] = bits.trailing_zeros();
            bits &= bits - 1;
            count += 1;
        }
        value += 1;
    }
    table
};

/// A mask that knows how many bits are set before each of its words.
#[derive(Default)]
pub struct Mask {
    words: Vec<(u32, u64)>,
    len: usize,
    count: usize,
}

impl Mask {
    /// Makes a mask of `len` bits. `word` is asked for its words in order, up to and including the
    /// one in which bit `len` would be.
    #[inline(always)]
    pub fn fill(&mut self, len: usize, mut word: impl FnMut(usize) -> u64) {
        self.words.resize(len / 64 + 1, (0, 0));
        let mut count = 0;
        for (index, entry) in self.words.iter_mut().enumerate() {
            *entry = (count, word(index));
            count += entry.1.count_ones();
        }
        (self.len, self.count) = (len, count as usize);
    }

    /// How many bits are set.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Writes to the front of `out` the position of each set bit, and then the mask's length.
    #[inline(always)]
    pub fn positions<S: Simd>(&self, simd: S, out: &mut Vec<u32>) {
        let out = scratch(out, self.count + 64 + 8);
        let mut base = u32x8::splat(simd, 0);
        for &(before, bits) in &self.words {
            let out: &mut [u32; 64 + 8] =
                out[before as usize..].first_chunk_mut().expect("room was made");
            let mut written = 0;
            for byte in bits.to_le_bytes() {
                let positions = u32x8::from_slice(simd, &BIT_POSITIONS[usize::from(byte)]) + base;
                positions.store_slice(&mut out[written..written + 8]);
                written += byte.count_ones() as usize;
                base += 8;
            }
        }
        out[self.count] = self.len as u32;
    }

    /// Writes to the front of `out` the items whose bits are set. `items` fills all of the words.
    #[inline(always)]
    pub fn select<S: Simd>(&self, simd: S, items: &[u64], out: &mut Vec<u64>) {
        static LANES: [[i64; 4]; 16] = {
            let mut table = [[0; 4]; 16];
            let mut at = 0;
            while at < 64 {
                table[at / 4][at % 4] = -((at as i64 / 4) >> (at % 4) & 1);
                at += 1;
            }
            table
        };
        let out = scratch(out, self.count + 256 + 4);
        // One short record would use few of a word's lanes.
        if let (&[(_, bits)], ..=24) = (&self.words[..], self.len) {
            let mut written = 0;
            for (at, &item) in items[..self.len].iter().enumerate() {
                out[written] = item;
                written += (bits >> at & 1) as usize;
            }
            return;
        }
        for (&(before, bits), items) in self.words.iter().zip(items.as_chunks::<64>().0) {
            // With room for any `u8` offset, no store needs a bounds check.
            let out: &mut [u64; 256 + 4] =
                out[before as usize..].first_chunk_mut().expect("room was made");
            let mut written = 0u8;
            for (items, bits) in
                items.as_chunks::<16>().0.iter().zip(bytemuck::cast::<_, [u16; 4]>(bits))
            {
                for at in [0, 4, 8, 12] {
                    let wanted = mask64x4::from_slice(simd, &LANES[usize::from(bits) >> at & 15]);
                    let kept = u64x4::from_slice(simd, &items[at..at + 4]).compress(wanted);
                    kept.store_slice(&mut out[written.into()..][..4]);
                    written = written.wrapping_add(wanted.to_bitmask().count_ones() as u8);
                }
            }
        }
    }

    /// For each of `ends`, how many bits are set before it.
    #[inline(always)]
    pub fn ranks(&self, ends: &[u32], ranks: &mut Vec<u32>) {
        ranks.resize(ends.len(), 0);
        for (rank, &end) in ranks.iter_mut().zip(ends) {
            let (before, bits) = self.words[end as usize / 64];
            *rank = before + (bits & ((1 << (end % 64)) - 1)).count_ones();
        }
    }
}
