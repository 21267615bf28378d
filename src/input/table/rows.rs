//! Splits delimited text into rows and cells, by the rules of the programs that write it.
//!
//! A cell is quoted if it starts with a quote whose partner is followed by a delimiter or a line
//! end. Inside it a quote is doubled (RFC 4180: Excel, pandas, Polars, DuckDB) or follows a
//! backslash (Spark, and R's `write.table`). The first escaped quote can be anywhere in a file, so
//! the rule is chosen for each row, as the one under which the row is valid.

use std::borrow::Cow;
use std::ops::Range;

use super::MAX_COLUMNS;

/// Starts a row where files have been joined.
pub const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// A row that is valid with doubled quotes waits for at most this much input to learn whether it is
/// valid with backslashes too.
const LOOKAHEAD_BYTES: usize = 1 << 20;

/// How a table is written.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub delimiter: u8,
    /// Cells in a row, or zero while that is not known.
    pub columns: usize,
    /// Whether cells can be quoted, if the user has said.
    pub quoting: Option<bool>,
}

/// How a cell holds a quote.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Escape {
    /// It is not quoted, so a quote is text.
    None,
    Doubled,
    Backslash,
}

/// Where a cell is, its quotes included.
#[derive(Clone, Debug)]
pub struct Cell {
    pub span: Range<usize>,
    escape: Escape,
}

impl Cell {
    /// Its text, given the row that it is in.
    #[inline]
    pub fn text<'a>(&self, row: &'a str) -> Cow<'a, str> {
        let inside = || &row[self.span.start + 1..self.span.end - 1];
        match self.escape {
            Escape::None => row[self.span.clone()].into(),
            Escape::Doubled if !inside().contains('"') => inside().into(),
            Escape::Doubled => inside().replace("\"\"", "\"").into(),
            Escape::Backslash => {
                let parts = inside().split(r"\\").map(|part| part.replace(r#"\""#, "\""));
                parts.collect::<Vec<_>>().join(r"\").into()
            }
        }
    }
}

/// The first row of some bytes.
#[derive(Clone, Copy, Default)]
pub struct Row {
    /// Its length, with its line end.
    pub len: usize,
    pub lines: u32,
    /// A quote opens a cell, and the line ends without a proper partner for it. So does the row.
    pub(super) is_unclosed: bool,
    /// It has a quote that is text, which no program that quotes cells would write.
    pub(super) has_bare_quote: bool,
    /// It was not split to its end, as a quote follows a backslash.
    has_backslash: bool,
}

/// What a quote at the start of a cell does.
enum Opening {
    Closes { end: usize, spans_lines: bool },
    IsText,
    Unclosed,
    MeetsBackslash,
}

impl Dialect {
    /// The spaces that `bytes` start with, where they are padding around a quoted cell.
    #[inline]
    fn padding(self, bytes: &[u8]) -> usize {
        let is_padded = !matches!(self.delimiter, b'\t' | b' ');
        bytes.iter().take_while(|&&byte| byte == b' ' && is_padded).count()
    }

    /// What the quote before `at` does. With no `escape` given, quotes are taken to be doubled until
    /// one follows a backslash. `None` means that only more input can tell.
    #[inline]
    fn opening(
        self,
        bytes: &[u8],
        mut at: usize,
        escape: Option<Escape>,
        is_last: bool,
    ) -> Option<Opening> {
        let mut spans_lines = false;
        loop {
            let next = if spans_lines {
                memchr::memchr(b'"', &bytes[at..])
            } else {
                memchr::memchr2(b'"', b'\n', &bytes[at..])
            };
            let Some(next) = next else { return is_last.then_some(Opening::Unclosed) };
            let backslashes = bytes[at..at + next].iter().rev().take_while(|&&byte| byte == b'\\');
            let is_after_backslash = backslashes.count() % 2 == 1;
            at += next + 1;
            match (&bytes[at - 1..], escape) {
                ([b'\n', ..], _) => spans_lines = true,
                (_, None) if is_after_backslash => return Some(Opening::MeetsBackslash),
                (_, Some(Escape::Backslash)) if is_after_backslash => {}
                ([_, b'"', ..], None | Some(Escape::Doubled)) => at += 1,
                _ => break,
            }
        }
        let closes = Opening::Closes { end: at, spans_lines };
        match bytes[at + self.padding(&bytes[at..])..] {
            [] | [b'\r'] => is_last.then_some(closes),
            [b'\n', ..] | [b'\r', b'\n', ..] => Some(closes),
            [next, ..] if next == self.delimiter => Some(closes),
            _ => Some(if spans_lines { Opening::Unclosed } else { Opening::IsText }),
        }
    }

    /// Splits the first row under one rule for quotes.
    #[inline]
    pub(super) fn split(
        self,
        bytes: &[u8],
        escape: Option<Escape>,
        is_last: bool,
        cells: &mut Vec<Cell>,
    ) -> Option<Row> {
        cells.clear();
        let mut start = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let mut row = Row { lines: 1, ..Row::default() };
        loop {
            let (open, mut closed) = (start + self.padding(&bytes[start..]), None);
            if bytes.get(open) == Some(&b'"') && escape != Some(Escape::None) && !row.is_unclosed {
                match self.opening(bytes, open + 1, escape, is_last)? {
                    Opening::Closes { end, spans_lines } => {
                        closed = Some(end);
                        if spans_lines {
                            row.lines +=
                                memchr::memchr_iter(b'\n', &bytes[open..end]).count() as u32;
                        }
                    }
                    Opening::IsText => {}
                    Opening::Unclosed => row.is_unclosed = true,
                    Opening::MeetsBackslash => return Some(Row { has_backslash: true, ..row }),
                }
            }
            let mut stop = closed.unwrap_or(start);
            while bytes.get(stop).is_none_or(|&next| next != self.delimiter && next != b'\n') {
                let Some(next) = memchr::memchr3(self.delimiter, b'\n', b'"', &bytes[stop..])
                else {
                    stop = is_last.then_some(bytes.len())?;
                    break;
                };
                let is_quote = bytes[stop + next] == b'"';
                row.has_bare_quote |= is_quote;
                stop += next + usize::from(is_quote);
            }
            let goes_on = bytes.get(stop) == Some(&self.delimiter);
            let end = stop - usize::from(!goes_on && bytes[start..stop].ends_with(b"\r"));
            let cell = match closed {
                Some(end) => Cell { span: open..end, escape: escape.unwrap_or(Escape::Doubled) },
                None => Cell { span: start..end, escape: Escape::None },
            };
            // One cell stands for all that are past the limit, so that memory stays bounded.
            match cells.get_mut(MAX_COLUMNS) {
                None => cells.push(cell),
                Some(last) if !bytes[cell.span.clone()].trim_ascii().is_empty() => *last = cell,
                Some(_) => {}
            }
            if !goes_on {
                return Some(Row { len: bytes.len().min(stop + 1), ..row });
            }
            start = stop + 1;
        }
    }

    /// Splits the first row into `cells`. Unless these are the last bytes, it may need more.
    #[inline]
    pub fn row(self, bytes: &[u8], is_last: bool, cells: &mut Vec<Cell>) -> Option<Row> {
        if self.quoting == Some(false) {
            return self.split(bytes, Some(Escape::None), is_last, cells);
        }
        let mut row = self.split(bytes, None, is_last, cells)?;
        if row.has_backslash {
            row = self.row_with_backslash(bytes, is_last, cells)?;
        }
        // Many TSV files quote nothing. Their rows have every cell if their quotes are text.
        if self.delimiter == b'\t' && self.quoting.is_none() && !self.is_valid(row, cells) {
            let mut plain_cells = Vec::new();
            let plain = self.split(bytes, Some(Escape::None), is_last, &mut plain_cells)?;
            if plain_cells.len() == self.columns || row.is_unclosed {
                (row, *cells) = (plain, plain_cells);
            }
        }
        Some(row)
    }

    fn is_valid(self, row: Row, cells: &[Cell]) -> bool {
        !row.has_bare_quote && [0, cells.len()].contains(&self.columns)
    }

    /// `\"` is an escaped quote, or else the end of a cell such as `"C:\"`.
    #[inline(never)]
    fn row_with_backslash(self, bytes: &[u8], is_last: bool, cells: &mut Vec<Cell>) -> Option<Row> {
        let mut other_cells = Vec::new();
        let escaped = self.split(bytes, Some(Escape::Backslash), is_last, cells);
        let is_valid = escaped.map(|row| self.is_valid(row, cells));
        if escaped.map_or(bytes.len(), |row| row.len) <= LOOKAHEAD_BYTES && is_valid? {
            return escaped;
        }
        let doubled = self.split(bytes, Some(Escape::Doubled), is_last, &mut other_cells)?;
        if !self.is_valid(doubled, &other_cells) && is_valid? {
            return escaped;
        }
        *cells = other_cells;
        Some(doubled)
    }
}
