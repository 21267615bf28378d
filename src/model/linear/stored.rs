//! Reads single rows back from a model, to explain it.

use std::ops::Range;

use super::LinearRows;
use super::rows::{SPARSE, SparseCell};
use crate::model::weights::SHARED;

/// A row of weights as it is stored: multiples of the shared vectors, plus weights for the classes
/// from the first on, plus weights for some others.
#[derive(Default)]
struct StoredRow<'a> {
    shared: [f64; SHARED],
    dense: &'a [i16],
    sparse: &'a [SparseCell],
    /// The second class's lead, if there are only two.
    lead: i16,
}

impl LinearRows {
    fn stored(&self, row: u32) -> Option<StoredRow<'_>> {
        let width = self.vectors.len() / SHARED;
        Some(if width == 2 {
            StoredRow { lead: (row >> 16) as i16, ..Default::default() }
        } else if row < SPARSE {
            let rest = bytemuck::cast_slice::<_, i16>(&self.dense).get(row as usize * width..)?;
            StoredRow { dense: rest.get(..width)?, ..Default::default() }
        } else {
            let [len, parts, cells @ ..] = self.sparse.get((row - SPARSE) as usize..)? else {
                return None;
            };
            let shared = bytemuck::cast::<_, [i16; SHARED]>(*parts).map(f64::from);
            let sparse = bytemuck::cast_slice(cells.get(..*len as usize)?);
            StoredRow { shared, sparse, ..Default::default() }
        })
    }

    /// Gives the mean weight of a row over some classes.
    pub fn mean_weight(&self, classes: Range<usize>) -> impl Fn(u32) -> f64 {
        let mut sums = [0.0; SHARED];
        for (sum, vector) in sums.iter_mut().zip(self.vectors.chunks(self.vectors.len() / SHARED)) {
            *sum = vector[classes.clone()].iter().map(|&value| f64::from(value)).sum();
        }
        move |row| {
            let StoredRow { shared, dense, sparse, lead } = self.stored(row).unwrap_or_default();
            let dense = dense.get(classes.clone()).unwrap_or_default().iter().copied();
            let sparse = sparse.iter().filter(|cell| classes.contains(&cell.class.into()));
            let own = dense.chain(sparse.map(|cell| cell.weight)).map(i64::from).sum::<i64>()
                + i64::from(lead) * i64::from(classes.contains(&1));
            let shared = shared[0] * sums[0] + shared[1] * sums[1];
            (own as f64 + shared) * f64::from(self.scale) / classes.len() as f64
        }
    }

    /// A row's weight for each class.
    pub fn weights(&self, row: u32, weights: &mut [f64]) {
        let StoredRow { shared, dense, sparse, lead } = self.stored(row).unwrap_or_default();
        let (first, second) = self.vectors.split_at(self.vectors.len() / SHARED);
        for (weight, (&first, &second)) in weights.iter_mut().zip(first.iter().zip(second)) {
            *weight = shared[0] * f64::from(first) + shared[1] * f64::from(second);
        }
        let sparse = sparse.iter().map(|cell| (cell.class.into(), cell.weight));
        for (class, own) in dense.iter().copied().enumerate().chain(sparse).chain([(1, lead)]) {
            weights.get_mut(class).into_iter().for_each(|weight| *weight += f64::from(own));
        }
        weights.iter_mut().for_each(|weight| *weight *= f64::from(self.scale));
    }
}
