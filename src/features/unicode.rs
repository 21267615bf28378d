//! The tokeniser's pass over blocks that hold more than ASCII.
//!
//! Each character's flags are put under its bytes, and the rest is done on masks. Text that
//! normalising might change in a way that moves bytes is only noted here.

use fearless_simd::{prelude::*, u8x32, u8x64, u16x16};

use super::blocks::{BLOCK, Shape, with_flag};
use super::class;
use super::normal::StablePairs;
use crate::vector::simd::set_bits;
use crate::vector::slices::scratch;

static CLASSES: &[u8; class::TABLE_LEN] = include_bytes!(concat!(env!("OUT_DIR"), "/classes.bin"));
static LOWER: &[u8; 2 << 16] = include_bytes!(concat!(env!("OUT_DIR"), "/lower.bin"));

static FOLDING_CLASSES: &[u8; class::TABLE_LEN] =
    include_bytes!(concat!(env!("OUT_DIR"), "/folding_classes.bin"));
static REPLACEMENTS: &[u8; 4 << 16] = include_bytes!(concat!(env!("OUT_DIR"), "/replacements.bin"));

/// The rules by which text becomes tokens.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tokeniser {
    /// Each line of the text is one token, as it stands.
    Verbatim,
    /// Version 1: lower case and NFC.
    #[default]
    Lowering,
    /// Version 2: [`fold`](super::fold::fold), reduced URLs, and keys that count their letters.
    Folding,
}

impl Tokeniser {
    #[inline(always)]
    fn classes(self) -> &'static [u8; class::TABLE_LEN] {
        if self == Self::Folding { FOLDING_CLASSES } else { CLASSES }
    }

    #[inline(always)]
    pub fn flags_of(self, c: char) -> u8 {
        let is_invisible = || self == Self::Folding && matches!(c, '\u{E0000}'..='\u{E0FFF}');
        let beyond = || if is_invisible() { class::CHANGES } else { 0 };
        self.classes().get(c as usize).copied().unwrap_or_else(beyond)
    }
}

/// What a character folds to, if that is no longer and does not depend on the text before it.
#[inline(always)]
pub fn replacement(c: char) -> Option<&'static [u8]> {
    let entry: &[u8; 4] = REPLACEMENTS.as_chunks().0.get(c as usize)?;
    entry.get(..usize::from(entry[3]).checked_sub(1)?)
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

/// Sixteen pairs of bytes, the first of each in the low half.
#[inline(always)]
fn pairs<S: Simd>(simd: S, bytes: &[u8]) -> u16x16<S> {
    u8x32::from_slice(simd, &bytes[..32]).bitcast()
}

/// Decodes the character that each even byte of a block is in, if it has two or three bytes. Every
/// such character has an even byte, so none has to be searched for. `text` starts two bytes early.
#[inline(always)]
fn decode_evens<S: Simd>(simd: S, text: &[u8; 2 + BLOCK + 4], out: &mut [u16; BLOCK / 2]) {
    for at in [0, 32] {
        let window: [_; 5] = [
            pairs(simd, &text[at..]),
            pairs(simd, &text[at + 1..]),
            pairs(simd, &text[at + 2..]),
            pairs(simd, &text[at + 3..]),
            pairs(simd, &text[at + 4..]),
        ];
        let starts_here = (window[2] & 0xC0).simd_eq(0xC0);
        let started_before = (window[1] & 0xC0).simd_eq(0xC0);
        let head = starts_here.select(window[2], started_before.select(window[1], window[0]));
        let tail = starts_here.select(window[4], started_before.select(window[3], window[2]));
        let of_two = ((head & 0x1F) << 6) | ((head >> 8) & 0x3F);
        let codes = (head & 0x20).simd_eq(0).select(of_two, (of_two << 6) | (tail & 0x3F));
        codes.store_slice(&mut out[at / 2..at / 2 + 16]);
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

/// Folds the character at `at` if no other byte has to move, or else adds it to those that
/// `shorten` will replace. Returns false if it needs the plain route.
#[inline(always)]
fn fold_in_place(text: &mut [u8], at: usize, to_shorten: &mut Vec<u32>) -> bool {
    const DEPENDENT: u8 = class::MARK | class::NONSTARTER | class::JOINS_PREVIOUS;
    let old = first_char(&text[at..]);
    match (replacement(old), old.len_utf8()) {
        (Some(&[a @ 0xC0..0xE0, b]), 2) => text[at..at + 2].copy_from_slice(&[a, b]),
        (Some(&[a @ 0xE0..0xF0, b, c]), 3) => text[at..at + 3].copy_from_slice(&[a, b, c]),
        (Some(_), len)
            if Tokeniser::Folding.flags_of(first_char(&text[at + len..])) & DEPENDENT == 0 =>
        {
            to_shorten.push(at as u32)
        }
        _ => return false,
    }
    true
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
    /// For each even byte, its character, and then that character's flags.
    classes: Vec<u16>,
    stable_pairs: StablePairs,
    /// Offsets, in rising order, of characters that need `normalise` to be sure of.
    pub suspects: Vec<usize>,
    /// Likewise, of characters whose `replacement` has yet to be put in.
    pub to_shorten: Vec<u32>,
    /// By block: the first bytes of characters of scripts without spaces. Empty if there are none.
    pub unspaced: Vec<u64>,
}

impl WidePass {
    /// Completes the shapes and the folding of the listed blocks. `folded` is valid UTF-8 with a
    /// block of padding.
    #[inline(always)]
    pub fn run<S: Simd>(
        &mut self,
        simd: S,
        tokeniser: Tokeniser,
        blocks: &[u32],
        folded: &mut [u8],
        shapes: &mut [Shape],
    ) {
        self.suspects.clear();
        self.to_shorten.clear();
        self.unspaced.clear();
        if blocks.is_empty() {
            return;
        }
        let classes = scratch(&mut self.classes, folded.len() / 2);
        let mut first = [0; 2 + BLOCK + 4];
        first[2..].copy_from_slice(&folded[..BLOCK + 4]);
        for &block in blocks {
            let start = block as usize * BLOCK;
            let text = start.checked_sub(2).map_or(&first[..], |before| &folded[before..]);
            let out = classes[start / 2..].first_chunk_mut().expect("padded");
            decode_evens(simd, text.first_chunk().expect("padded"), out);
        }
        let table = tokeniser.classes();
        for &block in blocks {
            let codes: &mut [u16; BLOCK / 2] =
                classes[block as usize * BLOCK / 2..].first_chunk_mut().expect("padded");
            // Stores are what limits this loop, so four flags go in one.
            for codes in codes.as_chunks_mut::<4>().0 {
                let add = |all: u64, &code: &u16| all << 16 | u64::from(table[usize::from(code)]);
                *codes = bytemuck::cast(codes.iter().rev().fold(0, add));
            }
        }

        let (mut carry, mut next_block) = (Carry::ASCII, 0);
        for &block in blocks {
            if block != next_block {
                carry = Carry::ASCII;
            }
            next_block = block + 1;
            let start = block as usize * BLOCK;
            let bytes = u8x64::from_slice(simd, &folded[start..start + BLOCK]);
            for at in set_bits(bytes.simd_ge(0xF0).to_bitmask()).map(|at| start + at) {
                let flags = tokeniser.flags_of(first_char(&folded[at..]));
                classes[at.div_ceil(2)..][..2].fill(flags.into());
            }
            // An odd byte that starts a character has the flags of the next even one.
            let flags_from = {
                #[inline(always)]
                |at: usize| -> u8x32<S> {
                    let classes = &classes[at / 2..][..17];
                    let even = u16x16::from_slice(simd, &classes[..16]);
                    let starts = (pairs(simd, &folded[at..]) & 0xC000).simd_eq(0xC000);
                    (even | (starts.select(u16x16::from_slice(simd, &classes[1..]), even) << 8))
                        .bitcast()
                }
            };
            let flags = flags_from(start).combine(flags_from(start + 32));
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
            if unspaced != 0 {
                scratch(&mut self.unspaced, shapes.len())[block as usize] = unspaced & lead;
            }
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
                let is_done = match tokeniser {
                    Tokeniser::Folding => fold_in_place(folded, start + at, &mut self.to_shorten),
                    _ => lower_in_place(&mut folded[start + at..]),
                };
                suspects |= u64::from(!is_done) << at;
            }
            for at in
                set_bits(after_nonstarter | joins_previous & (joins_next << 1 | carry.joins_next))
            {
                suspects |= u64::from(!self.stable_pairs.has(folded, start + at)) << at;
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
