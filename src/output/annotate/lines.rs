//! Formats of plain lines: each line follows its labels and scores, separated by tabs.

use super::{Annotator, Piece, Scored, push_line};
use crate::model::Tagger;
use crate::output::lines::escape_label;
use crate::output::number::push_score;

pub struct LineCopy {
    /// By tagger: its labels, and how many scores it shows.
    taggers: Vec<(Vec<String>, usize)>,
}

impl LineCopy {
    pub fn new(taggers: &[Tagger]) -> Self {
        let labels = |tagger: &Tagger| {
            tagger.model.labels().iter().map(|label| escape_label(&label.name)).collect()
        };
        Self { taggers: taggers.iter().map(|tagger| (labels(tagger), tagger.shown)).collect() }
    }
}

impl Annotator for LineCopy {
    fn add(
        &self,
        Scored { batch, results, .. }: Scored,
        records: &[u32],
        piece: &mut Piece,
    ) -> Result<(), String> {
        let out = &mut piece.bytes;
        for record in records.iter().map(|&record| record as usize) {
            for ((labels, shown), results) in self.taggers.iter().zip(results) {
                if batch.is_bad(record) {
                    out.resize(out.len() + 2 + shown, b'\t');
                    continue;
                }
                let prediction = results.of(record);
                out.extend_from_slice(prediction.class().map_or("", |it| &labels[it]).as_bytes());
                let tracked = prediction.all_tracked().take(*shown);
                for score in [prediction.score()].into_iter().chain(tracked) {
                    out.push(b'\t');
                    score.inspect(|&score| push_score(out, score));
                }
                out.push(b'\t');
            }
            push_line(out, batch.raw(record));
        }
        Ok(())
    }
}
