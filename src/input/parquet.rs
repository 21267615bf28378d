//! Parquet files, decoded a run of rows at a time.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};
use arrow_schema::{ArrowError, DataType, FieldRef, Schema, SchemaRef};
use base64::Engine;
use bytes::Bytes;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, ProjectionMask};
use parquet::basic::Compression;

use super::arrow::{each_value, is_list};
use super::blocks::BLOCK_BYTES;
use super::fields::{Fields, column};
use super::options::Reading;
use crate::Fault;
use crate::record::{Batch, MAX_RECORD_BYTES};
use crate::run::timing::{Stage, within};

/// A column, as the names that lead to it through structs.
pub type ColumnPath = Vec<String>;

/// What is known of a Parquet file, and how to read its rows as records.
pub struct ParquetFile {
    pub schema: SchemaRef,
    /// The types that its writer declared, which can say more than Parquet can store.
    pub declared: Option<Schema>,
    pub compression: Compression,
    pub fields: Fields,
    text: Vec<ColumnPath>,
    labels: Vec<ColumnPath>,
    weight: Option<ColumnPath>,
}

fn paths<'a>(
    fields: impl Iterator<Item = &'a FieldRef>,
    prefix: &[String],
    out: &mut Vec<ColumnPath>,
) {
    for field in fields {
        let path = [prefix, &[field.name().clone()]].concat();
        match field.data_type() {
            DataType::Struct(inner) => paths(inner.iter(), &path, out),
            _ => out.push(path),
        }
    }
}

/// Every column that is not a struct, and its name with dots.
pub fn columns(schema: &SchemaRef) -> (Vec<ColumnPath>, Vec<String>) {
    let mut all = Vec::new();
    paths(schema.fields().iter(), &[], &mut all);
    let names = all.iter().map(|path| path.join(".")).collect();
    (all, names)
}

/// Runs the decoder, which can panic on a damaged file.
fn decode<T, E: std::fmt::Display>(step: impl FnOnce() -> Result<T, E>) -> io::Result<T> {
    let outcome = within(Stage::Decompress, || catch_unwind(AssertUnwindSafe(step)))
        .map(|result| result.map_err(|error| error.to_string()));
    let outcome = outcome.unwrap_or_else(|_| Err("it cannot be decoded".into()));
    outcome.map_err(|cause| {
        io::Error::other(format!("the Parquet file is cut short or damaged ({cause})"))
    })
}

fn declared_schema(metadata: &parquet::file::metadata::FileMetaData) -> Option<Schema> {
    let entry =
        metadata.key_value_metadata()?.iter().find(|entry| entry.key == ARROW_SCHEMA_META_KEY)?;
    let bytes = base64::prelude::BASE64_STANDARD.decode(entry.value.as_ref()?).ok()?;
    arrow_ipc::convert::try_schema_from_ipc_buffer(&bytes).ok()
}

/// The runs of rows in a file.
pub struct RowRuns(ParquetRecordBatchReader);

impl Iterator for RowRuns {
    type Item = io::Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        decode::<_, ArrowError>(|| self.0.next().transpose()).transpose()
    }
}

impl ParquetFile {
    pub fn open(file: Bytes, reading: &Reading) -> io::Result<(Self, RowRuns)> {
        let builder = decode(|| ParquetRecordBatchReaderBuilder::try_new(file))?;
        let schema = builder.schema().clone();
        let (all, names) = columns(&schema);
        let fields = Fields::choose(reading, &names).map_err(io::Error::other)?;
        let path = |wanted: &String| {
            column(&names, wanted).map(|at| all[at].clone()).map_err(io::Error::other)
        };
        let text = fields.text.iter().map(path).collect::<io::Result<Vec<_>>>()?;
        let labels = fields.labels.names.iter().map(path).collect::<io::Result<Vec<_>>>()?;
        let weight = fields.weight.as_ref().map(path).transpose()?;

        let is_read = |&root: &usize| {
            reading.whole_records
                || text
                    .iter()
                    .chain(&labels)
                    .chain(&weight)
                    .any(|path| path[0] == *schema.field(root).name())
        };
        let projection = ProjectionMask::roots(
            builder.parquet_schema(),
            (0..schema.fields().len()).filter(is_read),
        );
        let declared = declared_schema(builder.metadata().file_metadata());
        let groups = builder.metadata().row_groups();
        let compression =
            groups.iter().flat_map(|group| group.columns()).next().map(|chunk| chunk.compression());
        // Dictionary-coded text takes far more room once decoded, which the writer may have noted.
        let row_bytes = groups.iter().map(|group| {
            let decoded =
                group.columns().iter().filter_map(|chunk| chunk.unencoded_byte_array_data_bytes());
            decoded.fold(0, i64::saturating_add).max(group.total_byte_size())
                / group.num_rows().max(1)
        });
        let rows = (BLOCK_BYTES / row_bytes.max().unwrap_or(0).max(1) as usize).clamp(1, 8192);
        let runs = decode(|| builder.with_projection(projection).with_batch_size(rows).build())?;
        let compression = compression.unwrap_or(Compression::SNAPPY);
        Ok((Self { schema, declared, compression, fields, text, labels, weight }, RowRuns(runs)))
    }

    /// Adds about `budget` bytes of rows to the batch, from row `first` on.
    pub fn parse(&self, rows: &RecordBatch, first: usize, budget: usize, batch: &mut Batch) {
        let text: Vec<_> = self.text.iter().map(|path| Column::new(rows, path)).collect();
        let labels: Vec<_> = self.labels.iter().map(|path| Column::new(rows, path)).collect();
        let weight = self.weight.as_ref().map(|path| Column::new(rows, path));
        for row in first..rows.num_rows() {
            let (start, mut is_first) = (batch.text().len(), true);
            let mut add = || {
                for column in &text {
                    column.each(row, &mut |piece| {
                        if !std::mem::take(&mut is_first) {
                            batch.add_text(" ");
                        }
                        batch.add_text(piece);
                    })?;
                }
                self.fields.labels.add(batch, |field, each| {
                    labels[field].each(row, each).map(|()| labels[field].is_list(row))
                })?;
                if let Some(column) = &weight {
                    let mut outcome = None;
                    column.each(row, &mut |value| outcome = Some(batch.parse_weight(value)))?;
                    outcome.ok_or_else(|| Fault::Malformed("the weight is missing".into()))??;
                }
                if batch.text().len() - start > MAX_RECORD_BYTES {
                    Err(Fault::TooLong)
                } else {
                    Ok(())
                }
            };
            match add() {
                Ok(()) => batch.end_record(row as u32, &[]),
                Err(fault) => batch.end_bad_record(row as u32, &[], fault),
            }
            if batch.text().len() >= budget {
                break;
            }
        }
    }
}

/// A column's array, after those of the structs that it is in.
pub struct Column<'a>(Vec<&'a dyn Array>);

impl<'a> Column<'a> {
    pub fn new(rows: &'a RecordBatch, path: &ColumnPath) -> Self {
        let mut names = path.iter();
        let root = names.next().and_then(|name| rows.column_by_name(name));
        let arrays = std::iter::successors(root, |outer| {
            outer.as_struct_opt()?.column_by_name(names.next()?)
        });
        Self(arrays.map(AsRef::as_ref).collect())
    }

    fn is_list(&self, row: usize) -> bool {
        self.0.iter().all(|array| array.is_valid(row))
            && self.0.last().is_some_and(|array| is_list(*array, row))
    }

    pub fn is_integer(&self) -> bool {
        self.0.last().is_some_and(|array| array.data_type().is_integer())
    }

    /// Passes on a row's value as text, or each item if it is a list. Nulls are left out.
    #[inline]
    pub fn each(&self, row: usize, each: &mut dyn FnMut(&str)) -> Result<(), Fault> {
        match self.0.split_last() {
            Some((array, outer)) if outer.iter().all(|outer| outer.is_valid(row)) => {
                each_value(*array, row, each)
            }
            _ => Ok(()),
        }
    }
}
