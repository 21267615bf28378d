//! Floating-point kernels that vectorise and give the same bits on every processor.
//!
//! They use only the four basic operations, in a fixed order and never fused.

/// Sums are kept in this many independent lanes.
pub const LANES: usize = 8;

/// `e^x` for `x` up to 80, to about seven digits. Below -80 it gives `e^-80`.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding 1.5 · 2²³ rounds to a whole number and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    // ln 2 in two parts, of which the first multiplies exactly.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    const TAYLOR: [f32; 7] = [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let x = if x > -80.0 { x } else { -80.0 };
    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let twos = rounded - ROUNDER;
    let rest = x - twos * LN_2[0] - twos * LN_2[1];
    let series = TAYLOR[1..].iter().fold(TAYLOR[0], |sum, &term| sum * rest + term);
    f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 23))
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
    for values in whole {
        for lane in 0..LANES {
            lanes[lane] += exp(values[lane] - shift);
        }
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
