//! Soft labels: a probability for each label of a record, as a teacher model gives them.

use std::borrow::Cow;

use super::NO_LABEL;
use crate::Fault;
use crate::error::excerpt;

/// Probabilities that add up to no more than this are those of one choice, and were rounded.
/// Above it, each label stands by itself.
const ROUNDED_ONE: f64 = 1.05;
/// With less than this, most of the probability belongs to none of the labels, and the record is
/// mostly a negative example.
const LEAST_TOTAL: f64 = 0.5;

/// The soft labels of those records of a batch that have any.
#[derive(Default)]
pub struct SoftLabels {
    names: String,
    /// A record, where a name ends in `names`, and its probability. Records rise.
    entries: Vec<(usize, usize, f64)>,
}

impl SoftLabels {
    /// Keeps those of the first `len` records.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        while self.entries.pop_if(|entry| entry.0 >= len).is_some() {}
        self.names.truncate(self.entries.last().map_or(0, |entry| entry.1));
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Adds a label to the last record, or to a later one.
    pub fn push(&mut self, record: usize, name: &str, probability: f64) {
        self.names.push_str(name);
        self.entries.push((record, self.names.len(), probability));
    }

    /// A record's labels and their probabilities, the likeliest first.
    pub fn of(&self, record: usize) -> impl ExactSizeIterator<Item = (&str, f64)> + Clone {
        let [first, end] =
            [record, record + 1].map(|record| self.entries.partition_point(|it| it.0 < record));
        (first..end).map(|at| {
            let start = at.checked_sub(1).map_or(0, |before| self.entries[before].1);
            (&self.names[start..self.entries[at].1], self.entries[at].2)
        })
    }
}

impl super::Batch {
    /// Gives the record being built soft labels. Its plain labels, which it is evaluated by, are the
    /// likeliest and any others that are more likely than not.
    pub fn add_soft_labels(&mut self, mut labels: Vec<(Cow<str>, f64)>) -> Result<(), Fault> {
        if let Some((name, value)) = labels.iter().find(|it| !(0.0..=1.0).contains(&it.1)) {
            return Err(Fault::Malformed(format!(
                "the label {} has {value}, which is not a probability from 0 to 1",
                excerpt(name)
            )));
        }
        labels.retain(|label| label.1 > 0.0);
        // The order of an object's keys must not show in a sum.
        labels.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let mut total: f64 = labels.iter().map(|label| label.1).sum();
        if total < LEAST_TOTAL {
            labels.insert(0, (NO_LABEL.into(), 1.0 - total));
            total = 1.0;
        }
        let is_one_choice = total <= ROUNDED_ONE;
        let is_soft = labels.len() > 1 && labels.iter().any(|label| label.1 < 1.0);
        for (place, (name, probability)) in labels.into_iter().enumerate() {
            if place == 0 || !is_one_choice && probability >= 0.5 {
                self.add_label(&name);
            }
            if is_soft {
                let share = if is_one_choice { probability / total } else { probability };
                self.soft_labels.push(self.len(), &name, share);
            }
        }
        Ok(())
    }
}
