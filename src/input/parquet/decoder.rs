//! Decodes one column chunk a little ahead of the rows that are taken from it.
//!
//! Strings stay slices of their page or dictionary until they are taken, so the size of the next
//! rows is known before any room is made for them.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{AsBytes, ByteArray, DataType};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor, Type};

use super::footer::Chunk;
use super::pages::Pages;
use super::schema::Leaf;
use super::values::{RowEnd, Values};
use super::{damaged, decode};
use crate::input::columnar::check_room;

/// The rows that are decoded at a time where a few can be large: lists, and strings that are
/// stored as changes to the one before.
const CAUTIOUS_ROWS: usize = 8;

/// What has been handed to the `parquet` crate's column reader.
#[derive(Default)]
struct Handed {
    levels: AtomicUsize,
    dictionary: OnceLock<Bytes>,
}

/// An error from before the column reader, on its way through it.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct FeedError(pub io::Error);

/// Hands a chunk's pages to the column reader.
struct Feed {
    pages: Pages,
    handed: Arc<Handed>,
    is_repeated: bool,
}

impl Feed {
    fn note(&self, page: &Page) -> io::Result<()> {
        let count = page.num_values() as usize;
        if let Page::DictionaryPage { buf, .. } = page {
            if count > 8 * buf.len() {
                return Err(damaged("a dictionary has more entries than fit in it"));
            }
            self.handed.dictionary.get_or_init(|| buf.clone());
        } else {
            self.handed.levels.fetch_add(count, Relaxed);
        }
        // A dictionary is decoded whole, and a whole page can be one row's list.
        let is_whole = self.is_repeated || page.is_dictionary_page();
        if is_whole { check_room(count * size_of::<ByteArray>()) } else { Ok(()) }
    }
}

impl Iterator for Feed {
    type Item = ParquetResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        // The column reader would take an empty page for the end of the chunk.
        let is_empty = |page: &Page| page.is_data_page() && page.num_values() == 0;
        let page = self.pages.find(|page| !page.as_ref().is_ok_and(is_empty))?;
        let page = page.and_then(|page| self.note(&page).map(|()| page));
        Some(page.map_err(|error| ParquetError::External(Box::new(FeedError(error)))))
    }
}

impl PageReader for Feed {
    fn get_next_page(&mut self) -> ParquetResult<Option<Page>> {
        self.next().transpose()
    }

    /// Only the reader's count of rows depends on this, and rows are counted here from their levels.
    fn at_record_boundary(&mut self) -> ParquetResult<bool> {
        Ok(false)
    }

    fn peek_next_page(&mut self) -> ParquetResult<Option<PageMetadata>> {
        Err(ParquetError::NYI("pages are only read in order".into()))
    }

    fn skip_next_page(&mut self) -> ParquetResult<()> {
        self.peek_next_page().map(drop)
    }
}

pub struct Decoder {
    reader: ColumnReader,
    handed: Arc<Handed>,
    levels_read: usize,
    max_definition: i16,
    /// The most rows to decode at a time.
    step: usize,
    /// The rows that have been decoded. Values with no fixed width are in `strings`.
    ready: Values,
    strings: Vec<ByteArray>,
    taken: usize,
}

/// Decodes up to `rows` rows, and returns how many levels they have.
fn read<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    rows: usize,
    levels: &mut Values,
    values: &mut Vec<T::T>,
) -> ParquetResult<usize> {
    let (definitions, repetitions) = (Some(&mut levels.definitions), Some(&mut levels.repetitions));
    Ok(reader.read_records(rows, definitions, repetitions, values)?.2)
}

fn read_fixed<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    rows: usize,
    into: &mut Values,
) -> ParquetResult<usize> {
    let mut values = Vec::new();
    let levels = read(reader, rows, into, &mut values)?;
    let width = into.width.unwrap_or(0);
    // Integers that were decoded wider than they are stored lose their high bytes.
    let own = |bytes: &[u8]| width.min(bytes.len());
    values
        .iter()
        .map(AsBytes::as_bytes)
        .for_each(|it| into.bytes.extend_from_slice(&it[..own(it)]));
    Ok(levels)
}

/// The column to decode a chunk as. DuckDB's deltas between 32-bit integers can take more than 32
/// bits, which the crate refuses. Decoded as 64-bit integers, their low halves are right.
fn decoded_as(leaf: &ColumnDescPtr, chunk: &Chunk) -> ColumnDescPtr {
    use Encoding::{BYTE_STREAM_SPLIT, PLAIN, PLAIN_DICTIONARY, RLE_DICTIONARY};
    let others = [PLAIN, PLAIN_DICTIONARY, RLE_DICTIONARY, BYTE_STREAM_SPLIT];
    if leaf.physical_type() != Physical::INT32
        || !chunk.has_encoding(Encoding::DELTA_BINARY_PACKED)
        || others.into_iter().any(|other| chunk.has_encoding(other))
    {
        return leaf.clone();
    }
    let wide = Type::primitive_type_builder("wide", Physical::INT64).build().expect("it is valid");
    ColumnDescriptor::new(
        wide.into(),
        leaf.max_def_level(),
        leaf.max_rep_level(),
        leaf.path().clone(),
    )
    .into()
}

impl Decoder {
    pub fn new(leaf: &Leaf, chunk: &Chunk, pages: Pages, step: usize) -> Self {
        let (descriptor, handed) = (decoded_as(&leaf.descriptor, chunk), Arc::<Handed>::default());
        let is_repeated = descriptor.max_rep_level() > 0;
        let is_risky = is_repeated
            || chunk.has_encoding(Encoding::DELTA_BYTE_ARRAY)
            || leaf.width().is_some_and(|width| width > 256);
        let feed = Feed { pages, handed: handed.clone(), is_repeated };
        Self {
            max_definition: descriptor.max_def_level(),
            reader: get_column_reader(descriptor, Box::new(feed)),
            handed,
            levels_read: 0,
            step: if is_risky { CAUTIOUS_ROWS } else { step },
            ready: Values::new(leaf.width()),
            strings: Vec::new(),
            taken: 0,
        }
    }

    /// How many rows can be taken now. It is 0 only at the end of the chunk.
    pub fn ready(&mut self) -> io::Result<usize> {
        if self.taken == self.ready.rows() {
            self.refill()?;
        }
        Ok(self.ready.rows() - self.taken)
    }

    fn refill(&mut self) -> io::Result<()> {
        let Self { reader, ready, strings, .. } = self;
        ready.clear();
        strings.clear();
        // Stopping at the end of a page keeps one page alive, however long the rows are.
        let rows = (self.handed.levels.load(Relaxed) - self.levels_read).clamp(1, self.step);
        let levels = decode(|| match reader {
            ColumnReader::BoolColumnReader(it) => read_fixed(it, rows, ready),
            ColumnReader::Int32ColumnReader(it) => read_fixed(it, rows, ready),
            ColumnReader::Int64ColumnReader(it) => read_fixed(it, rows, ready),
            ColumnReader::Int96ColumnReader(it) => read_fixed(it, rows, ready),
            ColumnReader::FloatColumnReader(it) => read_fixed(it, rows, ready),
            ColumnReader::DoubleColumnReader(it) => read_fixed(it, rows, ready),
            ColumnReader::FixedLenByteArrayColumnReader(it) => read_fixed(it, rows, ready),
            ColumnReader::ByteArrayColumnReader(it) => read(it, rows, ready, strings),
        })?;
        (self.levels_read, self.taken) = (self.levels_read + levels, 0);

        let mut end = 0;
        ready.value_ends.extend(strings.iter().map(|string| {
            end += string.len();
            end
        }));
        let mut values = 0;
        for level in 0..levels {
            let definition = ready.definitions.get(level);
            values += usize::from(definition.is_none_or(|&it| it == self.max_definition));
            if ready.repetitions.get(level + 1).is_none_or(|&next| next == 0) {
                ready.row_ends.push(RowEnd { levels: level + 1, values });
            }
        }
        let is_sound = ready.repetitions.first().is_none_or(|&first| first == 0)
            && ready.definitions.iter().all(|it| (0..=self.max_definition).contains(it))
            && ready.width.map_or(values == strings.len(), |it| values * it == ready.bytes.len());
        if is_sound { Ok(()) } else { Err(damaged("a page's levels do not fit its values")) }
    }

    /// The memory that the next rows would take.
    pub fn size_of(&self, rows: usize) -> usize {
        self.ready.size_of(self.taken..self.taken + rows)
    }

    /// Moves rows that are ready to the end of `into`.
    pub fn take(&mut self, rows: usize, into: &mut Values) -> io::Result<()> {
        let rows = self.taken..self.taken + rows;
        self.taken = rows.end;
        let values = self.ready.values_of(rows.clone());
        let len = self.ready.span(values.clone()).len();
        check_room(len)?;
        if into.width.is_some() {
            into.append(&self.ready, rows);
        } else {
            into.bytes.reserve(len);
            self.strings[values].iter().for_each(|it| into.bytes.extend_from_slice(it.data()));
            into.append_levels(&self.ready, rows);
        }
        Ok(())
    }

    pub fn dictionary(&self) -> Option<Bytes> {
        self.handed.dictionary.get().cloned()
    }
}
