//! Parquet and Arrow files: each model adds a struct column, and the other columns stay as they are.

pub mod metadata;
mod sampling;
mod tags;

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, RecordBatchOptions};
use arrow_schema::{ArrowError, DataType, Field, Fields, Schema, SchemaRef};

use self::metadata::RangeIndex;
pub use self::tags::Tags;
use super::ipc::{self, IpcCopy};
use super::parquet::{self, ParquetCopy};
use super::{Annotator, NOT_ONE_STRING, Piece, Scored, already_has};
use crate::input::columnar::{Carry, Columnar, File, Rows, Run};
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
    Arrow(ipc::Own),
}

/// Some rows of a batch, ready to be encoded.
pub struct Part {
    own: Own,
    tags: RecordBatch,
}

enum Format {
    Parquet(Arc<ParquetCopy>),
    Arrow(Arc<IpcCopy>),
}

pub struct ColumnarCopy {
    tags: Tags,
    ranges: Vec<RangeIndex>,
    /// The tags' columns, and then those of `ranges`.
    added: SchemaRef,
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
        let pandas = input.metadata("pandas").filter(|_| !is_whole);
        let mut ranges = RangeIndex::all(&pandas.unwrap_or_default());
        ranges.retain(|it| {
            !input.names.contains(&it.column()) && tags.schema.index_of(&it.column()).is_err()
        });
        let fields = ranges.iter().map(|it| Field::new(it.column(), DataType::Int64, true).into());
        let added: Fields = tags.schema.fields().iter().cloned().chain(fields).collect();
        let added = Arc::new(Schema::new(added));
        let format = match &input.file {
            File::Parquet(file) => {
                Format::Parquet(ParquetCopy::new(input, file, &added, replace, is_whole)?.into())
            }
            File::Arrow(file) => {
                input.carry(Carry::Values);
                Format::Arrow(IpcCopy::new(input, file, &added, replace, is_whole)?.into())
            }
        };
        Ok(Self { tags, ranges, added, format })
    }

    /// The added columns of some rows, given their tags.
    fn with_ranges(
        &self,
        tags: &[ArrayRef],
        rows: &Rows,
        records: &[u32],
    ) -> Result<RecordBatch, ArrowError> {
        let numbers = records.iter().map(|&record| rows.before() as i64 + i64::from(record));
        let range = |range: &RangeIndex| -> ArrayRef {
            let value = |row| range.start.wrapping_add(range.step.wrapping_mul(row));
            Arc::new(Int64Array::from_iter_values(numbers.clone().map(value)))
        };
        let columns = tags.iter().cloned().chain(self.ranges.iter().map(range)).collect();
        let options = RecordBatchOptions::new().with_row_count(Some(records.len()));
        RecordBatch::try_new_with_options(self.added.clone(), columns, &options)
    }

    /// Starts a file, with helpers for a run of this many threads.
    pub fn encoder(&self, threads: usize) -> Encoder {
        match &self.format {
            Format::Parquet(copy) => {
                Encoder::Parquet(parquet::Encoder::new(copy.clone(), threads).into())
            }
            Format::Arrow(copy) => Encoder::Arrow(ipc::Encoder::new(copy.clone())),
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
            (Format::Arrow(copy), Run::Arrow(run)) => {
                let own = copy.own(run, &neighbours(rows, records));
                let mut own = own.map_err(|error| error.to_string())?;
                if scored.drops_spans() {
                    copy.remove_spans(&mut own, scored, records)?;
                }
                Own::Arrow(own)
            }
            _ => unreachable!("the rows are those of the input"),
        };
        let tags = self
            .tags
            .build(scored, records)
            .and_then(|tags| self.with_ranges(tags.columns(), rows, records));
        let tags = tags.map_err(|error| error.to_string())?;
        piece.rows.push(Part { own, tags });
        Ok(())
    }

    fn columnar(&self) -> Option<&ColumnarCopy> {
        Some(self)
    }
}

/// Encodes one file, strictly from its start to its end.
pub enum Encoder {
    Parquet(Box<parquet::Encoder>),
    Arrow(ipc::Encoder),
}

impl Encoder {
    pub fn write(&mut self, parts: Vec<Part>, output: &mut Output) -> Result<()> {
        parts.into_iter().try_for_each(|Part { own, tags }| match (&mut *self, own) {
            (Self::Parquet(encoder), Own::Parquet(own)) => encoder.write(own, tags, output),
            (Self::Arrow(encoder), Own::Arrow(own)) => encoder.write(own, tags, output),
            _ => unreachable!("the rows have the file's format"),
        })
    }

    /// The memory that `flush` would free.
    pub fn held(&self) -> usize {
        match self {
            Self::Parquet(encoder) => encoder.held(),
            Self::Arrow(encoder) => encoder.held(),
        }
    }

    /// Writes the rows that wait for their group to fill.
    pub fn flush(&mut self, output: &mut Output) -> Result<()> {
        match self {
            Self::Parquet(encoder) => encoder.flush(output),
            Self::Arrow(encoder) => encoder.flush(output),
        }
    }

    pub fn finish(&mut self, output: &mut Output) -> Result<()> {
        match self {
            Self::Parquet(encoder) => encoder.finish(output),
            Self::Arrow(encoder) => encoder.finish(output),
        }
    }
}
