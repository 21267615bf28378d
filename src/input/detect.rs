//! Tells a stream's format from its name and its first record.

use super::fields::is_obvious;
use super::json::scan::members;
use super::options::{Format, Labels, Reading};
use super::sparse::{is_libsvm, is_vw};
use super::table::declared_delimiter;
use super::text::LABEL_PREFIX;
use crate::FeatureKind;

/// The first line that is not blank. Comments are passed over if `comments` is set.
pub fn first_record(head: &[u8], comments: bool) -> Option<String> {
    let mut lines = super::parser::lines_of(head).map(<[u8]>::trim_ascii);
    let line = lines.find(|line| !(line.is_empty() || comments && line.starts_with(b"#")))?;
    Some(String::from_utf8_lossy(line).into_owned())
}

pub fn is_json(line: &str) -> bool {
    // A broken or cut first record is still JSON if it opens with a key.
    let opens = line.strip_prefix('{').map(str::trim_start).is_some_and(|rest| {
        rest == "}"
            || rest
                .strip_prefix('"')
                .and_then(|rest| rest.split_once('"'))
                .is_some_and(|(_, rest)| rest.trim_start().starts_with(':'))
    });
    opens || line.starts_with('{') && members(line, |_, _| {}).is_ok()
}

/// The format of a table with this header. Two well-known names make one, and so does a single
/// name among short cells unless `is_strict`.
pub fn header_format(line: &str, is_strict: bool) -> Option<Format> {
    let is_header = |delimiter: char| {
        let cells = line.split(delimiter).map(|cell| cell.trim_matches('"'));
        let names = cells.clone().map(|cell| cell.trim_matches([' ', '"']));
        let obvious = names.clone().filter(|name| is_obvious(name)).count();
        let known = obvious + usize::from(names.clone().any(|it| it.eq_ignore_ascii_case("id")));
        // Prose has a space after its commas, and several words between them.
        let is_tight = cells.clone().all(|cell| !cell.starts_with(' '));
        line.contains(delimiter)
            && match known {
                2.. => is_tight || names.clone().all(|name| !name.contains(' ')),
                _ => {
                    obvious == 1 && !is_strict && is_tight && cells.clone().all(|it| it.len() <= 40)
                }
            }
    };
    [('\t', Format::Tsv), (',', Format::Csv), (';', Format::Csv), ('|', Format::Csv)]
        .into_iter()
        .find(|&(it, _)| is_header(it))
        .map(|it| it.1)
}

fn either(one: Format, other: Format) -> String {
    format!(
        "the input could be {one} or {other}. Say which with --format {one} or --format {other}"
    )
}

/// The format of a stream of lines. `named` is what its file name says, and `head` its first lines.
pub fn format(named: Option<Format>, head: &[u8], reading: &Reading) -> Result<Format, String> {
    let format = evident_format(named, head, reading)?;
    let has_no_fields =
        matches!(format, Format::Text | Format::Libsvm | Format::Vw | Format::Timbl);
    if has_no_fields && reading.options.weight_field.is_some() && !head.is_empty() {
        return Err(format!("--weight-field names a field, and {format} input has none"));
    }
    Ok(format)
}

fn evident_format(named: Option<Format>, head: &[u8], reading: &Reading) -> Result<Format, String> {
    if let Some(format) = reading.options.format.or(named.filter(|&format| format != Format::Text))
    {
        return Ok(format);
    }
    let kind = reading.features.map(|features| features.kind);
    let line = first_record(head, false).unwrap_or_default();
    let uncommented = first_record(head, kind != Some(FeatureKind::Text)).unwrap_or_default();
    let options = &reading.options;
    let has_fields = !options.text_fields.is_empty()
        || options.label_field.is_some()
        || options.delimiter.is_some();

    let structured = if is_json(&line)
        || line.strip_prefix('[').is_some_and(|rest| is_json(rest.trim_start()))
    {
        Some(Format::Jsonl)
    } else if has_fields {
        Some(if line.contains('\t') { Format::Tsv } else { Format::Csv })
    } else if line.contains(LABEL_PREFIX) {
        return Ok(Format::Text);
    } else if super::parser::lines_of(head).next().and_then(declared_delimiter).is_some() {
        Some(Format::Csv)
    } else {
        // A namespace or a value may well be called "text".
        let is_strict = kind.is_some_and(|kind| kind != FeatureKind::Text) || is_vw(&line);
        // Rows may end with carriage returns while cells hold newlines.
        header_format(line.split('\r').next().unwrap_or_default(), is_strict)
    };
    let sparse = [(is_libsvm(&uncommented), Format::Libsvm), (is_vw(&line), Format::Vw)];
    let sparse = sparse.into_iter().find_map(|(fits, format)| fits.then_some(format));
    match (structured, sparse, kind) {
        (Some(format), ..) if named.is_some() && !has_fields => Err(either(Format::Text, format)),
        (Some(format), ..) => Ok(format),
        (_, _, Some(FeatureKind::Columns)) => Ok(Format::Timbl),
        (_, _, Some(FeatureKind::Sparse)) => {
            let before_comment = uncommented.split(" #").next().unwrap_or_default();
            Ok(if before_comment.contains('|') && !is_libsvm(&uncommented) {
                Format::Vw
            } else {
                Format::Libsvm
            })
        }
        // A line without `__label__` cannot be training text.
        (_, Some(format), _)
            if reading.labels == Labels::Required || kind.is_none() && named.is_none() =>
        {
            Ok(format)
        }
        (_, Some(format), _) if named.is_none() || kind.is_none() => {
            Err(either(Format::Text, format))
        }
        _ => Ok(Format::Text),
    }
}
