//! A table's first rows, as one delimiter splits them.

use super::rows::{Cell, Dialect};
use crate::input::parser::lines_of;

/// Rows that are looked at, when the first does not settle matters.
const SAMPLE_ROWS: usize = 30;

pub struct SampleRow {
    pub start: usize,
    pub end: usize,
    pub cells: Vec<String>,
}

impl SampleRow {
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
    }

    /// Prose has a space after its commas, and a table seldom has.
    pub fn is_tight(&self) -> bool {
        self.cells.iter().all(|cell| !cell.starts_with(' '))
    }
}

pub struct Sample {
    pub delimiter: u8,
    /// The first rows that are not empty.
    pub rows: Vec<SampleRow>,
    /// Where the rows that have been seen end.
    pub end: usize,
    /// More input would add no row.
    pub is_complete: bool,
}

impl Sample {
    pub fn new(bytes: &[u8], mut start: usize, delimiter: u8, is_all: bool) -> Self {
        let (mut rows, mut cells) = (Vec::new(), Vec::new());
        while rows.len() < SAMPLE_ROWS
            && let Some(line) = lines_of(&bytes[start..]).next()
        {
            // The first line says how many columns a stray quote must not swallow.
            let columns = memchr::memchr_iter(delimiter, line).count() + 1;
            let dialect = Dialect { delimiter, columns };
            let Some(row) = dialect.row(&bytes[start..], is_all, &mut cells) else { break };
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
        Self { delimiter, end: start, is_complete: is_all || rows.len() == SAMPLE_ROWS, rows }
    }

    /// Whether there is a first row, and the delimiter does not split it.
    pub fn starts_whole(&self) -> bool {
        self.rows.first().is_some_and(|row| row.cells.len() == 1)
    }

    /// The rows from the first that the delimiter splits.
    pub fn split_rows(&self) -> &[SampleRow] {
        &self.rows[self.rows.iter().take_while(|row| row.cells.len() == 1).count()..]
    }

    /// How many rows are split into as many cells as the first that is split at all.
    pub fn even_rows(&self) -> usize {
        let rows = self.split_rows();
        rows.iter().filter(|row| row.cells.len() == rows[0].cells.len()).count()
    }
}
