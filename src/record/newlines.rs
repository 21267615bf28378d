//! One vector pass over plain lines, which finds their ends and whether they need a closer look.

use fearless_simd::{mask8x32, prelude::*, u8x32};

use crate::vector::simd::set_bits;

/// What a pass over some lines saw.
#[derive(Clone, Copy)]
pub struct LineFlags {
    pub non_ascii: bool,
    /// Something like the start of `__label__`. It is often set by chance.
    pub label_start: bool,
}

/// Appends the offset past each newline to `ends`. Searching line by line would cost a mispredicted
/// branch for each, so the blocks that have newlines are listed first, without one.
#[inline(always)]
pub fn find_lines<S: Simd>(simd: S, text: &[u8], ends: &mut Vec<u32>) -> LineFlags {
    // Without vectors, the plain search at the end takes all of the text.
    let whole = if simd.level().is_fallback() { 0 } else { text.len().saturating_sub(2) / 64 * 64 };
    let (mut non_ascii, mut label_start) = (false, false);
    let mut found = [(0, 0); 128];
    for run in (0..whole).step_by(128 * 64) {
        let (mut all, mut labels) = (u8x32::splat(simd, 0), mask8x32::splat(simd, false));
        let (len, mut count) = ((whole - run).min(128 * 64), 0);
        let blocks = text[run..run + len].as_chunks::<64>().0;
        let two_on = text[run + 2..run + 2 + len].as_chunks::<64>().0;
        for ((block, two_on), start) in blocks.iter().zip(two_on).zip((run + 1..).step_by(64)) {
            let mut bits = 0;
            for at in [0, 32] {
                let bytes = u8x32::from_slice(simd, &block[at..at + 32]);
                all |= bytes;
                labels |= bytes.simd_eq(b'_')
                    & u8x32::from_slice(simd, &two_on[at..at + 32]).simd_eq(b'l');
                bits |= bytes.simd_eq(b'\n').to_bitmask() << at;
            }
            found[count % 128] = (start, bits);
            count += usize::from(bits != 0);
        }
        non_ascii |= all.simd_ge(0x80).any_true();
        label_start |= labels.any_true();
        for &(offset, bits) in &found[..count] {
            set_bits(bits).for_each(|at| ends.push((offset + at) as u32));
        }
    }
    let rest = &text[whole..];
    ends.extend(memchr::memchr_iter(b'\n', rest).map(|at| (whole + at + 1) as u32));
    LineFlags {
        non_ascii: non_ascii || !rest.is_ascii(),
        label_start: label_start || rest.contains(&b'_'),
    }
}
