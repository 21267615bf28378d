//! Works out a table's delimiter, header and columns from its first rows.
//!
//! An answer is given as early as it can be, but never one that more rows would change: the result
//! must not depend on how a pipe's bytes arrive.

use super::first_row::is_header;
use super::rows::Dialect;
use super::sample::{Sample, SampleRow};
use crate::input::fields::{Fields, column, is_obvious, listed};
use crate::input::options::{Format, Labels, Reading};
use crate::input::parser::lines_of;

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
    pub label_columns: Vec<usize>,
    pub weight_column: Option<usize>,
    pub fields: Fields,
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
        Fields { text: vec!["1".into()], labels: Default::default(), weight: None }
    } else {
        Fields::choose(reading, if is_header { &row.cells } else { &[] })?
    };
    let find = |wanted: &String| column(&row.cells, wanted);
    Ok(Head {
        dialect: Dialect { delimiter, columns: row.cells.len() },
        names: if is_header { row.cells.clone() } else { Vec::new() },
        header_start: row.start,
        len: if is_header { row.end } else { row.start },
        text_columns: fields.text.iter().map(find).collect::<Result<_, _>>()?,
        label_columns: fields.labels.names.iter().map(find).collect::<Result<_, _>>()?,
        weight_column: fields.weight.as_ref().map(find).transpose()?,
        fields,
    })
}

/// The delimiter that a line such as `sep=;` declares to Excel.
pub fn declared_delimiter(line: &[u8]) -> Option<u8> {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    let (key, rest) = line.strip_suffix(b"\r").unwrap_or(line).split_at_checked(4)?;
    // A spreadsheet pads the line to the table's width.
    let is_one = rest.iter().all(|byte| *byte == rest[0] && b",;\t|".contains(byte));
    rest.first().copied().filter(|_| is_one && key.eq_ignore_ascii_case(b"sep="))
}

/// The first row that names the wanted columns. `None` asks for more.
fn named_header(samples: &[Sample], is_named: bool, reading: &Reading) -> Option<Option<Head>> {
    let header = |sample: &Sample, at: usize| {
        let row = sample.rows.get(at)?;
        // Rows above are a title only if they are shorter, and no table under another delimiter.
        let is_in_table = |other: &Sample| match other.split_rows() {
            [first, later @ ..] if other.delimiter != sample.delimiter => {
                later.iter().any(|it| it.start == row.start && it.cells.len() == first.cells.len())
            }
            _ => false,
        };
        let width = row.filled().count();
        let fits = (is_named || row.filled().any(is_obvious))
            && sample.rows[..at].iter().all(|title| title.filled().count() < width)
            && (is_named || !samples.iter().any(is_in_table));
        fits.then(|| head_at(row, sample.delimiter, true, reading).ok()).flatten()
    };
    let mut rows: Vec<_> =
        samples.iter().flat_map(|it| (0..it.rows.len()).map(move |at| (it, at))).collect();
    rows.sort_by_key(|(sample, at)| sample.rows[*at].start);
    let mut headers = rows.iter().filter_map(|&(it, at)| Some((it, at, header(it, at)?)));
    let Some((sample, at, head)) = headers.next() else { return Some(None) };

    // A lone word such as "Review" is a title if a wider header comes next.
    if sample.rows[at].filled().count() > 1 || is_named {
        return Some(Some(head));
    }
    let Some(next) = sample.rows.get(at + 1) else {
        return sample.is_complete.then_some(Some(head));
    };
    let wider = headers.find(|(sample, at, _)| {
        let row = &sample.rows[*at];
        row.start == next.start && row.filled().all(|cell| !cell.contains(' ')) && row.is_tight()
    });
    Some(Some(wider.map_or(head, |wider| wider.2)))
}

/// The sample whose delimiter is the table's: of those that split the earliest row, the one that
/// splits the most rows evenly.
fn best_sample<'a>(samples: &'a [Sample], reading: &Reading) -> Option<&'a Sample> {
    let split_at = |sample: &Sample| sample.split_rows().first().map(|row| row.start);
    let earliest = samples.iter().filter_map(split_at).min();
    if samples.iter().any(|it| !it.is_complete && earliest.is_none_or(|start| it.end <= start)) {
        return None;
    }
    let rivals: Vec<_> = samples.iter().filter(|it| split_at(it) == earliest).collect();
    let is_tabbed = reading.options.format == Some(Format::Tsv) && rivals[0].delimiter == b'\t';
    if rivals.len() == 1 || earliest.is_none() || is_tabbed {
        return Some(rivals[0]);
    }
    if rivals.iter().any(|rival| !rival.is_complete) {
        return None;
    }
    rivals.into_iter().rev().max_by_key(|it| (it.even_rows(), it.split_rows()[0].is_tight()))
}

/// The head of a table whose header, if it has one, cannot be known by the names in it.
fn unnamed_head(samples: &[Sample], reading: &Reading) -> Option<Result<Head, String>> {
    let options = &reading.options;
    let wants_one = options.text_fields.iter().all(|field| field == "1")
        && (reading.labels == Labels::Ignored
            || reading.labels == Labels::Optional && options.label_field.is_none());
    let (sample, at) = if wants_one && samples.iter().all(Sample::starts_whole) {
        (&samples[0], 0)
    } else {
        // Rows of one value may be a title, so the first with two gives the table's width.
        let sample = best_sample(samples, reading)?;
        let wide = sample.rows.iter().position(|row| row.filled().count() > 1);
        (sample, wide.or(sample.is_complete.then_some(0))?)
    };
    let (first, row) = (sample.rows.first()?, sample.rows.get(at)?);
    let header = head_at(row, sample.delimiter, true, reading);
    if options.header == Some(true) {
        return Some(header);
    }
    let records = match head_at(row, sample.delimiter, false, reading) {
        Ok(head) => Head { header_start: first.start, len: first.start, ..head },
        Err(problem) => return Some(Err(problem)),
    };
    let (texts, label) = (&records.text_columns, records.label_columns.first().copied());
    let is_set_apart = sample.rows[..=at].array_windows().any(|[a, b]| a.end < b.start);
    match options.header.or_else(|| is_header(&sample.rows[at..], sample.is_complete, texts, label))
    {
        Some(true) => Some(header),
        Some(false) if is_set_apart && options.header.is_none() => Some(Err(format!(
            "the first row ({}) could be a title or a record. Remove it, or add --header no if it is a record",
            listed(&first.cells)
        ))),
        Some(false) => Some(Ok(records)),
        None => sample.is_complete.then(|| Err(unclear_header(row))),
    }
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
    let first_line = lines_of(bytes).next()?;
    let declared = declared_delimiter(first_line);
    let delimiters = match options.delimiter.map(u8::try_from).or(declared.map(Ok)) {
        Some(Ok(delimiter)) if delimiter.is_ascii() && !b"\"\r\n".contains(&delimiter) => {
            vec![delimiter]
        }
        Some(_) => {
            return Some(Err("--delimiter must be one ASCII character, and not a quote".into()));
        }
        None if format == Format::Tsv => b"\t,;|".to_vec(),
        None => b",;\t|".to_vec(),
    };
    let start = declared.map_or(0, |_| first_line.len());
    let samples: Vec<_> =
        delimiters.iter().map(|&delimiter| Sample::new(bytes, start, delimiter, is_all)).collect();
    let is_named = options
        .text_fields
        .iter()
        .chain(&options.label_field)
        .chain(&options.weight_field)
        .any(|field| field.parse::<usize>().is_err());
    if options.header == Some(false) && is_named {
        return Some(Err("a table without a header needs its columns given by number".into()));
    }
    // One column needs no name, once the user has said that it has a header.
    let is_one_column = options.header == Some(true)
        && reading.labels != Labels::Required
        && samples.iter().all(Sample::starts_whole);
    let is_numbered = !options.text_fields.is_empty() || is_one_column;
    if options.header == Some(false) || !is_named && is_numbered {
        return unnamed_head(&samples, reading);
    }
    if let Some(head) = named_header(&samples, is_named, reading)? {
        return Some(Ok(head));
    }
    if !samples.iter().all(|sample| sample.is_complete) {
        return None;
    }
    let Sample { delimiter, rows, .. } = best_sample(&samples, reading)?;
    let row = rows.iter().find(|row| row.filled().count() > 1).or(rows.first())?;
    Some(Err(match head_at(row, *delimiter, true, reading) {
        Ok(_) => unclear_header(&rows[0]),
        Err(problem) => format!("{problem}. Columns can also be given by number, from 1"),
    }))
}

fn unclear_header(first: &SampleRow) -> String {
    format!(
        "the first row ({}) could be a header or a record. Say which with --header yes or --header no",
        listed(&first.cells)
    )
}
