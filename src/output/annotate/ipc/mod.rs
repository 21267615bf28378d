//! Arrow's IPC format, as a file or a stream like the input, and with its compression.

mod arrays;
mod encoder;

use std::ops::Range;

use arrow_array::{ArrayRef, UInt64Array};
use arrow_ipc::CompressionType;
use arrow_schema::{ArrowError, Schema, SchemaRef};
use arrow_select::take::take_arrays;

use self::arrays::{compact, with_text};
pub use self::encoder::Encoder;
use super::Scored;
use super::columnar::{Place, metadata, places};
use crate::input::columnar::Columnar;
use crate::input::ipc::{IpcFile, Run};

/// Some rows of the input's own columns.
pub struct Own {
    columns: Vec<ArrayRef>,
    bytes: usize,
    /// Whether they end a batch of an input that is written whole.
    ends_batch: bool,
    compression: Option<CompressionType>,
    dictionaries: u64,
}

pub struct IpcCopy {
    schema: SchemaRef,
    places: Vec<Place>,
    /// The way to the text's column.
    text: Vec<usize>,
    is_stream: bool,
    is_whole: bool,
}

impl IpcCopy {
    pub fn new(
        input: &Columnar,
        file: &IpcFile,
        added: &Schema,
        replace: bool,
        is_whole: bool,
    ) -> Result<Self, String> {
        let own = file.schema.fields();
        let places = places(own.iter().map(|field| &field.name()[..]), added.fields(), replace)?;
        let fields = places.iter().map(|&place| match place {
            Place::Input(at) => own[at].clone(),
            Place::Added(at) => added.fields()[at].clone(),
        });
        let mut schema =
            Schema::new_with_metadata(fields.collect::<Vec<_>>(), file.schema.metadata.clone());
        for (key, value) in file.schema.metadata.iter() {
            if let Some(new) = metadata::updated(key, value, added.fields()) {
                schema.metadata.insert(key, new);
            }
        }
        let text = file.columns[input.text[0]].path.clone();
        Ok(Self { schema: schema.into(), places, text, is_stream: file.is_stream, is_whole })
    }

    pub fn has_columns_of(&self, other: &Self) -> bool {
        self.schema.fields() == other.schema.fields()
    }

    /// What to write for some runs of a run's rows.
    pub fn own(&self, run: &Run, rows: &[Range<usize>]) -> Result<Own, ArrowError> {
        let (columns, ends_batch) = match rows {
            [rows] if self.is_whole => {
                let ends_batch = run.is_last && rows.end == run.batch.num_rows();
                (run.batch.slice(rows.start, rows.len()).columns().to_vec(), ends_batch)
            }
            // A copy lets the input's batch go while these rows wait for others.
            _ => {
                let rows = UInt64Array::from_iter_values(
                    rows.iter().cloned().flatten().map(|it| it as u64),
                );
                let taken = take_arrays(run.batch.columns(), &rows, None)?;
                (taken.into_iter().map(compact).collect::<Result<_, _>>()?, false)
            }
        };
        let bytes =
            run.row_bytes * rows.iter().map(Range::len).sum::<usize>() + 256 * columns.len();
        Ok(Own {
            columns,
            bytes,
            ends_batch,
            compression: run.compression,
            dictionaries: run.dictionaries,
        })
    }

    /// Takes the dropped spans out of the text of `records`, which are the rows of `own`.
    pub fn remove_spans(
        &self,
        own: &mut Own,
        scored: Scored,
        records: &[u32],
    ) -> Result<(), String> {
        let edited = |row: usize| {
            let record = records[row] as usize;
            (!scored.removed(record).is_empty()).then(|| scored.remaining_text(record).collect())
        };
        let root = &mut own.columns[self.text[0]];
        *root = with_text(root, &self.text[1..], &edited)?;
        Ok(())
    }
}
