//! A long mask, and branch-free ways to use its set bits.

use fearless_simd::{prelude::*, u32x8, u64x4};

use crate::vector::slices::scratch;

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

/// The positions of a byte's set bits, in the first lanes.
#[inline(always)]
pub fn positions_in_byte<S: Simd>(simd: S, bits: u8) -> u32x8<S> {
    u32x8::from_slice(simd, &BIT_POSITIONS[usize::from(bits)])
}

/// Moves the items whose bits are set, of the low four, to the first lanes.
#[inline(always)]
pub fn select<S: Simd>(items: u64x4<S>, bits: usize) -> u64x4<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = items.simd.level().as_avx2() {
        // An item is two lanes of 32 bits, so each bit is doubled.
        const DOUBLED: [u8; 16] =
            [0, 3, 12, 15, 48, 51, 60, 63, 192, 195, 204, 207, 240, 243, 252, 255];
        static ORDERS: [[u32; 8]; 16] = {
            let (mut table, mut bits) = ([[0; 8]; 16], 0);
            while bits < 16 {
                table[bits] = BIT_POSITIONS[DOUBLED[bits] as usize];
                bits += 1;
            }
            table
        };
        let moved = crate::vector::avx2::permute(avx2, items.to_array(), &ORDERS[bits]);
        return u64x4::from_slice(items.simd, &moved);
    }
    let (all, order) = (items.to_array(), &BIT_POSITIONS[bits]);
    u64x4::from_fn(items.simd, |lane| all[order[lane] as usize % 4])
}

/// A mask that knows how many bits are set before each of its words.
#[derive(Default)]
pub struct Mask {
    words: Vec<(u32, u64)>,
    count: usize,
}

impl Mask {
    /// Makes a mask of `len` bits from its `words`, up to and including the one in which bit `len`
    /// would be. Writes to the front of `positions` where each set bit is, and then `len`.
    #[inline(always)]
    pub fn fill<S: Simd>(
        &mut self,
        simd: S,
        len: usize,
        words: impl Iterator<Item = u64>,
        positions: &mut Vec<u32>,
    ) {
        self.words.resize(len / 64 + 1, (0, 0));
        let positions = scratch(positions, len + 64 + 8);
        let (mut count, mut base) = (0, u32x8::splat(simd, 0));
        for (entry, bits) in self.words.iter_mut().zip(words) {
            *entry = (count as u32, bits);
            let out: &mut [u32; 64 + 8] =
                positions[count..].first_chunk_mut().expect("room was made");
            let mut written = 0;
            for byte in bits.to_le_bytes() {
                (positions_in_byte(simd, byte) + base).store_slice(&mut out[written..written + 8]);
                written += byte.count_ones() as usize;
                base += 8;
            }
            count += written;
        }
        (positions[count], self.count) = (len as u32, count);
    }

    /// How many bits are set.
    pub fn count(&self) -> usize {
        self.count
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
