//! What stands before a table's records, and which columns are read.

use super::rows::Dialect;
use super::sniff::{Sample, SampleRow, declared_delimiter, delimiters};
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

impl Head {
    /// The head of a table whose first full row is `row`, which is its header or a record.
    fn at(
        row: &SampleRow,
        dialect: Dialect,
        is_header: bool,
        reading: &Reading,
    ) -> Result<Self, String> {
        let names = if is_header { row.cells.clone() } else { Vec::new() };
        // One column needs no name.
        let is_only_column = row.cells.len() == 1
            && reading.labels != Labels::Required
            && reading.options.text_fields.is_empty();
        let mut fields = if is_only_column {
            Fields { text: vec!["1".into()], labels: Default::default(), weight: None }
        } else {
            Fields::choose(reading, &names)?
        };
        let find = |wanted: &String| column(&row.cells, wanted);
        let label_columns: Vec<_> =
            fields.labels.names.iter().map(find).collect::<Result<_, _>>()?;
        if is_header {
            fields.labels.names = label_columns.iter().map(|&at| names[at].clone()).collect();
        }
        Ok(Self {
            dialect: Dialect { columns: row.cells.len(), ..dialect },
            names,
            header_start: row.start,
            len: if is_header { row.end } else { row.start },
            text_columns: fields.text.iter().map(find).collect::<Result<_, _>>()?,
            label_columns,
            weight_column: fields.weight.as_ref().map(find).transpose()?,
            fields,
        })
    }

    /// The head of a table that starts with `bytes`, which are whole lines. If they are not all that
    /// will be looked at, `None` asks for more. With no rows at all there is no head either.
    pub fn find(
        bytes: &[u8],
        is_all: bool,
        format: Format,
        reading: &Reading,
    ) -> Option<Result<Self, String>> {
        let options = &reading.options;
        let first_line = lines_of(bytes).next()?;
        let declared = declared_delimiter(first_line);
        let given = options.delimiter.map(|it| u8::try_from(it).unwrap_or(u8::MAX)).or(declared);
        if given.is_some_and(|byte| !byte.is_ascii() || b"\"\r\n".contains(&byte)) {
            return Some(Err("--delimiter must be one ASCII character, and not a quote".into()));
        }
        // A tab is seldom text, so it settles the matter where the user has said TSV.
        let is_tabbed = options.format == Some(Format::Tsv) && first_line.contains(&b'\t');
        let given = given.or(is_tabbed.then_some(b'\t'));
        let start = declared.map_or(0, |_| first_line.len());
        let sample = |&delimiter: &u8| {
            let dialect = Dialect { delimiter, columns: 0, quoting: options.quoting };
            Sample::new(bytes, start, dialect, is_all)
        };
        let tried = if given.is_some() { given.as_slice() } else { delimiters(format) };
        let samples: Vec<_> = tried.iter().map(sample).collect();

        let labels = options.label_field.iter().flat_map(|names| names.split(','));
        let others = options.text_fields.iter().chain(&options.weight_field).map(String::as_str);
        let is_named = (labels.chain(others))
            .any(|field| field.parse::<usize>().is_err() && reading.folder.field(field).is_none());
        if options.header == Some(false) && is_named {
            return Some(Err("a table without a header needs its columns given by number".into()));
        }
        if options.header != Some(false) && (is_named || options.text_fields.is_empty()) {
            if let Some(head) = named_header(&samples, is_named, reading)? {
                return Some(Ok(head));
            }
            samples.iter().all(|sample| sample.is_complete).then_some(())?;
        }
        let head = numbered_head(&samples, is_named, reading)?;
        Some(head.map(|head| match head.names[..] {
            [] => Self { header_start: start, len: start, ..head },
            _ => head,
        }))
    }
}

/// The first row that names the wanted columns, if there is one.
fn named_header(samples: &[Sample], is_named: bool, reading: &Reading) -> Option<Option<Head>> {
    let mut rows: Vec<_> =
        samples.iter().flat_map(|it| (0..it.rows.len()).map(move |at| (it, at))).collect();
    rows.sort_by_key(|(sample, at)| sample.rows[*at].start);
    let mut headers = rows.into_iter().filter_map(|(sample, at)| {
        let (titles, row) = (&sample.rows[..at], &sample.rows[at]);
        // Below the first line, a stray word in a record must not pass for a header.
        let has_names =
            is_named || if at == 0 { row.filled().any(is_obvious) } else { row.known_names() > 0 };
        let fits = has_names && titles.iter().all(|it| it.filled().count() < row.filled().count());
        let head = fits.then(|| Head::at(row, sample.dialect, true, reading).ok())??;
        Some((sample, at, head))
    });
    let Some((sample, at, head)) = headers.next() else { return Some(None) };
    // Under another delimiter, an earlier row may still be waiting for its closing quote.
    let has_passed = |it: &Sample| it.rows.last().is_some_and(|last| last.end > head.header_start);
    samples.iter().all(|it| it.is_complete || has_passed(it)).then_some(())?;
    if sample.rows[at].filled().count() > 1 || is_named {
        return Some(Some(head));
    }
    // A lone word such as "Review" is a title if a wider header comes next.
    let Some(next) = sample.rows.get(at + 1) else {
        return sample.is_complete.then_some(Some(head));
    };
    let wider = headers.find(|(sample, at, _)| {
        let row = &sample.rows[*at];
        row.start == next.start && row.filled().all(|cell| !cell.contains(' '))
    });
    Some(Some(wider.map_or(head, |wider| wider.2)))
}

/// The head of a table whose header, if it has one, cannot be known by the names in it.
fn numbered_head(
    samples: &[Sample],
    is_named: bool,
    reading: &Reading,
) -> Option<Result<Head, String>> {
    let options = &reading.options;
    let wants_one = options.text_fields.iter().all(|field| field == "1")
        && (reading.labels == Labels::Ignored
            || reading.labels == Labels::Optional && options.label_field.is_none());
    let starts_whole = |it: &Sample| it.rows.first().is_some_and(|row| row.cells.len() == 1);
    let (sample, at) = if wants_one && samples.iter().all(starts_whole) {
        (&samples[0], 0)
    } else {
        // Rows of one value may be a title, so the first with two gives the table's width.
        let sample = Sample::best(samples)?;
        let wide = sample.rows.iter().position(|row| row.filled().count() > 1);
        (sample, wide.or(sample.is_complete.then_some(0))?)
    };
    let (first, row) = (sample.rows.first()?, sample.rows.get(at)?);
    let unclear =
        |what: &str| Err(format!("the first row ({}) could be {what}", listed(&first.cells)));
    let either = "a header or a record. Say which with --header yes or --header no";
    let header = Head::at(row, sample.dialect, true, reading)
        .map_err(|problem| format!("{problem}. Columns can also be given by number, from 1"));
    if options.header == Some(true) {
        return Some(header);
    }
    if options.header.is_none() && (is_named || options.text_fields.is_empty()) {
        return Some(header.and_then(|_| unclear(either)));
    }
    let records = match Head::at(row, sample.dialect, false, reading) {
        Ok(head) if options.header.is_none() => head,
        outcome => return Some(outcome),
    };
    let is_set_apart = sample.rows[..=at].array_windows().any(|[a, b]| a.end < b.start);
    match sample.is_header(at, &records.text_columns, &records.label_columns) {
        Some(true) => Some(header),
        Some(false) if is_set_apart => {
            Some(unclear("a title or a record. Remove it, or add --header no if it is a record"))
        }
        Some(false) => Some(Ok(records)),
        None => sample.is_complete.then(|| unclear(either)),
    }
}
