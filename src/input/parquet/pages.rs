//! A column chunk's pages: cut from the stored bytes, checked, and then decompressed.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::Compression;
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescPtr;

use super::footer::Chunk;
use super::ids::page;
use super::thrift::Struct;
use super::{damaged, decode};
use crate::input::columnar::{Bounded, Joiner, check_room};

/// The largest page. It is decompressed in one piece.
pub const MAX_PAGE_BYTES: u64 = 1 << 30;

/// A header can hold the least and the greatest value in full. Arrow's reader has this limit too.
const MAX_HEADER_BYTES: usize = 16 << 20;

/// Helpers start no more pages while this many bytes wait for the decoder.
const AHEAD_BYTES: u64 = 32 << 20;

/// A page as it lies in the file.
pub struct StoredPage {
    /// Its header and then its contents.
    pub bytes: Bytes,
    /// Its size once decompressed, header included.
    pub uncompressed_len: u64,
}

/// The pages of a chunk. Those that have a checksum have passed it.
pub struct StoredPages {
    bytes: Joiner,
    /// The bytes of the chunk that have not been taken.
    left: u64,
}

impl StoredPages {
    pub fn new(chunk: &Chunk) -> Self {
        let pieces = match chunk.held.clone() {
            Some(bytes) => Box::new(std::iter::once(Ok(bytes))),
            None => chunk.source.pieces(chunk.range.clone()),
        };
        Self { bytes: Joiner::new(pieces), left: chunk.stored_len() }
    }

    fn fill(&mut self, len: usize) -> io::Result<()> {
        if len as u64 > self.left || !self.bytes.fill(len)? {
            return Err(damaged("a page goes past the end of its column"));
        }
        Ok(())
    }

    fn header(&mut self) -> io::Result<(Struct, usize)> {
        let (mut wanted, most) = (1, self.left.min(MAX_HEADER_BYTES as u64) as usize);
        loop {
            self.fill(wanted)?;
            match Struct::parse(&self.bytes.front) {
                Some(header) => return Ok(header),
                None if self.bytes.front.len() >= most => {
                    return Err(damaged("a page's header cannot be parsed"));
                }
                None => wanted = (2 * self.bytes.front.len()).min(most),
            }
        }
    }

    fn page(&mut self) -> io::Result<StoredPage> {
        let (header, header_len) = self.header()?;
        let len = header_len + header.size(page::COMPRESSED_PAGE_SIZE)? as usize;
        self.fill(len)?;
        let bytes = self.bytes.front.split_to(len);
        self.left -= len as u64;
        if let Some(expected) = header.int(page::CRC) {
            let mut crc = flate2::Crc::new();
            crc.update(&bytes[header_len..]);
            if crc.sum() != expected as u32 {
                return Err(damaged("a page fails its checksum"));
            }
        }
        let uncompressed_len = header_len as u64 + header.size(page::UNCOMPRESSED_PAGE_SIZE)?;
        Ok(StoredPage { bytes, uncompressed_len })
    }
}

impl Iterator for StoredPages {
    type Item = io::Result<StoredPage>;

    fn next(&mut self) -> Option<Self::Item> {
        (self.left > 0).then(|| self.page().inspect_err(|_| self.left = 0))
    }
}

/// Each page gets a reader of its own. One for each column would keep a decompressor's tables
/// alive, which is gigabytes for a wide table.
fn decompress(
    stored: StoredPage,
    leaf: ColumnDescPtr,
    compression: Compression,
) -> io::Result<Option<Page>> {
    if stored.uncompressed_len > MAX_PAGE_BYTES {
        return Err(io::Error::other(format!(
            "the column {:?} has a page of {} MiB, and the limit is {} MiB. Write the file again without its longest cells, or with smaller pages",
            leaf.path().string(),
            stored.uncompressed_len >> 20,
            MAX_PAGE_BYTES >> 20
        )));
    }
    check_room(stored.uncompressed_len as usize)?;
    decode(|| {
        let chunk = ColumnChunkMetaData::builder(leaf)
            .set_compression(compression)
            .set_total_compressed_size(stored.bytes.len() as i64)
            .build()?;
        SerializedPageReader::new(Arc::new(stored.bytes), &chunk, 0, None)?.get_next_page()
    })
}

pub type Pages = Box<dyn Iterator<Item = io::Result<Page>> + Send>;

/// A chunk's pages, decompressed by enough helpers to keep up with this many threads.
pub fn pages(chunk: &Chunk, leaf: ColumnDescPtr, threads: usize) -> io::Result<Pages> {
    let (mut stored, compression) = (StoredPages::new(chunk), chunk.compression()?);
    if threads == 1 {
        let each = move |page| decompress(page, leaf.clone(), compression);
        return Ok(Box::new(stored.filter_map(move |page| page.and_then(&each).transpose())));
    }
    let mut ahead = Bounded::new(threads, AHEAD_BYTES);
    let pages = std::iter::from_fn(move || {
        while ahead.has_room()
            && let Some(page) = stored.next()
        {
            let (size, leaf) =
                (page.as_ref().map_or(0, |page| page.uncompressed_len), leaf.clone());
            ahead.push(size, move || decompress(page?, leaf, compression));
        }
        ahead.pop()
    });
    Ok(Box::new(pages.filter_map(Result::transpose)))
}
