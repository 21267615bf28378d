//! Correlations of pairs of numbers. One is undefined if either side does not vary.

/// Running means and co-moments, by Welford's method.
#[derive(Clone, Copy, Default)]
pub struct Pearson {
    pub count: u64,
    pub means: [f64; 2],
    /// Of each side's distances from its mean.
    pub squares: [f64; 2],
    products: f64,
}

impl Pearson {
    pub fn add(&mut self, pair: [f64; 2]) {
        self.count += 1;
        let before = [0, 1].map(|side| pair[side] - self.means[side]);
        for side in 0..2 {
            self.means[side] += before[side] / self.count as f64;
            self.squares[side] += before[side] * (pair[side] - self.means[side]);
        }
        self.products += before[0] * (pair[1] - self.means[1]);
    }

    pub fn correlation(&self) -> Option<f64> {
        let spread = (self.squares[0] * self.squares[1]).sqrt();
        (spread > 0.0).then(|| (self.products / spread).clamp(-1.0, 1.0))
    }
}

/// The ranks of one side's values. Equal values share the mean of theirs.
fn ranks(pairs: &[[f64; 2]], side: usize) -> Vec<f64> {
    let mut order = Vec::from_iter(0..pairs.len());
    order.sort_unstable_by(|&a, &b| pairs[a][side].total_cmp(&pairs[b][side]));
    let (mut ranks, mut passed) = (vec![0.0; pairs.len()], 0);
    for equal in order.chunk_by(|&a, &b| pairs[a][side] == pairs[b][side]) {
        equal.iter().for_each(|&at| ranks[at] = passed as f64 + equal.len() as f64 / 2.0);
        passed += equal.len();
    }
    ranks
}

/// Spearman's correlation: Pearson's, of the ranks.
pub fn spearman(pairs: &[[f64; 2]]) -> Option<f64> {
    let mut pearson = Pearson::default();
    ranks(pairs, 0).into_iter().zip(ranks(pairs, 1)).for_each(|pair| pearson.add(pair.into()));
    pearson.correlation()
}

#[cfg(test)]
mod tests {
    use super::spearman;

    #[test]
    fn ties_share_their_rank() {
        // The ranks are 1, 2.5, 2.5, 4 and 1, 2, 3, 4.
        let pairs = [[0.0, 1.0], [5.0, 2.0], [5.0, 30.0], [7.0, 400.0]];
        assert!((spearman(&pairs).unwrap() - 0.9f64.sqrt()).abs() < 1e-12);
        assert_eq!(spearman(&[[1.0, 2.0], [1.0, 3.0]]), None);
    }
}
