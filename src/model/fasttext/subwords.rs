//! The character n-grams of many tokens, hashed for eight starting characters at a time.

use std::ops::Range;

use fearless_simd::{i32x8, prelude::*, u8x32, u32x8};

use super::FastText;
use super::dictionary::is_kept;
use super::hash::{FNV_PRIME, FNV_START};
use crate::features::Mask;
use crate::vector::slices::scratch;

/// These stand for the `<` and `>` that fastText puts around a token. No token holds them.
const OPEN: u8 = b'\t';
const CLOSE: u8 = 0;

/// Tokens are hashed this many bytes at a time, so that buffers stay small whatever their length.
const WINDOW_BYTES: usize = 2048;
const LANES: usize = 8;

/// Tokens that wait to have their n-grams added up.
#[derive(Default)]
pub struct Subwords {
    /// The tokens, each between `OPEN` and `CLOSE`.
    text: Vec<u8>,
    ends: Vec<u32>,
    /// By token: the caller's number for it.
    owners: Vec<u32>,
    window: Window,
}

#[derive(Default)]
struct Window {
    /// Has a bit where each character starts.
    mask: Mask,
    /// By character: where it starts, and then four bytes from there.
    characters: Vec<u32>,
    /// The rows of the n-grams, in the order of their first characters.
    rows: Vec<u32>,
    /// By character: how many rows come before its own.
    rows_before: Vec<u32>,
    /// Where tokens end, in bytes and in characters.
    byte_ends: Vec<u32>,
    character_ends: Vec<u32>,
}

impl Subwords {
    /// Adds the token `text[span]`. `text` must go on for 16 bytes after its start.
    #[inline(always)]
    pub fn push(&mut self, owner: u32, text: &[u8], span: Range<usize>) {
        self.text.push(OPEN);
        // Copying a fixed length is quicker than copying a short one.
        let end = self.text.len() + span.len();
        self.text.extend_from_slice(&text[span.start..][..16]);
        if span.len() > 16 {
            self.text.extend_from_slice(&text[span.start + 16..span.end]);
        }
        self.text.truncate(end);
        self.text.push(CLOSE);
        self.ends.push(self.text.len() as u32);
        self.owners.push(owner);
    }

    /// Calls `add` with each token's owner, a list of rows, and the token's part of that list. A
    /// long token has several calls. Afterwards no token is waiting.
    #[inline(always)]
    pub fn drain<S: Simd>(
        &mut self,
        simd: S,
        model: &FastText,
        mut add: impl FnMut(u32, &[u32], Range<usize>),
    ) {
        let (len, overlap) = (self.text.len(), 4 * model.settings.maxn);
        self.text.resize(len + overlap + 64 + 4, CLOSE);
        let (window, mut first) = (&mut self.window, 0);
        for start in (0..len).step_by(WINDOW_BYTES) {
            let own = WINDOW_BYTES.min(len - start);
            window.decode(simd, &self.text[start..], own + overlap);

            first += self.ends[first..].partition_point(|&end| end as usize <= start);
            let ends = &self.ends[first..];
            let tokens = ends.partition_point(|&end| (end as usize) < start + own) + 1;
            window.byte_ends.clear();
            window
                .byte_ends
                .extend(ends[..tokens].iter().map(|&end| (end - start as u32).min(own as u32)));
            window.mask.ranks(&window.byte_ends, &mut window.character_ends);

            let count = window.character_ends[tokens - 1] as usize;
            // The usual numbers of lengths get unrolled loops.
            match model.settings.maxn + 1 - model.settings.minn.max(1) {
                3 => window.find_rows(simd, model, count, 3),
                4 => window.find_rows(simd, model, count, 4),
                lengths => window.find_rows(simd, model, count, lengths),
            }
            let (rows, mut done) = (&window.rows[..window.rows_before[count] as usize], 0);
            for (&owner, &end) in self.owners[first..].iter().zip(&window.character_ends) {
                let end = window.rows_before[end as usize] as usize;
                add(owner, rows, std::mem::replace(&mut done, end)..end);
            }
        }
        self.text.clear();
        self.ends.clear();
        self.owners.clear();
    }
}

impl Window {
    /// Lists the characters that start in the first `len` bytes of `text`.
    #[inline(always)]
    fn decode<S: Simd>(&mut self, simd: S, text: &[u8], len: usize) {
        let starts = text.as_chunks::<64>().0.iter().map(
            #[inline(always)]
            |bytes| {
                let mut continuations = 0;
                for at in [0, 32] {
                    let bytes = u8x32::from_slice(simd, &bytes[at..at + 32]);
                    continuations |= (bytes & 0xC0).simd_eq(0x80).to_bitmask() << at;
                }
                !continuations
            },
        );
        self.mask.fill(simd, len, starts, &mut self.characters);
        for character in &mut self.characters[..self.mask.count()] {
            let bytes = &text[*character as usize..*character as usize + 4];
            *character = u32::from_le_bytes(bytes.try_into().expect("there are four"));
        }
    }

    /// Finds the rows of the n-grams that start at the first `count` characters.
    #[inline(always)]
    fn find_rows<S: Simd>(&mut self, simd: S, model: &FastText, count: usize, lengths: usize) {
        let (padded, shortest) = ((count + 1).next_multiple_of(LANES), model.settings.minn.max(1));
        let rows = scratch(&mut self.rows, padded * lengths + 1);
        let rows_before = scratch(&mut self.rows_before, padded).as_chunks_mut::<LANES>().0;
        let (modulus, none, kept) =
            (model.buckets.modulus, model.buckets.none, model.buckets.kept());
        let (mut buckets, mut len) = ([[0; LANES]; 32], 0);
        let buckets = &mut buckets[..lengths];
        for (group, rows_before) in rows_before.iter_mut().enumerate() {
            let characters = &self.characters[group * LANES..];
            let mut hashes = u32x8::splat(simd, FNV_START);
            let mut is_inside = hashes.simd_eq(hashes);
            for offset in 0..shortest + lengths - 1 {
                let next = u32x8::from_slice(simd, &characters[offset..offset + LANES]);
                let (opens, closes) = (
                    (next & 0xFF).simd_eq(u32::from(OPEN)),
                    (next & 0xFF).simd_eq(u32::from(CLOSE)),
                );
                let next = opens.select(u32x8::splat(simd, b'<'.into()), next);
                hashes =
                    hash_character(hashes, closes.select(u32x8::splat(simd, b'>'.into()), next));
                if let Some(buckets) = (offset + 1).checked_sub(shortest).map(|at| &mut buckets[at])
                {
                    // A bracket by itself is no n-gram.
                    let counts = if offset == 0 { !(opens | closes) } else { is_inside };
                    let mut found = hashes.to_array();
                    found.iter_mut().for_each(|hash| *hash = modulus.of_u32(*hash));
                    *buckets = counts
                        .select(u32x8::from_slice(simd, &found), u32x8::splat(simd, none))
                        .to_array();
                }
                is_inside &= !closes;
            }
            // Every bucket is written, and only those with a row are kept, which takes no branch.
            for lane in 0..LANES {
                rows_before[lane] = len as u32;
                for buckets in &*buckets {
                    let bucket = buckets[lane];
                    rows[len] = bucket;
                    len += usize::from(kept.map_or(bucket != none, |kept| is_kept(kept, bucket)));
                }
            }
        }
        model.buckets.to_rows(&mut rows[..self.rows_before[count] as usize]);
    }
}

/// Takes each lane's FNV hash on through the UTF-8 character at the start of its four `bytes`.
#[inline(always)]
fn hash_character<S: Simd>(mut hashes: u32x8<S>, bytes: u32x8<S>) -> u32x8<S> {
    let lead: i32x8<S> = (bytes & 0xFF).bitcast();
    for (at, least_lead) in [(0, 0), (1, 0xC0), (2, 0xE0), (3, 0xF0)] {
        let signed: i32x8<S> = (bytes << (24 - 8 * at)).bitcast::<i32x8<S>>() >> 24;
        let next = (hashes ^ signed.bitcast::<u32x8<S>>()) * FNV_PRIME;
        hashes = if at == 0 { next } else { lead.simd_gt(least_lead - 1).select(next, hashes) };
    }
    hashes
}
