//! Floating-point kernels that vectorise and give the same bits on every processor.
//!
//! They use only the four basic operations, in a fixed order and never fused.

use std::ops::{Add, Mul, Sub};

use fearless_simd::{dispatch, f32x8, prelude::*, u32x8};

use crate::vector::simd::SimdLevel;

/// Sums are kept in this many independent lanes.
pub const LANES: usize = 8;

/// Adding 1.5 · 2²³ rounds to a whole number and leaves it in the low bits.
pub const ROUNDER: f32 = 12_582_912.0;
const LEAST_EXPONENT: f32 = -80.0;

/// For one number or a vector: `e^x` as a factor near 1, and a power of two plus `ROUNDER`.
#[inline(always)]
fn exp_parts<T>(x: T) -> (T, T)
where
    T: Copy + Add<f32, Output = T> + Mul<f32, Output = T> + Mul<Output = T> + Sub<Output = T>,
{
    // ln 2 in two parts, of which the first multiplies exactly.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let twos = rounded + -ROUNDER;
    let rest = x - twos * LN_2[0] - twos * LN_2[1];
    let mut series = rest * (1.0 / 720.0) + 1.0 / 120.0;
    for term in [1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series * rest + term;
    }
    (series, rounded)
}

/// `e^x` for `x` up to 80, to about seven digits. Below -80 it gives `e^-80`.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    let (series, rounded) = exp_parts(if x > LEAST_EXPONENT { x } else { LEAST_EXPONENT });
    f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 23))
}

#[inline(always)]
fn exp_lanes<S: Simd>(x: f32x8<S>) -> f32x8<S> {
    let (series, rounded) = exp_parts(x.max(LEAST_EXPONENT));
    (series.bitcast::<u32x8<S>>() + (rounded.bitcast::<u32x8<S>>() << 23)).bitcast()
}

/// The natural logarithm of a positive, normal `x`, to about seven digits.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    // x is 2^twos times a mantissa between √½ and √2, whose logarithm is 2 artanh(z).
    let twos =
        (x.to_bits().cast_signed() - std::f32::consts::FRAC_1_SQRT_2.to_bits().cast_signed()) >> 23;
    let mantissa = f32::from_bits(x.to_bits().wrapping_sub((twos << 23).cast_unsigned()));
    let z = (mantissa - 1.0) / (mantissa + 1.0);
    let square = z * z;
    twos as f32 * std::f32::consts::LN_2
        + z * (2.0 + square * (2.0 / 3.0 + square * (0.4 + square * (2.0 / 7.0))))
}

#[inline(always)]
fn total(lanes: [f32; LANES]) -> f32 {
    ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6]))
        + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]))
}

/// `Σ e^(value - shift)`.
#[inline(always)]
pub fn sum_exp(values: &[f32], shift: f32) -> f32 {
    let (whole, rest) = values.as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    if !whole.is_empty() {
        lanes = dispatch!(SimdLevel::current().level, simd => {
            let mut sums = f32x8::splat(simd, 0.0);
            for values in whole {
                sums += exp_lanes(f32x8::from_slice(simd, values) - shift);
            }
            sums.to_array()
        });
    }
    rest.iter().fold(total(lanes), |sum, &value| sum + exp(value - shift))
}

/// The dot product of two slices whose length is a multiple of `LANES`.
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut lanes = [0.0; LANES];
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        for lane in 0..LANES {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    total(lanes)
}

/// `sums += factor · values`, for slices whose length is a multiple of `LANES`.
#[inline(always)]
pub fn add_scaled(sums: &mut [f32], factor: f32, values: &[f32]) {
    for (sums, values) in
        sums.as_chunks_mut::<LANES>().0.iter_mut().zip(values.as_chunks::<LANES>().0)
    {
        *sums = std::array::from_fn(|lane| sums[lane] + factor * values[lane]);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_and_ln_are_accurate() {
        for step in -8000..=8000 {
            let x = step as f32 / 100.0;
            let ratio = f64::from(super::exp(x)) / f64::from(x).exp();
            assert!((ratio - 1.0).abs() < 5e-7, "e^{x} is off by {ratio}");
            assert!((super::ln(x.exp()) - x).abs() < 3e-7 * x.abs().max(1.0), "ln e^{x}");
        }
        assert_eq!(super::exp(0.0), 1.0);
        assert!(super::exp(f32::NEG_INFINITY) < 1e-30);
    }
}
