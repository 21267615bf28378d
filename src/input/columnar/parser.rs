//! Turns a run's rows into records.

use super::{Cells, Columnar, Rows};
use crate::Fault;
use crate::input::bitmap;
use crate::record::{Batch, MAX_RECORD_BYTES};

pub struct RowParser<'a> {
    file: &'a Columnar,
    rows: &'a Rows,
    text: Vec<Cells<'a>>,
    labels: Vec<Cells<'a>>,
    weight: Option<Cells<'a>>,
}

impl<'a> RowParser<'a> {
    pub fn new(file: &'a Columnar, rows: &'a Rows) -> Self {
        let cells = |&column: &usize| rows.cells(column).checked();
        Self {
            file,
            rows,
            text: file.text.iter().map(cells).collect(),
            labels: file.labels.iter().map(cells).collect(),
            weight: file.weight.as_ref().map(cells),
        }
    }

    #[inline]
    fn add(&self, row: usize, batch: &mut Batch) -> Result<(), Fault> {
        let (mut len, has_bitmaps) = (0, self.file.has_bitmaps);
        let mut add = |piece: &str| {
            let is_first = len == 0;
            len += piece.len() + 1;
            if len <= MAX_RECORD_BYTES + 1 {
                if !is_first {
                    batch.add_text(if has_bitmaps { "\n" } else { " " });
                }
                batch.add_text(piece);
            }
        };
        for column in &self.text {
            if has_bitmaps {
                column.each_bytes(row, &mut |bytes| bitmap::each_feature(bytes, &mut add))?;
            } else {
                column.each(row, &mut add)?;
            }
        }
        if len > MAX_RECORD_BYTES + 1 {
            return Err(Fault::TooLong);
        }
        self.file.fields.labels.add(batch, |field, each| {
            self.labels[field].each(row, each).map(|()| self.labels[field].is_list(row))
        })?;
        if let Some(column) = &self.weight {
            let mut outcome = None;
            column.each(row, &mut |value| outcome = Some(batch.parse_weight(value)))?;
            outcome.ok_or_else(|| Fault::Malformed("the weight is missing".into()))??;
        }
        Ok(())
    }

    /// Adds about `budget` bytes of rows to an empty batch, from row `first` on.
    pub fn parse(&self, first: usize, budget: usize, batch: &mut Batch) {
        for row in first..self.rows.len() {
            match self.add(row, batch) {
                Ok(()) => batch.end_record(row as u32, &[]),
                Err(fault) => batch.end_bad_record(row as u32, &[], fault),
            }
            if batch.text().len() >= budget {
                break;
            }
        }
        batch.rows = Some(Box::new(self.rows.skip(first)));
    }
}
