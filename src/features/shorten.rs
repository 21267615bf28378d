//! Swaps characters for shorter ones in place, such as `ı` for `i` and a soft hyphen for nothing.
//!
//! These are too common for the whole batch to be rewritten. The rest of the word moves up, and the
//! bytes that are left over become white space after it, so no other token moves.

use super::blocks::{BLOCK, Shape, blank, word_end};
use super::unicode::{first_char, replacement};

/// Replaces the characters at these rising offsets, each of which has a `replacement`.
pub fn shorten(offsets: &[u32], folded: &mut [u8], shapes: &mut [Shape]) {
    let mut offsets = offsets.iter().map(|&offset| offset as usize).peekable();
    while let Some(start) = offsets.next() {
        let is_word = shapes[start / BLOCK].word >> (start % BLOCK) & 1 == 1;
        let end = if is_word { word_end(shapes, start) } else { start };
        let (mut read, mut write) = (start, start);
        loop {
            let old = first_char(&folded[read..]);
            let new = replacement(old).unwrap_or_default();
            for &byte in new {
                folded[write] = byte;
                shapes[write / BLOCK].single |= u64::from(!is_word) << (write % BLOCK);
                write += 1;
            }
            read += old.len_utf8();
            let next = offsets.next_if(|&next| next < end);
            let kept = read..next.unwrap_or(end).max(read);
            folded.copy_within(kept.clone(), write);
            (read, write) = (kept.end, write + kept.len());
            if next.is_none() {
                break;
            }
        }
        blank(folded, shapes, write..read);
    }
}
