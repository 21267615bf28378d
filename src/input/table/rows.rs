//! Splits delimited text into rows and cells.
//!
//! A cell is quoted if it starts with a quote whose partner is followed by a delimiter or a line
//! end. Other quotes are text. Tab-separated files often have no quoting at all, so there a quote
//! that would swallow complete rows is text too.

use std::borrow::Cow;
use std::ops::Range;

use super::MAX_COLUMNS;

/// Starts a row where files have been joined.
pub const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// How a table is written.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub delimiter: u8,
    /// Cells in a row, or zero while that is not known.
    pub columns: usize,
}

/// Where a cell is, its quotes included.
#[derive(Clone, Debug)]
pub struct Cell {
    pub span: Range<usize>,
    quoted: bool,
}

impl Cell {
    /// Its text, given the row that it is in.
    #[inline]
    pub fn text<'a>(&self, row: &'a str) -> Cow<'a, str> {
        if !self.quoted {
            return row[self.span.clone()].into();
        }
        let inside = &row[self.span.start + 1..self.span.end - 1];
        if inside.contains('"') { inside.replace("\"\"", "\"").into() } else { inside.into() }
    }
}

/// The first row of some bytes.
pub struct Row {
    /// Its length, with its line end.
    pub len: usize,
    pub lines: u32,
    /// A quote opens and does not close properly. The row then stops at the end of that line.
    pub broken: bool,
}

enum Quote {
    Closes { end: usize, spans_lines: bool },
    IsText,
    Broken,
}

fn line_len(bytes: &[u8]) -> Option<usize> {
    memchr::memchr(b'\n', bytes)
}

impl Dialect {
    /// The spaces that `bytes` start with, where they are padding around a quoted cell.
    #[inline]
    fn padding(self, bytes: &[u8]) -> usize {
        let is_padded = !matches!(self.delimiter, b'\t' | b' ');
        bytes.iter().take_while(|&&byte| byte == b' ' && is_padded).count()
    }

    fn is_full_line(self, line: &[u8]) -> bool {
        self.columns > 1 && memchr::memchr_iter(self.delimiter, line).count() + 1 == self.columns
    }

    /// What the quote at `open` does. `None` means that only more input can tell.
    fn quote(self, bytes: &[u8], open: usize, column: usize, is_last: bool) -> Option<Quote> {
        let (mut at, mut spans_lines) = (open + 1, false);
        let tabbed = self.delimiter == b'\t';
        loop {
            let rest = &bytes[at..];
            let next = if spans_lines {
                memchr::memchr(b'"', rest)
            } else {
                memchr::memchr2(b'"', b'\n', rest)
            };
            let Some(next) = next else {
                return is_last.then_some(if tabbed { Quote::IsText } else { Quote::Broken });
            };
            at += next;
            match bytes[at..] {
                [b'\n', ..] => {
                    spans_lines = true;
                    if tabbed && column + 1 < self.columns && self.is_full_line(&bytes[..at]) {
                        return Some(Quote::IsText);
                    }
                    if tabbed && column + 1 == self.columns {
                        let after = &bytes[at + 1..];
                        if self.is_full_line(
                            &after[..line_len(after).or(is_last.then_some(after.len()))?],
                        ) {
                            return Some(Quote::IsText);
                        }
                    }
                    at += 1;
                }
                [_, b'"', ..] => at += 2,
                _ => {
                    let closes = Quote::Closes { end: at + 1, spans_lines };
                    return match bytes[at + 1 + self.padding(&bytes[at + 1..])..] {
                        [] | [b'\r'] => is_last.then_some(closes),
                        [b'\n', ..] | [b'\r', b'\n', ..] => Some(closes),
                        [next, ..] if next == self.delimiter => Some(closes),
                        _ if tabbed || !spans_lines => Some(Quote::IsText),
                        _ => Some(Quote::Broken),
                    };
                }
            }
        }
    }

    /// Splits the first row into `cells`. Unless these are the last bytes, it may need more.
    #[inline]
    pub fn row(self, bytes: &[u8], is_last: bool, cells: &mut Vec<Cell>) -> Option<Row> {
        cells.clear();
        let mut start = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let (mut lines, mut broken) = (1, false);
        loop {
            let open = start + self.padding(&bytes[start..]);
            let mut closed = None;
            if bytes.get(open) == Some(&b'"') && !broken {
                match self.quote(bytes, open, cells.len(), is_last)? {
                    Quote::Closes { end, spans_lines } => {
                        closed = Some(end);
                        if spans_lines {
                            lines += memchr::memchr_iter(b'\n', &bytes[open..end]).count() as u32;
                        }
                    }
                    Quote::IsText => {}
                    Quote::Broken => broken = true,
                }
            }
            let from = closed.unwrap_or(start);
            let stop = match bytes.get(from) {
                Some(&next) if next == self.delimiter || next == b'\n' => from,
                _ => memchr::memchr2(self.delimiter, b'\n', &bytes[from..])
                    .map(|at| from + at)
                    .or(is_last.then_some(bytes.len()))?,
            };
            let goes_on = bytes.get(stop) == Some(&self.delimiter);
            let end = stop - usize::from(!goes_on && bytes[start..stop].ends_with(b"\r"));
            let span = closed.map_or(start..end, |end| open..end);
            let cell = Cell { span, quoted: closed.is_some() };
            // One cell stands for all that are past the limit, so that memory stays bounded.
            match cells.get_mut(MAX_COLUMNS) {
                None => cells.push(cell),
                Some(last) if !bytes[cell.span.clone()].trim_ascii().is_empty() => *last = cell,
                Some(_) => {}
            }
            if !goes_on {
                return Some(Row { len: bytes.len().min(stop + 1), lines, broken });
            }
            start = stop + 1;
        }
    }

    /// How many bytes are whole rows. Only rows with quotes need to be split.
    pub fn whole_len(self, bytes: &[u8]) -> usize {
        let (mut done, mut cells) = (0, Vec::new());
        loop {
            let rest = &bytes[done..];
            let quote = memchr::memchr(b'"', rest);
            done +=
                memchr::memrchr(b'\n', &rest[..quote.unwrap_or(rest.len())]).map_or(0, |at| at + 1);
            match quote.and_then(|_| self.row(&bytes[done..], false, &mut cells)) {
                Some(row) => done += row.len,
                None => return done,
            }
        }
    }
}
