//! CSV and TSV.

mod head;
pub mod rows;
pub mod sniff;
mod stray;

use std::io::{self, BufRead};

use bytes::Bytes;

pub use self::head::Head;
use self::rows::Cell;
use self::stray::RowSplitter;
use super::blocks::Blocks;
use super::options::{Format, Reading};
use super::parser::{Cursor, Framing, Parser};
use crate::Fault;
use crate::record::Batch;
use crate::record::MAX_RECORD_BYTES;

const MAX_COLUMNS: usize = 16_384;

/// A table's parser, and what stood before its records.
pub struct Table {
    pub head: Head,
    /// The title and the header, as they were written.
    pub preamble: Bytes,
    splitter: RowSplitter,
    has_targets: bool,
}

impl Table {
    /// Reads past the header. A table with no rows at all gives `None`.
    pub fn new(blocks: &mut Blocks, format: Format, reading: &Reading) -> io::Result<Option<Self>> {
        let mut found = None;
        let bytes = blocks.peek_lines(MAX_RECORD_BYTES, |bytes| {
            found = Head::find(bytes, false, format, reading);
            found.is_some()
        })?;
        let found = found.or_else(|| Head::find(&bytes, true, format, reading));
        let Some(head) = found.transpose().map_err(io::Error::other)? else { return Ok(None) };
        if head.dialect.columns > MAX_COLUMNS {
            return Err(io::Error::other(format!("the table has more than {MAX_COLUMNS} columns")));
        }
        blocks.consume(head.len);
        let (preamble, has_targets) = (bytes.slice(..head.len), reading.options.has_targets);
        Ok(Some(Self { preamble, head, splitter: RowSplitter::default(), has_targets }))
    }

    /// Builds a row's record, and says whether the row was one.
    fn add_row(&self, raw: &[u8], cells: &[Cell], batch: &mut Batch) -> Result<bool, Fault> {
        let is_empty = |cell: &Cell| raw[cell.span.clone()].trim_ascii().is_empty();
        if cells.iter().all(is_empty) {
            // Data frames count a row of empty cells, and not a blank line. Results must line up.
            return Ok(cells.len() > 1);
        }
        let text = simdutf8::basic::from_utf8(raw).map_err(|_| Fault::NotUtf8)?;
        let columns = self.head.dialect.columns;
        let wrong_width = |hint: &str| {
            Fault::Malformed(format!(
                "the row has {} cells where the table has {columns} columns{hint}",
                cells.len()
            ))
        };
        if !cells.iter().skip(columns).all(is_empty) {
            return Err(wrong_width(" (a cell that holds the delimiter needs quotes)"));
        }
        let cell = |column: usize| {
            cells.get(column).map(|cell| cell.text(text)).ok_or_else(|| wrong_width(""))
        };
        for (index, &column) in self.head.text_columns.iter().enumerate() {
            if index > 0 {
                batch.add_text(" ");
            }
            batch.add_text(&cell(column)?);
        }
        self.head.fields.labels.add(batch, |field, each| {
            let value = cell(self.head.label_columns[field])?;
            if self.has_targets && value.trim_start().starts_with('(') {
                // It would be read as a list of one number, and lose its sign.
                return Err(Fault::Malformed(
                    "the target is in brackets (write a minus sign)".into(),
                ));
            }
            each(&if self.has_targets { self.with_decimal_point(&value)?.into() } else { value });
            Ok(false)
        })?;
        if let Some(column) = self.head.weight_column {
            batch.parse_weight(&self.with_decimal_point(&cell(column)?)?)?;
        }
        Ok(true)
    }

    /// Where a spreadsheet separates cells with semicolons, it writes 1200.5 as `1.200,5`.
    fn with_decimal_point(&self, number: &str) -> Result<String, Fault> {
        if self.head.dialect.delimiter != b';' {
            return Ok(number.into());
        }
        if let Some((whole, rest)) = number.trim().split_once('.')
            && matches!((whole.as_bytes(), rest.len()), ([b'1'..=b'9', ..], 3))
        {
            return Err(Fault::Malformed(format!(
                "the number {} could have a decimal point or a thousands point (write it with a decimal comma, or with no point)",
                crate::error::excerpt(number)
            )));
        }
        Ok(number.replace(',', "."))
    }

    /// Whether a row is the header again, as where files have been joined.
    fn is_header(&self, raw: &[u8]) -> bool {
        let header = self.preamble[self.head.header_start..].trim_ascii_end();
        self.head.dialect.columns > 1
            && !header.is_empty()
            && raw.strip_prefix(rows::BYTE_ORDER_MARK).unwrap_or(raw).trim_ascii_end() == header
    }
}

impl Parser for Table {
    fn parse(&self, cursor: &mut Cursor, budget: usize, batch: &mut Batch) -> io::Result<()> {
        let (mut cells, leave) = (Vec::new(), cursor.rest.len().saturating_sub(budget));
        while cursor.rest.len() > leave
            && let Some((row, fault)) =
                self.splitter.row(self.head.dialect, cursor.rest, true, &mut cells)
        {
            let raw = cursor.rest.split_off(..row.len).expect("within the slice");
            let outcome = match fault {
                Some(fault) => Err(fault),
                None if self.is_header(raw) => Ok(false),
                None => self.add_row(raw, &cells, batch),
            };
            match outcome {
                Ok(true) => batch.end_record(cursor.line, raw),
                Ok(false) => {}
                Err(fault) => batch.end_bad_record(cursor.line, raw, fault),
            }
            cursor.line += row.lines;
        }
        Ok(())
    }

    fn label_hint(&self) -> String {
        self.head.fields.label_hint()
    }

    fn framing(&self) -> Option<&dyn Framing> {
        Some(self)
    }
}

impl Framing for Table {
    fn whole_len(&self, bytes: &[u8]) -> usize {
        self.splitter.whole_len(self.head.dialect, bytes)
    }
}
