//! Parquet: each model adds a struct column, and the other columns keep their types and values.

use std::io;
use std::sync::Arc;

use arrow_array::builder::NullBufferBuilder;
use arrow_array::{ArrayRef, Float64Array, RecordBatch, StringArray, StructArray, UInt32Array};
use arrow_schema::{ArrowError, DataType, Field, Fields, Schema, SchemaRef};
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::arrow::{ArrowWriter, add_encoded_arrow_schema_to_metadata};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;

use super::{Annotator, Piece, Scored, already_has};
use crate::input::parquet::ParquetFile;
use crate::model::{BatchResults, Prediction, Tagger};
use crate::output::Output;
use crate::output::number::rounded;
use crate::run::timing::{Stage, within};

/// A row group is held in memory until it is this large.
const ROW_GROUP_BYTES: usize = 32 << 20;

/// One model's column.
struct TagColumn {
    position: usize,
    labels: Vec<String>,
    fields: Fields,
    score_fields: Fields,
}

impl TagColumn {
    fn build(
        &self,
        scored: Scored,
        results: &BatchResults,
        records: &[u32],
    ) -> Result<ArrayRef, ArrowError> {
        let all = || records.iter().map(|&record| results.of(record as usize));
        // Rounded as in the text formats, so that every format gives the same figures.
        let scores = |score: &dyn Fn(Prediction) -> Option<f64>| -> ArrayRef {
            Arc::new(Float64Array::from_iter(all().map(|it| score(it).map(rounded))))
        };
        let labels =
            StringArray::from_iter(all().map(|it| it.class().map(|class| &self.labels[class])));
        let mut arrays = vec![Arc::new(labels), scores(&|prediction| prediction.score())];
        if !self.score_fields.is_empty() {
            let shown = (0..self.score_fields.len())
                .map(|place| scores(&|prediction| prediction.tracked(place)));
            arrays.push(Arc::new(StructArray::try_new(
                self.score_fields.clone(),
                shown.collect(),
                None,
            )?));
        }
        let mut good = NullBufferBuilder::new(records.len());
        records.iter().for_each(|&record| good.append(!scored.batch.is_bad(record as usize)));
        Ok(Arc::new(StructArray::try_new(self.fields.clone(), arrays, good.finish())?))
    }
}

pub struct ParquetCopy {
    schema: SchemaRef,
    properties: WriterProperties,
    tags: Vec<TagColumn>,
}

/// Puts `item` at `position`, which may be just past the end.
fn place<T>(items: &mut Vec<T>, position: usize, item: T) {
    items.splice(position..items.len().min(position + 1), [item]);
}

impl ParquetCopy {
    pub fn new(file: &ParquetFile, taggers: &[Tagger], replace: bool) -> Result<Self, String> {
        let (mut columns, mut tags) = (file.schema.fields().to_vec(), Vec::new());
        for tagger in taggers {
            let position = match columns.iter().position(|column| column.name() == tagger.name) {
                Some(_) if !replace => return Err(already_has(tagger.name)),
                existing => existing.unwrap_or(columns.len()),
            };
            let score = |name: &str| Field::new(name, DataType::Float64, true);
            let score_fields: Fields = tagger.shown_labels().map(score).collect();
            let shown = (tagger.shown > 0)
                .then(|| Field::new_struct("scores", score_fields.clone(), false));
            let fields: Fields = [Field::new("label", DataType::Utf8, true), score("score")]
                .into_iter()
                .chain(shown)
                .collect();
            place(
                &mut columns,
                position,
                Field::new_struct(tagger.name, fields.clone(), true).into(),
            );
            let labels = tagger.model.labels().iter().map(|label| label.name.clone()).collect();
            tags.push(TagColumn { position, labels, fields, score_fields });
        }
        let mut declared =
            file.declared.as_ref().map_or(&*file.schema, |declared| declared).fields().to_vec();
        declared.resize(file.schema.fields().len(), Field::new("", DataType::Null, true).into());
        tags.iter()
            .for_each(|tag| place(&mut declared, tag.position, columns[tag.position].clone()));
        let [schema, declared] = [columns, declared]
            .map(|columns| Schema::new_with_metadata(columns, file.schema.metadata().clone()));
        // Coercing stores a date as a date, whatever its unit in memory.
        let mut properties = WriterProperties::builder()
            .set_compression(file.compression)
            .set_coerce_types(true)
            .build();
        add_encoded_arrow_schema_to_metadata(&declared, &mut properties);
        Ok(Self { schema: schema.into(), properties, tags })
    }

    fn rows(
        &self,
        scored: Scored,
        rows: &RecordBatch,
        records: &[u32],
    ) -> Result<RecordBatch, ArrowError> {
        let mut columns = if records.len() == rows.num_rows() {
            rows.columns().to_vec()
        } else {
            arrow_select::take::take_arrays(
                rows.columns(),
                &UInt32Array::from(records.to_vec()),
                None,
            )?
        };
        for (tag, results) in self.tags.iter().zip(scored.results) {
            place(&mut columns, tag.position, tag.build(scored, results, records)?);
        }
        RecordBatch::try_new(self.schema.clone(), columns)
    }

    pub fn encoder(&self) -> io::Result<Encoder> {
        let options = ArrowWriterOptions::new()
            .with_properties(self.properties.clone())
            .with_skip_arrow_metadata(true);
        Ok(Encoder(ArrowWriter::try_new_with_options(Vec::new(), self.schema.clone(), options)?))
    }
}

impl Annotator for ParquetCopy {
    fn add(&self, scored: Scored, records: &[u32], piece: &mut Piece) -> Result<(), String> {
        let rows = scored.batch.rows.as_ref().map(|rows| self.rows(scored, rows, records));
        piece.rows.extend(rows.transpose().map_err(|error| error.to_string())?);
        Ok(())
    }

    fn parquet(&self) -> Option<&ParquetCopy> {
        Some(self)
    }
}

/// Encodes one file, and passes its bytes on as row groups fill.
pub struct Encoder(ArrowWriter<Vec<u8>>);

impl Encoder {
    fn step(
        &mut self,
        output: &mut Output,
        step: impl FnOnce(&mut ArrowWriter<Vec<u8>>) -> Result<(), ParquetError>,
    ) -> crate::Result<()> {
        within(Stage::Compress, || step(&mut self.0))
            .map_err(|error| output.error(error.into()))?;
        output.push(std::mem::take(self.0.inner_mut()))
    }

    pub fn write(&mut self, rows: &[RecordBatch], output: &mut Output) -> crate::Result<()> {
        self.step(output, |writer| {
            rows.iter().try_for_each(|rows| writer.write(rows))?;
            if writer.memory_size() >= ROW_GROUP_BYTES { writer.flush() } else { Ok(()) }
        })
    }

    pub fn finish(&mut self, output: &mut Output) -> crate::Result<()> {
        self.step(output, |writer| writer.finish().map(drop))
    }
}
