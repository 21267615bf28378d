//! The labels of a batch's records.

use crate::vector::slices::range_of;

/// The label of a negative example: a record that is known to have none of the real labels. It is
/// counted and packed as any label is, and a model never shows it.
pub const NO_LABEL: &str = "";

/// The longest label, in bytes.
pub const LONGEST_LABEL: usize = 1024;

/// Each record's labels, as written.
#[derive(Default)]
pub struct RecordLabels {
    text: String,
    text_ends: Vec<u32>,
    /// For each record, how many labels there are up to its end.
    ends: Vec<u32>,
    /// The records whose labels came as a list, in order.
    lists: Vec<u32>,
}

impl RecordLabels {
    /// Adds a label to the record being built.
    #[inline]
    pub fn push(&mut self, label: &str) {
        self.text.push_str(label);
        self.text_ends.push(self.text.len() as u32);
    }

    /// Whether the record being built has a label.
    pub fn has_open_label(&self) -> bool {
        self.text_ends.len() as u32 > self.ends.last().copied().unwrap_or(0)
    }

    pub(super) fn mark_list(&mut self) {
        self.lists.push(self.ends.len() as u32);
    }

    /// Ends the record being built.
    #[inline]
    pub(super) fn close(&mut self) {
        self.ends.push(self.text_ends.len() as u32);
    }

    /// Keeps the first so many records, or adds unlabelled ones. The one being built is dropped.
    pub(super) fn resize(&mut self, records: usize) {
        let end = |ends: &[u32]| ends.last().copied().unwrap_or(0);
        self.ends.resize(records, end(&self.ends));
        self.text_ends.truncate(end(&self.ends) as usize);
        self.text.truncate(end(&self.text_ends) as usize);
        while self.lists.pop_if(|record| *record as usize >= records).is_some() {}
    }

    pub(super) fn of(&self, record: usize) -> impl ExactSizeIterator<Item = &str> + Clone {
        range_of(&self.ends, record).map(|label| &self.text[range_of(&self.text_ends, label)])
    }

    pub(super) fn is_list(&self, record: usize) -> bool {
        self.lists.binary_search(&(record as u32)).is_ok()
    }
}
