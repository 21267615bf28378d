//! Feature keys: 64-bit hashes of tokens and token sequences.
//!
//! Stored files hold these keys, so the functions here must never change. A token is hashed in
//! 16-byte pieces, padded with zeros, and a piece of zeros changes nothing. The tokeniser turns
//! white space into zeros, so a token can be hashed from its start to the next token's start.

use std::hint::select_unpredictable;

const PIECE: usize = 16;
// Each holds a byte that UTF-8 never has, so no text can cancel one to zero.
const SALT_LOW: u64 = 0xA3C1_59FD_6B8E_27D5;
const SALT_HIGH: u64 = 0xD6F9_4B73_8A2D_E597;
const SEQUENCE: u64 = 0x9E37_79B9_7F4A_7C15;

/// The most pieces that are hashed without asking how long a token is.
const MOST_EAGER: usize = 3;
/// Bytes that must be readable past the last token.
pub const PADDING: usize = MOST_EAGER * PIECE;

/// Ones and then zeros: a window onto it keeps the leading bytes of a token.
static KEEP: [u8; 2 * PADDING] = {
    let mut bytes = [0; 2 * PADDING];
    let mut i = 0;
    while i < PADDING {
        bytes[i] = 0xFF;
        i += 1;
    }
    bytes
};

#[inline(always)]
fn absorb(state: u64, piece: u128) -> u64 {
    let low = piece as u64 ^ SALT_LOW ^ state;
    let product = u128::from(low) * u128::from((piece >> 64) as u64 ^ SALT_HIGH);
    product as u64 ^ (product >> 64) as u64
}

#[inline(always)]
fn absorb_unless_empty(state: u64, piece: u128) -> u64 {
    select_unpredictable(piece == 0, state, absorb(state, piece))
}

#[inline(always)]
fn piece_at(bytes: &[u8], at: usize) -> u128 {
    u128::from_le_bytes(*bytes[at..].first_chunk().expect("the text is padded"))
}

/// The key of one token.
pub fn token_key(token: &[u8]) -> u64 {
    let mut pieces = token.chunks(PIECE).map(|bytes| {
        let mut piece = [0; PIECE];
        piece[..bytes.len()].copy_from_slice(bytes);
        u128::from_le_bytes(piece)
    });
    let first = absorb(0, pieces.next().unwrap_or(0));
    pieces.fold(first, absorb_unless_empty)
}

/// The key of a sequence, from that of all but its last token and that of its last.
#[inline(always)]
pub fn sequence_key(head: u64, last: u64) -> u64 {
    head.wrapping_mul(SEQUENCE).wrapping_add(last)
}

/// Scrambles a key, so that sums of scrambled keys tell sets apart.
#[inline(always)]
pub fn scramble(key: u64, salt: u64) -> u64 {
    absorb(salt, u128::from(key))
}

/// `token_key` of `text[start..start + len]`, with no branch for up to `EAGER` pieces.
#[inline(always)]
pub fn span_key<const EAGER: usize>(text: &[u8], start: usize, len: usize) -> u64 {
    if len > EAGER * PIECE {
        return long_key(&text[start..start + len]);
    }
    let bytes = &text[start..start + EAGER * PIECE];
    let keep = &KEEP[PADDING - len..][..EAGER * PIECE];
    let piece = |index: usize| piece_at(bytes, index * PIECE) & piece_at(keep, index * PIECE);
    (1..EAGER).fold(absorb(0, piece(0)), |state, index| absorb_unless_empty(state, piece(index)))
}

#[cold]
fn long_key(token: &[u8]) -> u64 {
    token_key(token)
}

/// Fills `keys[i]` with the key of `text[starts[i]..starts[i + 1]]`.
#[inline(always)]
pub fn span_keys(text: &[u8], starts: &[u32], keys: &mut [u64]) {
    #[inline(always)]
    fn fill<const EAGER: usize>(text: &[u8], starts: &[u32], keys: &mut [u64]) {
        for (key, span) in keys.iter_mut().zip(starts.windows(2)) {
            *key = span_key::<EAGER>(text, span[0] as usize, (span[1] - span[0]) as usize);
        }
    }
    // Where long tokens are common, hashing more bytes costs less than a mispredicted branch.
    match starts[keys.len()] as usize / keys.len().max(1) {
        0..7 => fill::<1>(text, starts, keys),
        7..12 => fill::<2>(text, starts, keys),
        _ => fill::<MOST_EAGER>(text, starts, keys),
    }
}
