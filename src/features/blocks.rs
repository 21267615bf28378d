//! The tokeniser's vector passes. Text is handled in 64-byte blocks, with one mask bit per byte.

use fearless_simd::{mask8x32, prelude::*, u8x32, u8x64};

use crate::vector::simd::{bits_where, has_byte_shuffle};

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

/// Which bytes are among `members`, whose low four bits must differ.
#[inline(always)]
fn among<S: Simd, const N: usize>(bytes: u8x32<S>, members: &[u8; N]) -> mask8x32<S> {
    if !has_byte_shuffle(bytes.simd) {
        let mut found = mask8x32::splat(bytes.simd, false);
        for &member in members {
            found |= bytes.simd_eq(member);
        }
        return found;
    }
    // Only the member that has a byte's low bits can equal it.
    let mut by_low_bits: [u8; 32] = std::array::from_fn(|at| !at as u8);
    for &member in members {
        (by_low_bits[member as usize % 16], by_low_bits[member as usize % 16 + 16]) =
            (member, member);
    }
    u8x32::from_slice(bytes.simd, &by_low_bits).swizzle_dyn_within_blocks(bytes & 15).simd_eq(bytes)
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
    if simd.level().is_fallback() {
        return fold_ascii_plainly(block, folded);
    }
    let (mut word, mut space, mut wide) = (0, 0, 0);
    for at in [0, 32] {
        let bytes = u8x32::from_slice(simd, &block[at..at + 32]);
        // Letters are moved to the lowest signed values, where one comparison finds them.
        let is_letter = ((bytes | 0x20) + (0x80 - b'a')).cast_signed().simd_lt(i8::MIN + 26);
        let is_space = among(bytes, b" \t\n\x0B\x0C\r");
        let zeros = u8x32::splat(simd, 0);
        let small = bytes | is_letter.select(u8x32::splat(simd, 0x20), zeros);
        is_space.select(zeros, small).store_slice(&mut folded[at..at + 32]);
        word |= (is_letter | among(bytes, b"0123456789_")).to_bitmask() << at;
        space |= is_space.to_bitmask() << at;
        wide |= bytes.cast_signed().simd_lt(0).to_bitmask() << at;
    }
    (Shape { word, single: !(word | wide | space) }, wide)
}

#[inline(always)]
fn fold_ascii_plainly(block: &[u8; BLOCK], folded: &mut [u8; BLOCK]) -> (Shape, u64) {
    let is_space = |byte| (byte == b' ') | (b'\t'..=b'\r').contains(&byte);
    for (out, &byte) in folded.iter_mut().zip(block) {
        *out = if is_space(byte) { 0 } else { byte.to_ascii_lowercase() };
    }
    let word = bits_where(block, |byte| byte.is_ascii_alphanumeric() | (byte == b'_'));
    let wide = bits_where(block, |byte| !byte.is_ascii());
    (Shape { word, single: !(word | wide | bits_where(block, is_space)) }, wide)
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
