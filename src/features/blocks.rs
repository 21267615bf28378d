//! The tokeniser's vector passes. Text is handled in 64-byte blocks, with one mask bit per byte.

use fearless_simd::{prelude::*, u8x64};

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
/// For ready-made features: zeroes the newlines between their names, and changes nothing else.
#[inline(always)]
pub fn fold_verbatim<S: Simd>(
    simd: S,
    block: &[u8; BLOCK],
    folded: &mut [u8; BLOCK],
) -> (Shape, u64) {
    let bytes = u8x64::from_slice(simd, block);
    let newline = bytes.simd_eq(b'\n');
    newline.select(u8x64::splat(simd, 0), bytes).store_slice(folded);
    (Shape { word: !newline.to_bitmask(), single: 0 }, 0)
}
