//! Feature keys: 64-bit hashes of tokens and token sequences.
//!
//! Stored files hold these keys, so the functions here must never change. A token is hashed in
//! 16-byte pieces, padded with zeros, and a later piece of zeros changes nothing. The tokeniser
//! turns white space into zeros, so a token can be hashed from its start to the next token's start.

use super::mixer::{Mixer, Mixing, PIECE, STEP, with_mixer};
use crate::vector::simd::{SimdLevel, Upcoming, set_bits};

/// The most pieces that are hashed without asking how long a token is.
const MOST_EAGER: usize = 3;
/// Bytes that must be readable past the last token.
pub const PADDING: usize = MOST_EAGER * PIECE;

/// Where the key of one of tokeniser 2's tokens holds its number of [`letters`]. These bits hardly
/// count toward its place in a table.
pub const LETTERS_SHIFT: u32 = 32;
pub const LETTERS_MASK: u64 = 15 << LETTERS_SHIFT;

/// How many of a token's first eight bytes are letters, or are not ASCII. It is 0 for numbers and
/// for ASCII signs. Keys hold it, so that it is at hand wherever they are.
#[inline(always)]
pub fn letters(key: u64) -> u32 {
    ((key & LETTERS_MASK) >> LETTERS_SHIFT) as u32
}

/// Puts into a key the [`letters`] of the first `len` bytes of padded text.
#[inline(always)]
pub fn with_letters(key: u64, text: &[u8], len: usize) -> u64 {
    const EACH: u64 = u64::MAX / 255;
    let head = u64::from_le_bytes(*text.first_chunk().expect("padded"));
    let head = head & !u64::MAX.unbounded_shl(8 * len.min(8) as u32);
    // Each sum sets the top bit of the bytes that have reached a letter.
    let from = |first: u8| (head & (0x7F * EACH)) + u64::from(0x80 - first) * EACH;
    let is_letter = (from(b'a') & !from(b'z' + 1) | head) & (0x80 * EACH);
    key & !LETTERS_MASK | u64::from(is_letter.count_ones()) << LETTERS_SHIFT
}

/// What makes a piece's place in its token count.
#[inline(always)]
fn tweak(place: usize) -> u64 {
    (place as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// What is taken out of a piece's key, so that a later piece of zeros adds nothing.
#[inline(always)]
fn key_of_zeros(mixer: impl Mixer, place: usize) -> u64 {
    if place == 0 { 0 } else { mixer.mix(&[0; PIECE], 0, tweak(place)) }
}

/// The key of the first `len` bytes of padded text.
#[inline(always)]
pub fn prefix_key(mixer: impl Mixer, text: &[u8], len: usize) -> u64 {
    let pieces = text[..len.max(1).next_multiple_of(PIECE)].as_chunks().0;
    let mut key = 0;
    for (place, bytes) in pieces.iter().enumerate() {
        key ^= mixer.mix(bytes, len - place * PIECE, tweak(place)) ^ key_of_zeros(mixer, place);
    }
    key
}

/// The key of one token, by the portable route.
#[cfg(test)]
pub fn token_key(token: &[u8]) -> u64 {
    prefix_key(super::mixer::Portable, &[token, &[0; PADDING]].concat(), token.len())
}

/// The key of a sequence, from that of all but its last token and that of its last.
#[inline(always)]
pub fn sequence_key(head: u64, last: u64) -> u64 {
    head.rotate_left(23).wrapping_add(last)
}

/// Scrambles a key, so that sums of scrambled keys tell sets apart.
#[inline(always)]
pub fn scramble(key: u64, salt: u64) -> u64 {
    let product = u128::from(key ^ salt ^ 0xA3C1_59FD_6B8E_27D5) * 0xD6F9_4B73_8A2D_E597;
    product as u64 ^ (product >> 64) as u64
}

struct Spans<'a, const LETTERS: bool> {
    text: &'a [u8],
    starts: &'a [u32],
    ends: &'a [u32],
    keys: &'a mut [u64],
    upcoming: Upcoming,
}

impl<const LETTERS: bool> Spans<'_, LETTERS> {
    #[inline(always)]
    fn fill<const EAGER: usize>(self, mixer: impl Mixer) {
        let Self { text, starts, ends, keys, upcoming } = self;
        let zeros = (0..EAGER).fold(0, |all, place| all ^ key_of_zeros(mixer, place));
        let tweaks: [u64; EAGER] = std::array::from_fn(tweak);
        let key_of = {
            #[inline(always)]
            |start: u32, end: u32| {
                let (text, len) = (&text[start as usize..], (end - start) as usize);
                let key = prefix_key(mixer, text, len);
                if LETTERS { with_letters(key, text, len) } else { key }
            }
        };
        let bounds = starts.as_chunks::<STEP>().0.iter().zip(ends.as_chunks::<STEP>().0);
        for ((starts, ends), keys) in bounds.zip(keys.as_chunks_mut::<STEP>().0) {
            for line in 0..EAGER {
                upcoming.prefetch(starts[0] as usize + 64 * line);
            }
            let too_long =
                mixer.mix_spans::<EAGER, LETTERS>(text, starts, ends, (zeros, tweaks), keys);
            for at in set_bits(too_long.into()).map(|at| at % STEP) {
                std::hint::cold_path();
                keys[at] = key_of(starts[at], ends[at]);
            }
        }
        for at in keys.len() / STEP * STEP..keys.len() {
            keys[at] = key_of(starts[at], ends[at]);
        }
    }
}

impl<const LETTERS: bool> Mixing for Spans<'_, LETTERS> {
    type Output = ();

    #[inline(always)]
    fn run(self, mixer: impl Mixer) {
        // Where long tokens are common, hashing more bytes costs less than a mispredicted branch.
        match self.text.len() / self.keys.len().max(1) {
            0..7 => self.fill::<1>(mixer),
            7..12 => self.fill::<2>(mixer),
            _ => self.fill::<MOST_EAGER>(mixer),
        }
    }
}

/// Fills `keys[i]` with the key of `text[starts[i]..ends[i]]`, which holds its [`letters`] if
/// `LETTERS`. This pass leaves the memory bus idle, so it also fetches the `upcoming` input.
pub fn span_keys<const LETTERS: bool>(
    simd: SimdLevel,
    text: &[u8],
    [starts, ends]: [&[u32]; 2],
    keys: &mut [u64],
    upcoming: Upcoming,
) {
    with_mixer(simd, Spans::<LETTERS> { text, starts, ends, keys, upcoming });
}
