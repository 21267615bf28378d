//! A stream of bytes as shared blocks, so that a mapped file is never copied.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};

use bytes::{Buf, Bytes};
use crossbeam::channel::{self, Sender};

use crate::run::timing::{Stage, within};

/// The size of a block, and so of a unit of parallel work.
pub const BLOCK_BYTES: usize = 1 << 19;

const SPARE_BUFFERS: usize = 8;

/// A buffer that goes back to its reader when dropped, which saves zeroing a new one.
struct PooledBuffer {
    buffer: Vec<u8>,
    home: Sender<Vec<u8>>,
}

impl AsRef<[u8]> for PooledBuffer {
    fn as_ref(&self) -> &[u8] {
        &self.buffer
    }
}

impl Drop for PooledBuffer {
    fn drop(&mut self) {
        let _ = self.home.try_send(std::mem::take(&mut self.buffer));
    }
}

type Rest = Box<dyn Iterator<Item = io::Result<Bytes>> + Send>;

/// Non-empty blocks in order. The start can be looked at before it is consumed.
pub struct Blocks {
    ahead: VecDeque<Bytes>,
    rest: Rest,
    /// The remote object whose bytes these are, for formats that are read by ranges.
    pub object: Option<std::sync::Arc<dyn super::Object>>,
}

impl Default for Blocks {
    fn default() -> Self {
        Self::new(std::iter::empty())
    }
}

impl Blocks {
    pub fn new(blocks: impl Iterator<Item = io::Result<Bytes>> + Send + 'static) -> Self {
        let filled = blocks.filter(|block| !matches!(block, Ok(bytes) if bytes.is_empty()));
        Self { ahead: VecDeque::new(), rest: Box::new(filled), object: None }
    }

    pub fn from_bytes(mut bytes: Bytes) -> Self {
        Self::new(std::iter::from_fn(move || {
            (!bytes.is_empty()).then(|| Ok(bytes.split_to(bytes.len().min(BLOCK_BYTES))))
        }))
    }

    /// One block per read, so that what a slow producer has written is passed on at once.
    pub fn from_reader(stage: Stage, mut reader: impl Read + Send + 'static) -> Self {
        let (home, spare) = channel::bounded(SPARE_BUFFERS);
        let mut ended = false;
        Self::new(std::iter::from_fn(move || {
            while !ended {
                let buffer = spare.try_recv().unwrap_or_else(|_| vec![0; BLOCK_BYTES]);
                let mut pooled = PooledBuffer { buffer, home: home.clone() };
                match within(stage, || reader.read(&mut pooled.buffer)) {
                    Ok(0) => ended = true,
                    // A few bytes must not hold on to a whole buffer.
                    Ok(len) if len < BLOCK_BYTES / 4 => {
                        return Some(Ok(Bytes::copy_from_slice(&pooled.buffer[..len])));
                    }
                    Ok(len) => return Some(Ok(Bytes::from_owner(pooled).slice(..len))),
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    Err(error) => return Some(Err(error)),
                }
            }
            None
        }))
    }

    /// Produces blocks now, up to about `bytes`, to be handed out later.
    pub fn preload(mut self, bytes: usize) -> io::Result<Self> {
        let mut loaded = 0;
        while loaded < bytes {
            let Some(block) = self.rest.next().transpose()? else {
                // A finished decoder's buffers are not worth keeping.
                self.rest = Box::new(std::iter::empty());
                break;
            };
            loaded += block.len();
            self.ahead.push_back(block);
        }
        Ok(self)
    }

    /// Whether some bytes can be had without waiting for the source.
    pub fn is_buffered(&self) -> bool {
        !self.ahead.is_empty()
    }

    /// The start of what is left: as much as it takes to satisfy `enough`, or all there is.
    pub fn peek(&mut self, mut enough: impl FnMut(&[u8]) -> bool) -> io::Result<Bytes> {
        let first = self.next().transpose()?.unwrap_or_default();
        let head = if enough(&first) {
            first
        } else {
            let mut joined = Vec::from(first);
            while let Some(block) = self.next().transpose()? {
                joined.extend_from_slice(&block);
                if enough(&joined) {
                    break;
                }
            }
            joined.into()
        };
        if !head.is_empty() {
            self.ahead.push_front(head.clone());
        }
        Ok(head)
    }

    /// Like `peek`, but `enough` sees only whole lines. The head is cut at the last of them that
    /// has come, unless the stream ends or `limit` bytes do not satisfy it.
    pub fn peek_lines(
        &mut self,
        limit: usize,
        mut enough: impl FnMut(&[u8]) -> bool,
    ) -> io::Result<Bytes> {
        let (mut searched, mut asked, mut satisfied) = (0, 0, None);
        let head = self.peek(|head| {
            // A long head is searched again only as it doubles, so that the work stays linear.
            if asked > super::HEAD_BYTES && head.len() < limit.min(2 * asked) {
                return false;
            }
            let newline = memchr::memrchr(b'\n', &head[searched..]).map(|at| searched + at + 1);
            searched = head.len();
            asked = newline.unwrap_or(asked);
            satisfied = newline.filter(|&end| enough(&head[..end]));
            satisfied.is_some() || head.len() >= limit
        })?;
        Ok(head.slice(..satisfied.unwrap_or(head.len())))
    }

    /// Whether the stream starts with `magic`. It waits for no more bytes than that takes.
    pub fn starts_with(&mut self, magic: &[u8]) -> io::Result<bool> {
        let head = self.peek(|head| head.len() >= magic.len() || !magic.starts_with(head))?;
        Ok(head.starts_with(magic))
    }
}

impl Iterator for Blocks {
    type Item = io::Result<Bytes>;

    fn next(&mut self) -> Option<Self::Item> {
        self.ahead.pop_front().map(Ok).or_else(|| self.rest.next())
    }
}

impl BufRead for Blocks {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.ahead.is_empty() {
            self.ahead.extend(self.rest.next().transpose()?);
        }
        Ok(self.ahead.front().map_or(&[], |block| block))
    }

    fn consume(&mut self, len: usize) {
        if let Some(block) = self.ahead.front_mut() {
            block.advance(len);
        }
        self.ahead.pop_front_if(|block| block.is_empty());
    }
}

impl Read for Blocks {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(out)?;
        self.consume(len);
        Ok(len)
    }
}
