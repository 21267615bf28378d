//! Decodes batches a little ahead of the job, and cuts them into runs.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_ipc::CompressionType;
use arrow_ipc::reader::{read_dictionary, read_record_batch};
use twox_hash::XxHash3_64;

use super::messages::{Message, Messages};
use super::{IpcFile, damaged, decode};
use crate::input::arrow::Cells;
use crate::input::blocks::BLOCK_BYTES;
use crate::input::columnar::{Advance, Bounded, check_room};

/// No more batches are started while this many bytes wait.
const AHEAD_BYTES: u64 = 64 << 20;

/// The most rows in a run, however short they are.
const RUN_ROWS: usize = 1 << 14;

/// A decoded batch, or a part of one.
#[derive(Clone)]
pub struct Run {
    file: Arc<IpcFile>,
    /// The top-level columns that were decoded.
    roots: Arc<[usize]>,
    pub batch: RecordBatch,
    /// Whether it is the last part of its batch.
    pub is_last: bool,
    /// The rows of the file that came before.
    pub before: u64,
    pub compression: Option<CompressionType>,
    /// A hash of its dictionaries, which is 0 if it has none.
    pub dictionaries: u64,
    /// About the memory that each row takes.
    pub row_bytes: usize,
}

impl Run {
    /// The values of a column that was asked for before the first row was read.
    pub fn cells(&self, column: usize) -> Cells<'_> {
        let column = &self.file.columns[column];
        let slot = self.roots.binary_search(&column.path[0]).expect("the column was selected");
        Cells::new(self.batch.column(slot), &column.path[1..], column.kind)
    }
}

/// The bytes that a batch's buffers take once decompressed, which each one starts by stating.
fn decoded_size(batch: arrow_ipc::RecordBatch, body: &[u8]) -> usize {
    let stated = |buffer: &arrow_ipc::Buffer| {
        let start = body.get(usize::try_from(buffer.offset()).ok()?..)?.first_chunk()?;
        usize::try_from(i64::from_le_bytes(*start)).ok().filter(|_| buffer.length() >= 8)
    };
    let buffers = batch.buffers().filter(|_| batch.compression().is_some()).into_iter().flatten();
    buffers.filter_map(stated).fold(0, usize::saturating_add).max(body.len())
}

pub struct Runs {
    file: Arc<IpcFile>,
    roots: Arc<[usize]>,
    messages: Messages,
    dictionaries: Arc<HashMap<i64, ArrayRef>>,
    /// By id, a hash of each dictionary.
    hashes: HashMap<i64, u64>,
    ahead: Bounded<io::Result<Run>>,
    /// What is left of a batch.
    rest: Option<Run>,
    before: u64,
    advance: Advance,
}

impl Runs {
    pub(super) fn new(
        file: Arc<IpcFile>,
        roots: Arc<[usize]>,
        messages: Messages,
        threads: usize,
        advance: Advance,
    ) -> Self {
        Self {
            file,
            roots,
            messages,
            dictionaries: Arc::default(),
            hashes: HashMap::new(),
            ahead: Bounded::new(threads, AHEAD_BYTES),
            rest: None,
            before: 0,
            advance,
        }
    }

    /// Takes in a dictionary, or starts to decode a batch.
    fn start(&mut self, message: Message) -> io::Result<()> {
        let (header, body) = (message.parsed()?, message.body.clone());
        self.advance.by_bytes((message.header.len() + body.len()) as u64);
        if let Some(dictionary) = header.header_as_dictionary_batch() {
            check_room(dictionary.data().map_or(0, |data| decoded_size(data, &body)))?;
            let (schema, known) = (&self.file.schema, Arc::make_mut(&mut self.dictionaries));
            let hash = self.hashes.entry(dictionary.id()).or_default();
            let seed = if dictionary.isDelta() { *hash } else { dictionary.id() as u64 };
            let seed = XxHash3_64::oneshot_with_seed(seed, &message.header);
            *hash = XxHash3_64::oneshot_with_seed(seed, &body);
            return decode(|| {
                read_dictionary(&body.into(), dictionary, schema, known, &header.version())
            });
        }
        let Some(batch) = header.header_as_record_batch() else {
            return match message.schema()? {
                Some(schema) if schema == *self.file.schema => Ok(()),
                Some(_) => Err(io::Error::other(
                    "a second Arrow stream with other columns follows the first. Give each as an input",
                )),
                None => Err(damaged("a message is neither a batch nor a dictionary")),
            };
        };
        let (size, compression) =
            (decoded_size(batch, &body), batch.compression().map(|it| it.codec()));
        let (file, roots) = (self.file.clone(), self.roots.clone());
        let (known, dictionaries) =
            (self.dictionaries.clone(), self.hashes.values().fold(0, |all, hash| all ^ hash));
        self.ahead.push(size as u64, move || {
            check_room(if compression.is_some() { size } else { 0 })?;
            let header = message.parsed()?;
            let stored = header.header_as_record_batch().expect("it has been parsed before");
            let projection = Some(&roots[..]).filter(|it| it.len() < file.schema.fields().len());
            let (schema, version) = (file.schema.clone(), header.version());
            let batch = decode(|| {
                read_record_batch(&body.into(), stored, schema, &known, projection, &version)
            })?;
            let row_bytes = size / batch.num_rows().max(1) + 1;
            Ok(Run {
                file,
                roots,
                batch,
                is_last: true,
                before: 0,
                compression,
                dictionaries,
                row_bytes,
            })
        });
        Ok(())
    }

    fn next_batch(&mut self) -> io::Result<Option<Run>> {
        while self.ahead.has_room()
            && let Some(message) = self.messages.next()
        {
            // The batches before a fault come first, as they do with one thread.
            if let Err(error) = message.and_then(|message| self.start(message)) {
                self.ahead.push(0, || Err(error));
                self.messages = Box::new(std::iter::empty());
            }
        }
        self.ahead.pop().transpose()
    }

    pub fn next(&mut self) -> io::Result<Option<Run>> {
        let mut run = loop {
            match self.rest.take().map_or_else(|| self.next_batch(), |rest| Ok(Some(rest)))? {
                Some(run) if run.batch.num_rows() == 0 => {}
                Some(run) => break run,
                None => return Ok(None),
            }
        };
        let all = run.batch.num_rows();
        let rows = (BLOCK_BYTES / run.row_bytes).clamp(1, RUN_ROWS).min(all);
        if rows < all {
            self.rest = Some(Run { batch: run.batch.slice(rows, all - rows), ..run.clone() });
            (run.batch, run.is_last) = (run.batch.slice(0, rows), false);
        }
        run.before = self.before;
        self.before += rows as u64;
        Ok(Some(run))
    }
}
