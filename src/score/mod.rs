//! Active features to class scores: the kernels, the best classes and their probabilities.

mod classifier;
mod exact;
mod explain;
mod linear;
mod panel;
mod scorer;
mod scores;
mod wide;

use std::ops::Range;

pub use classifier::Classifier;
pub use explain::{Contribution, Explanation};
pub(crate) use panel::{Judge, Panel, Verdict, Verdicts};
pub(crate) use scorer::Scorer;
pub use scores::Scores;

/// The rows of a run of records, within those of their whole batch.
#[derive(Clone, Copy)]
struct Active<'a> {
    rows: &'a [u32],
    start: usize,
    ends: &'a [u32],
}

impl Active<'_> {
    #[inline(always)]
    fn records(self) -> impl Iterator<Item = Range<usize>> {
        let mut start = self.start;
        self.ends.iter().map(move |&end| std::mem::replace(&mut start, end as usize)..end as usize)
    }
}
