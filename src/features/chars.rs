//! Character n-grams: the windows of a token between the markers `<` and `>`.

use super::distinct;
use super::hash::{self, span_keys};
use super::tokens::Tokens;
use crate::vector::simd::{SimdLevel, Upcoming};
use crate::vector::slices::{ranges, scratch};

/// Short tokens are copied at this size, and their windows listed this many at a time.
const STEP: usize = 16;

/// The windows of a batch's distinct tokens.
#[derive(Default)]
pub struct CharWindows {
    /// The tokens, each between its markers.
    marked: Vec<u8>,
    /// Where each window starts and ends in `marked`.
    starts: Vec<u32>,
    ends: Vec<u32>,
    /// Where the characters of one token start.
    characters: Vec<u32>,
    keys: Vec<u64>,
    record_ends: Vec<u32>,
}

impl CharWindows {
    /// Lists the windows of `len` characters of the `chosen` tokens, whose records stop at `ends`.
    /// Returns their padded keys, and how many there are up to the end of each record.
    pub fn list(
        &mut self,
        simd: SimdLevel,
        tokens: &Tokens,
        (chosen, ends): (&[u32], &[u32]),
        len: usize,
    ) -> (&[u64], &[u32]) {
        let (mut used, mut count) = (0, 0);
        self.record_ends.clear();
        for record in ranges(ends) {
            for &token in &chosen[record] {
                let (padded, bytes) = tokens.padded_text(token as usize);
                let marked = &mut scratch(&mut self.marked, used + bytes + 2 + STEP)[used..];
                let head: &[u8; STEP] = padded.first_chunk().expect("padded");
                marked[0] = b'<';
                marked[1..=STEP].copy_from_slice(head);
                if bytes > STEP {
                    marked[1..=bytes].copy_from_slice(&padded[..bytes]);
                }
                marked[bytes + 1] = b'>';

                let room = count + bytes + 2 + STEP;
                let starts = &mut scratch(&mut self.starts, room)[count..];
                let ends = &mut scratch(&mut self.ends, room)[count..];
                let high_bits = u128::from_le_bytes(*head) & (u128::MAX / 255 * 0x80);
                if bytes + 3 <= STEP && high_bits.trailing_zeros() as usize >= 8 * bytes {
                    for (at, (start, end)) in
                        starts[..STEP].iter_mut().zip(&mut ends[..STEP]).enumerate()
                    {
                        (*start, *end) = ((used + at) as u32, (used + at + len) as u32);
                    }
                    count += (bytes + 3).saturating_sub(len);
                } else {
                    let (characters, mut found) = (scratch(&mut self.characters, bytes + 3), 0);
                    for (&byte, offset) in marked[..bytes + 2].iter().zip(used as u32..) {
                        characters[found] = offset;
                        found += usize::from(byte & 0xC0 != 0x80);
                    }
                    characters[found] = (used + bytes + 2) as u32;
                    let windows = (found + 1).saturating_sub(len);
                    starts[..windows].copy_from_slice(&characters[..windows]);
                    ends[..windows].copy_from_slice(&characters[found + 1 - windows..=found]);
                    count += windows;
                }
                used += bytes + 2;
            }
            self.record_ends.push(count as u32);
        }
        let marked = scratch(&mut self.marked, used + hash::PADDING);
        let keys = scratch(&mut self.keys, count + distinct::PADDING);
        span_keys::<false>(
            simd,
            marked,
            [&self.starts, &self.ends],
            &mut keys[..count],
            Upcoming::default(),
        );
        (keys, &self.record_ends)
    }

    /// The text of a window of the last batch.
    pub fn text(&self, window: usize) -> &[u8] {
        &self.marked[self.starts[window] as usize..self.ends[window] as usize]
    }
}
