//! Tells a stream's format from its name and its first record.

use super::json::opens_object;
use super::options::{Format, Labels, Reading};
use super::parser::lines_of;
use super::sparse::{is_libsvm, is_vw};
use super::table::sniff::{declared_delimiter, header_format};
use super::text::LABEL_PREFIX;
use crate::FeatureKind;

/// The first line that is not blank. Comments are passed over if `comments` is set.
pub fn first_record(head: &[u8], comments: bool) -> Option<&[u8]> {
    let mut lines = lines_of(head).map(<[u8]>::trim_ascii);
    lines.find(|line| !(line.is_empty() || comments && line.starts_with(b"#")))
}

/// Whether a line has a label as fastText reads it, with no delimiter of a CSV file glued to it.
fn has_text_label(line: &str) -> bool {
    let mut labels = line.split_ascii_whitespace().filter(|word| word.starts_with(LABEL_PREFIX));
    labels.next().is_some_and(|label| !label.contains([',', ';', '|', '"']))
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
    let (options, kind) = (&reading.options, reading.features.map(|features| features.kind));
    let first =
        |comments| String::from_utf8_lossy(first_record(head, comments).unwrap_or_default());
    let (line, uncommented) = (first(false), first(kind != Some(FeatureKind::Text)));
    let has_fields = !options.text_fields.is_empty()
        || options.label_field.as_ref().is_some_and(|name| reading.folder.field(name).is_none())
        || options.delimiter.is_some();
    match (options.format, named) {
        (Some(format), _) => return Ok(format),
        // fastText's files are often named for what follows the label.
        (_, Some(Format::Tsv | Format::Csv)) if !has_fields && has_text_label(&line) => {
            return Ok(Format::Text);
        }
        (_, Some(format)) if format != Format::Text => return Ok(format),
        _ => {}
    }
    let structured = if opens_object(head) == Some(true) {
        Some(Format::Jsonl)
    } else if has_fields {
        Some(if line.contains('\t') { Format::Tsv } else { Format::Csv })
    } else if line.contains(LABEL_PREFIX) {
        return Ok(Format::Text);
    } else if lines_of(head).next().and_then(declared_delimiter).is_some() {
        Some(Format::Csv)
    } else {
        // A namespace or a value may well be called "text".
        let is_strict = kind.is_some_and(|kind| kind != FeatureKind::Text) || is_vw(&line);
        // Rows may end with carriage returns while cells hold newlines.
        header_format(line.split('\r').next().unwrap_or_default(), 1 + usize::from(is_strict))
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
