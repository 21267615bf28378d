//! The engine that scores straight from counts: naive Bayes, and the three SBFC rules.

mod cell;
mod kernel;
mod rule;

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::dispatch;

pub use self::cell::*;
use self::kernel::ExactSums;
pub use self::kernel::PADDING;
pub use self::rule::ExactRule;
use super::classes::{Classes, are_moderate, padded};
use super::engine::{Engine, Predictions, Records, Scratch, Term, Terms};
use super::header::Header;
use super::table::NO_ROW;
use super::{Method, linear};
use crate::container::{Array, Sections, require};
use crate::vector::slices::range_of;

pub struct CountRules {
    method: Method,
    classes: Arc<Classes>,
    /// By class. Empty under the SBFC rules, which give no probabilities.
    bias: Vec<f32>,
    costs: Array<f64>,
    groups: Vec<Array<Cell>>,
}

impl CountRules {
    pub fn open(
        header: &Header,
        sections: &Sections,
        classes: Arc<Classes>,
    ) -> Result<Self, String> {
        let group = |index| Array::new(sections, &format!("counts{index}"));
        let groups = (0..header.groups.len()).map(group).collect::<Result<_, _>>()?;
        let (method, costs, mut bias) =
            (header.method, Array::<f64>::new(sections, "costs")?, Vec::new());
        if method == Method::Nb {
            require(costs.len() == classes.labels.len(), "its costs do not fit its labels")?;
            require(are_moderate(&costs), "a cost is not a number, or far too large")?;
            let width = linear::rows::width(classes.labels.len(), classes.link);
            bias = padded(classes.read_bias(sections)?, width);
        }
        Ok(Self { method, classes, bias, costs, groups })
    }

    fn rule(&self) -> ExactRule<'_> {
        ExactRule { method: self.method, labels: &self.classes.labels, costs: &self.costs }
    }

    /// What a feature with this row adds to each of some classes, by itself.
    fn weights(&self, group: usize, row: u32, classes: Range<usize>) -> impl Iterator<Item = f64> {
        let (rule, cells) = (self.rule(), row_at(&self.groups[group], row));
        let first = cells.partition_point(|cell| cell.class() < classes.start);
        let mut cells = cells[first..].iter().peekable();
        classes.map(move |class| match cells.next_if(|cell| cell.class() == class) {
            Some(cell) => rule.score(class, (1, cell.count().into()), 1),
            None => rule.score(class, (0, 0), 1),
        })
    }
}

impl Engine for CountRules {
    fn score(
        &self,
        records: Records,
        run: Range<usize>,
        scratch: &mut Scratch,
        out: &mut Predictions,
    ) {
        let sums: &mut ExactSums = scratch.get();
        sums.start(self.classes.labels.len());
        for (cells, rows) in self.groups.iter().zip(records.rows) {
            let range = range_of(&rows.ends, run.start);
            dispatch!(records.simd.level, _ => sums.add(cells, &rows.items, range));
        }
        let best = sums.finish(self.rule(), &self.bias, &mut out.raw);
        (out.known[0], out.best[0], out.width) = (sums.known, best as u32, self.bias.len());
        if !self.bias.is_empty() {
            out.logits.clear();
            out.logits.extend(out.raw.iter().map(|score| (score - out.raw[best]) as f32));
            out.logits.resize(self.bias.len(), f32::NEG_INFINITY);
        }
    }

    fn explain(
        &self,
        records: Records,
        record: usize,
        class: usize,
        _: &mut Scratch,
    ) -> Option<Terms> {
        let (classes, mut terms) = (self.classes.labels.len(), Vec::new());
        for (group, rows) in records.rows.iter().enumerate() {
            for position in range_of(&rows.ends, record).filter(|&at| rows.items[at] != NO_ROW) {
                let sum = |classes| self.weights(group, rows.items[position], classes).sum::<f64>();
                let mean =
                    if self.bias.is_empty() { 0.0 } else { sum(0..classes) / classes as f64 };
                let value = sum(class..class + 1) - mean;
                terms.push(Term { value, group: group as u32, position: position as u32 });
            }
        }
        if self.method == Method::Sbfc {
            let present = terms.iter().filter(|term| term.value > 0.0).count();
            terms.iter_mut().for_each(|term| term.value *= present as f64);
        }
        let bias = match (&self.bias[..], &terms[..]) {
            ([], _) => 0.0,
            (_, []) => self.classes.centred(&self.classes.prior(classes), class),
            (bias, _) => self.classes.centred(bias, class),
        };
        Some(Terms { bias, terms, names: Vec::new() })
    }

    fn row_weights(&self, group: usize, row: u32, weights: &mut [f64]) {
        let found = self.weights(group, row, 0..weights.len());
        weights.iter_mut().zip(found).for_each(|(weight, found)| *weight = found);
        // These scores grow with frequency alone, so they are made shares.
        if matches!(self.method, Method::Sbfc | Method::Sbfc2) {
            let total = weights.iter().sum::<f64>().sqrt();
            weights.iter_mut().for_each(|weight| *weight /= total);
        }
    }
}
