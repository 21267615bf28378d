//! Tells a table's delimiter and header from its first rows. Format detection asks the same code.
//!
//! An answer is given as early as it can be, but never one that more rows would change: the result
//! must not depend on how a pipe's bytes arrive. `None` asks for more input.

use super::rows::{Cell, Dialect};
use crate::input::fields::is_obvious;
use crate::input::options::Format;

/// Rows that are looked at, when the first does not settle matters.
const SAMPLE_ROWS: usize = 30;

pub struct SampleRow {
    pub start: usize,
    pub end: usize,
    pub cells: Vec<String>,
}

/// A table's first rows that are not empty, as one delimiter splits them.
pub struct Sample {
    pub dialect: Dialect,
    pub rows: Vec<SampleRow>,
    /// More input would add no row.
    pub is_complete: bool,
}

/// The delimiters to try, the likeliest first.
pub fn delimiters(format: Format) -> &'static [u8] {
    if format == Format::Tsv { b"\t,;|" } else { b",;\t|" }
}

/// The delimiter that a line such as `sep=;` declares to Excel.
pub fn declared_delimiter(line: &[u8]) -> Option<u8> {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    let (key, rest) = line.strip_suffix(b"\r").unwrap_or(line).split_at_checked(4)?;
    // A spreadsheet pads the line to the table's width.
    let is_one = rest.iter().all(|byte| *byte == rest[0] && delimiters(Format::Csv).contains(byte));
    rest.first().copied().filter(|_| is_one && key.eq_ignore_ascii_case(b"sep="))
}

/// The format of the table that `line` heads, if it has at least so many well-known names.
pub fn header_format(line: &str, least_names: usize) -> Option<Format> {
    let heads = |&&delimiter: &&u8| {
        let dialect = Dialect { delimiter, columns: 0, quoting: None };
        let rows = Sample::new(line.as_bytes(), 0, dialect, true).rows;
        rows.first().is_some_and(|row| row.known_names() >= least_names)
    };
    let delimiter = delimiters(Format::Tsv).iter().find(heads)?;
    Some(if *delimiter == b'\t' { Format::Tsv } else { Format::Csv })
}

impl SampleRow {
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
    }

    /// Prose has a space after its commas, and a table seldom has.
    fn is_tight(&self) -> bool {
        self.cells.iter().all(|cell| !cell.starts_with(' '))
    }

    /// How many well-known column names it has, or 0 if it could as well be prose.
    pub fn known_names(&self) -> usize {
        let obvious = self.filled().filter(|name| is_obvious(name)).count();
        let known = obvious + usize::from(self.filled().any(|it| it.eq_ignore_ascii_case("id")));
        let is_header = match known {
            2.. => self.is_tight() || self.filled().all(|name| !name.contains(' ')),
            _ => obvious == 1 && self.is_tight() && self.filled().all(|name| name.len() <= 40),
        };
        if is_header && self.cells.len() > 1 { known } else { 0 }
    }

    /// Whether the cells are numbered in order, as in `v1,v2` or `0,1`.
    fn is_serial(&self) -> bool {
        let parts = self.filled().map(|cell| {
            let stem = cell.trim_end_matches(|c: char| c.is_ascii_digit());
            Some((stem, u16::from(cell[stem.len()..].parse::<u8>().ok()?)))
        });
        parts.collect::<Option<Vec<_>>>().is_some_and(|parts| {
            parts.len() > 1 && parts.array_windows().all(|[a, b]| (a.0, a.1 + 1) == *b)
        })
    }
}

fn is_number(cell: &str) -> bool {
    cell.trim().parse::<f64>().is_ok_and(f64::is_finite)
}

fn has_obvious_word(cell: &str) -> bool {
    cell.split([' ', '_', '-', '.']).any(is_obvious)
}

/// Whether a cell could be a column's name: `stars`, `Star Rating` or `review text`.
fn could_be_name(cell: &str) -> bool {
    // In the scripts after Cyrillic a whole sentence can look like one word.
    let is_plain = |c: char| c.is_alphanumeric() && c < '\u{530}' || " _-()".contains(c);
    let (cell, words) = (cell.trim(), cell.split_whitespace());
    let is_title = || words.clone().all(|word| !word.starts_with(char::is_lowercase));
    !cell.starts_with(|c: char| c.is_ascii_digit() || c == '_')
        && cell.chars().all(is_plain)
        && match words.clone().count() {
            0 | 1 => true,
            2 | 3 => is_title() || has_obvious_word(cell),
            _ => false,
        }
}

impl Sample {
    pub fn new(bytes: &[u8], mut start: usize, dialect: Dialect, is_all: bool) -> Self {
        let (mut rows, mut cells) = (Vec::new(), Vec::new());
        while rows.len() < SAMPLE_ROWS
            && start < bytes.len()
            && let Some(row) = dialect.row(&bytes[start..], is_all, &mut cells)
        {
            let (raw, end) = (&bytes[start..start + row.len], start + row.len);
            // Bad bytes are reported with their record. Here they only must not move the cells.
            let mask = |&byte: &u8| if byte.is_ascii() { byte.into() } else { '?' };
            let raw =
                String::from_utf8(raw.to_vec()).unwrap_or_else(|_| raw.iter().map(mask).collect());
            let text = |cell: &Cell| cell.text(&raw).into_owned();
            let row = SampleRow { start, end, cells: cells.iter().map(text).collect() };
            rows.extend((row.filled().count() > 0).then_some(row));
            start = end;
        }
        Self { dialect, is_complete: is_all || rows.len() == SAMPLE_ROWS, rows }
    }

    /// The rows from the first that the delimiter splits.
    fn split_rows(&self) -> &[SampleRow] {
        &self.rows[self.rows.iter().take_while(|row| row.cells.len() == 1).count()..]
    }

    /// Of the samples whose delimiter splits the earliest row, the one with the most rows as wide.
    pub fn best(samples: &[Self]) -> Option<&Self> {
        let split_at = |sample: &Self| sample.split_rows().first().map(|row| row.start);
        let earliest = samples.iter().filter_map(split_at).min();
        let has_passed =
            |sample: &Self| earliest.zip(sample.rows.last()).is_some_and(|(at, row)| row.end > at);
        let rivals: Vec<_> = samples.iter().filter(|it| split_at(it) == earliest).collect();
        let is_settled = |it: &&Self| it.is_complete || rivals.len() == 1;
        (samples.iter().all(|it| it.is_complete || has_passed(it))
            && rivals.iter().all(is_settled))
        .then_some(())?;
        rivals.into_iter().rev().max_by_key(|sample| {
            let rows = sample.split_rows();
            let even = rows.iter().filter(|row| row.cells.len() == rows[0].cells.len()).count();
            (even, rows.first().is_some_and(SampleRow::is_tight))
        })
    }

    /// Whether row `at` is a header, where the columns that are read are given by number. A wrong
    /// yes would lose a record, so it takes evidence. If the sample is complete, `None` means that
    /// there is no telling.
    pub fn is_header(&self, at: usize, texts: &[usize], labels: &[usize]) -> Option<bool> {
        let (first, later) = self.rows[at..].split_first()?;
        if texts.iter().all(|&at| is_obvious(&first.cells[at])) || first.is_serial() {
            return Some(true);
        }
        let below = |at: usize| {
            let others = later.iter().filter(|row| row.cells != first.cells);
            others.filter_map(move |row| row.cells.get(at)).filter(|cell| !cell.trim().is_empty())
        };
        let recurs = |at: usize| below(at).any(|cell| *cell == first.cells[at]);
        if !texts.iter().chain(labels).all(|&at| could_be_name(&first.cells[at]))
            || first.filled().any(is_number)
            || (0..first.cells.len()).any(recurs)
        {
            return Some(false);
        }
        let heads_numbers = |at: usize| {
            !first.cells[at].trim().is_empty()
                && below(at).count() > 1
                && below(at).all(|cell| is_number(cell))
        };
        let is_named = first.filled().filter(|cell| has_obvious_word(cell)).count() > 1;
        (self.is_complete && (is_named || (0..first.cells.len()).any(heads_numbers)))
            .then_some(true)
    }
}
