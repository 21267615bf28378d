//! Cuts a stream into chunks of whole records, which workers can parse in any order.

use std::io;

use bytes::Bytes;

use super::batch::MAX_RECORD_BYTES;
use super::blocks::Blocks;
use super::format::Splitter;

/// A run of whole records.
pub enum Part {
    Records(Bytes),
    /// One record that is past the limit. Its bytes are dropped.
    TooLong,
}

/// Yields each block's whole records. Only a record that straddles blocks is copied.
pub struct Cutter {
    blocks: Blocks,
    splitter: Box<dyn Splitter>,
    /// The start of a record whose end has not been seen.
    open: Vec<u8>,
    /// The open record has been reported as too long.
    discarding: bool,
}

impl Cutter {
    pub fn new(blocks: Blocks, splitter: Box<dyn Splitter>) -> Self {
        Self { blocks, splitter, open: Vec::new(), discarding: false }
    }

    /// Adds to the open record, and reports it as soon as it passes the limit.
    fn extend_open(&mut self, bytes: &[u8], parts: &mut Vec<Part>) {
        if self.discarding {
            return;
        }
        self.discarding = self.open.len() + bytes.len() > MAX_RECORD_BYTES;
        if self.discarding {
            self.open = Vec::new();
            parts.push(Part::TooLong);
        } else {
            self.open.extend_from_slice(bytes);
        }
    }

    fn close_open(&mut self, parts: &mut Vec<Part>) {
        self.discarding = false;
        if !self.open.is_empty() {
            parts.push(Part::Records(std::mem::take(&mut self.open).into()));
        }
    }
}

impl Iterator for Cutter {
    type Item = io::Result<Vec<Part>>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut parts = Vec::new();
        while parts.is_empty() {
            let block = match self.blocks.next() {
                Some(Ok(block)) => block,
                Some(Err(error)) => return Some(Err(error)),
                None => {
                    self.close_open(&mut parts);
                    break;
                }
            };
            let mut tail = 0;
            if let Some((first, last)) = self.splitter.boundaries(&block) {
                self.extend_open(&block[..first], &mut parts);
                self.close_open(&mut parts);
                parts.push(Part::Records(block.slice(first..last)));
                tail = last;
            }
            self.extend_open(&block[tail..], &mut parts);
        }
        (!parts.is_empty()).then_some(Ok(parts))
    }
}
