//! Records whose labels or targets may be wrong.

use std::borrow::Cow;
use std::cmp::Ordering;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::meter::classes_by_name;
use crate::record::{Batch, NO_LABEL};
use crate::{Model, Scores};

/// A record that a model disagrees with.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Suspect {
    /// Its id field or, if it has none, `FILE:LINE`.
    pub id: serde_json::Value,
    /// The input that it is in.
    pub file: String,
    /// The line that it starts on, or its row in a file that has no lines, from 1.
    pub line: u64,
    /// What it has, and what the model says.
    #[serde(flatten)]
    pub disagreement: Disagreement,
    /// The start of its text.
    pub text: String,
}

// No two records start at the same place.
impl Ord for Suspect {
    fn cmp(&self, other: &Self) -> Ordering {
        (&self.file, self.line).cmp(&(&other.file, other.line))
    }
}

impl PartialOrd for Suspect {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Suspect {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Suspect {}

/// What a record has, and what a model says.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Disagreement {
    /// The model's label is not among the record's.
    Label {
        /// The one of the record's labels that has the highest score. `None` if it has no label.
        label: Option<String>,
        /// That label's score.
        label_score: f64,
        /// The model's label. `None` if it gives none.
        predicted: Option<String>,
        /// The score of the model's best label.
        score: f64,
    },
    /// The model's number is not the record's.
    Number {
        /// The record's.
        target: f64,
        /// The model's.
        predicted: f64,
    },
}

/// Compares records' labels with one model's scores.
pub struct LabelChecker<'m>(FxHashMap<Cow<'m, str>, usize>);

impl<'m> LabelChecker<'m> {
    pub fn new(model: &'m Model) -> Self {
        Self(classes_by_name(model))
    }

    pub fn class(&self, label: &str) -> Option<usize> {
        self.0.get(label).copied()
    }

    /// How doubtful a good record is, if the model disagrees with it: by the size of a number's
    /// error, or by the odds against the record's own label, whichever other label may be right.
    pub fn check(
        &self,
        batch: &Batch,
        record: usize,
        scores: &Scores,
    ) -> Option<(f64, Disagreement)> {
        if !scores.has_scores() {
            return None;
        }
        if let Some(predicted) = scores.value() {
            let target = batch.target(record).ok()??;
            let disagreement = Disagreement::Number { target, predicted };
            return (target != predicted).then(|| ((predicted - target).abs(), disagreement));
        }
        let agrees = |label: &str| match scores.answer() {
            None => label == NO_LABEL,
            class => self.class(label) == class,
        };
        if batch.labels(record).any(agrees) {
            return None;
        }
        let best = scores.best();
        let rated = batch.labels(record).map(|label| match self.class(label) {
            Some(class) => (scores.log_odds(class), scores.score(class), label),
            None if label == NO_LABEL => (-scores.log_odds(best), 1.0 - scores.score(best), label),
            None => (f64::NEG_INFINITY, 0.0, label),
        });
        let (log_odds, label_score, label) = rated.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let name = |label: &str| (label != NO_LABEL).then(|| label.to_owned());
        let (label, predicted, score) = (name(label), name(scores.label()), scores.score(best));
        Some((-log_odds, Disagreement::Label { label, label_score, predicted, score }))
    }
}
