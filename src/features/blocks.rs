//! The tokeniser's vector passes. Text is handled in 64-byte blocks, with one mask bit per byte.

use std::ops::Range;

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

/// What else a block holds, as masks that are 0 if it has none.
#[derive(Clone, Copy, Default)]
pub struct Notes {
    /// Bytes that are not ASCII, which its shape leaves out.
    pub wide: u64,
    /// Slashes that may be in a URL.
    pub slashes: u64,
}

impl Notes {
    #[inline(always)]
    fn new(word: u64, wide: u64, slash: u64) -> Self {
        Self { wide, slashes: slash & ((word | slash) << 1 | 1) }
    }
}

/// Each block that a range of bytes touches, with a mask of those bytes.
#[inline]
pub fn masks(bytes: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (bytes.start / BLOCK..bytes.end.div_ceil(BLOCK)).map(move |block| {
        let before = bytes.start.saturating_sub(block * BLOCK);
        let after = ((block + 1) * BLOCK).saturating_sub(bytes.end);
        (block, (u64::MAX << before) & (u64::MAX >> after))
    })
}

/// Makes some bytes white space.
#[inline]
pub fn blank(folded: &mut [u8], shapes: &mut [Shape], bytes: Range<usize>) {
    for (block, mask) in masks(bytes.clone()) {
        shapes[block].word &= !mask;
        shapes[block].single &= !mask;
    }
    folded[bytes].fill(0);
}

/// Makes some bytes part of one word.
pub fn join(shapes: &mut [Shape], bytes: Range<usize>) {
    for (block, mask) in masks(bytes) {
        shapes[block].word |= mask;
        shapes[block].single &= !mask;
    }
}

/// The end of the word that has the byte at `at`. The text ends with white space.
#[inline]
pub fn word_end(shapes: &[Shape], mut at: usize) -> usize {
    loop {
        let len = (shapes[at / BLOCK].word >> (at % BLOCK)).trailing_ones() as usize;
        at += len;
        if len == 0 || !at.is_multiple_of(BLOCK) {
            return at;
        }
    }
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

/// Lower-cases a block's ASCII and zeroes its white space.
#[inline(always)]
pub fn fold_ascii<S: Simd>(
    simd: S,
    block: &[u8; BLOCK],
    folded: &mut [u8; BLOCK],
) -> (Shape, Notes) {
    if simd.level().is_fallback() {
        return fold_ascii_plainly(block, folded);
    }
    let (mut word, mut space, mut wide, mut slash) = (0, 0, 0, 0);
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
        slash |= bytes.simd_eq(b'/').to_bitmask() << at;
    }
    (Shape { word, single: !(word | wide | space) }, Notes::new(word, wide, slash))
}

#[inline(always)]
fn fold_ascii_plainly(block: &[u8; BLOCK], folded: &mut [u8; BLOCK]) -> (Shape, Notes) {
    let is_space = |byte| (byte == b' ') | (b'\t'..=b'\r').contains(&byte);
    for (out, &byte) in folded.iter_mut().zip(block) {
        *out = if is_space(byte) { 0 } else { byte.to_ascii_lowercase() };
    }
    let word = bits_where(block, |byte| byte.is_ascii_alphanumeric() | (byte == b'_'));
    let wide = bits_where(block, |byte| !byte.is_ascii());
    let notes = Notes::new(word, wide, bits_where(block, |byte| byte == b'/'));
    (Shape { word, single: !(word | wide | bits_where(block, is_space)) }, notes)
}

/// For ready-made features: zeroes the newlines between their names, and changes nothing else.
#[inline(always)]
pub fn fold_verbatim<S: Simd>(
    simd: S,
    block: &[u8; BLOCK],
    folded: &mut [u8; BLOCK],
) -> (Shape, Notes) {
    let bytes = u8x64::from_slice(simd, block);
    let newline = bytes.simd_eq(b'\n');
    newline.select(u8x64::splat(simd, 0), bytes).store_slice(folded);
    (Shape { word: !newline.to_bitmask(), single: 0 }, Notes::default())
}
