//! Vector instructions, reproducible arithmetic, and flat lists: the helpers of every kernel.

#[cfg(target_arch = "x86_64")]
pub mod avx2;
pub mod math;
pub mod simd;
pub mod slices;
