//! Works out a table's delimiter, header and columns from its first rows.

use super::rows::Dialect;
use crate::input::fields::{Fields, column, is_obvious, listed};
use crate::input::options::{Format, Labels, Reading};

/// Rows that are looked at, when the first does not settle matters.
pub const SAMPLE_ROWS: usize = 30;

/// What stands before a table's records, and how to read them.
#[derive(Clone, Debug)]
pub struct Head {
    pub dialect: Dialect,
    /// Empty if there is no header.
    pub names: Vec<String>,
    /// Where the header starts, after any title.
    pub header_start: usize,
    /// Where the records start.
    pub len: usize,
    pub text_columns: Vec<usize>,
    pub label_column: Option<usize>,
    pub fields: Fields,
}

struct SampleRow {
    start: usize,
    end: usize,
    cells: Vec<String>,
}

impl SampleRow {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }
}

/// The first rows that are not empty.
fn sample(bytes: &[u8], delimiter: u8) -> Vec<SampleRow> {
    let (mut rows, mut start, mut cells) = (Vec::new(), 0, Vec::new());
    while start < bytes.len() && rows.len() < SAMPLE_ROWS {
        // The first line says how many columns a stray quote must not swallow.
        let line = crate::input::parser::lines_of(&bytes[start..]).next().unwrap_or_default();
        let dialect =
            Dialect { delimiter, columns: memchr::memchr_iter(delimiter, line).count() + 1 };
        let end = start
            + dialect.row(&bytes[start..], true, &mut cells).map_or(line.len(), |row| row.len);
        // Bad bytes are reported with their record. Here they only must not move the cells.
        let masked = || {
            bytes[start..end]
                .iter()
                .map(|&byte| if byte.is_ascii() { byte.into() } else { '?' })
                .collect()
        };
        let raw = String::from_utf8(bytes[start..end].to_vec()).unwrap_or_else(|_| masked());
        let text = |cell: &super::rows::Cell| cell.text(&raw).into_owned();
        let row = SampleRow {
            start,
            end,
            cells: cells.iter().take(super::MAX_COLUMNS + 1).map(text).collect(),
        };
        rows.extend((row.filled() > 0).then_some(row));
        start = end;
    }
    rows
}

fn head_at(
    row: &SampleRow,
    delimiter: u8,
    is_header: bool,
    reading: &Reading,
) -> Result<Head, String> {
    let only_column = row.cells.len() == 1
        && reading.labels != Labels::Required
        && reading.options.text_fields.is_empty();
    let fields = if only_column && (is_header || reading.options.header.is_some()) {
        Fields { text: vec!["1".into()], label: None }
    } else {
        Fields::choose(reading, if is_header { &row.cells } else { &[] })?
    };
    let find = |wanted: &String| column(&row.cells, wanted);
    Ok(Head {
        dialect: Dialect { delimiter, columns: row.cells.len() },
        names: if is_header { row.cells.clone() } else { Vec::new() },
        header_start: if is_header { row.start } else { 0 },
        len: if is_header { row.end } else { 0 },
        text_columns: fields.text.iter().map(find).collect::<Result<_, _>>()?,
        label_column: fields.label.as_ref().map(find).transpose()?,
        fields,
    })
}

/// Whether a first row with no well-known name in it is a header, if that can be told.
fn is_header(rows: &[SampleRow], head: &Head) -> Option<bool> {
    let is_name = |cell: &str| {
        let cell = cell.trim();
        !cell.starts_with(|c: char| c.is_ascii_digit())
            && cell.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let (first, later) = rows.split_first()?;
    let recurs = |at: usize| {
        !first.cells[at].is_empty()
            && later.iter().any(|row| row.cells.get(at) == first.cells.get(at))
    };
    let mut used = head.text_columns.iter().copied().chain(head.label_column);
    if used.any(|at| !is_name(&first.cells[at]))
        || first.cells.iter().any(|cell| cell.parse::<f64>().is_ok())
    {
        return Some(false);
    }
    if (0..first.cells.len()).any(recurs) {
        return Some(false);
    }
    let prose = later
        .iter()
        .filter(|row| row.cells.get(head.text_columns[0]).is_some_and(|cell| !is_name(cell)));
    (prose.count() * 2 > later.len()).then_some(true)
}

/// The head of a table that starts with `bytes`, which are whole lines. If they are not all that
/// will be looked at, `None` asks for more. With no rows at all there is no head either.
pub fn find(
    bytes: &[u8],
    is_all: bool,
    format: Format,
    reading: &Reading,
) -> Option<Result<Head, String>> {
    let options = &reading.options;
    let delimiters = match options.delimiter.map(u8::try_from) {
        Some(Ok(delimiter)) if delimiter.is_ascii() && !b"\"\r\n".contains(&delimiter) => {
            vec![delimiter]
        }
        Some(_) => {
            return Some(Err("--delimiter must be one ASCII character, and not a quote".into()));
        }
        None if format == Format::Tsv => b"\t,;|".to_vec(),
        None => b",;\t|".to_vec(),
    };
    let samples: Vec<_> =
        delimiters.iter().map(|&delimiter| (delimiter, sample(bytes, delimiter))).collect();
    let named = options
        .text_fields
        .iter()
        .chain(&options.label_field)
        .any(|field| field.parse::<usize>().is_err());

    // A header names the wanted columns. Rows above it are a title only if they are shorter.
    for (delimiter, rows) in samples.iter().filter(|_| options.header != Some(false)) {
        for (at, row) in rows.iter().enumerate() {
            if (named || row.cells.iter().any(|cell| is_obvious(cell)))
                && rows[..at].iter().all(|title| title.filled() < row.filled())
                && let Ok(head) = head_at(row, *delimiter, true, reading)
            {
                return Some(Ok(head));
            }
        }
    }

    // The delimiter is the first that splits the most rows evenly.
    let splits = |rows: &[SampleRow]| rows.first().map_or(0, |row| row.cells.len());
    let even = |rows: &[SampleRow]| {
        rows.iter().filter(|row| row.cells.len() == splits(rows) && splits(rows) > 1).count()
    };
    let (delimiter, rows) = samples.iter().rev().max_by_key(|(_, rows)| even(rows))?;
    let is_all = is_all || rows.len() == SAMPLE_ROWS;
    let first = rows.first()?;
    if options.header == Some(false) && named {
        return Some(Err("a table without a header needs its columns given by number".into()));
    }
    let numbered = !named && !options.text_fields.is_empty();
    if options.header == Some(true) || options.header.is_none() && !numbered {
        let widest = rows.iter().rev().max_by_key(|row| row.filled().min(2)).unwrap_or(first);
        return match (head_at(widest, *delimiter, true, reading), options.header) {
            (Ok(head), Some(true)) => Some(Ok(head)),
            (Ok(_), _) => is_all.then(|| Err(unclear_header(first))),
            (Err(problem), _) => is_all
                .then(|| Err(format!("{problem}. Columns can also be given by number, from 1"))),
        };
    }
    let settled = is_all || samples.iter().filter(|(_, rows)| splits(rows) > 1).count() <= 1;
    let head = match head_at(first, *delimiter, false, reading) {
        Ok(head) => head,
        Err(problem) => return settled.then_some(Err(problem)),
    };
    match options.header.or_else(|| is_header(rows, &head)) {
        Some(false) => settled.then_some(Ok(head)),
        Some(true) => is_all.then(|| head_at(first, *delimiter, true, reading)),
        None => is_all.then(|| Err(unclear_header(first))),
    }
}

fn unclear_header(first: &SampleRow) -> String {
    format!(
        "the first row ({}) could be a header or a record. Say which with --header yes or --header no",
        listed(&first.cells)
    )
}
