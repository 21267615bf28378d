//! A field of a record other than its text: an id, a source, or what a rule tests.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use super::json::record_text;
use crate::Fault;
use crate::input::json::scan::{find, inside, members, unescaped};
use crate::input::table::rows::{Cell, Dialect};
use crate::input::{Layout, fields};
use crate::record::Batch;

/// Where a stream's records keep a field.
pub enum Field {
    Absent,
    Json(String),
    Cell(Dialect, usize),
    #[cfg(feature = "parquet")]
    Column(usize),
}

impl Field {
    pub fn find(layout: &Layout, name: &str) -> Result<Self, String> {
        match layout {
            Layout::Json => Ok(Self::Json(name.into())),
            Layout::Table(table) => {
                let unnamed = vec![String::new(); table.head.dialect.columns];
                let names = if table.head.names.is_empty() { &unnamed } else { &table.head.names };
                Ok(Self::Cell(table.head.dialect, fields::column(names, name)?))
            }
            #[cfg(feature = "parquet")]
            Layout::Columnar(file) => file.select(name).map(Self::Column),
            Layout::Lines | Layout::Packed => Err("lines have no fields".into()),
        }
    }

    /// Passes on a good record's value as text, or each item of a list, and says whether the record
    /// has the field. Nulls and empty cells are left out.
    pub fn each(
        &self,
        batch: &Batch,
        record: usize,
        cells: &mut Vec<Cell>,
        each: &mut dyn FnMut(&str),
    ) -> Result<bool, Fault> {
        match self {
            Self::Absent => return Ok(false),
            Self::Json(path) => {
                let Some(value) = find(record_text(batch.raw(record)), path) else {
                    return Ok(false);
                };
                let mut scalar = |value: &str| match inside(value) {
                    Some(text) => each(&unescaped(text)),
                    None if matches!(value, "null" | "NaN") => {}
                    None => each(value),
                };
                if value.starts_with('[') {
                    members(value, |_, item| scalar(item))?
                } else {
                    scalar(value)
                }
            }
            Self::Cell(dialect, column) => {
                match cell_text(batch.raw(record), *dialect, *column, cells) {
                    // Where a spreadsheet separates cells with semicolons, it writes 4.5 as `4,5`.
                    Some(text)
                        if dialect.delimiter == b';'
                            && text.replacen(',', ".", 1).parse::<f64>().is_ok() =>
                    {
                        each(&text.replacen(',', ".", 1));
                    }
                    Some(text) if !text.trim().is_empty() => each(text.trim()),
                    _ => {}
                }
            }
            #[cfg(feature = "parquet")]
            Self::Column(column) => {
                if let Some(rows) = crate::input::columnar::Rows::of(batch) {
                    rows.cells(*column).each(record, each)?;
                }
            }
        }
        Ok(true)
    }

    /// Appends a record's value as JSON, if it has one. A number stays one unless `as_string`.
    pub fn push_json(
        &self,
        batch: &Batch,
        record: usize,
        as_string: bool,
        cells: &mut Vec<Cell>,
        out: &mut Vec<u8>,
    ) -> bool {
        let before = out.len();
        let mut push_text = |text: &str| {
            serde_json::to_writer(&mut *out, text).expect("writing to memory cannot fail")
        };
        match self {
            Self::Absent => {}
            Self::Json(path) => {
                match find(record_text(batch.raw(record)), path) {
                    None | Some("null" | "NaN") => {}
                    Some(value) if as_string && inside(value).is_none() => push_text(value),
                    // Records may break JSON's rules in ways that a sidecar's readers refuse.
                    Some(value) if serde_json::from_str::<IgnoredAny>(value).is_err() => {
                        push_text(&inside(value).map_or(value.into(), unescaped))
                    }
                    Some(value) => out.extend_from_slice(value.as_bytes()),
                }
            }
            Self::Cell(dialect, column) => {
                cell_text(batch.raw(record), *dialect, *column, cells)
                    .inspect(|text| push_text(text));
            }
            #[cfg(feature = "parquet")]
            Self::Column(column) => {
                let cells = crate::input::columnar::Rows::of(batch).map(|it| it.cells(*column));
                match cells.and_then(|cells| Some((cells, cells.text(record).ok()??))) {
                    Some((cells, number))
                        if !as_string && cells.kind().is_integer() && !cells.is_list(record) =>
                    {
                        out.extend(number.bytes())
                    }
                    value => drop(value.inspect(|(_, text)| push_text(text))),
                }
            }
        }
        out.len() > before
    }
}

fn cell_text<'a>(
    raw: &'a [u8],
    dialect: Dialect,
    column: usize,
    cells: &mut Vec<Cell>,
) -> Option<Cow<'a, str>> {
    let row = simdutf8::basic::from_utf8(raw).ok()?;
    dialect.row(raw, true, cells);
    Some(cells.get(column)?.text(row))
}
