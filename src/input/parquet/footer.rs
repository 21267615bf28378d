//! A file's footer, and the column chunks that it lists.

use std::io;
use std::ops::Range;

use bytes::Bytes;
use parquet::basic::{Compression, CompressionCodec, Encoding, Type as Physical};

use super::damaged;
use super::ids::{chunk, column, file, key_value, row_group};
use super::schema::{Leaf, Schema};
use super::thrift::{Struct, Value};
use crate::input::columnar::Source;

pub const MAGIC: &[u8; 4] = b"PAR1";

/// The end of a file is fetched in one piece, which holds most footers.
const TAIL_BYTES: u64 = 64 << 10;

pub struct Footer {
    pub source: Source,
    /// Thrift's `FileMetaData`.
    pub metadata: Struct,
    pub schema: Schema,
    /// Each `RowGroup`, which is parsed when its turn comes.
    pub groups: Vec<Value>,
}

impl Footer {
    pub fn read(source: Source) -> io::Result<Self> {
        let len = source.len();
        let tail = source.read(len.saturating_sub(TAIL_BYTES)..len)?;
        let Some((rest, &[a, b, c, d, b'P', b'A', b'R', b'1'])) = tail.split_last_chunk() else {
            return Err(damaged("it has no footer"));
        };
        let size = u32::from_le_bytes([a, b, c, d]);
        let start = (len - 8).checked_sub(size.into());
        let start = start.ok_or_else(|| damaged("its footer is longer than it is"))?;
        let encoded = match rest.len().checked_sub(size as usize) {
            Some(at) => tail.slice(at..rest.len()),
            None => source.read(start..len - 8)?,
        };
        let (metadata, _) =
            Struct::parse(&encoded).ok_or_else(|| damaged("its footer cannot be parsed"))?;
        if metadata.get(file::ENCRYPTION_ALGORITHM).is_some() {
            return Err(io::Error::other("the Parquet file is encrypted. Decrypt it first"));
        }
        let (schema, groups) =
            (Schema::new(metadata.list(file::SCHEMA))?, metadata.list(file::ROW_GROUPS));
        if groups.is_empty() && metadata.size(file::NUM_ROWS)? > 0 {
            return Err(damaged("its footer has rows and no row groups"));
        }
        Ok(Self { source, metadata, schema, groups })
    }

    /// A value in the key-value metadata.
    pub fn value_of(&self, key: &str) -> Option<Vec<u8>> {
        let entries = self.metadata.list(file::KEY_VALUE_METADATA);
        let mut entries = entries.iter().map(Value::fields);
        let entry = entries.find(|entry| entry.binary(key_value::KEY) == Some(key.as_bytes()))?;
        entry.binary(key_value::VALUE).map(Vec::from)
    }

    /// The chunks of these leaves in a row group.
    pub fn chunks(
        &self,
        group: &Struct,
        leaves: impl IntoIterator<Item = usize>,
    ) -> io::Result<Vec<Chunk>> {
        let all = group.list(row_group::COLUMNS);
        if all.len() != self.schema.leaves.len() {
            return Err(damaged("a row group has other columns than the schema"));
        }
        leaves.into_iter().map(|leaf| Chunk::new(all[leaf].fields(), &self.source)).collect()
    }
}

/// The pages of one leaf in one row group.
#[derive(Clone)]
pub struct Chunk {
    /// Thrift's `ColumnChunk`, and the `ColumnMetaData` in it.
    pub outer: Struct,
    pub metadata: Struct,
    pub source: Source,
    pub range: Range<u64>,
    /// The bytes in that range, if they have been fetched.
    pub held: Option<Bytes>,
}

impl Chunk {
    fn new(outer: Struct, source: &Source) -> io::Result<Self> {
        if outer.binary(chunk::FILE_PATH).is_some_and(|path| !path.is_empty()) {
            return Err(io::Error::other(
                "this Parquet file only describes others. Name the files that hold the rows",
            ));
        }
        let metadata = outer.inner(chunk::META_DATA);
        let data = metadata.size(column::DATA_PAGE_OFFSET)?;
        // Some writers put 0 where there is no dictionary.
        let dictionary = metadata.size(column::DICTIONARY_PAGE_OFFSET).ok().filter(|&at| at > 0);
        let start = dictionary.map_or(data, |dictionary| dictionary.min(data));
        let range = start..start + metadata.size(column::TOTAL_COMPRESSED_SIZE)?;
        if range.end > source.len() {
            return Err(damaged("a column lies past its end"));
        }
        Ok(Self { outer, metadata, source: source.clone(), range, held: None })
    }

    pub fn stored_len(&self) -> u64 {
        self.range.end - self.range.start
    }

    pub fn uncompressed_len(&self) -> u64 {
        self.metadata.size(column::TOTAL_UNCOMPRESSED_SIZE).unwrap_or(0)
    }

    pub fn compression(&self) -> io::Result<Compression> {
        let number = self.metadata.int(column::CODEC);
        match CompressionCodec::VARIANTS.iter().find(|&&codec| Some(codec as i64) == number) {
            Some(CompressionCodec::LZO) | None => Err(io::Error::other(
                "a column's codec is none of snappy, gzip, brotli, LZ4 and zstd. Write it again with one of those",
            )),
            Some(&codec) => Ok(codec.into()),
        }
    }

    pub fn has_encoding(&self, encoding: Encoding) -> bool {
        self.metadata.list(column::ENCODINGS).iter().any(|it| it.as_int() == Some(encoding as i64))
    }
}

/// How a chunk stores its values.
#[derive(Clone, Copy)]
pub struct Style {
    pub compression: Compression,
    pub has_dictionary: bool,
    /// Of the values that are not in a dictionary.
    pub encoding: Encoding,
}

impl Style {
    pub fn of(chunk: &Chunk, leaf: &Leaf) -> io::Result<Self> {
        use Encoding::*;
        let special: &[_] = match leaf.descriptor.physical_type() {
            Physical::INT32 | Physical::INT64 => &[DELTA_BINARY_PACKED],
            Physical::FLOAT | Physical::DOUBLE => &[BYTE_STREAM_SPLIT],
            Physical::BYTE_ARRAY => &[DELTA_BYTE_ARRAY, DELTA_LENGTH_BYTE_ARRAY],
            _ => &[],
        };
        Ok(Self {
            compression: chunk.compression()?,
            has_dictionary: chunk.has_encoding(RLE_DICTIONARY)
                || chunk.has_encoding(PLAIN_DICTIONARY),
            encoding: special.iter().copied().find(|&it| chunk.has_encoding(it)).unwrap_or(PLAIN),
        })
    }
}
