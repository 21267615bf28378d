//! Symmetric matrices whose width is a whole number of lanes. Only the lower triangle counts.

use crate::vector::math::{LANES, add_scaled, dot};

/// The first `len` items of a row, and the rest of their last lanes.
#[inline(always)]
fn lanes_of(len: usize) -> std::ops::RangeTo<usize> {
    ..len.next_multiple_of(LANES)
}

#[derive(Clone)]
pub struct Symmetric {
    width: usize,
    rows: Vec<f32>,
}

impl Symmetric {
    pub fn zeros(width: usize) -> Self {
        Self { width, rows: vec![0.0; width * width] }
    }

    /// A row, of which the items past the diagonal mean nothing.
    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.rows[row * self.width..][..self.width]
    }

    /// `self += factor · vector · vectorᵀ`
    #[inline(always)]
    pub fn add_outer(&mut self, factor: f32, vector: &[f32]) {
        for (at, row) in self.rows.chunks_mut(self.width).enumerate() {
            add_scaled(&mut row[lanes_of(at + 1)], factor * vector[at], vector);
        }
    }

    /// `self += factor · other`
    #[inline(always)]
    pub fn add(&mut self, factor: f32, other: &Self) {
        add_scaled(&mut self.rows, factor, &other.rows);
    }

    pub fn trace(&self) -> f32 {
        self.rows.iter().step_by(self.width + 1).sum()
    }

    /// The Cholesky factor of this positive semidefinite matrix, with `ridge` added to its diagonal.
    #[inline(always)]
    pub fn factor(self, ridge: f32) -> Cholesky {
        let Self { width, rows } = self;
        // What is not yet known is zero, so dot products can run to the end of a lane.
        let mut lower = vec![0.0; width * width];
        for (row, given) in rows.chunks(width).enumerate() {
            let (above, own) = lower[..(row + 1) * width].split_at_mut(row * width);
            for (column, other) in above.chunks(width).enumerate() {
                own[column] = (given[column] - dot(&own[lanes_of(column)], other)) / other[column];
            }
            // No pivot is below the ridge but by rounding.
            own[row] = (given[row] + ridge - dot(own, own)).max(ridge).sqrt();
        }
        Cholesky { width, lower }
    }
}

/// `L`, where `L · Lᵀ` is the matrix.
pub struct Cholesky {
    width: usize,
    lower: Vec<f32>,
}

impl Cholesky {
    /// `L⁻¹ · vector`
    #[inline(always)]
    pub fn whiten(&self, vector: &[f32]) -> Vec<f32> {
        let mut found = vec![0.0; self.width];
        for (at, row) in self.lower.chunks(self.width).enumerate() {
            found[at] = (vector[at] - dot(&found[lanes_of(at)], row)) / row[at];
        }
        found
    }

    /// The `x` for which `matrix · x = vector`.
    #[inline(always)]
    pub fn solve(&self, vector: &[f32]) -> Vec<f32> {
        let mut found = self.whiten(vector);
        for (at, row) in self.lower.chunks(self.width).enumerate().rev() {
            let value = found[at] / row[at];
            add_scaled(&mut found[lanes_of(at)], -value, row);
            found[at] = value;
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_solution_gives_the_vector_back(
            rows in vec(vec(-1.0f32..1.0, 24), 0..40),
            wanted in vec(-1.0f32..1.0, 24),
        ) {
            let mut matrix = Symmetric::zeros(24);
            rows.iter().for_each(|row| matrix.add_outer(1.0, row));
            let found = matrix.factor(0.5).solve(&wanted);
            let mut product: Vec<f32> = found.iter().map(|value| 0.5 * value).collect();
            rows.iter().for_each(|row| add_scaled(&mut product, dot(row, &found), row));
            prop_assert!(product.iter().zip(&wanted).all(|(a, b)| (a - b).abs() < 1e-3));
        }
    }
}
