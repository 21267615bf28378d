//! fastText's tokens: runs of bytes between ASCII white space and NUL.

use std::ops::Range;

use fearless_simd::{prelude::*, u8x32};

use super::hash::{self, SHORT_BYTES};
use crate::features::Mask;
use crate::vector::slices::scratch;

/// The token that ends every text.
pub const END: &[u8] = b"</s>";
pub const LABEL_PREFIX: &str = "__label__";

pub fn is_separator(byte: u8) -> bool {
    matches!(byte, 0 | b'\t'..=b'\r' | b' ')
}

/// The tokens of a block of text, and then `END`.
#[derive(Default)]
pub struct Tokens {
    /// A padded copy of the block.
    text: Vec<u8>,
    /// Has a bit where each token starts, and another where it ends.
    mask: Mask,
    edges: Vec<u32>,
    long: Vec<u32>,
    keys: Vec<u64>,
}

impl Tokens {
    /// `block` must end with a separator.
    #[inline(always)]
    pub fn split<S: Simd>(&mut self, simd: S, block: &[u8]) {
        let len = block.len() + END.len() + 1;
        self.text.clear();
        [block, END, &[b' '; 64 + SHORT_BYTES]]
            .iter()
            .for_each(|part| self.text.extend_from_slice(part));

        // One huge token has few edges, and zeroed pages take no memory until they are written.
        if self.edges.len() < len + 128 {
            self.edges = vec![0; (len + 128).next_power_of_two()];
        }
        let mut was_in_token = 0;
        let edges = self.text.as_chunks::<64>().0.iter().map(
            #[inline(always)]
            |bytes| {
                let mut separators = 0;
                for at in [0, 32] {
                    let bytes = u8x32::from_slice(simd, &bytes[at..at + 32]);
                    let found = bytes.simd_eq(b' ')
                        | bytes.simd_eq(0)
                        | (bytes - b'\t').simd_le(b'\r' - b'\t');
                    separators |= found.to_bitmask() << at;
                }
                let in_token = !separators;
                in_token ^ (in_token << 1 | std::mem::replace(&mut was_in_token, in_token >> 63))
            },
        );
        self.mask.fill(simd, len, edges, &mut self.edges);

        // Long tokens are listed for later, because a branch on the length would be mispredicted.
        let count = self.mask.count() / 2;
        let (text, spans) = (&self.text[..], &self.edges.as_chunks::<2>().0[..count]);
        let (keys, long) = (scratch(&mut self.keys, count), scratch(&mut self.long, count));
        let mut long_count = 0;
        for (at, (key, &[start, end])) in keys.iter_mut().zip(spans).enumerate() {
            let bytes = &text[start as usize..start as usize + SHORT_BYTES];
            let len = (end - start) as usize;
            *key = hash::short_key(bytes.try_into().expect("it has that length"), len);
            long[long_count] = at as u32;
            long_count += usize::from(len > SHORT_BYTES);
        }
        for &at in &long[..long_count] {
            let [start, end] = spans[at as usize];
            keys[at as usize] = hash::key(&text[start as usize..end as usize]);
        }
    }

    #[inline(always)]
    pub fn keys(&self) -> &[u64] {
        &self.keys[..self.mask.count() / 2]
    }

    /// Room for the longest block so far.
    pub fn capacity(&self) -> usize {
        self.text.capacity()
    }

    /// Where a token is in the block.
    #[inline(always)]
    pub fn span(&self, token: usize) -> Range<usize> {
        self.edges[2 * token] as usize..self.edges[2 * token + 1] as usize
    }

    /// The block, with at least `SHORT_BYTES` after every token.
    #[inline(always)]
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// For each of `ends`, which follow separators, how many tokens are before it.
    #[inline(always)]
    pub fn counts_before(&self, ends: &[u32], counts: &mut Vec<u32>) {
        self.mask.ranks(ends, counts);
        counts.iter_mut().for_each(|edges| *edges /= 2);
    }
}
