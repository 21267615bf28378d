//! Training within a limit on memory.
//!
//! Work is cut into pieces by the data alone. The limit decides only where a piece waits, in memory
//! or on disk, and how many are worked on at once. So it cannot change a result.

use std::borrow::Cow;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::arrays::Encode;
use super::file::{Extent, SpillFile, failure};
use crate::Result;

/// Set aside for what cannot wait on disk: buffers, the tuning sample and its rows.
const RESERVED: usize = 448 << 20;

/// A smaller piece goes to disk as it is.
const COMPRESSED_FROM: usize = 128 << 10;

/// A limit on memory, shared by everything that one training run holds.
#[derive(Clone)]
pub struct Budget(Arc<Shared>);

struct Shared {
    limit: usize,
    /// What waits in memory.
    held: AtomicUsize,
    file: Mutex<Option<Arc<SpillFile>>>,
}

/// Bytes of a budget, which are given back when this is dropped.
pub struct Claim(Budget, usize);

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.0.held.fetch_sub(self.1, Ordering::Relaxed);
    }
}

impl Budget {
    /// By default, the limit is three quarters of what the process can have.
    pub fn new(limit: Option<u64>) -> Self {
        let limit = limit.or_else(|| Some(super::memory::available()? / 4 * 3));
        let limit = limit.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX);
        Self(Arc::new(Shared { limit, held: 0.into(), file: None.into() }))
    }

    pub fn limit(&self) -> usize {
        self.0.limit
    }

    /// What the count table may take. Later, a third is for pieces that wait and half for work.
    pub fn usable(&self) -> usize {
        self.limit().saturating_sub(RESERVED).max(self.limit() / 4)
    }

    /// Room in memory for something that waits, if there is any.
    pub fn claim(&self, bytes: usize) -> Option<Claim> {
        let more = |held: usize| held.checked_add(bytes).filter(|&held| held <= self.usable() / 3);
        let claimed = self.0.held.try_update(Ordering::Relaxed, Ordering::Relaxed, more);
        (claimed.is_ok() || bytes == 0).then(|| Claim(self.clone(), bytes))
    }

    pub fn file(&self) -> io::Result<Arc<SpillFile>> {
        let mut file = self.0.file.lock().expect("no worker panicked");
        Ok(match &*file {
            Some(file) => file.clone(),
            None => file.insert(SpillFile::create()?).clone(),
        })
    }

    /// Keeps a piece for later: in memory while there is room, and otherwise on disk.
    pub fn keep<T: Encode>(&self, piece: T) -> Result<Spillable<T>> {
        let bytes = piece.bytes();
        match self.claim(bytes) {
            Some(_claim) => Ok(Spillable { bytes, place: Place::Memory { piece, _claim } }),
            None => self.spill(&piece),
        }
    }

    /// Keeps a piece on disk.
    pub fn spill<T: Encode>(&self, piece: &T) -> Result<Spillable<T>> {
        let write = || {
            let bytes = piece.encoded();
            let is_small = bytes.len() < COMPRESSED_FROM;
            self.file()?
                .append([&if is_small { bytes } else { zstd::bulk::compress(&bytes, -5)? }[..]])
        };
        Ok(Spillable { bytes: piece.bytes(), place: Place::Disk(write().map_err(failure)?) })
    }

    /// Cuts `jobs` jobs, of which each needs about `bytes`, into runs that fit in memory together.
    pub fn waves(&self, jobs: usize, bytes: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let at_once = (self.usable() / 2 / bytes.max(1)).max(1);
        (0..jobs).step_by(at_once).map(move |first| first..jobs.min(first + at_once))
    }

    /// Does such jobs in parallel, and returns their results in order.
    pub fn map<T: Send>(
        &self,
        jobs: usize,
        bytes: usize,
        job: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut results = Vec::with_capacity(jobs);
        for wave in self.waves(jobs, bytes) {
            let jobs = wave.into_par_iter().inspect(|_| crate::run::interrupt::checkpoint());
            results.extend(jobs.map(&job).collect::<Result<Vec<_>>>()?);
        }
        Ok(results)
    }

    /// Does a job on each of some pieces, given its position.
    pub fn map_pieces<P: Encode, T: Send>(
        &self,
        pieces: &[Spillable<P>],
        job: impl Fn(usize, &P) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.map(pieces.len(), working_bytes(pieces), |at| job(at, &*pieces[at].get()?))
    }
}

/// About what a job on the largest of some pieces needs, with its copies and its results.
pub fn working_bytes<T>(pieces: &[Spillable<T>]) -> usize {
    5 * pieces.iter().map(|piece| piece.bytes).max().unwrap_or(0)
}

/// A piece that waits.
pub struct Spillable<T> {
    /// Its size in memory.
    pub bytes: usize,
    place: Place<T>,
}

enum Place<T> {
    Memory { piece: T, _claim: Claim },
    Disk(Extent),
}

impl<T: Encode> Spillable<T> {
    pub fn get(&self) -> Result<Cow<'_, T>> {
        let read = |extent: &Extent| {
            let mut bytes = extent.read()?;
            if self.bytes >= COMPRESSED_FROM {
                bytes = zstd::bulk::decompress(&bytes, self.bytes)?;
            }
            T::take(&mut &bytes[..]).ok_or(io::ErrorKind::InvalidData.into())
        };
        match &self.place {
            Place::Memory { piece, .. } => Ok(Cow::Borrowed(piece)),
            Place::Disk(extent) => read(extent).map(Cow::Owned).map_err(failure),
        }
    }
}
