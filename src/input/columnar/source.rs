//! A file that is read by ranges, since it says where its parts are only at its end.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytes::{Buf, Bytes};

use super::Bounded;
use crate::storage::Object;
use crate::storage::mapping::Mapped;

/// A long range is read in pieces of this size.
const PIECE_BYTES: u64 = 8 << 20;

/// Giving back fewer bytes of a map than this is not worth interrupting every core.
const RELEASE_BYTES: usize = 1 << 18;

/// The helpers of a run of this many threads fetch eight row groups at once.
const REMOTE_THREADS: usize = 12;

pub type Pieces = Box<dyn Iterator<Item = io::Result<Bytes>> + Send>;

/// A part of a map, whose pages leave the process once nothing uses it.
struct MappedRange(Mapped, Range<usize>);

impl AsRef<[u8]> for MappedRange {
    fn as_ref(&self) -> &[u8] {
        &self.0.as_ref()[self.1.clone()]
    }
}

impl Drop for MappedRange {
    fn drop(&mut self) {
        if self.1.len() >= RELEASE_BYTES {
            self.0.release(self.1.clone());
        }
    }
}

#[derive(Clone)]
pub enum Source {
    Memory(Bytes),
    Mapped(Mapped),
    Remote(Arc<dyn Object>),
}

impl Source {
    /// All of a stream. Unless it is short, it waits in a temporary file.
    pub fn spooled(mut stream: impl Read) -> io::Result<Self> {
        let mut head = Vec::new();
        if (stream.by_ref().take(PIECE_BYTES).read_to_end(&mut head)? as u64) < PIECE_BYTES {
            return Ok(Self::Memory(head.into()));
        }
        let mut file = tempfile::tempfile()?;
        io::copy(&mut Read::chain(&head[..], stream), &mut file)?;
        Mapped::new(&file).map(Self::Mapped)
    }

    pub fn len(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::Mapped(map) => map.as_ref().len() as u64,
            Self::Remote(object) => object.len(),
        }
    }

    pub fn read(&self, range: Range<u64>) -> io::Result<Bytes> {
        if range.start > range.end || range.end > self.len() {
            return Err(io::Error::other("the file is cut short: its footer points past its end"));
        }
        let within = range.start as usize..range.end as usize;
        Ok(match self {
            Self::Memory(bytes) => bytes.slice(within),
            Self::Mapped(map) => Bytes::from_owner(MappedRange(map.clone(), within)),
            Self::Remote(object) => {
                let mut joiner = Joiner::new(object.pieces(range));
                joiner.take(within.len())?.ok_or(io::ErrorKind::UnexpectedEof)?
            }
        })
    }

    /// A range of any length, a piece at a time.
    pub fn pieces(&self, range: Range<u64>) -> Pieces {
        if let Self::Remote(object) = self
            && range.end <= object.len()
        {
            return object.pieces(range);
        }
        let starts = range.clone().step_by(PIECE_BYTES as usize);
        self.read_each(starts.map(|start| start..range.end.min(start + PIECE_BYTES)).collect())
    }

    /// Each of these ranges in one piece. A server is asked for several at once.
    pub fn read_each(&self, ranges: Vec<Range<u64>>) -> Pieces {
        let (source, mut ranges) = (self.clone(), ranges.into_iter());
        let mut ahead = Bounded::new(self.threads_to_fetch(1), 8 * PIECE_BYTES);
        Box::new(std::iter::from_fn(move || {
            while ahead.has_room()
                && let Some(range) = ranges.next()
            {
                let source = source.clone();
                ahead.push(range.end - range.start, move || source.read(range));
            }
            ahead.pop()
        }))
    }

    /// The size of run whose helpers keep enough reads in flight for a run of this many threads.
    pub fn threads_to_fetch(&self, threads: usize) -> usize {
        if matches!(self, Self::Remote(_)) { threads.max(REMOTE_THREADS) } else { threads }
    }
}

/// Counts an input's stored bytes in proportion to its rows, as only some of them may be read.
pub struct Advance {
    consumed: Arc<AtomicU64>,
    left: u64,
}

impl Advance {
    /// `left` bytes are still to be added to `consumed`.
    pub fn new(consumed: Arc<AtomicU64>, left: u64) -> Self {
        Self { consumed, left }
    }

    /// Counts `part` of the `rest` that was still to do.
    pub fn by(&mut self, part: u64, rest: u64) {
        let step =
            (u128::from(self.left) * u128::from(part) / u128::from(rest.max(part).max(1))) as u64;
        self.by_bytes(step);
    }

    pub fn by_bytes(&mut self, bytes: u64) {
        let step = bytes.min(self.left);
        self.consumed.fetch_add(step, Relaxed);
        self.left -= step;
    }
}

/// Refuses a size that a file asks for and that cannot be had. Failing to allocate it would abort.
pub fn check_room(bytes: usize) -> io::Result<()> {
    // The hint keeps the compiler from removing an allocation that nothing uses.
    let mut probe = Vec::<u8>::new();
    if bytes < 16 << 20 || std::hint::black_box(&mut probe).try_reserve_exact(bytes).is_ok() {
        return Ok(());
    }
    let problem =
        format!("a part of the file needs {} MiB of memory, which is not there", bytes >> 20);
    Err(io::Error::new(io::ErrorKind::OutOfMemory, problem))
}

/// Takes bytes in one piece from the front of several. Only what straddles two pieces is copied.
pub struct Joiner {
    pieces: Pieces,
    pub front: Bytes,
    /// What follows `front` in the last piece.
    spare: Bytes,
}

impl Joiner {
    pub fn new(pieces: Pieces) -> Self {
        Self { pieces, front: Bytes::new(), spare: Bytes::new() }
    }

    fn has_more(&mut self) -> io::Result<bool> {
        if self.spare.is_empty() {
            self.spare = self.pieces.next().transpose()?.unwrap_or_default();
        }
        Ok(!self.spare.is_empty())
    }

    /// Makes the front this long, and says whether there were enough bytes.
    pub fn fill(&mut self, len: usize) -> io::Result<bool> {
        if self.front.is_empty() && len > 0 && self.has_more()? {
            self.front = std::mem::take(&mut self.spare);
        }
        if self.front.len() < len {
            check_room(len)?;
            let mut joined = Vec::with_capacity(len);
            joined.extend_from_slice(&self.front);
            while joined.len() < len && self.has_more()? {
                let wanted = self.spare.len().min(len - joined.len());
                joined.extend_from_slice(&self.spare[..wanted]);
                self.spare.advance(wanted);
            }
            self.front = joined.into();
        }
        Ok(self.front.len() >= len)
    }

    /// The next `len` bytes, if there are as many.
    pub fn take(&mut self, len: usize) -> io::Result<Option<Bytes>> {
        Ok(self.fill(len)?.then(|| self.front.split_to(len)))
    }
}
