//! Normal forms by the plain route, for the few characters that the vector passes leave.

use std::ops::Range;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{canonical_combining_class, compose, decompose_canonical};

use super::class;
use super::fold::{REJOINED, fold};
use super::unicode::{Tokeniser, first_char};

/// The normal form of tokeniser 1: lower case, then NFC.
pub fn normalise(text: &str) -> String {
    text.to_lowercase().nfc().collect()
}

/// Cuts text into the least pieces that `normalise` treats apart, and gives where each ends: in the
/// normalised text, and in this one.
pub fn piece_ends(text: &str) -> impl Iterator<Item = (usize, usize)> {
    let (mut start, mut normal_len) = (0, 0);
    let following = text.char_indices().skip(1).map(|(at, c)| (at, Some(c)));
    following.chain([(text.len(), None)]).filter_map(move |(end, next)| {
        if next.is_some_and(|c| canonical_combining_class(c) != 0) {
            return None;
        }
        let piece = normalise(&text[start..end]);
        if piece.chars().next_back().zip(next).is_some_and(|(a, b)| compose(a, b).is_some()) {
            return None;
        }
        (start, normal_len) = (end, normal_len + piece.len());
        Some((normal_len, end))
    })
}

/// A short stretch of `text` that has the character at `at`, and that is normalised apart from
/// the rest. If `has_sigma`, it is the whole word, on which a capital sigma's lower case depends.
pub fn stretch_around(
    tokeniser: Tokeniser,
    text: &[u8],
    at: usize,
    has_sigma: bool,
) -> Range<usize> {
    const UNSETTLED: u8 = class::NONSTARTER | class::JOINS_PREVIOUS | class::CHANGES;
    let starts_anew = |&at: &usize| match text[at] {
        byte if has_sigma => byte.is_ascii_whitespace(),
        0x80..0xC0 => false,
        byte => byte.is_ascii() || tokeniser.flags_of(first_char(&text[at..])) & UNSETTLED == 0,
    };
    let after_space = |at: usize| at + usize::from(text[at].is_ascii_whitespace());
    let start = (0..=at).rev().find(starts_anew).map_or(0, after_space);
    start..(at + 1..text.len()).find(starts_anew).unwrap_or(text.len())
}

/// Remembers normal forms, since a language has few stretches that need one.
#[derive(Default)]
pub struct NormalForms {
    known: FxHashMap<Box<[u8]>, Box<[u8]>>,
    bytes: usize,
}

impl NormalForms {
    pub fn of(&mut self, tokeniser: Tokeniser, stretch: &[u8]) -> &[u8] {
        const MOST_BYTES: usize = 64 << 10;
        if !self.known.contains_key(stretch) {
            if self.bytes > MOST_BYTES {
                *self = Self::default();
            }
            self.bytes += stretch.len();
            let text = String::from_utf8_lossy(stretch);
            let normal =
                if tokeniser == Tokeniser::Folding { fold(&text) } else { normalise(&text) };
            self.known.insert(stretch.into(), normal.into_bytes().into());
        }
        &self.known[stretch]
    }
}

/// Remembers pairs of characters that are neither composed nor reordered.
pub struct StablePairs([[char; 2]; 256]);

impl Default for StablePairs {
    fn default() -> Self {
        Self([['\0'; 2]; 256])
    }
}

impl StablePairs {
    /// Whether the character at `at` makes such a pair with the one before it.
    pub fn has(&mut self, text: &[u8], at: usize) -> bool {
        let Some(before) = text[..at].iter().rposition(|&byte| byte & 0xC0 != 0x80) else {
            return true;
        };
        let pair @ [first, second] = [first_char(&text[before..]), first_char(&text[at..])];
        let known = &mut self.0[(first as usize + 67 * second as usize) % 256];
        if *known != pair {
            let (mut last_part, mut parts) = (first, 0);
            decompose_canonical(first, |part| last_part = part);
            decompose_canonical(second, |_| parts += 1);
            let order = canonical_combining_class(second);
            let is_ordered = order == 0 || canonical_combining_class(last_part) <= order;
            let is_rejoined = REJOINED.iter().any(|letter| letter[..2] == pair);
            if parts == 1 && compose(first, second).is_none() && is_ordered && !is_rejoined {
                *known = pair;
            }
        }
        *known == pair
    }
}
