//! Gathers one file's rows into batches.

use std::io;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{FileWriter, IpcWriteOptions, StreamWriter};
use arrow_schema::ArrowError;
use arrow_select::concat::concat_batches;

use super::arrays::{compact, with_dictionaries_of};
use super::{IpcCopy, Own};
use crate::output::annotate::columnar::Place;
use crate::run::timing::{Stage, within};
use crate::{Output, Result};

/// Rows are gathered into batches of about this size.
const BATCH_BYTES: usize = 8 << 20;

enum Writer {
    File(FileWriter<Vec<u8>>),
    Stream(StreamWriter<Vec<u8>>),
}

pub struct Encoder {
    copy: Arc<IpcCopy>,
    /// It starts with the first rows, which show the input's compression.
    writer: Option<Box<Writer>>,
    compression: Option<CompressionType>,
    waiting: Vec<RecordBatch>,
    bytes: usize,
    dictionaries: u64,
}

impl Encoder {
    pub fn new(copy: Arc<IpcCopy>) -> Self {
        Self {
            copy,
            writer: None,
            compression: None,
            waiting: Vec::new(),
            bytes: 0,
            dictionaries: 0,
        }
    }

    /// Does something to the writer, and passes on the bytes that come of it.
    fn step(
        &mut self,
        output: &mut Output,
        step: impl FnOnce(&mut Writer) -> Result<(), ArrowError>,
    ) -> Result<()> {
        let written = within(Stage::Compress, || {
            let options = IpcWriteOptions::default().try_with_compression(self.compression)?;
            let (schema, buffer) = (&self.copy.schema, Vec::new());
            let writer = match self.writer.take() {
                Some(writer) => writer,
                None if self.copy.is_stream => {
                    Writer::Stream(StreamWriter::try_new_with_options(buffer, schema, options)?)
                        .into()
                }
                None => {
                    Writer::File(FileWriter::try_new_with_options(buffer, schema, options)?).into()
                }
            };
            let writer = &mut **self.writer.insert(writer);
            step(writer)?;
            Ok(std::mem::take(match writer {
                Writer::File(writer) => writer.get_mut(),
                Writer::Stream(writer) => writer.get_mut(),
            }))
        });
        output.push(written.map_err(|error: ArrowError| output.error(io::Error::other(error)))?)
    }

    pub fn write(&mut self, own: Own, added: RecordBatch, output: &mut Output) -> Result<()> {
        // Rows are joined only under one dictionary, which keeps its order and the width of its keys.
        if own.dictionaries != self.dictionaries {
            if self.dictionaries != 0 && !self.copy.is_stream {
                return Err(output.error(io::Error::other(
                    "the inputs' dictionary columns have different entries, which one Arrow file cannot hold",
                )));
            }
            self.flush(output)?;
        }
        let like = self.waiting.first().filter(|_| own.dictionaries != 0);
        let columns =
            self.copy.places.iter().enumerate().map(|(column, &place)| match (place, like) {
                (Place::Input(at), Some(like)) => {
                    with_dictionaries_of(&own.columns[at], like.column(column))
                }
                (Place::Input(at), None) => Ok(own.columns[at].clone()),
                (Place::Added(at), _) => Ok(added.column(at).clone()),
            });
        let columns = columns.collect::<Result<_, _>>();
        let batch = columns.and_then(|it| RecordBatch::try_new(self.copy.schema.clone(), it));
        self.waiting.push(batch.map_err(|error| output.error(io::Error::other(error)))?);
        self.bytes += own.bytes + added.get_array_memory_size();
        (self.compression, self.dictionaries) = (own.compression, own.dictionaries);
        if own.ends_batch || self.bytes >= BATCH_BYTES { self.flush(output) } else { Ok(()) }
    }

    pub fn held(&self) -> usize {
        self.bytes
    }

    pub fn flush(&mut self, output: &mut Output) -> Result<()> {
        let (waiting, copy) = (std::mem::take(&mut self.waiting), self.copy.clone());
        self.bytes = 0;
        if waiting.is_empty() {
            return Ok(());
        }
        self.step(output, |writer| {
            let mut batch = concat_batches(&copy.schema, &waiting)?;
            if copy.is_whole {
                let columns = batch.columns().iter().cloned().map(compact);
                batch =
                    RecordBatch::try_new(copy.schema.clone(), columns.collect::<Result<_, _>>()?)?;
            }
            match writer {
                Writer::File(writer) => writer.write(&batch),
                Writer::Stream(writer) => writer.write(&batch),
            }
        })
    }

    pub fn finish(&mut self, output: &mut Output) -> Result<()> {
        self.flush(output)?;
        self.step(output, |writer| match writer {
            Writer::File(writer) => writer.finish(),
            Writer::Stream(writer) => writer.finish(),
        })
    }
}
