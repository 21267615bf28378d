//! The tokeniser's pass over blocks that hold more than ASCII.
//!
//! Each character's flags are written under its bytes, and the rest is done on masks. Text that
//! lower-casing or NFC might change in a way that moves bytes is only noted here, as a suspect.

use fearless_simd::{prelude::*, u8x64};
use unicode_normalization::UnicodeNormalization;

use super::blocks::{BLOCK, Shape, set_bits, with_flag};
use super::class;
use crate::slices::scratch;

static CLASSES: &[u8; class::TABLE_LEN] = include_bytes!(concat!(env!("OUT_DIR"), "/classes.bin"));
static LOWER: &[u8; 2 << 16] = include_bytes!(concat!(env!("OUT_DIR"), "/lower.bin"));

/// The definition that the fast passes must agree with: lower case, then NFC.
pub fn normalise(text: &str) -> String {
    text.to_lowercase().nfc().collect()
}

/// The flags of a code point beyond ASCII.
#[inline(always)]
pub fn flags_of(code: usize) -> u8 {
    CLASSES.get(code).copied().unwrap_or(0)
}

/// The code point of the `LEN`-byte character that `bytes` starts with.
#[inline(always)]
fn decode<const LEN: usize>(bytes: &[u8]) -> usize {
    let lead = usize::from(bytes[0]) & (0x7F >> LEN);
    bytes[1..LEN].iter().fold(lead, |code, &byte| code << 6 | usize::from(byte & 0x3F))
}

#[inline(always)]
fn classify<const LEN: usize>(leads: u64, text: &[u8; BLOCK + 4], out: &mut [u8; BLOCK + 4]) {
    for at in set_bits(leads) {
        out[at..at + LEN].fill(flags_of(decode::<LEN>(&text[at..at + LEN])));
    }
}

/// Lower-cases the character that `bytes` starts with, if no other byte has to move.
fn lower_in_place(bytes: &mut [u8]) -> bool {
    let code = match bytes[0] {
        ..0xE0 => decode::<2>(bytes),
        0xE0..0xF0 => decode::<3>(bytes),
        _ => return false,
    };
    let small = u16::from_le_bytes([LOWER[2 * code], LOWER[2 * code + 1]]);
    let small = char::from_u32(small.into()).filter(|&c| c != '\0');
    small.map(|c| c.encode_utf8(bytes)).is_some()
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
            let [two, three, four] = [0xC0, 0xE0, 0xF0].map(
                #[inline(always)]
                |lowest: u8| bytes.simd_ge(lowest).to_bitmask(),
            );
            classify::<2>(two & !three, text, out);
            classify::<3>(three & !four, text, out);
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
            let mut suspects = nonstarter & (nonstarter << 1 | carry.nonstarter)
                | having(class::JOINS_PREVIOUS) & (joins_next << 1 | carry.joins_next);
            for at in set_bits(having(class::CHANGES) & lead & !space) {
                suspects |= u64::from(!lower_in_place(&mut folded[start + at..])) << at;
            }
            for at in set_bits(suspects & lead) {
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
