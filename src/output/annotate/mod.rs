//! Records written out again with their labels and scores, or sidecars in their place.

mod cells;
#[cfg(feature = "parquet")]
pub mod columnar;
mod dolma;
pub mod field;
#[cfg(feature = "parquet")]
mod ipc;
pub mod json;
mod lines;
#[cfg(feature = "parquet")]
mod parquet;
mod sidecar;
pub mod spans;
mod table;

use std::path::Path;

pub use sidecar::Sidecar;
pub(crate) use sidecar::SidecarOptions;
pub use spans::SpanUnit;

use self::spans::{Span, Spans};
use crate::Error;
use crate::input::{Format, Layout, Origin};
use crate::model::{BatchResults, Prediction, Tagger};
use crate::record::Batch;
use crate::storage::location;

/// Some of a chunk's records, ready to be written to one file.
#[derive(Default)]
pub struct Piece {
    pub bytes: Vec<u8>,
    /// Offsets in `bytes` where a record's number belongs, each with that number within the chunk.
    /// Only the ordered writer knows how many records came before.
    pub holes: Vec<(usize, u64)>,
    #[cfg(feature = "parquet")]
    pub rows: Vec<columnar::Part>,
}

/// A batch and what the taggers said of it.
#[derive(Clone, Copy)]
pub struct Scored<'a> {
    pub batch: &'a Batch,
    pub results: &'a [BatchResults],
    /// Records of its chunk that came before it.
    pub before: u64,
    /// Its lines or paragraphs and what the taggers said of them, if they are labelled.
    pub spans: Option<(&'a Spans, &'a [BatchResults])>,
}

impl<'a> Scored<'a> {
    /// A record's spans, each with one tagger's prediction.
    #[inline]
    pub fn spans(
        self,
        tagger: usize,
        record: usize,
    ) -> impl ExactSizeIterator<Item = (Span, Prediction<'a>)> {
        let spans = self.spans.map_or(&[][..], |(spans, _)| spans.kept.get(record));
        let results = self.spans.map_or(self.results, |(_, results)| results);
        spans.iter().map(move |&span| (span, results[tagger].of(span.result as usize)))
    }

    /// Whether the job has rules that remove spans.
    #[cfg(feature = "parquet")]
    pub fn drops_spans(self) -> bool {
        self.spans.is_some_and(|(spans, _)| spans.are_filtered)
    }

    /// The runs of bytes that go from a record's text with its dropped spans.
    #[inline]
    pub fn removed(self, record: usize) -> &'a [(usize, usize)] {
        self.spans.map_or(&[], |(spans, _)| spans.removed.get(record))
    }

    /// A record's text without its dropped spans.
    pub fn remaining_text(self, record: usize) -> impl Iterator<Item = &'a str> {
        let text = simdutf8::basic::from_utf8(self.batch.text_of(record)).unwrap_or_default();
        spans::remaining(text.len(), self.removed(record)).map(move |run| &text[run])
    }
}

/// Writes the records of one stream.
pub trait Annotator: Send + Sync {
    /// What each file starts with.
    fn preamble(&self) -> Vec<u8> {
        Vec::new()
    }

    /// Appends the listed records. A bad one is written as it came, with no labels.
    fn add(&self, scored: Scored, records: &[u32], piece: &mut Piece) -> Result<(), String>;

    /// How files are encoded, if they are Parquet or Arrow.
    #[cfg(feature = "parquet")]
    fn columnar(&self) -> Option<&columnar::ColumnarCopy> {
        None
    }
}

fn already_has(name: &str) -> String {
    format!(
        "a record already has a field {name:?}. Give the model another name, as in -m other=MODEL, or add --replace"
    )
}

const NOT_ONE_STRING: &str = "--drop-spans needs the text to be one string in one field";

/// The annotator that writes a stream's records in their own format, or else as sidecars.
/// `is_whole` promises that every record goes to one file, with its text unchanged.
#[cfg_attr(not(feature = "parquet"), expect(unused_variables))]
pub fn annotator(
    origin: &Origin,
    taggers: &[Tagger],
    replace: bool,
    is_whole: bool,
    sidecar: Option<SidecarOptions>,
) -> Result<Box<dyn Annotator>, String> {
    Ok(match (&origin.layout, sidecar) {
        (Layout::Packed, _) => {
            return Err("a packed stream has no records or ids to write out. Use `predict`".into());
        }
        (layout, Some(options)) => Box::new(sidecar::SidecarWriter::new(layout, taggers, options)?),
        (Layout::Lines, None) if taggers.iter().any(|tagger| tagger.has_spans) => {
            return Err("each record is one line, and has no spans. Leave out --spans".into());
        }
        (Layout::Lines, None) => Box::new(lines::LineCopy::new(taggers)),
        (Layout::Json, None) => {
            Box::new(json::JsonCopy::new(&origin.text_fields, taggers, replace))
        }
        (Layout::Table(table), None) => {
            Box::new(table::TableCopy::new(table, origin.had_byte_order_mark, taggers, replace)?)
        }
        #[cfg(feature = "parquet")]
        (Layout::Columnar(file), None) => {
            Box::new(columnar::ColumnarCopy::new(file, taggers, replace, is_whole)?)
        }
    })
}

/// Refuses a file name that promises another format than the one that will be written.
pub fn check_name(origin: &Origin, is_sidecar: bool, path: &Path) -> crate::Result<()> {
    let written =
        if is_sidecar || origin.format == Format::Wet { Format::Jsonl } else { origin.format };
    let is_table = |format| matches!(format, Format::Csv | Format::Tsv);
    match Format::of_path(path) {
        Some(named)
            if named != written
                && named != Format::Text
                && (named, written) != (Format::Tsv, Format::Text)
                && !(is_table(named) && is_table(written)) =>
        {
            Err(Error::file(
                location::name(path),
                format!(
                    "the output is {written}, not {named}: this command does not convert records"
                ),
            ))
        }
        _ => Ok(()),
    }
}

/// Appends a record as it came, and a newline if it had none.
pub fn push_line(out: &mut Vec<u8>, raw: &[u8]) {
    out.extend_from_slice(raw);
    if !raw.ends_with(b"\n") {
        out.push(b'\n');
    }
}
