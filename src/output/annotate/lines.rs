//! Formats of plain lines: each line follows its labels and scores, separated by tabs.

use super::cells::Cells;
use super::{Annotator, Piece, Scored, push_line};
use crate::model::Tagger;
use crate::output::lines::escape_label;

pub struct LineCopy {
    /// By tagger.
    cells: Vec<Cells>,
}

impl LineCopy {
    pub fn new(taggers: &[Tagger]) -> Self {
        Self { cells: taggers.iter().map(|tagger| Cells::new(tagger, escape_label)).collect() }
    }
}

impl Annotator for LineCopy {
    fn add(&self, scored: Scored, records: &[u32], piece: &mut Piece) -> Result<(), String> {
        let out = &mut piece.bytes;
        for record in records.iter().map(|&record| record as usize) {
            let is_good = !scored.batch.is_bad(record);
            for (cells, results) in self.cells.iter().zip(scored.results) {
                for &(_, kind) in &cells.columns {
                    if is_good {
                        cells.push(kind, results.of(record), out);
                    }
                    out.push(b'\t');
                }
            }
            push_line(out, scored.batch.raw(record));
        }
        Ok(())
    }
}
