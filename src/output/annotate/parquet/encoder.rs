//! Gathers one file's rows into row groups.

use std::io;
use std::sync::Arc;

use arrow_array::RecordBatch;

use super::encode;
use super::file::{Column, FileWriter};
use super::{Own, ParquetCopy};
use crate::input::parquet::footer::Style;
use crate::input::parquet::ids::row_group;
use crate::input::parquet::thrift::Struct;
use crate::input::parquet::{Group, Values};
use crate::output::annotate::columnar::Place;
use crate::run::ahead::Ahead;
use crate::run::timing::{Stage, within};
use crate::{Output, Result};

/// A row group that is rewritten is held in memory until it is this large.
const GROUP_BYTES: usize = 32 << 20;

/// More helpers than this would hold too many row groups.
const MOST_THREADS: usize = 8;

/// The rows of a row group that has not been written.
#[derive(Default)]
struct Waiting {
    /// The input's row group, if its chunks are copied.
    copied: Option<Arc<Group>>,
    /// Or else each leaf's values, and how to store them.
    leaves: Vec<Vec<Values>>,
    styles: Arc<[Style]>,
    tags: Vec<RecordBatch>,
    rows: u64,
    bytes: usize,
}

/// A row group's own fields, its number of rows, and its chunks.
type Encoded = (Struct, u64, Vec<Column>);

impl Waiting {
    fn encode(mut self, copy: &ParquetCopy) -> io::Result<Encoded> {
        let (added, added_chunks) =
            encode::added(&copy.added, &self.tags, copy.compression, copy.has_page_index)?;
        let (schema, mut columns) = (&copy.file.footer.schema, Vec::new());
        for &place in &copy.places {
            let leaves = match place {
                Place::Input(root) => schema.roots[root].leaves.clone(),
                Place::Added(root) => added.schema.roots[root].leaves.clone(),
            };
            for leaf in leaves {
                let (chunk, is_input) = match (place, &self.copied) {
                    (Place::Added(_), _) => (added_chunks[leaf].clone(), false),
                    (_, Some(group)) => (group.chunks[leaf].clone(), true),
                    (_, None) => {
                        let parts = std::mem::take(&mut self.leaves[leaf]);
                        (encode::rewritten(&schema.leaves[leaf], self.styles[leaf], parts)?, false)
                    }
                };
                columns.push(Column { chunk, is_input });
            }
        }
        let mut fields = Struct::default();
        if let Some(group) = self.copied.filter(|_| !copy.replaces()) {
            let order = group.metadata.get(row_group::SORTING_COLUMNS);
            fields.set(row_group::SORTING_COLUMNS, order.cloned());
        }
        Ok((fields, self.rows, columns))
    }
}

pub struct Encoder {
    copy: Arc<ParquetCopy>,
    waiting: Waiting,
    ahead: Ahead<io::Result<Encoded>>,
    writer: FileWriter,
}

impl Encoder {
    pub fn new(copy: Arc<ParquetCopy>, threads: usize) -> Self {
        let writer = FileWriter::new(copy.file.footer.source.clone(), &copy.name);
        let ahead = Ahead::new(threads.min(MOST_THREADS));
        Self { copy, waiting: Waiting::default(), ahead, writer }
    }

    pub fn write(&mut self, own: Own, tags: RecordBatch, output: &mut Output) -> Result<()> {
        match own {
            Own::Chunks(group) => self.waiting.copied = Some(group),
            Own::Values(styles, leaves) => {
                // A column chunk has one dictionary.
                let differs =
                    |(waiting, new): (&Vec<Values>, &Values)| !waiting[0].has_categories_of(new);
                if self.waiting.leaves.iter().zip(&leaves).any(differs) {
                    self.flush(output)?;
                }
                let waiting = &mut self.waiting;
                if waiting.leaves.is_empty() {
                    waiting.styles = styles;
                    waiting.leaves.resize_with(leaves.len(), Vec::new);
                }
                waiting.bytes += tags.get_array_memory_size();
                for (parts, values) in waiting.leaves.iter_mut().zip(leaves) {
                    waiting.bytes += values.size();
                    parts.push(values);
                }
            }
        }
        self.waiting.rows += tags.num_rows() as u64;
        self.waiting.tags.push(tags);
        let is_full = match &self.waiting.copied {
            Some(group) => self.waiting.rows == group.rows,
            None => self.waiting.bytes >= GROUP_BYTES,
        };
        if is_full { self.end_group(output) } else { Ok(()) }
    }

    pub fn held(&self) -> usize {
        self.waiting.bytes
    }

    fn store(&mut self, encoded: io::Result<Encoded>, output: &mut Output) -> Result<()> {
        let (fields, rows, columns) = encoded.map_err(|cause| output.error(cause))?;
        self.writer.write_group(fields, rows, columns, output)
    }

    fn end_group(&mut self, output: &mut Output) -> Result<()> {
        let (waiting, copy) = (std::mem::take(&mut self.waiting), self.copy.clone());
        self.ahead.push(move || within(Stage::Compress, || waiting.encode(&copy)));
        self.ahead.pop_if_full().map_or(Ok(()), |encoded| self.store(encoded, output))
    }

    pub fn flush(&mut self, output: &mut Output) -> Result<()> {
        if self.waiting.leaves.is_empty() { Ok(()) } else { self.end_group(output) }
    }

    pub fn finish(&mut self, output: &mut Output) -> Result<()> {
        self.flush(output)?;
        while let Some(encoded) = self.ahead.pop() {
            self.store(encoded, output)?;
        }
        assert!(self.waiting.rows == 0, "a row group that is copied gets all of its rows");
        self.writer.finish(self.copy.footer.clone(), output)
    }
}
