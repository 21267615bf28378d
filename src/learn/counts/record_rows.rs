//! What a record adds to the row of each of its features, by its labels or by its target.

use super::targets::target_row;
use crate::Result;
use crate::model::counts::{Cell, ONE, SURPLUS, add_cell, record_row};
use crate::record::Batch;

/// Scratch for one record's row.
#[derive(Default)]
pub struct RecordRow {
    pub cells: Vec<Cell>,
    name: String,
}

impl RecordRow {
    /// Fills `cells`, and returns the record's target if `is_numeric`. `id` numbers a label.
    pub fn fill(
        &mut self,
        (batch, record): (&Batch, usize),
        is_numeric: bool,
        id: impl FnMut(&str) -> Result<u16>,
    ) -> Result<Option<f64>> {
        let weight = (batch.weight(record) * ONE as f64).round() as u64;
        let soft_labels = batch.soft_labels.of(record);
        self.cells.clear();
        if is_numeric {
            // A record whose target is bad has been reported.
            let target = batch.target(record).ok().flatten().filter(|_| weight > 0);
            if let Some(target) = target {
                target_row((target, weight), id, &mut self.name, &mut self.cells)?;
            }
            return Ok(target);
        }
        if soft_labels.len() > 0 && !batch.is_bad(record) {
            soft_row(soft_labels, weight, id, &mut self.cells)?;
        } else {
            record_row(batch.labels(record).map(id), weight, &mut self.cells)?;
        }
        Ok(None)
    }
}

/// Each label gets its probability's share of the weight. Rounding running sums keeps the whole.
fn soft_row<'a>(
    labels: impl Iterator<Item = (&'a str, f64)>,
    weight: u64,
    mut id: impl FnMut(&str) -> Result<u16>,
    row: &mut Vec<Cell>,
) -> Result<()> {
    let (mut sum, mut given) = (0.0, 0);
    for (name, probability) in labels {
        sum += probability;
        let count = (sum * weight as f64).round() as u64 - given;
        if count > 0 {
            add_cell(row, Cell::new(id(name)?, count));
            given += count;
        }
    }
    row.extend((given > weight).then(|| Cell::new(SURPLUS, given - weight)));
    Ok(())
}
