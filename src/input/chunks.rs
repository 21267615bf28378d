//! Cuts a stream into chunks of whole records, which workers can parse in any order.

use std::io;
use std::sync::Arc;

use bytes::{Buf, Bytes, BytesMut};

use super::blocks::{BLOCK_BYTES, Blocks};
use super::parser::{Framing, Parser};
use crate::record::MAX_RECORD_BYTES;

/// A run of whole records.
pub enum Part {
    Records(Bytes),
    /// One record that is past the limit. Its bytes are dropped.
    TooLong,
    #[cfg(feature = "parquet")]
    Rows(super::columnar::Rows),
    Memory(super::memory::RowRun),
}

/// Yields each block's whole records.
pub struct Chunker {
    blocks: Blocks,
    parser: Arc<dyn Parser>,
    /// The start of a record whose end has not been seen.
    open: BytesMut,
    /// The open record has been reported as too long, and is dropped up to the next newline.
    discarding: bool,
    /// How long `open` was when it was last searched in vain.
    searched: usize,
}

impl Chunker {
    pub fn new(blocks: Blocks, parser: Arc<dyn Parser>) -> Self {
        // Later buffers take this size too. With every size, the allocator would hold a page for each.
        let open = BytesMut::with_capacity(64 << 10);
        Self { blocks, parser, open, discarding: false, searched: 0 }
    }

    fn discard_open(&mut self, parts: &mut Vec<Part>) {
        (self.open, self.discarding, self.searched) = (BytesMut::new(), true, 0);
        parts.push(Part::TooLong);
    }

    fn close_open(&mut self, len: usize, parts: &mut Vec<Part>) {
        if len > 0 {
            parts.push(Part::Records(self.open.split_to(len).freeze()));
        }
    }

    /// Where newlines end records, only one that straddles blocks is copied.
    fn cut_lines(&mut self, block: Bytes, parts: &mut Vec<Part>) {
        let first = memchr::memchr(b'\n', &block).map(|at| at + 1);
        if self.open.len() + first.unwrap_or(block.len()) > MAX_RECORD_BYTES {
            self.discard_open(parts);
            return self.cut(block, parts);
        }
        self.open.extend_from_slice(&block[..first.unwrap_or(block.len())]);
        if let (Some(first), Some(last)) = (first, memchr::memrchr(b'\n', &block)) {
            self.close_open(self.open.len(), parts);
            parts.extend((first <= last).then(|| Part::Records(block.slice(first..=last))));
            self.open.extend_from_slice(&block[last + 1..]);
        }
    }

    fn cut_framed(&mut self, framing: &dyn Framing, block: &[u8], parts: &mut Vec<Part>) {
        self.open.extend_from_slice(block);
        // A long record is searched again only as it doubles, so that the work stays linear, or
        // when its producer pauses at a line end and may be waiting for the answer.
        let has_paused = block.len() < BLOCK_BYTES && block.ends_with(b"\n");
        let has_doubled = self.open.len() > (2 * self.searched).min(framing.limit());
        if self.searched < BLOCK_BYTES || has_doubled || has_paused {
            self.close_open(framing.whole_len(&self.open), parts);
            self.searched = self.open.len();
        }
        while self.open.len() > framing.limit() {
            // After a quote that is never closed come good rows, so only one line is given up.
            let Some(newline) = memchr::memchr(b'\n', &self.open) else {
                return self.discard_open(parts);
            };
            parts.push(Part::TooLong);
            self.open.advance(newline + 1);
            self.close_open(framing.whole_len(&self.open), parts);
            self.searched = self.open.len();
        }
    }

    fn cut(&mut self, mut block: Bytes, parts: &mut Vec<Part>) {
        if self.discarding {
            let Some(newline) = memchr::memchr(b'\n', &block) else { return };
            (block, self.discarding) = (block.slice(newline + 1..), false);
        }
        match self.parser.clone().framing() {
            Some(framing) => self.cut_framed(framing, &block, parts),
            None => self.cut_lines(block, parts),
        }
    }

    fn finish(&mut self, parts: &mut Vec<Part>) -> io::Result<()> {
        if let Some(framing) = self.parser.clone().framing() {
            self.close_open(framing.whole_len(&self.open), parts);
            framing.check_rest(&self.open)?;
        }
        self.close_open(self.open.len(), parts);
        Ok(())
    }
}

impl Iterator for Chunker {
    type Item = io::Result<Vec<Part>>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut parts = Vec::new();
        while parts.is_empty() {
            match self.blocks.next() {
                Some(Ok(block)) => self.cut(block, &mut parts),
                Some(Err(error)) => return Some(Err(error)),
                None => match self.finish(&mut parts) {
                    Ok(()) => break,
                    Err(error) => return Some(Err(error)),
                },
            }
        }
        (!parts.is_empty()).then_some(Ok(parts))
    }
}
