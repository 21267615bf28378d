//! Single rows that are kept until all inputs have been read, and then written to one file.

use super::{ColumnarCopy, Format, Part};
use crate::input::columnar::Rows;
use crate::output::annotate::{Annotator, Piece, Scored};
use crate::record::Batch;

impl ColumnarCopy {
    /// A copy of one of `rows`, which keeps none of the others in memory.
    pub fn lone_row(&self, rows: &Rows, row: u32) -> Result<Part, String> {
        let (mut batch, mut piece) = (Batch::default(), Piece::default());
        batch.rows = Some(Box::new(rows.clone()));
        self.add(
            Scored { batch: &batch, results: &[], before: 0, spans: None },
            &[row],
            &mut piece,
        )?;
        Ok(piece.rows.remove(0))
    }

    /// Whether its encoder can write the other's rows.
    pub fn has_columns_of(&self, other: &Self) -> bool {
        match (&self.format, &other.format) {
            (Format::Parquet(own), Format::Parquet(other)) => own.has_columns_of(other),
            (Format::Arrow(own), Format::Arrow(other)) => own.has_columns_of(other),
            _ => false,
        }
    }
}
