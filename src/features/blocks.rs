//! The tokeniser's vector passes. Text is handled in 64-byte blocks, with one mask bit per byte.

use fearless_simd::{prelude::*, u8x64, u32x8};

/// Bytes in a block.
pub const BLOCK: usize = 64;

/// Where a block's tokens are.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    /// Bytes of words. A run of them is one token.
    pub word: u64,
    /// First bytes of all other tokens.
    pub single: u64,
}

#[inline(always)]
fn within<S: Simd>(bytes: u8x64<S>, first: u8, last: u8) -> <u8x64<S> as SimdBase<S>>::Mask {
    (bytes - first).simd_le(last - first)
}

/// The bytes that have the one-bit `flag`.
#[inline(always)]
pub fn with_flag<S: Simd>(bytes: u8x64<S>, flag: u8) -> u64 {
    (bytes & flag).simd_eq(flag).to_bitmask()
}

/// Lower-cases a block's ASCII and zeroes its white space. Also returns its non-ASCII bytes,
/// which the shape leaves out.
#[inline(always)]
pub fn fold_ascii<S: Simd>(simd: S, block: &[u8; BLOCK], folded: &mut [u8; BLOCK]) -> (Shape, u64) {
    let bytes = u8x64::from_slice(simd, block);
    let small = bytes | 0x20;
    let letter = within(small, b'a', b'z');
    let word = (letter | within(bytes, b'0', b'9') | bytes.simd_eq(b'_')).to_bitmask();
    let space = within(bytes, b'\t', b'\r') | bytes.simd_eq(b' ');
    space.select(u8x64::splat(simd, 0), letter.select(small, bytes)).store_slice(folded);
    let wide = with_flag(bytes, 0x80);
    (Shape { word, single: !(word | wide | space.to_bitmask()) }, wide)
}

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

/// Room that `list_positions` needs in its output.
pub const POSITIONS_ROOM: usize = BLOCK + 8;

/// Writes `base` plus the position of each set bit to the front of `out`, without a branch.
#[inline(always)]
pub fn list_positions<S: Simd>(simd: S, bits: u64, base: u32, out: &mut [u32; POSITIONS_ROOM]) {
    let mut base = u32x8::splat(simd, base);
    let mut count = 0;
    for byte in bits.to_le_bytes() {
        let positions = u32x8::from_slice(simd, &BIT_POSITIONS[usize::from(byte)]) + base;
        positions.store_slice(&mut out[count..count + 8]);
        count += byte.count_ones() as usize;
        base += 8;
    }
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}
