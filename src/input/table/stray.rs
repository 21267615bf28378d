//! Notices a stray quote that pairs with one in a later row, and so swallows the rows between.
//!
//! A file that is valid as quoted is read as quoted, unless the cell would hold many lines that all
//! look like the table's rows. A few such lines are a stray quote's only if the file also has a
//! quote that is text, since that shows that its writer did not quote cells.

use std::sync::OnceLock;

use super::rows::{Cell, Dialect, Escape, Row};
use crate::Fault;
use crate::error::excerpt;
use crate::input::parser::lines_of;

/// From this many lines on, a cell that looks like rows is reported in any file.
const MANY_ROWS: usize = 8;

/// The first thing in a table that shows how it was written.
enum Evidence {
    BareQuote,
    /// Lines that look like rows were read as one row. It holds their start.
    JoinedRows(String),
}

/// Splits the rows of one table. The reader cuts them in order before any worker parses them, so
/// the evidence does not depend on timing.
#[derive(Default)]
pub struct RowSplitter(OnceLock<Evidence>);

#[derive(PartialEq)]
enum Shape {
    Empty,
    Number,
    /// It starts with a space, as prose does after a comma.
    Clause,
    Other,
}

fn shape(cell: &[u8]) -> Shape {
    match cell {
        [] => Shape::Empty,
        _ if cell.iter().all(|byte| b"0123456789+-. ".contains(byte)) => Shape::Number,
        [b' ', ..] => Shape::Clause,
        _ => Shape::Other,
    }
}

/// Whether the lines of a row could each be a row. That takes the right number of cells and, if
/// `by_shape`, cells like the first line's. The first and last lines must fit, and nine in ten.
fn could_be_rows(dialect: Dialect, raw: &[u8], lines: u32, by_shape: bool) -> bool {
    let (mut cells, mut first, mut misfits, mut fits) = (Vec::new(), Vec::new(), 0, false);
    for line in lines_of(raw).filter(|line| !line.trim_ascii().is_empty()) {
        dialect.split(line, Some(Escape::Doubled), true, &mut cells);
        let shapes = || cells.iter().map(|cell| shape(&line[cell.span.clone()]));
        fits = cells.len() == dialect.columns;
        if first.is_empty() && fits {
            first.extend(shapes());
        }
        fits &=
            !by_shape || 2 * shapes().zip(&first).filter(|(a, b)| a == *b).count() > first.len();
        misfits += u32::from(!fits);
        if first.is_empty() || misfits > lines / 10 {
            return false;
        }
    }
    fits
}

impl RowSplitter {
    /// The first row, as [`Dialect::row`] gives it, and what is wrong with its quotes.
    #[inline]
    pub fn row(
        &self,
        dialect: Dialect,
        bytes: &[u8],
        is_last: bool,
        cells: &mut Vec<Cell>,
    ) -> Option<(Row, Option<Fault>)> {
        let row = dialect.row(bytes, is_last, cells)?;
        if row.lines == 1 && !row.has_bare_quote {
            return Some((row, None));
        }
        Some(self.check(dialect, &bytes[..row.len], row, cells))
    }

    fn check(
        &self,
        dialect: Dialect,
        raw: &[u8],
        row: Row,
        cells: &mut Vec<Cell>,
    ) -> (Row, Option<Fault>) {
        let mut fault = row.is_unclosed.then(|| {
            Fault::Malformed(
                "a quote opens a cell and does not close it (if no cell is quoted, add --quoting no)"
                    .into(),
            )
        });
        if dialect.quoting.is_some() || dialect.columns == 1 {
            return (row, fault);
        }
        if row.has_bare_quote
            && let Evidence::JoinedRows(start) = self.0.get_or_init(|| Evidence::BareQuote)
        {
            fault = Some(Fault::Ambiguous(format!(
                "this row has a quote that is text, while the quote in the earlier row {start} was taken to \
                 open a cell of several lines. Say whether cells are quoted, with --quoting yes or --quoting no"
            )));
        }
        let is_tabbed = dialect.delimiter == b'\t';
        if row.lines == 1 || !could_be_rows(dialect, raw, row.lines, !is_tabbed) {
            return (row, fault);
        }
        let lines = lines_of(raw).filter(|line| !line.trim_ascii().is_empty()).count();
        let is_suspect = lines >= MANY_ROWS && could_be_rows(dialect, raw, row.lines, true);
        let evidence = self.0.get_or_init(|| match is_suspect {
            true if !is_tabbed => Evidence::BareQuote,
            _ => Evidence::JoinedRows(excerpt(&String::from_utf8_lossy(raw))),
        });
        let is_unquoted = matches!(evidence, Evidence::BareQuote);
        if !is_unquoted && !is_suspect {
            return (row, fault);
        }
        let first_line = dialect.split(raw, Some(Escape::None), true, cells).unwrap_or(row);
        let fault = (!is_tabbed || !is_unquoted).then(|| {
            Fault::Ambiguous(format!(
                "a quote opens a cell that would swallow the next {} lines, which look like rows. Remove the \
                 quote, or say whether cells are quoted, with --quoting yes or --quoting no",
                row.lines - 1
            ))
        });
        (first_line, fault)
    }

    /// How many bytes are whole rows. Only rows with quotes need to be split.
    pub fn whole_len(&self, dialect: Dialect, bytes: &[u8]) -> usize {
        let (mut done, mut cells) = (0, Vec::new());
        loop {
            let rest = &bytes[done..];
            let quote = memchr::memchr(b'"', rest);
            done +=
                memchr::memrchr(b'\n', &rest[..quote.unwrap_or(rest.len())]).map_or(0, |at| at + 1);
            match quote.and_then(|_| self.row(dialect, &bytes[done..], false, &mut cells)) {
                Some((row, _)) => done += row.len,
                None => return done,
            }
        }
    }
}
