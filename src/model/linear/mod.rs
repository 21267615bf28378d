//! The engine of `tuned` and `svm`: a row of integer weights for each feature, summed.

mod kernel;
pub mod rows;
mod stored;
mod wide;

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Simd, dispatch};

pub use self::kernel::PADDING;
use self::kernel::Totals;
use self::rows::Line;
use super::classes::{Classes, are_moderate, padded};
use super::engine::{Engine, Predictions, Records, Scratch, Term, Terms, best_of};
use super::header::Header;
use super::table::NO_ROW;
use super::weights::SHARED;
use crate::container::{Array, Sections, require};
use crate::vector::slices::{range_of, scratch};

/// Records are scored in runs whose scores fill about this many floats, to stay in cache.
const RUN_FLOATS: usize = 2048;

pub struct Linear {
    classes: Arc<Classes>,
    /// By class, padded to the row width with a score that cannot win.
    bias: Vec<f32>,
    /// Likewise, for a record with no known feature.
    prior: Vec<f32>,
    groups: Vec<LinearRows>,
}

/// One group's rows.
pub struct LinearRows {
    scale: f32,
    dense: Array<Line>,
    sparse: Array<u32>,
    vectors: Array<f32>,
}

impl Linear {
    pub fn open(
        header: &Header,
        sections: &Sections,
        classes: Arc<Classes>,
    ) -> Result<Self, String> {
        let (width, mut groups) = (rows::width(classes.labels.len(), classes.link), Vec::new());
        for (index, group) in header.groups.iter().enumerate() {
            let name = |kind: &str| format!("{kind}{index}");
            let dense = Array::<Line>::new(sections, &name("dense"))?;
            let vectors = Array::<f32>::new(sections, &name("vectors"))?;
            let whole = (width == 2 || dense.len() * rows::STRIPE >= width)
                && vectors.len() == SHARED * width;
            require(whole, "its rows do not fit its labels")?;
            let is_moderate = are_moderate(&vectors) && are_moderate(&[group.scale]);
            require(is_moderate, "a weight is not a number, or far too large")?;
            let sparse = Array::new(sections, &name("sparse"))?;
            groups.push(LinearRows { scale: group.scale, dense, sparse, vectors });
        }
        let bias = padded(classes.read_bias(sections)?, width);
        Ok(Self { bias, prior: classes.prior(width), groups, classes })
    }

    #[inline(always)]
    fn add_up<S: Simd>(
        &self,
        simd: S,
        records: Records,
        run: Range<usize>,
        buffers: &mut Scratch,
        out: &mut Predictions,
    ) {
        let width = self.bias.len();
        let logits = scratch(&mut out.logits, run.len() * width);
        // Doubling the filled part takes a few long copies in place of one short copy a record.
        logits[..width].copy_from_slice(&self.bias);
        let mut filled = width;
        while filled < logits.len() {
            let more = filled.min(logits.len() - filled);
            logits.copy_within(..more, filled);
            filled += more;
        }
        for (group, rows) in self.groups.iter().zip(records.rows) {
            let start = range_of(&rows.ends, run.start).start;
            let active = Active { rows: &rows.items, start, ends: &rows.ends[run.clone()] };
            let totals = Totals { scores: logits, known: &mut out.known };
            kernel::add_group(records.simd, group, buffers.get(), active, totals);
        }
        for ((logits, &known), best) in logits.chunks_mut(width).zip(&out.known).zip(&mut out.best)
        {
            if known == 0 {
                logits.copy_from_slice(&self.prior);
            }
            *best = best_of(simd, logits) as u32;
        }
    }
}

impl Engine for Linear {
    fn run_len(&self) -> usize {
        RUN_FLOATS.div_ceil(self.bias.len())
    }

    fn score(
        &self,
        records: Records,
        run: Range<usize>,
        scratch: &mut Scratch,
        out: &mut Predictions,
    ) {
        out.width = self.bias.len();
        dispatch!(records.simd.level, simd => self.add_up(simd, records, run, scratch, out));
        // The baseline has no features, and its prior is its answer.
        if self.groups.is_empty() {
            out.known.fill(1);
        }
    }

    fn explain(
        &self,
        records: Records,
        record: usize,
        class: usize,
        _: &mut Scratch,
    ) -> Option<Terms> {
        let mut terms = Vec::new();
        for (group, (stored, rows)) in self.groups.iter().zip(records.rows).enumerate() {
            let (first, own) = (terms.len(), stored.mean_weight(class..class + 1));
            let mean = self
                .classes
                .link
                .is_relative()
                .then(|| stored.mean_weight(0..self.classes.labels.len()));
            for position in range_of(&rows.ends, record).filter(|&at| rows.items[at] != NO_ROW) {
                let row = rows.items[position];
                let value = own(row) - mean.as_ref().map_or(0.0, |mean| mean(row));
                terms.push(Term { value, group: group as u32, position: position as u32 });
            }
            let norm = ((terms.len() - first) as f64).sqrt();
            terms[first..].iter_mut().for_each(|term| term.value /= norm);
        }
        let start =
            if terms.is_empty() && !self.groups.is_empty() { &self.prior } else { &self.bias };
        Some(Terms { bias: self.classes.centred(start, class), terms, names: Vec::new() })
    }

    fn row_weights(&self, group: usize, row: u32, weights: &mut [f64]) {
        self.groups[group].weights(row, weights);
    }
}

/// The rows of a run of records, within those of their whole batch.
#[derive(Clone, Copy)]
pub struct Active<'a> {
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
