//! Feature keys: 64-bit hashes of tokens and token sequences.
//!
//! Stored files hold these keys, so the functions here must never change. A token is hashed in
//! 16-byte pieces, padded with zeros, and a piece of zeros changes nothing. The tokeniser turns
//! white space into zeros, so a token can be hashed from its start to the next token's start.

use std::hint::select_unpredictable;

use crate::simd::Upcoming;

const PIECE: usize = 16;
// Each holds a byte that UTF-8 never has, so no text can cancel one to zero.
const SALT_LOW: u64 = 0xA3C1_59FD_6B8E_27D5;
const SALT_HIGH: u64 = 0xD6F9_4B73_8A2D_E597;

/// The most pieces that are hashed without asking how long a token is.
const MOST_EAGER: usize = 3;
/// Bytes that must be readable past the last token.
pub const PADDING: usize = MOST_EAGER * PIECE;

/// For each eight bytes of a token and each length of token, the bits that belong to it.
static KEEP: [[u64; PADDING + 1]; PADDING / 8] = {
    let mut masks = [[0; PADDING + 1]; PADDING / 8];
    let mut byte = 0;
    while byte < PADDING {
        let mut len = byte + 1;
        while len <= PADDING {
            masks[byte / 8][len] |= 0xFF << (byte % 8 * 8);
            len += 1;
        }
        byte += 1;
    }
    masks
};

#[inline(always)]
fn absorb(state: u64, [low, high]: [u64; 2]) -> u64 {
    let product = u128::from(low ^ SALT_LOW ^ state) * u128::from(high ^ SALT_HIGH);
    product as u64 ^ (product >> 64) as u64
}

#[inline(always)]
fn absorb_unless_empty(state: u64, piece: [u64; 2]) -> u64 {
    select_unpredictable(piece[0] | piece[1] == 0, state, absorb(state, piece))
}

/// The key of one token.
pub fn token_key(token: &[u8]) -> u64 {
    let (whole, rest) = token.as_chunks::<PIECE>();
    let mut last = [0; PIECE];
    last[..rest.len()].copy_from_slice(rest);
    let mut pieces = whole.iter().chain([&last]).map(|&piece| bytemuck::cast(piece));
    let first = absorb(0, pieces.next().unwrap_or_default());
    pieces.fold(first, absorb_unless_empty)
}

/// The key of a sequence, from that of all but its last token and that of its last.
#[inline(always)]
pub fn sequence_key(head: u64, last: u64) -> u64 {
    head.rotate_left(23).wrapping_add(last)
}

/// Scrambles a key, so that sums of scrambled keys tell sets apart.
#[inline(always)]
pub fn scramble(key: u64, salt: u64) -> u64 {
    absorb(salt, [key, 0])
}

/// `token_key` of `text[start..start + len]`, with no branch for up to `EAGER` pieces.
#[inline(always)]
pub fn span_key<const EAGER: usize>(text: &[u8], start: usize, len: usize) -> u64 {
    if len > EAGER * PIECE {
        return long_key(&text[start..start + len]);
    }
    let (words, _) = text[start..start + EAGER * PIECE].as_chunks::<8>();
    let word = |index: usize| u64::from_le_bytes(words[index]) & KEEP[index][len];
    let piece = |index: usize| [word(2 * index), word(2 * index + 1)];
    (1..EAGER).fold(absorb(0, piece(0)), |state, index| absorb_unless_empty(state, piece(index)))
}

#[cold]
fn long_key(token: &[u8]) -> u64 {
    token_key(token)
}

#[inline(always)]
fn fill<const EAGER: usize>(text: &[u8], starts: &[u32], keys: &mut [u64], upcoming: Upcoming) {
    let mut start = starts[0] as usize;
    let (key_runs, last_keys) = keys.as_chunks_mut::<8>();
    let (end_runs, last_ends) = starts[1..].as_chunks::<8>();
    for (keys, ends) in key_runs.iter_mut().zip(end_runs) {
        for line in 0..EAGER {
            upcoming.prefetch(start + 64 * line);
        }
        for (key, &end) in keys.iter_mut().zip(ends) {
            *key = span_key::<EAGER>(text, start, (end as usize).wrapping_sub(start));
            start = end as usize;
        }
    }
    for (key, &end) in last_keys.iter_mut().zip(last_ends) {
        *key = span_key::<EAGER>(text, start, end as usize - start);
        start = end as usize;
    }
}

/// Fills `keys[i]` with the key of `text[starts[i]..starts[i + 1]]`. This pass leaves the memory
/// bus idle, so it also fetches the `upcoming` input.
#[inline(always)]
pub fn span_keys(text: &[u8], starts: &[u32], keys: &mut [u64], upcoming: Upcoming) {
    // Where long tokens are common, hashing more bytes costs less than a mispredicted branch.
    match starts[keys.len()] as usize / keys.len().max(1) {
        0..7 => fill::<1>(text, starts, keys, upcoming),
        7..12 => fill::<2>(text, starts, keys, upcoming),
        _ => fill::<MOST_EAGER>(text, starts, keys, upcoming),
    }
}
