//! One model's results as the cells of a row, in a table or before a line of text.

use crate::model::{Prediction, Tagger};
use crate::output::number::push_score;

#[derive(Clone, Copy)]
pub enum CellKind {
    Label,
    /// The label's score, or a numeric model's number.
    Score,
    /// The score at this place among the tracked ones.
    Tracked(usize),
    /// The label with this rank, from 0.
    RankedLabel(usize),
    RankedScore(usize),
}

pub struct Cells {
    /// What follows the model's name in each column's name, and what the column holds.
    pub columns: Vec<(String, CellKind)>,
    /// By class, as they are written.
    labels: Vec<String>,
}

impl Cells {
    pub fn new(tagger: &Tagger, escape: impl Fn(&str) -> String) -> Self {
        let mut columns = if tagger.model.is_numeric() {
            vec![("value".into(), CellKind::Score)]
        } else {
            vec![("label".into(), CellKind::Label), ("score".into(), CellKind::Score)]
        };
        for rank in 1..tagger.top().unwrap_or(0) {
            columns.push((format!("label{}", rank + 1), CellKind::RankedLabel(rank)));
            columns.push((format!("score{}", rank + 1), CellKind::RankedScore(rank)));
        }
        let shown = tagger.shown_labels().enumerate();
        columns.extend(shown.map(|(at, label)| (format!("score_{label}"), CellKind::Tracked(at))));
        Self { columns, labels: tagger.model.labels().iter().map(|it| escape(&it.name)).collect() }
    }

    /// Appends a cell, which is empty if the prediction has no such part.
    #[inline]
    pub fn push(&self, kind: CellKind, prediction: Prediction, out: &mut Vec<u8>) {
        let ranked = |rank: usize| prediction.ranked().get(rank);
        let (class, score) = match kind {
            CellKind::Label => (prediction.class(), None),
            CellKind::Score => (None, prediction.score()),
            CellKind::Tracked(place) => (None, prediction.tracked(place)),
            CellKind::RankedLabel(rank) => (ranked(rank).map(|it| it.0), None),
            CellKind::RankedScore(rank) => (None, ranked(rank).map(|it| it.1)),
        };
        class.inspect(|&class| out.extend_from_slice(self.labels[class].as_bytes()));
        score.inspect(|&score| push_score(out, score));
    }
}
