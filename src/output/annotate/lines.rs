//! Formats of plain lines: each line follows its labels and scores, separated by tabs.

use super::{Annotator, Judged, Piece, push_line};
use crate::model::Judge;
use crate::output::lines::escape_label;
use crate::output::number::push_score;

pub struct LineCopy {
    /// By judge: its labels, and how many scores it shows.
    judges: Vec<(Vec<String>, usize)>,
}

impl LineCopy {
    pub fn new(judges: &[Judge]) -> Self {
        let labels = |judge: &Judge| {
            judge.model.labels().iter().map(|label| escape_label(&label.name)).collect()
        };
        Self { judges: judges.iter().map(|judge| (labels(judge), judge.shown)).collect() }
    }
}

impl Annotator for LineCopy {
    fn add(
        &self,
        Judged { batch, verdicts, .. }: Judged,
        records: &[u32],
        piece: &mut Piece,
    ) -> Result<(), String> {
        let out = &mut piece.bytes;
        for record in records.iter().map(|&record| record as usize) {
            for ((labels, shown), verdicts) in self.judges.iter().zip(verdicts) {
                if batch.is_bad(record) {
                    out.resize(out.len() + 2 + shown, b'\t');
                    continue;
                }
                let verdict = verdicts.of(record);
                out.extend_from_slice(labels[verdict.best].as_bytes());
                for &score in [verdict.score].iter().chain(&verdict.tracked[..*shown]) {
                    out.push(b'\t');
                    push_score(out, score);
                }
                out.push(b'\t');
            }
            push_line(out, batch.raw(record));
        }
        Ok(())
    }
}
