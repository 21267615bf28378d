//! The records' own fields, as rules see them.

use std::cmp::Ordering;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::Orders;
use super::names::known_labels;
use crate::input::Layout;
use crate::input::table::rows::Cell;
use crate::model::Tagger;
use crate::output::annotate::field::Field;
use crate::record::Batch;
use crate::vector::slices::{Lists, range_of};
use crate::{Error, Result};

/// A field that a rule tests.
pub struct RuleField {
    name: String,
    /// A name that no record has is probably a mistyped label, and would filter everything out.
    /// So some record must be seen to have it, unless it was written with a dot before it.
    is_optional: bool,
    is_seen: AtomicBool,
    /// The labels that might have been meant, for the message.
    labels: String,
}

impl RuleField {
    /// The place in `fields` of the one that `subject` names, where it is added if need be.
    pub(super) fn add(fields: &mut Vec<Self>, subject: &str, taggers: &[Tagger]) -> usize {
        let (name, is_optional) =
            subject.strip_prefix('.').map_or((subject, false), |it| (it, true));
        let same = fields.iter().position(|it| it.name == name && it.is_optional == is_optional);
        same.unwrap_or_else(|| {
            let (name, labels) = (name.into(), known_labels(taggers));
            fields.push(Self { name, is_optional, is_seen: false.into(), labels });
            fields.len() - 1
        })
    }

    pub fn is_confirmed(&self) -> bool {
        self.is_optional || self.is_seen.load(Relaxed)
    }

    /// Refuses it, if none of the records that were read had it.
    pub fn check(&self) -> Result<()> {
        if self.is_confirmed() { Ok(()) } else { Err(self.unknown("none of those read has it")) }
    }

    pub fn unknown(&self, detail: &str) -> Error {
        let Self { name, labels, .. } = self;
        let labels = if labels.is_empty() { String::new() } else { format!(" ({labels})") };
        Error::Options(format!(
            "{name:?} is not a label of a model{labels}, nor a field of the records: {detail}. A field that may be missing is written .{name}"
        ))
    }

    /// Where a stream's records keep each of `fields`.
    pub fn locate(fields: &[Self], layout: &Layout) -> Result<Vec<Field>> {
        let locate = |field: &Self| match Field::find(layout, &field.name) {
            Err(_) if field.is_optional => Ok(Field::Absent),
            found => found.map_err(|problem| field.unknown(&problem)),
        };
        fields.iter().map(locate).collect()
    }
}

/// The values of the rules' fields in a batch, as text. A list has several, and a null none.
#[derive(Default)]
pub struct FieldValues {
    values: Lists<u8>,
    /// By record and then field: how many values there are up to its end.
    ends: Vec<u32>,
    fields: usize,
    cells: Vec<Cell>,
}

/// Numbers are equal however they are spelled, and so are truth values.
fn is_same(value: &str, wanted: &str) -> bool {
    let is_truth = ["true", "false"].iter().any(|it| wanted.eq_ignore_ascii_case(it));
    match (value.trim().parse::<i128>(), wanted.parse::<i128>()) {
        _ if value == wanted || is_truth && value.trim().eq_ignore_ascii_case(wanted) => true,
        // Long ids would be equal as floating-point numbers.
        (Ok(value), Ok(wanted)) => value == wanted,
        _ => number(value).is_some_and(|value| number(wanted) == Some(value)),
    }
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

impl FieldValues {
    /// Reads the `fields` of some records, which it then numbers from 0. `places` says where they are.
    pub fn read(
        &mut self,
        fields: &[RuleField],
        places: &[Field],
        batch: &Batch,
        records: impl Iterator<Item = usize>,
    ) -> Result<(), String> {
        self.values.clear();
        self.ends.clear();
        self.fields = fields.len();
        for record in records.take_while(|_| !fields.is_empty()) {
            for (field, place) in fields.iter().zip(places) {
                let mut add = |value: &str| self.values.push(value.as_bytes());
                let is_there = !batch.is_bad(record)
                    && place.each(batch, record, &mut self.cells, &mut add).map_err(|fault| {
                        format!("a rule cannot test the field {:?}: {fault}", field.name)
                    })?;
                if is_there && !field.is_confirmed() {
                    field.is_seen.store(true, Relaxed);
                }
                self.ends.push(self.values.len() as u32);
            }
        }
        Ok(())
    }

    fn of(&self, record: usize, field: usize) -> impl Iterator<Item = &str> {
        let values = range_of(&self.ends, record * self.fields + field);
        values.filter_map(|value| std::str::from_utf8(self.values.get(value)).ok())
    }

    pub(super) fn is_null(&self, record: usize, field: usize) -> bool {
        self.of(record, field).next().is_none()
    }

    pub(super) fn number(&self, record: usize, field: usize) -> Option<f64> {
        self.of(record, field).find_map(number)
    }

    /// A list equals a text if any item does, and differs from it if none does.
    pub(super) fn compares(&self, record: usize, field: usize, orders: Orders, text: &str) -> bool {
        let mut values = self.of(record, field).peekable();
        match orders {
            [Ordering::Equal] => values.any(|value| is_same(value, text)),
            [Ordering::Less, Ordering::Greater] => {
                values.peek().is_some() && !values.any(|value| is_same(value, text))
            }
            _ => values.any(|value| orders.contains(&value.cmp(text))),
        }
    }
}
