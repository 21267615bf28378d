//! The only code that lists, opens and commits files, on a disk or behind a URL.
//!
//! A URL is carried in a `Path` like any other name, so callers join and compare the two alike.

pub mod blocks;
pub mod compression;
pub mod decompress;
mod file;
pub mod guard;
mod local;
pub mod location;
pub mod mapping;
pub mod members;
pub mod progress;
#[cfg(feature = "cloud")]
mod remote;
mod sigbus;
pub mod watch;
pub mod whole;

use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use rayon::prelude::*;

use self::blocks::Blocks;
pub use self::file::{is_temporary, remove_abandoned};
use self::guard::Access;
pub use self::local::read_ends;
use self::location::Url;
use self::mapping::Mapped;
use crate::run::timing::Stage;
use crate::{Error, Result};

/// About how much of a stream is looked at to work out its format and fields.
pub const HEAD_BYTES: usize = 1 << 20;

/// How many small requests to a server are made at once.
const CONCURRENT_REQUESTS: usize = 32;

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stat {
    File {
        len: u64,
        /// A hash of what a server gives to tell one version of an object from the next.
        version: Option<u64>,
    },
    Folder,
    /// A pipe or a device, which has no length and can be read only once.
    Stream,
}

impl Stat {
    pub fn file_len(self) -> Option<u64> {
        if let Self::File { len, .. } = self { Some(len) } else { None }
    }
}

/// Paths within a folder, and what they stand for.
pub type Entries = Vec<(PathBuf, Stat)>;

/// Bytes in order, in pieces of any size.
pub type Pieces = Box<dyn Iterator<Item = io::Result<Bytes>> + Send>;

/// An open file.
#[cfg_attr(not(feature = "cloud"), allow(dead_code))]
pub enum Contents {
    Mapped(Mapped),
    Stream(Box<dyn Read + Send>),
    Remote(Arc<dyn Object>),
    /// From memory, or from a server that sends only whole files.
    Pieces(Pieces),
}

impl Contents {
    pub fn bytes(bytes: Bytes) -> Self {
        Self::Pieces(Box::new(std::iter::once(Ok(bytes))))
    }

    /// The stored bytes, in order.
    pub fn into_blocks(self) -> Blocks {
        match self {
            Self::Mapped(map) => Blocks::from_bytes(Bytes::from_owner(map)),
            Self::Stream(stream) => Blocks::from_reader(Stage::Read, stream),
            Self::Remote(object) => Self::Pieces(object.pieces(0..object.len())).into_blocks(),
            Self::Pieces(pieces) => Blocks::new(pieces.flat_map(|piece| match piece {
                Ok(bytes) => Blocks::from_bytes(bytes),
                Err(error) => Blocks::new(std::iter::once(Err(error))),
            })),
        }
    }
}

/// One version of a file on a server. Reading fails once another has taken its place.
pub trait Object: Send + Sync {
    fn len(&self) -> u64;

    /// A range within it, with requests made ahead of the reader.
    fn pieces(&self, range: Range<u64>) -> Pieces;
}

/// A file of the hub in the cache that the hub's own client keeps.
#[cfg_attr(not(feature = "cloud"), allow(dead_code))]
pub struct Cached {
    pub file: PathBuf,
    /// Where to keep what is made from these contents, once an extension is added.
    pub derived: PathBuf,
    /// Waits for any other process that is making that, and holds off others while the file lives.
    pub lock: Box<dyn Fn() -> Option<std::fs::File>>,
}

/// A file being written from start to end. Dropping it leaves the target as it was.
pub trait Pending: Send {
    /// Lets a helper thread write, so that the caller need not wait.
    fn write_behind(&mut self) {}

    fn write(&mut self, bytes: Bytes) -> io::Result<()>;

    /// Sends what is left on its way.
    fn complete(&mut self) -> io::Result<()>;

    /// Waits until a completed file is stored. A full disk shows here at the latest.
    fn sync(&mut self) -> io::Result<()>;

    /// Syncs a completed file that may wait long for its name, and gives back what it holds.
    fn close(&mut self) -> io::Result<()>;

    /// Gives a completed file its name.
    fn commit(self: Box<Self>) -> io::Result<()>;
}

impl dyn Pending {
    /// Writes all of the file, and commits it.
    fn fill(
        mut self: Box<Self>,
        mut pieces: impl Iterator<Item = io::Result<Bytes>>,
    ) -> io::Result<()> {
        pieces.try_for_each(|piece| self.write(piece?))?;
        self.complete().and_then(|()| self.sync()).and_then(|()| self.commit())
    }
}

/// One kind of place where files are kept.
trait Store {
    fn stat(&self, path: &Path) -> io::Result<Stat>;

    /// The files of a tree, in any order. It need not enter folders that `enters` rejects.
    fn list(&self, folder: &Path, enters: &dyn Fn(&Path) -> bool) -> io::Result<Entries>;

    fn open(&self, path: &Path) -> io::Result<Contents>;

    fn create(&self, _path: &Path, _access: Access) -> io::Result<Box<dyn Pending>> {
        Err(read_only())
    }

    /// Fails now if committing a file of this name would, where `create` cannot tell.
    fn check_writable(&self, _path: &Path) -> io::Result<()> {
        Ok(())
    }

    /// Fails if files cannot be made below this name, as far as that shows with no request.
    fn check_folder(&self, _path: &Path) -> io::Result<()> {
        Err(read_only())
    }

    fn remove(&self, _path: &Path) -> io::Result<()> {
        Err(read_only())
    }
}

fn read_only() -> io::Error {
    io::Error::other("this kind of URL can only be read. Write to a file, s3://, gs:// or az://")
}

fn store(path: &Path) -> io::Result<&'static dyn Store> {
    match Url::of(path) {
        None => Ok(&local::Disk),
        #[cfg(feature = "cloud")]
        Some(url) => remote::store(url),
        #[cfg(not(feature = "cloud"))]
        Some(_) => Err(io::Error::other("this build of sbfc lacks the `cloud` feature, for URLs")),
    }
}

fn on<T>(path: &Path, step: impl FnOnce(&dyn Store) -> io::Result<T>) -> Result<T> {
    store(path).and_then(step).map_err(|cause| Error::io(location::name(path))(cause))
}

/// Turns the error for a missing file into `None`.
pub fn if_present<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::Io { cause, .. }) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub fn stat(path: &Path) -> Result<Stat> {
    on(path, |store| store.stat(path))
}

/// Whether there is a file that can be read more than once.
pub fn is_file(path: &Path) -> bool {
    matches!(stat(path), Ok(Stat::File { .. }))
}

/// The files of a tree, in order. A folder that `enters` rejects is listed in place of its files.
pub fn list(folder: &Path, enters: impl Fn(&Path) -> bool) -> Result<Entries> {
    let mut entries = on(folder, |store| store.list(folder, &enters))?;
    for entry in &mut entries {
        let above = entry.0.ancestors().skip(1).filter(|above| above.file_name().is_some());
        if let Some(outermost) = above.filter(|above| !enters(above)).last() {
            *entry = (outermost.into(), Stat::Folder);
        }
    }
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    entries.dedup();
    Ok(entries)
}

pub fn open(path: &Path) -> io::Result<Contents> {
    store(path)?.open(path)
}

/// Brings a model's file on the hub into the cache. `None` for any other name.
pub fn cached(path: &Path) -> Result<Option<Cached>> {
    #[cfg(feature = "cloud")]
    return on(path, |_| remote::cached(path));
    #[cfg(not(feature = "cloud"))]
    on(path, |_| Ok(None))
}

/// The stored bytes of a small file.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    on(path, |store| store.open(path)?.into_blocks().read_to_end(&mut bytes))?;
    Ok(bytes)
}

/// Starts a file, and the folders above it.
pub fn create(path: &Path, access: Access) -> Result<Box<dyn Pending>> {
    on(path, |store| store.create(path, access))
}

/// Writes a whole file as it is given.
pub fn write(path: &Path, pieces: Vec<Bytes>) -> Result<()> {
    on(path, |store| store.create(path, Access::default())?.fill(pieces.into_iter().map(Ok)))
}

pub fn check_writable(path: &Path) -> Result<()> {
    on(path, |store| store.check_writable(path))
}

pub fn check_folder(path: &Path) -> Result<()> {
    on(path, |store| store.check_folder(path))
}

/// Removes a file, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    if_present(on(path, |store| store.remove(path))).map(drop)
}

/// Maps `items` in order, `threads` at a time, where each step mostly waits for storage.
pub fn overlapped<T: Send, R: Send>(
    items: Vec<T>,
    threads: usize,
    step: impl Fn(T) -> Result<R> + Send + Sync,
) -> Result<Vec<R>> {
    let threads = threads.min(items.len());
    if threads <= 1 {
        return items.into_iter().map(step).collect();
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.map_err(|error| Error::Data(format!("cannot start threads: {error}")))?;
    pool.install(|| items.into_par_iter().with_max_len(1).map(step).collect())
}

/// How many threads suit `overlapped` steps that each make a small request near this path.
pub fn concurrency(path: &Path) -> usize {
    if location::is_url(path) { CONCURRENT_REQUESTS } else { 1 }
}

/// How many files a job may hold open, which leaves the rest of the process as many.
pub fn open_file_budget() -> usize {
    #[cfg(unix)]
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    #[cfg(not(unix))]
    let limit = None::<u64>;
    limit.unwrap_or(u64::MAX).min(4096) as usize / 2
}
