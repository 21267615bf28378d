//! One vector pass over plain lines, which finds their ends and whether they need a closer look.

use fearless_simd::{mask8x64, prelude::*, u8x64};

use crate::simd::set_bits;

/// What a pass over some lines saw.
#[derive(Clone, Copy)]
pub struct Sightings {
    pub non_ascii: bool,
    /// Something like the start of `__label__`. It is often set by chance.
    pub label_start: bool,
}

/// Appends the offset past each newline to `ends`. Searching line by line would cost a mispredicted
/// branch for each, so the blocks that have newlines are listed first, without one.
#[inline(always)]
pub fn find_lines<S: Simd>(simd: S, text: &[u8], ends: &mut Vec<u32>) -> Sightings {
    let whole = text.len().saturating_sub(2) / 64 * 64;
    let (mut all, mut labels) = (u8x64::splat(simd, 0), mask8x64::splat(simd, false));
    let mut found = [(0, 0); 128];
    for run in (0..whole).step_by(128 * 64) {
        let mut count = 0;
        for start in (run..whole.min(run + 128 * 64)).step_by(64) {
            let window: &[u8; 64 + 2] = text[start..].first_chunk().expect("within the text");
            let bytes = u8x64::from_slice(simd, &window[..64]);
            all |= bytes;
            labels |= bytes.simd_eq(b'_') & u8x64::from_slice(simd, &window[2..]).simd_eq(b'l');
            let bits = bytes.simd_eq(b'\n').to_bitmask();
            found[count % 128] = (start + 1, bits);
            count += usize::from(bits != 0);
        }
        for &(offset, bits) in &found[..count] {
            set_bits(bits).for_each(|at| ends.push((offset + at) as u32));
        }
    }
    let rest = &text[whole..];
    ends.extend(memchr::memchr_iter(b'\n', rest).map(|at| (whole + at + 1) as u32));
    Sightings {
        non_ascii: all.simd_ge(0x80).any_true() || !rest.is_ascii(),
        label_start: labels.any_true() || rest.contains(&b'_'),
    }
}
