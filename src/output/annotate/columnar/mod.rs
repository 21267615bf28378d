//! Parquet and Arrow files: each model adds a struct column, and the other columns stay as they are.

pub mod metadata;
mod sampling;
mod tags;

use std::ops::Range;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::Fields;

pub use self::tags::Tags;
use super::parquet::{self, ParquetCopy};
use super::{Annotator, NOT_ONE_STRING, Piece, Scored, already_has};
use crate::input::columnar::{Columnar, File, Rows, Run};
use crate::model::Tagger;
use crate::{Output, Result};

/// Where one of the output's top-level columns comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Input(usize),
    Added(usize),
}

/// The output's columns. One that is added comes last, unless it replaces another.
pub fn places<'a>(
    names: impl Iterator<Item = &'a str>,
    added: &Fields,
    replace: bool,
) -> Result<Vec<Place>, String> {
    let mut places = Vec::new();
    for (at, name) in names.enumerate() {
        match added.find(name).map(|(tag, _)| Place::Added(tag)) {
            Some(_) if !replace => return Err(already_has(name)),
            Some(tag) if places.contains(&tag) => {}
            tag => places.push(tag.unwrap_or(Place::Input(at))),
        }
    }
    let new = (0..added.len()).map(Place::Added).filter(|tag| !places.contains(tag));
    Ok([places.clone(), new.collect()].concat())
}

/// What some rows have in the input's own columns.
enum Own {
    Parquet(parquet::Own),
}

/// Some rows of a batch, ready to be encoded.
pub struct Part {
    own: Own,
    tags: RecordBatch,
}

enum Format {
    Parquet(Arc<ParquetCopy>),
}

pub struct ColumnarCopy {
    tags: Tags,
    format: Format,
}

/// Rows in order, as runs of neighbours.
fn neighbours(rows: &Rows, records: &[u32]) -> Vec<Range<usize>> {
    let runs = records.chunk_by(|&a, &b| a + 1 == b);
    runs.map(|run| rows.first + run[0] as usize..rows.first + run[0] as usize + run.len()).collect()
}

impl ColumnarCopy {
    /// `is_whole` promises that every row goes to one file, with its text unchanged.
    pub fn new(
        input: &Columnar,
        taggers: &[Tagger],
        replace: bool,
        is_whole: bool,
    ) -> Result<Self, String> {
        let tags = Tags::new(taggers);
        let format = match &input.file {
            File::Parquet(file) => Format::Parquet(
                ParquetCopy::new(input, file, &tags.schema, replace, is_whole)?.into(),
            ),
        };
        Ok(Self { tags, format })
    }

    /// Starts a file, with helpers for a run of this many threads.
    pub fn encoder(&self, threads: usize) -> Encoder {
        match &self.format {
            Format::Parquet(copy) => Encoder::Parquet(parquet::Encoder::new(copy.clone(), threads)),
        }
    }
}

impl Annotator for ColumnarCopy {
    fn add(&self, scored: Scored, records: &[u32], piece: &mut Piece) -> Result<(), String> {
        let rows = Rows::of(scored.batch).expect("the records are rows");
        let own = match (&self.format, &*rows.run) {
            (Format::Parquet(copy), Run::Parquet(run)) => {
                let mut own = copy.own(run, &neighbours(rows, records));
                if scored.drops_spans() {
                    copy.remove_spans(&mut own, scored, records).ok_or(NOT_ONE_STRING)?;
                }
                Own::Parquet(own)
            }
        };
        let tags = self.tags.build(scored, records).map_err(|error| error.to_string())?;
        piece.rows.push(Part { own, tags });
        Ok(())
    }

    fn columnar(&self) -> Option<&ColumnarCopy> {
        Some(self)
    }
}

/// Encodes one file, strictly from its start to its end.
pub enum Encoder {
    Parquet(parquet::Encoder),
}

impl Encoder {
    pub fn write(&mut self, parts: Vec<Part>, output: &mut Output) -> Result<()> {
        parts.into_iter().try_for_each(|Part { own, tags }| match (&mut *self, own) {
            (Self::Parquet(encoder), Own::Parquet(own)) => encoder.write(own, tags, output),
        })
    }

    /// The memory that `flush` would free.
    pub fn held(&self) -> usize {
        match self {
            Self::Parquet(encoder) => encoder.held(),
        }
    }

    /// Writes the rows that wait for their group to fill.
    pub fn flush(&mut self, output: &mut Output) -> Result<()> {
        match self {
            Self::Parquet(encoder) => encoder.flush(output),
        }
    }

    pub fn finish(&mut self, output: &mut Output) -> Result<()> {
        match self {
            Self::Parquet(encoder) => encoder.finish(output),
        }
    }
}
