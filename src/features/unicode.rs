//! The tokeniser's pass over blocks that hold more than ASCII.
//!
//! Each character's flags are written under its bytes, and the rest is done on masks. Text that
//! lower-casing or NFC might change in a way that moves bytes is only noted here, as a suspect.

use fearless_simd::{prelude::*, u8x64};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{canonical_combining_class, compose, decompose_canonical};

use super::blocks::{BLOCK, Shape, with_flag};
use super::class;
use crate::simd::set_bits;
use crate::slices::scratch;

static CLASSES: &[u8; class::TABLE_LEN] = include_bytes!(concat!(env!("OUT_DIR"), "/classes.bin"));
static LOWER: &[u8; 2 << 16] = include_bytes!(concat!(env!("OUT_DIR"), "/lower.bin"));

/// The definition that the fast passes must agree with: lower case, then NFC.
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

/// The code point of the `LEN`-byte character that `bytes` starts with.
#[inline(always)]
fn decode<const LEN: usize>(bytes: &[u8]) -> usize {
    // The marker bits of valid UTF-8 are known, so one subtraction removes them all.
    let sum = |lead: usize, rest: &[u8]| {
        rest.iter().fold(lead, |code, &byte| code * 64 + usize::from(byte))
    };
    sum(bytes[0].into(), &bytes[1..LEN]).wrapping_sub(sum(0xFF00 >> LEN & 0xFF, &[0x80; LEN][1..]))
}

/// Writes the flags of the `LEN`-byte characters. Those of three bytes also overwrite a fourth.
#[inline(always)]
fn classify<const LEN: usize>(leads: u64, text: &[u8; BLOCK + 4], out: &mut [u8; BLOCK + 4]) {
    let written = LEN.next_power_of_two();
    for at in set_bits(leads) {
        let code = decode::<LEN>(&text[at..at + LEN]);
        let flags = if LEN < 4 {
            CLASSES[usize::from(code as u16)]
        } else {
            CLASSES.get(code).copied().unwrap_or(0)
        };
        out[at..at + written]
            .copy_from_slice(&(u32::from(flags) * 0x0101_0101).to_le_bytes()[..written]);
    }
}

/// Lower-cases the character that `bytes` starts with, if no other byte has to move.
fn lower_in_place(bytes: &mut [u8]) -> bool {
    let small = LOWER
        .as_chunks()
        .0
        .get(first_char(bytes) as usize)
        .map_or(0, |&code| u16::from_le_bytes(code));
    let small = char::from_u32(small.into()).filter(|&c| c != '\0').or_else(|| {
        // A sigma is not final when a Greek letter follows it.
        let inner =
            first_char(bytes) == 'Σ' && matches!(first_char(&bytes[2..]), 'Α'..='Ρ' | 'Σ'..='ώ');
        inner.then_some('σ')
    });
    small.map(|c| c.encode_utf8(bytes)).is_some()
}

/// The character that `bytes` starts with.
#[inline]
pub fn first_char(bytes: &[u8]) -> char {
    let code = match bytes[0] {
        ascii @ ..0xC0 => ascii.into(),
        0xC0..0xE0 => decode::<2>(bytes),
        0xE0..0xF0 => decode::<3>(bytes),
        _ => decode::<4>(bytes),
    };
    char::from_u32(code as u32).unwrap_or_default()
}

/// Whether NFC neither composes nor reorders the character at `at` with the one before it.
fn is_stable_pair(text: &[u8], at: usize) -> bool {
    let Some(before) = text[..at].iter().rposition(|&byte| byte & 0xC0 != 0x80) else {
        return true;
    };
    let (first, second) = (first_char(&text[before..]), first_char(&text[at..]));
    let (mut last_part, mut parts) = (first, 0);
    decompose_canonical(first, |part| last_part = part);
    decompose_canonical(second, |_| parts += 1);
    let order = canonical_combining_class(second);
    parts == 1
        && compose(first, second).is_none()
        && (order == 0 || canonical_combining_class(last_part) <= order)
}

/// What a block needs to know of the last byte before it, as bit 0 of each field.
#[derive(Clone, Copy)]
struct Carry {
    unspaced: u64,
    attached: u64,
    nonstarter: u64,
    joins_next: u64,
}

impl Carry {
    const ASCII: Self = Self { unspaced: 0, attached: 0, nonstarter: 0, joins_next: 1 };
}

/// Scratch for the pass.
#[derive(Default)]
pub struct WidePass {
    classes: Vec<u8>,
    /// Offsets, in rising order, of characters whose word needs `normalise` to be sure of.
    pub suspects: Vec<usize>,
}

impl WidePass {
    /// Completes the shapes and the folding of the listed blocks. `folded` is valid UTF-8 with a
    /// block of padding.
    #[inline(always)]
    pub fn run<S: Simd>(
        &mut self,
        simd: S,
        blocks: &[u32],
        folded: &mut [u8],
        shapes: &mut [Shape],
    ) {
        self.suspects.clear();
        if blocks.is_empty() {
            return;
        }
        let classes = scratch(&mut self.classes, folded.len());
        for &block in blocks {
            let start = block as usize * BLOCK;
            let text: &[u8; BLOCK + 4] = folded[start..].first_chunk().expect("padded");
            let out = classes[start..].first_chunk_mut().expect("padded");
            let bytes = u8x64::from_slice(simd, &text[..BLOCK]);
            let two = bytes.simd_ge(0xC0).to_bitmask();
            let three = bytes.simd_ge(0xE0).to_bitmask();
            let four = bytes.simd_ge(0xF0).to_bitmask();
            classify::<3>(three & !four, text, out);
            classify::<2>(two & !three, text, out);
            classify::<4>(four, text, out);
        }

        let (mut carry, mut next_block) = (Carry::ASCII, 0);
        for &block in blocks {
            if block != next_block {
                carry = Carry::ASCII;
            }
            next_block = block + 1;
            let start = block as usize * BLOCK;
            let bytes = u8x64::from_slice(simd, &folded[start..start + BLOCK]);
            let flags = u8x64::from_slice(simd, &classes[start..start + BLOCK]);
            let wide = with_flag(bytes, 0x80);
            let lead = wide & with_flag(bytes, 0x40);
            let having = {
                #[inline(always)]
                |flag: u8| with_flag(flags, flag) & wide
            };

            // Marks after an unspaced character belong to it. Adding a run's first bit to the run
            // carries through it, which selects the whole run.
            let (unspaced, mark) = (having(class::UNSPACED), having(class::MARK));
            let seeds = ((unspaced << 1 | carry.unspaced) & lead | carry.attached) & mark;
            let attached = (mark.wrapping_add(seeds) ^ mark) & mark | seeds;
            let (word, space) = (having(class::WORD) & !attached, having(class::SPACE));
            let shape = &mut shapes[block as usize];
            shape.word |= word;
            shape.single |= lead & !(word | attached | space);
            for at in set_bits(space) {
                folded[start + at] = 0;
            }

            let nonstarter = having(class::NONSTARTER);
            let joins_next = having(class::JOINS_NEXT) | !wide;
            let joins_previous = having(class::JOINS_PREVIOUS) & lead;
            let after_nonstarter = nonstarter & (nonstarter << 1 | carry.nonstarter) & lead;
            let mut suspects = joins_previous & after_nonstarter;
            for at in set_bits(having(class::CHANGES) & lead & !space) {
                suspects |= u64::from(!lower_in_place(&mut folded[start + at..])) << at;
            }
            for at in
                set_bits(after_nonstarter | joins_previous & (joins_next << 1 | carry.joins_next))
            {
                suspects |= u64::from(!is_stable_pair(folded, start + at)) << at;
            }
            for at in set_bits(suspects) {
                self.suspects.push(start + at);
            }
            carry = Carry {
                unspaced: unspaced >> 63,
                attached: attached >> 63,
                nonstarter: nonstarter >> 63,
                joins_next: joins_next >> 63,
            };
        }
    }
}
