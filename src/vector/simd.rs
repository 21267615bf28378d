//! Which vector instructions the kernels use. Every level gives the same results.

use std::sync::LazyLock;

use fearless_simd::{Level, prelude::*, u32x8};

/// A set of vector instructions that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct SimdLevel {
    name: &'static str,
    pub(crate) level: Level,
}

impl SimdLevel {
    /// Every level that this processor can run, the fastest first.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        let levels = [
            #[cfg(target_arch = "x86_64")]
            ("avx512", best.as_avx512().map(Level::Avx512)),
            #[cfg(target_arch = "x86_64")]
            ("avx2", best.as_avx2().map(Level::Avx2)),
            #[cfg(target_arch = "x86_64")]
            ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
            #[cfg(target_arch = "x86_64")]
            ("sse2", best.as_sse2().map(Level::Sse2)),
            #[cfg(target_arch = "aarch64")]
            ("neon", best.as_neon().map(Level::Neon)),
            ("scalar", Some(Level::fallback())),
        ];
        levels.into_iter().filter_map(|(name, level)| Some(Self { name, level: level? })).collect()
    }

    /// The level in use: the one that `SBFC_SIMD` names if the processor has it, or the fastest.
    pub fn current() -> Self {
        static CURRENT: LazyLock<SimdLevel> = LazyLock::new(|| {
            let levels = SimdLevel::available();
            let wanted = std::env::var("SBFC_SIMD").unwrap_or_default();
            *levels.iter().find(|level| level.name == wanted).unwrap_or(&levels[0])
        });
        *CURRENT
    }

    /// The name that `SBFC_SIMD` takes.
    pub fn name(self) -> &'static str {
        self.name
    }
}

/// Starts loading `items[index]` into the cache. An index out of range does no harm.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    prefetch_address(items.as_ptr().wrapping_add(index).cast());
}

/// The place of bytes that will be read soon. It is only ever used as a hint, so it borrows nothing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Upcoming(usize);

impl Upcoming {
    pub fn new(bytes: &[u8]) -> Self {
        Self(bytes.as_ptr().addr())
    }

    #[inline(always)]
    pub fn prefetch(self, offset: usize) {
        prefetch_address(std::ptr::without_provenance(self.0.wrapping_add(offset)));
    }
}

#[inline(always)]
#[allow(unsafe_code)]
fn prefetch_address(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that never faults, and every x86-64 processor has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch is a hint that never faults and writes nothing.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// Whether one instruction looks bytes up in a table.
#[inline(always)]
pub(crate) fn has_byte_shuffle(simd: impl Simd) -> bool {
    #[cfg(target_arch = "x86_64")]
    return simd.level().as_sse4_2().is_some();
    #[cfg(not(target_arch = "x86_64"))]
    !simd.level().is_fallback()
}

/// A bit for each byte that passes a test, without vectors.
#[inline(always)]
pub(crate) fn bits_where(bytes: &[u8; 64], test: impl Fn(u8) -> bool) -> u64 {
    let mut flags = [0; 64];
    flags.iter_mut().zip(bytes).for_each(|(flag, &byte)| *flag = u8::from(test(byte)));
    // One multiplication gathers eight flags in its top byte.
    let gather =
        |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    std::hint::black_box(&flags)
        .as_chunks()
        .0
        .iter()
        .rev()
        .fold(0, |bits, flags| bits << 8 | gather(flags))
}

/// The items at these positions, or the last in place of any that is out of range.
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn items_at<S: Simd, T>(items: &[T], positions: u32x8<S>) -> [&T; 8] {
    let last = items.len().checked_sub(1).expect("there is an item");
    let positions = positions.min(last.min(u32::MAX as usize) as u32).to_array();
    // SAFETY: every position was just limited to the last index of `items`.
    std::array::from_fn(|at| unsafe { items.get_unchecked(positions[at] as usize) })
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = std::num::NonZeroU64::new(bits)?.trailing_zeros();
        bits &= bits - 1;
        Some(position as usize)
    })
}
