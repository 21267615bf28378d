//! Weighted least squares on a few terms, by the normal equations.

use crate::learn::tuned::solve;

/// Sums over some records.
pub struct LeastSquares {
    records: usize,
    /// Of the products of each two terms. Only the lower triangle is kept.
    gram: Vec<f64>,
    /// Of each term times the target.
    products: Vec<f64>,
}

impl LeastSquares {
    pub fn new(terms: usize) -> Self {
        Self { records: 0, gram: vec![0.0; terms * terms], products: vec![0.0; terms] }
    }

    pub fn add(&mut self, terms: &[f64], target: f64, weight: f64) {
        self.records += 1;
        for (at, row) in self.gram.chunks_mut(terms.len()).enumerate() {
            let weighted = weight * terms[at];
            row.iter_mut().zip(&terms[..=at]).for_each(|(sum, other)| *sum += weighted * other);
            self.products[at] += weighted * target;
        }
    }

    /// The coefficients, drawn toward `usual`. The pull is all but total below a hundred records,
    /// because holding one of a few out moves the mean of the rest away from it.
    pub fn solve(mut self, usual: &[f64]) -> Vec<f64> {
        let scarcity = 500.0 / self.records.max(1) as f64;
        let strength = 3.0 + 10.0 * scarcity * scarcity;
        for (at, usual) in usual.iter().enumerate() {
            self.gram[at * self.products.len() + at] += strength;
            self.products[at] += strength * usual;
        }
        solve(self.gram, self.products)
    }
}
