//! Records written out again with their labels and scores, or sidecars in their place.

#[cfg(feature = "parquet")]
pub mod columnar;
pub mod json;
mod lines;
#[cfg(feature = "parquet")]
mod parquet;
mod sidecar;
mod table;

pub use sidecar::Sidecar;
pub(crate) use sidecar::SidecarOptions;

use crate::input::{Layout, Origin};
use crate::model::{BatchResults, Tagger};
use crate::record::Batch;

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
}

/// Writes the records of one stream.
pub trait Annotator: Sync {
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
        (Layout::Lines, None) => Box::new(lines::LineCopy::new(taggers)),
        (Layout::Json, None) => Box::new(json::JsonCopy::new(taggers, replace)),
        (Layout::Table(table), None) => {
            Box::new(table::TableCopy::new(table, origin.had_byte_order_mark, taggers, replace)?)
        }
        #[cfg(feature = "parquet")]
        (Layout::Columnar(file), None) => {
            Box::new(columnar::ColumnarCopy::new(file, taggers, replace, is_whole)?)
        }
    })
}

/// Appends a record as it came, and a newline if it had none.
fn push_line(out: &mut Vec<u8>, raw: &[u8]) {
    out.extend_from_slice(raw);
    if !raw.ends_with(b"\n") {
        out.push(b'\n');
    }
}
