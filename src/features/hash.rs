//! Feature keys: 64-bit hashes of tokens and token sequences.
//!
//! Stored files hold these keys, so the functions here must never change. A token is hashed in
//! 16-byte pieces, padded with zeros, and a later piece of zeros changes nothing. The tokeniser
//! turns white space into zeros, so a token can be hashed from its start to the next token's start.

use super::mixer::{Block, Mixer, Mixing, with_mixer};
use crate::simd::Upcoming;

const PIECE: usize = size_of::<Block>();
/// The most pieces that are hashed without asking how long a token is.
const MOST_EAGER: usize = 3;
/// Bytes that must be readable past the last token.
pub const PADDING: usize = MOST_EAGER * PIECE;

/// Ones and then zeros: a window onto it keeps the leading bytes of a token.
static KEEP: [u8; 2 * PADDING] = {
    let mut bytes = [0; 2 * PADDING];
    let mut at = 0;
    while at < PADDING {
        bytes[at] = 0xFF;
        at += 1;
    }
    bytes
};

/// What a piece adds to its token's key, given its place in the token.
#[inline(always)]
fn piece_key(mixer: impl Mixer, place: usize, bytes: &Block, keep: &Block) -> u64 {
    let tweak = (place as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    mixer.mix(bytes, keep, tweak)
        ^ if place == 0 { 0 } else { mixer.mix(&[0; PIECE], &[0; PIECE], tweak) }
}

/// The key of the first `len` bytes of padded text.
#[inline(always)]
pub fn prefix_key(mixer: impl Mixer, text: &[u8], len: usize) -> u64 {
    let mut key = 0;
    for (place, bytes) in
        text[..len.max(1).next_multiple_of(PIECE)].as_chunks().0.iter().enumerate()
    {
        let keep = KEEP[PADDING - (len - place * PIECE).min(PIECE)..]
            .first_chunk()
            .expect("within the table");
        key ^= piece_key(mixer, place, bytes, keep);
    }
    key
}

/// The same with no branch, for up to `EAGER` pieces.
#[inline(always)]
fn short_key<const EAGER: usize>(mixer: impl Mixer, text: &[u8], len: usize) -> u64 {
    let mut key = 0;
    let (pieces, keeps) =
        (text[..EAGER * PIECE].as_chunks().0, KEEP[PADDING - len..].as_chunks().0);
    for place in 0..EAGER {
        key ^= piece_key(mixer, place, &pieces[place], &keeps[place]);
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

struct Spans<'a> {
    text: &'a [u8],
    starts: &'a [u32],
    keys: &'a mut [u64],
    upcoming: Upcoming,
}

impl Spans<'_> {
    #[inline(always)]
    fn fill<const EAGER: usize>(self, mixer: impl Mixer) {
        let Self { text, starts, keys, upcoming } = self;
        let last_start = text.len().checked_sub(PADDING).expect("the text is padded");
        let mut done = 0;
        while done < keys.len() {
            let mut start = starts[done] as usize;
            // Runs of short tokens. The loop is left, and not branched within, for a long one.
            'short: while let Some(keys) = keys[done..].first_chunk_mut::<8>()
                && let Some(ends) = starts[done + 1..].first_chunk::<8>()
            {
                for line in 0..EAGER {
                    upcoming.prefetch(start + 64 * line);
                }
                for at in 0..8 {
                    let len = (ends[at] as usize).wrapping_sub(start);
                    if len > EAGER * PIECE || start > last_start {
                        done += at;
                        break 'short;
                    }
                    keys[at] = short_key::<EAGER>(mixer, &text[start..], len);
                    start = ends[at] as usize;
                }
                done += 8;
            }
            if let Some(key) = keys.get_mut(done) {
                *key = prefix_key(mixer, &text[start..], starts[done + 1] as usize - start);
                done += 1;
            }
        }
    }
}

impl Mixing for Spans<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, mixer: impl Mixer) {
        // Where long tokens are common, hashing more bytes costs less than a mispredicted branch.
        match self.starts[self.keys.len()] as usize / self.keys.len().max(1) {
            0..7 => self.fill::<1>(mixer),
            7..12 => self.fill::<2>(mixer),
            _ => self.fill::<MOST_EAGER>(mixer),
        }
    }
}

/// Fills `keys[i]` with the key of `text[starts[i]..starts[i + 1]]`. This pass leaves the memory
/// bus idle, so it also fetches the `upcoming` input.
pub fn span_keys(text: &[u8], starts: &[u32], keys: &mut [u64], upcoming: Upcoming) {
    with_mixer(Spans { text, starts, keys, upcoming });
}
