//! Lays column chunks end to end as a file, and writes the footer that says where they now are.

use std::io;
use std::ops::Range;

use bytes::Bytes;

use crate::input::columnar::Source;
use crate::input::parquet::footer::{Chunk, MAGIC};
use crate::input::parquet::ids::{chunk, column, file, offset_index, row_group};
use crate::input::parquet::pages::StoredPages;
use crate::input::parquet::thrift::{Struct, Value};
use crate::{Error, Output, Result};

/// The input's indexes and filters are small and lie together, so they are fetched this much at a time.
const WINDOW_BYTES: u64 = 4 << 20;

/// What a chunk can have apart from its pages, in the order in which they are written: a Bloom
/// filter, a column index and an offset index. Each has fields for its offset and its length.
const EXTRAS: [[i16; 2]; 3] = [
    [column::BLOOM_FILTER_OFFSET, column::BLOOM_FILTER_LENGTH],
    [chunk::COLUMN_INDEX_OFFSET, chunk::COLUMN_INDEX_LENGTH],
    [chunk::OFFSET_INDEX_OFFSET, chunk::OFFSET_INDEX_LENGTH],
];
const BLOOM_FILTER: usize = 0;
const OFFSET_INDEX: usize = 2;

enum Extra {
    /// It is in the input.
    Stored(Range<u64>),
    Held(Bytes),
}

/// A chunk whose pages have been written.
struct Written {
    /// Thrift's `ColumnChunk`.
    encoded: Value,
    /// How far its pages have moved.
    shift: i64,
    extras: Vec<(usize, Extra)>,
}

/// A chunk to write, and whether it is one of the input's.
pub struct Column {
    pub chunk: Chunk,
    pub is_input: bool,
}

pub struct FileWriter {
    input: Source,
    /// The input's name, for its errors.
    name: String,
    offset: u64,
    groups: Vec<(Value, Vec<Written>)>,
    rows: u64,
}

/// An offset index for pages that have moved.
fn shifted(index: &Bytes, shift: i64) -> Option<Bytes> {
    let (mut index, _) = Struct::parse(index)?;
    let shift_one = |location: &Value| {
        let mut location = location.fields();
        let offset = location.int(offset_index::OFFSET)?.checked_add(shift)?;
        Some(location.set(offset_index::OFFSET, Value::i64(offset)).encode())
    };
    let locations = index.list(offset_index::PAGE_LOCATIONS);
    let locations: Vec<_> = locations.iter().map(shift_one).collect::<Option<_>>()?;
    Some(
        index.set(offset_index::PAGE_LOCATIONS, Value::list(&locations)).encode().encoded().clone(),
    )
}

impl FileWriter {
    pub fn new(input: Source, name: &str) -> Self {
        Self { input, name: name.into(), offset: 0, groups: Vec::new(), rows: 0 }
    }

    fn push(&mut self, bytes: Bytes, output: &mut Output) -> Result<()> {
        self.offset += bytes.len() as u64;
        output.push(bytes)
    }

    fn start(&mut self, output: &mut Output) -> Result<()> {
        if self.offset == 0 { self.push(Bytes::from_static(MAGIC), output) } else { Ok(()) }
    }

    fn write_column(&mut self, column: Column, output: &mut Output) -> Result<Written> {
        let shift = self.offset as i64 - column.chunk.range.start as i64;
        // Going page by page checks each one that has a checksum.
        for page in StoredPages::new(&column.chunk) {
            self.push(page.map_err(Error::io(&self.name))?.bytes, output)?;
        }
        let Chunk { mut outer, mut metadata, source, .. } = column.chunk;
        for id in
            [column::DATA_PAGE_OFFSET, column::INDEX_PAGE_OFFSET, column::DICTIONARY_PAGE_OFFSET]
        {
            let offset = metadata.int(id).filter(|&offset| offset > 0);
            metadata.set(id, offset.map(|offset| Value::i64(offset.wrapping_add(shift))));
        }
        let mut extras = Vec::new();
        for (kind, ids) in EXTRAS.into_iter().enumerate() {
            let holder = if kind == BLOOM_FILTER { &mut metadata } else { &mut outer };
            let [start, len] = ids.map(|id| holder.size(id).ok().filter(|&size| size > 0));
            holder.set(ids[0], None).set(ids[1], None);
            let Some(range) = start.zip(len).map(|(start, len)| start..start + len) else {
                continue;
            };
            extras.push(if column.is_input {
                (kind, Extra::Stored(range))
            } else {
                // A copy lets go of the pages that it was encoded with.
                let bytes = source.read(range).map_err(Error::io(&self.name))?;
                (kind, Extra::Held(Bytes::copy_from_slice(&bytes)))
            });
        }
        outer.set(chunk::FILE_OFFSET, Value::i64(0)).set(chunk::META_DATA, metadata.encode());
        Ok(Written { encoded: outer.encode(), shift, extras })
    }

    /// Writes a row group. `group` has any fields of its own, such as the order of its rows.
    pub fn write_group(
        &mut self,
        mut group: Struct,
        rows: u64,
        columns: Vec<Column>,
        output: &mut Output,
    ) -> Result<()> {
        self.start(output)?;
        let start = self.offset;
        let sizes = columns.iter().map(|column| column.chunk.uncompressed_len());
        let size = sizes.fold(0, u64::saturating_add);
        let written = columns.into_iter().map(|column| self.write_column(column, output));
        let written = written.collect::<Result<_>>()?;
        for (id, value) in [
            (row_group::TOTAL_BYTE_SIZE, size),
            (row_group::NUM_ROWS, rows),
            (row_group::FILE_OFFSET, start),
            (row_group::TOTAL_COMPRESSED_SIZE, self.offset - start),
        ] {
            group.set(id, Value::i64(value as i64));
        }
        self.groups.push((group.encode(), written));
        self.rows += rows;
        Ok(())
    }

    /// Reads a range of the input, from `window` if it is there.
    fn read(&self, range: Range<u64>, window: &mut (u64, Bytes)) -> io::Result<Bytes> {
        if range.start < window.0 || range.end > window.0 + window.1.len() as u64 {
            let end = range.end.max(self.input.len().min(range.start + WINDOW_BYTES));
            *window = (range.start, self.input.read(range.start..end)?);
        }
        Ok(window.1.slice((range.start - window.0) as usize..(range.end - window.0) as usize))
    }

    /// Writes one kind of extra for all chunks, since readers fetch each kind in one piece.
    fn write_extras(
        &mut self,
        kind: usize,
        groups: &mut [(Value, Vec<Written>)],
        output: &mut Output,
    ) -> Result<()> {
        let mut window = (0, Bytes::new());
        for written in groups.iter_mut().flat_map(|(_, columns)| columns) {
            let bytes = match written.extras.iter().find(|extra| extra.0 == kind) {
                Some((_, Extra::Stored(range))) => {
                    self.read(range.clone(), &mut window).map_err(Error::io(&self.name))?
                }
                Some((_, Extra::Held(bytes))) => bytes.clone(),
                None => continue,
            };
            let bytes =
                if kind == OFFSET_INDEX { shifted(&bytes, written.shift) } else { Some(bytes) };
            let bytes = bytes.ok_or_else(|| Error::file(&self.name, "a page index is damaged"))?;
            let mut outer = written.encoded.fields();
            let mut metadata = outer.inner(chunk::META_DATA);
            (if kind == BLOOM_FILTER { &mut metadata } else { &mut outer })
                .set(EXTRAS[kind][0], Value::i64(self.offset as i64))
                .set(EXTRAS[kind][1], Value::i32(bytes.len() as i32));
            written.encoded = outer.set(chunk::META_DATA, metadata.encode()).encode();
            self.push(bytes, output)?;
        }
        Ok(())
    }

    /// Ends the file. `footer` has everything but the rows.
    pub fn finish(&mut self, mut footer: Struct, output: &mut Output) -> Result<()> {
        self.start(output)?;
        let mut groups = std::mem::take(&mut self.groups);
        (0..EXTRAS.len()).try_for_each(|kind| self.write_extras(kind, &mut groups, output))?;
        let encode = |(group, columns): (Value, Vec<Written>)| {
            let columns: Vec<_> = columns.into_iter().map(|column| column.encoded).collect();
            group.fields().set(row_group::COLUMNS, Value::list(&columns)).encode()
        };
        let groups = Value::list(&groups.into_iter().map(encode).collect::<Vec<_>>());
        footer.set(file::ROW_GROUPS, groups).set(file::NUM_ROWS, Value::i64(self.rows as i64));
        let footer = footer.encode().encoded().clone();
        let len = i32::try_from(footer.len())
            .map_err(|_| output.error(io::Error::other("Parquet allows no footer over 2 GiB")))?;
        output.push(footer)?;
        output.push([&len.to_le_bytes()[..], MAGIC].concat())
    }
}
