//! Labels: numbered as they turn up while counting, and put in their final order afterwards.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::cell::MAX_LABELS;
use crate::{Error, Result};

/// The longest label, in bytes.
const LONGEST_LABEL: usize = 1024;

/// A class.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    /// Its name, without `__label__`.
    pub name: String,
    /// How many training records had it.
    pub records: u64,
}

/// The labels seen so far, numbered in order of first sight.
#[derive(Default)]
pub struct LabelTable {
    ids: FxHashMap<String, u16>,
    labels: Vec<Label>,
}

impl LabelTable {
    pub fn id(&mut self, name: &str) -> Result<u16> {
        if let Some(&id) = self.ids.get(name) {
            return Ok(id);
        }
        let advice = "Check that the labels are class names, and not text or record ids";
        if self.labels.len() == MAX_LABELS {
            return Err(Error::Data(format!("there are more than {MAX_LABELS} labels. {advice}")));
        }
        if name.len() > LONGEST_LABEL {
            let start: String = name.chars().take(40).collect();
            let problem = format!("the label {start:?}… is longer than {LONGEST_LABEL} bytes");
            return Err(Error::Data(format!("{problem}. {advice}")));
        }
        let id = self.labels.len() as u16;
        self.ids.insert(name.to_owned(), id);
        self.labels.push(Label { name: name.to_owned(), records: 0 });
        Ok(id)
    }

    pub fn add_records(&mut self, id: u16, records: u64) {
        self.labels[usize::from(id)].records += records;
    }

    /// The labels in the order that settles ties (larger first, then by name), and for each old
    /// number its new one.
    pub fn finish(self) -> (Vec<Label>, Vec<u16>) {
        let mut labels = self.labels;
        labels.sort_by(|a, b| (Reverse(a.records), &a.name).cmp(&(Reverse(b.records), &b.name)));
        let mut renumbered = vec![0; labels.len()];
        for (label, new) in labels.iter().zip(0..) {
            renumbered[usize::from(self.ids[&label.name])] = new;
        }
        (labels, renumbered)
    }
}
