//! Labels: numbered as they turn up while counting, and put in their final order afterwards.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::targets::TargetRange;
use crate::model::Label;
use crate::model::counts::{Cell, MAX_LABELS, ONE, amount, class_cells, row_records};
use crate::record::{LONGEST_LABEL, NO_LABEL};
use crate::{Error, Result};

/// Sums over all records. Weights are in a cell's units.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Totals {
    pub records: u64,
    #[serde(default)]
    pub weight: u64,
    /// The weight of the heaviest record.
    #[serde(default)]
    pub heaviest: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub targets: Option<TargetRange>,
}

impl super::Counts {
    /// The class of the records that are examples of no label, if there are any.
    pub(crate) fn negative_class(&self) -> Option<u16> {
        self.labels().iter().position(|label| label.name == NO_LABEL).map(|class| class as u16)
    }
}

/// The labels seen so far, numbered in order of first sight.
#[derive(Default)]
pub struct LabelTable {
    ids: FxHashMap<String, u16>,
    labels: Vec<Label>,
    totals: Totals,
    /// The sum of the labels' weights, which no cell can be above.
    mass: u64,
}

impl LabelTable {
    pub fn id(&mut self, name: &str) -> Result<u16> {
        if let Some(&id) = self.ids.get(name) {
            return Ok(id);
        }
        let advice = "Check that the labels are class names, and not ids, texts or labels with text glued to them";
        if self.labels.len() == MAX_LABELS {
            return Err(Error::Data(format!(
                "there are more than {MAX_LABELS} labels. {advice}. To predict a number, name its field with --target-field"
            )));
        }
        if name.len() > LONGEST_LABEL {
            let start: String = name.chars().take(40).collect();
            let problem = format!("the label {start:?}… is longer than {LONGEST_LABEL} bytes");
            return Err(Error::Data(format!("{problem}. {advice}")));
        }
        let id = self.labels.len() as u16;
        self.ids.insert(name.to_owned(), id);
        self.labels.push(Label { name: name.to_owned(), records: 0, weight: Some(0) });
        Ok(id)
    }

    fn add_to_label(&mut self, id: u16, records: u64, weight: u64) -> Result<()> {
        self.mass = self.mass.saturating_add(weight);
        if self.mass > Cell::MAX_COUNT {
            let most = Cell::MAX_COUNT / ONE;
            return Err(Error::Data(format!(
                "the records, or their weights, add up to more than {most}"
            )));
        }
        let label = &mut self.labels[usize::from(id)];
        label.records = label.records.saturating_add(records);
        label.weight = Some(label.count() + weight);
        Ok(())
    }

    pub fn add_targets(&mut self, targets: Option<TargetRange>) {
        self.totals.targets = TargetRange::join(self.totals.targets, targets);
    }

    fn add_totals(&mut self, more: Totals) {
        self.add_targets(more.targets);
        let Totals { records, weight, heaviest, .. } = &mut self.totals;
        *records = records.saturating_add(more.records);
        *weight = weight.saturating_add(more.weight);
        *heaviest = more.heaviest.max(*heaviest);
    }

    /// Counts a record by its row, unless that is empty.
    pub fn add_record(&mut self, row: &[Cell]) -> Result<()> {
        let weight = row_records(row);
        let records = u64::from(weight > 0);
        self.add_totals(Totals { records, weight, heaviest: weight, targets: None });
        class_cells(row)
            .iter()
            .try_for_each(|cell| self.add_to_label(cell.label(), 1, cell.count()))
    }

    /// Adds the labels of other counts, and returns their numbers here.
    pub fn add_counted(&mut self, labels: &[Label], totals: Totals) -> Result<Vec<u16>> {
        self.add_totals(totals);
        let add = |label: &Label| {
            let id = self.id(&label.name)?;
            self.add_to_label(id, label.records, label.count()).map(|()| id)
        };
        labels.iter().map(add).collect()
    }

    /// The labels in the order that settles ties (larger first, then by name), the totals, and for
    /// each old number its new one.
    pub fn finish(self) -> (Vec<Label>, Totals, Vec<u16>) {
        let Self { ids, mut labels, totals, .. } = self;
        labels.sort_by(|a, b| (Reverse(a.count()), &a.name).cmp(&(Reverse(b.count()), &b.name)));
        let is_weighted = totals.heaviest != ONE
            || amount(totals.weight) != totals.records as f64
            || labels.iter().any(|label| label.weight() != label.records as f64);
        let mut renumbered = vec![0; labels.len()];
        for (label, new) in labels.iter_mut().zip(0..) {
            renumbered[usize::from(ids[&label.name])] = new;
            label.weight.take_if(|_| !is_weighted);
        }
        (labels, totals, renumbered)
    }
}
