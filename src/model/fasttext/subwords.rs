//! The character n-grams of many tokens, hashed for sixteen starting characters at a time.

use std::ops::Range;

use fearless_simd::{i32x16, prelude::*, u8x32, u32x8, u32x16};

use super::FastText;
use super::hash::{FNV_START, LANES, fnv_step};
use crate::features::Mask;
use crate::vector::simd::items_at;
use crate::vector::slices::{ranges, scratch};

/// These stand for the `<` and `>` that fastText puts around a token. No token holds them.
const OPEN: u8 = b'\t';
const CLOSE: u8 = 0;

/// Tokens are hashed this many bytes at a time, so that buffers stay small whatever their length.
const WINDOW_BYTES: usize = 2048;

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
    /// By character: the hash of the n-gram that starts there, as far as it has been taken, and
    /// a number past every bucket if that n-gram has left its token.
    hashes: Vec<u32>,
    floors: Vec<u32>,
    /// The bucket of each n-gram: at first by sixteen characters and then by length, and later by
    /// character and then by length. The lengths are padded to a power of two.
    buckets: Vec<[u32; LANES]>,
    /// Has a bit for each of those that has a row.
    has_row: Mask,
    rows: Vec<u32>,
    /// Where tokens end, in bytes, in `buckets` and in `rows`.
    byte_ends: Vec<u32>,
    bucket_ends: Vec<u32>,
    row_ends: Vec<u32>,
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
            window.mask.ranks(&window.byte_ends, &mut window.bucket_ends);

            let count = window.bucket_ends[tokens - 1] as usize;
            let lengths = model.settings.maxn + 1 - model.settings.minn.max(1);
            let stride = lengths.next_power_of_two();
            window.find_buckets(simd, model, count, lengths);
            // The usual stride gets unrolled loops.
            match stride {
                4 => window.interleave::<S, 4>(simd, count, 4),
                _ => window.interleave::<S, 32>(simd, count, stride),
            }
            window.bucket_ends.iter_mut().for_each(|end| *end *= stride as u32);
            window.find_rows(simd, model, count * stride);
            let rows = &window.rows[..window.row_ends[tokens - 1] as usize];
            model.rows.table().prefetch(rows, model.width);
            for (&owner, part) in self.owners[first..].iter().zip(ranges(&window.row_ends)) {
                add(owner, rows, part);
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

    /// Hashes the n-grams that start at the first `count` characters, one more character each pass.
    #[inline(always)]
    fn find_buckets<S: Simd>(&mut self, simd: S, model: &FastText, count: usize, lengths: usize) {
        let (groups, shortest) = (count / LANES + 1, model.settings.minn.max(1));
        let hashes = scratch(&mut self.hashes, groups * LANES).as_chunks_mut::<LANES>().0;
        let floors = scratch(&mut self.floors, groups * LANES).as_chunks_mut::<LANES>().0;
        let (stride, kept) = (lengths.next_power_of_two(), model.buckets.kept());
        let buckets = scratch(&mut self.buckets, groups * stride + 4);
        buckets.fill([model.buckets.none; LANES]);
        hashes.fill([FNV_START; LANES]);
        floors.fill([0; LANES]);
        let (modulus, none) = (model.buckets.modulus, u32x16::splat(simd, model.buckets.none));
        for len in 1..shortest + lengths {
            let characters = self.characters[len - 1..].as_chunks::<LANES>().0;
            let groups = hashes.iter_mut().zip(&mut *floors).zip(characters);
            for (((hashes, floors), next), buckets) in groups.zip(buckets.chunks_exact_mut(stride))
            {
                let (next, floor) =
                    (u32x16::from_slice(simd, next), u32x16::from_slice(simd, floors));
                let opens = (next & 0xFF).simd_eq(u32::from(OPEN));
                let closes = (next & 0xFF).simd_eq(u32::from(CLOSE));
                let next = opens.select(u32x16::splat(simd, b'<'.into()), next);
                let next = closes.select(u32x16::splat(simd, b'>'.into()), next);
                *hashes = hash_character(u32x16::from_slice(simd, hashes), next).to_array();
                *floors = closes.select(none, floor).to_array();
                if len >= shortest {
                    // A bracket by itself is no n-gram.
                    let floor = if len == 1 { (opens | closes).select(none, floor) } else { floor };
                    let mut found = *hashes;
                    found.iter_mut().for_each(|hash| *hash = modulus.of_u32(*hash));
                    buckets[len - shortest] =
                        u32x16::from_slice(simd, &found).max(floor).to_array();
                }
            }
        }
        let Some(kept) = kept else { return };
        let (kept, none) = (bytemuck::cast_slice::<u64, u32>(kept), model.buckets.none);
        for group in buckets.chunks_exact_mut(stride).take(groups) {
            for half in group[..lengths].as_flattened_mut().as_chunks_mut::<8>().0 {
                let buckets = u32x8::from_slice(simd, half);
                let words = items_at(kept, buckets >> 5);
                let bits = (u32x8::from_fn(simd, |lane| *words[lane]) >> (buckets & 31)) & 1;
                *half = bits.simd_eq(0).select(u32x8::splat(simd, none), buckets).to_array();
            }
        }
    }

    /// Puts each character's buckets together, by perfect shuffles. `stride` is at most `MOST`.
    #[inline(always)]
    fn interleave<S: Simd, const MOST: usize>(&mut self, simd: S, count: usize, stride: usize) {
        let mut before = [[0; LANES]; MOST];
        for group in self.buckets.chunks_exact_mut(stride).take(count / LANES + 1) {
            for _ in 0..stride.ilog2() {
                before[..stride].copy_from_slice(group);
                for at in 0..stride / 2 {
                    let other = u32x16::from_slice(simd, &before[stride / 2 + at]);
                    let (low, high) = u32x16::from_slice(simd, &before[at]).interleave(other);
                    (group[2 * at], group[2 * at + 1]) = (low.to_array(), high.to_array());
                }
            }
        }
    }

    /// Lists the rows of those of the first `len` buckets that have one.
    #[inline(always)]
    fn find_rows<S: Simd>(&mut self, simd: S, model: &FastText, len: usize) {
        let none = model.buckets.none;
        let words = self.buckets.as_chunks::<4>().0.iter().map(
            #[inline(always)]
            |vectors| {
                let mut missing = 0;
                for (at, buckets) in vectors.iter().enumerate() {
                    missing |= u32x16::from_slice(simd, buckets).simd_eq(none).to_bitmask()
                        << (at * LANES);
                }
                !missing
            },
        );
        self.has_row.fill(simd, len, words, &mut self.rows);
        self.has_row.ranks(&self.bucket_ends, &mut self.row_ends);
        let count = self.row_ends.last().map_or(0, |&end| end as usize);
        let (rows, buckets) = (&mut self.rows[..count], self.buckets.as_flattened());
        rows.iter_mut().for_each(|row| *row = buckets[*row as usize]);
        model.buckets.to_rows(rows);
    }
}

/// Takes each lane's hash on through the UTF-8 character at the start of its four `bytes`.
#[inline(always)]
fn hash_character<S: Simd>(hashes: u32x16<S>, bytes: u32x16<S>) -> u32x16<S> {
    let (lead, mut hashes): (i32x16<S>, _) = ((bytes & 0xFF).bitcast(), fnv_step(hashes, bytes, 0));
    for (at, least_lead) in [(1, 0xC0), (2, 0xE0), (3, 0xF0)] {
        hashes = lead.simd_gt(least_lead - 1).select(fnv_step(hashes, bytes, at), hashes);
    }
    hashes
}
