//! The engine of `tuned` and `svm`: a row of integer weights for each feature, summed.

pub mod kernel;
pub mod rows;
pub mod wide;

use std::ops::Range;

/// The rows of a run of records, within those of their whole batch.
#[derive(Clone, Copy)]
pub struct Active<'a> {
    pub rows: &'a [u32],
    pub start: usize,
    pub ends: &'a [u32],
}

impl Active<'_> {
    #[inline(always)]
    fn records(self) -> impl Iterator<Item = Range<usize>> {
        let mut start = self.start;
        self.ends.iter().map(move |&end| std::mem::replace(&mut start, end as usize)..end as usize)
    }
}
