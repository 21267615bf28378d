//! Multiplying many vectors by the output matrix, with the same bits on every processor.

use fearless_simd::{dispatch, f32x16, prelude::*};

use super::rows::LINE;
use crate::vector::simd::SimdLevel;

/// Vectors are multiplied this many at a time, so that each weight that is loaded is used as often.
const TOGETHER: usize = 4;

/// Lays out a matrix, which has a row of `dim` weights for each output, as stripes of `LINE` outputs.
pub fn to_stripes(matrix: &[f32], dim: usize) -> Vec<f32> {
    let mut stripes = vec![0.0; (matrix.len() / dim).next_multiple_of(LINE) * dim];
    for (output, weights) in matrix.chunks(dim).enumerate() {
        for (column, &weight) in weights.iter().enumerate() {
            stripes[(output / LINE * dim + column) * LINE + output % LINE] = weight;
        }
    }
    stripes
}

/// An output matrix in stripes.
#[derive(Clone, Copy)]
pub struct Stripes<'a> {
    pub weights: &'a [f32],
    pub dim: usize,
}

impl Stripes<'_> {
    /// How many outputs there are, with padding.
    pub fn outputs(self) -> usize {
        self.weights.len() / self.dim
    }

    pub fn weight(self, output: usize, column: usize) -> f32 {
        self.weights[(output / LINE * self.dim + column) * LINE + output % LINE]
    }

    /// Fills `products` with the outputs of each of `vectors`, which start `stride` apart.
    pub fn multiply(self, simd: SimdLevel, vectors: &[f32], stride: usize, products: &mut [f32]) {
        let (count, outputs) = (vectors.len() / stride, self.outputs());
        dispatch!(simd.level, simd => {
            for (index, stripe) in self.weights.chunks(self.dim * LINE).enumerate() {
                let (stripe, whole) = (stripe.as_chunks().0, count / TOGETHER * TOGETHER);
                let mut store = |vector: usize, sums: [f32; LINE]| {
                    products[vector * outputs + index * LINE..][..LINE].copy_from_slice(&sums);
                };
                for first in (0..whole).step_by(TOGETHER) {
                    let sums = dots::<_, TOGETHER>(simd, stripe, &vectors[first * stride..], stride);
                    (first..).zip(sums).for_each(|(vector, sums)| store(vector, sums.to_array()));
                }
                for vector in whole..count {
                    let [sums] = dots(simd, stripe, &vectors[vector * stride..], stride);
                    store(vector, sums.to_array());
                }
            }
        });
    }
}

#[inline(always)]
fn dots<S: Simd, const N: usize>(
    simd: S,
    stripe: &[[f32; LINE]],
    vectors: &[f32],
    stride: usize,
) -> [f32x16<S>; N] {
    let vectors: [&[f32]; N] = std::array::from_fn(|at| &vectors[at * stride..][..stripe.len()]);
    let mut sums = [f32x16::splat(simd, 0.0); N];
    for (column, weights) in stripe.iter().enumerate() {
        let weights = f32x16::from_slice(simd, weights);
        for (sum, vector) in sums.iter_mut().zip(vectors) {
            *sum += weights * vector[column];
        }
    }
    sums
}
