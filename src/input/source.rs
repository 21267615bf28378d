//! Where bytes come from: a file, a URL, a pipe or memory.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use bytes::Bytes;

use super::blocks::Blocks;
use super::decompress;
use super::folder::{self, PassedOver};
use super::memory::Columns;
use super::odometer::Odometer;
use crate::run::timing::Stage;
use crate::storage::compression::Compression;
use crate::storage::guard::STDIN;
use crate::storage::mapping::{self, Mapped};
use crate::storage::{self, Contents, Stat, location};
use crate::{Error, Result};

/// A source of records, compressed or not.
#[derive(Clone, Debug)]
pub enum Input {
    /// Standard input.
    Stdin,
    /// A file, which is mapped, a named pipe, or a URL such as `s3://bucket/key`.
    Path(PathBuf),
    /// Bytes that are already in memory, and what to call them in messages.
    Named(String, Bytes),
    /// Records that need no parsing. They cannot be tagged, as they have no format to be written in.
    Columns(Columns),
}

enum Opened {
    /// The bytes, and their map if they are a file's.
    Whole(Bytes, Option<Mapped>),
    Stream(Blocks),
}

impl Input {
    /// The input that a command-line argument names: `-` is standard input.
    pub fn from_argument(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        if path == Path::new("-") { Self::Stdin } else { Self::Path(path) }
    }

    /// The input itself or, for a folder, the files of records in its tree.
    pub fn expand(self) -> Result<Vec<Self>> {
        Ok(Self::expand_all(vec![self])?.0)
    }

    /// The inputs with each folder replaced by its files of records, and what else those hold.
    pub fn expand_all(inputs: Vec<Self>) -> Result<(Vec<Self>, Vec<PassedOver>)> {
        let (mut files, mut passed_over) = (Vec::new(), Vec::new());
        // A missing file is reported when it is opened.
        let stats = Self::each(&inputs, |input| storage::if_present(input.stat()))?;
        for (input, stat) in inputs.into_iter().zip(stats) {
            let (Self::Path(folder), Some(Stat::Folder)) = (&input, stat) else {
                files.push(input);
                continue;
            };
            let listing = folder::list(folder)?;
            files.extend(listing.shards.iter().map(|(within, _)| Self::Path(folder.join(within))));
            passed_over.extend(listing.passed_over);
        }
        Ok((files, passed_over))
    }

    /// Bytes in memory.
    pub fn bytes(bytes: impl Into<Bytes>) -> Self {
        Self::Named("memory".into(), bytes.into())
    }

    /// The file or the URL that it reads, if any.
    pub(crate) fn source(&self) -> Option<&Path> {
        match self {
            Self::Stdin => Some(STDIN.as_ref()),
            Self::Path(path) => Some(path),
            Self::Named(..) | Self::Columns(_) => None,
        }
    }

    /// Asks something of each input, and of many at once where a server answers.
    pub(crate) fn each<T: Send>(
        inputs: &[Self],
        ask: impl Fn(&Self) -> Result<T> + Send + Sync,
    ) -> Result<Vec<T>> {
        let threads = inputs.iter().filter_map(Self::source).map(storage::concurrency).max();
        storage::overlapped(inputs.iter().collect(), threads.unwrap_or(1), ask)
    }

    pub(crate) fn stat(&self) -> Result<Stat> {
        let len = match self {
            Self::Stdin => return Ok(Stat::Stream),
            Self::Path(path) => return storage::stat(path),
            Self::Named(_, bytes) => bytes.len(),
            Self::Columns(columns) => columns.bytes(),
        };
        Ok(Stat::File { len: len as u64, version: None })
    }

    /// The stored size, unless the input is a pipe. Fails if the input does not exist.
    pub fn stored_len(&self) -> Result<Option<u64>> {
        match self.stat()? {
            Stat::Folder => Err(Error::file(self, "this is a folder. Name the files in it")),
            stat => Ok(stat.file_len()),
        }
    }

    fn open(&self) -> io::Result<Opened> {
        let contents = match self {
            Self::Stdin => Contents::stdin(),
            Self::Path(path) => storage::open(path)?,
            Self::Named(_, bytes) => return Ok(Opened::Whole(bytes.clone(), None)),
            Self::Columns(_) => return Err(io::Error::other("a file is needed here, not columns")),
        };
        Ok(match contents {
            Contents::Mapped(map) => Opened::Whole(Bytes::from_owner(map.clone()), Some(map)),
            Contents::Stream(stream) => Opened::Stream(Blocks::from_reader(Stage::Read, stream)),
            Contents::Remote(object) => Opened::Stream(Blocks::new(object.pieces())),
        })
    }

    /// The decompressed contents. `consumed` counts the stored bytes as they are taken.
    pub(crate) fn blocks(&self, threads: usize, consumed: Arc<AtomicU64>) -> io::Result<Blocks> {
        Ok(self.blocks_and_compression(threads, consumed)?.0)
    }

    /// The same, and how they were compressed.
    pub(crate) fn blocks_and_compression(
        &self,
        threads: usize,
        consumed: Arc<AtomicU64>,
    ) -> io::Result<(Blocks, Option<Compression>)> {
        match self.open()? {
            Opened::Whole(bytes, map) => {
                let odometer = Odometer::new(consumed, map, threads);
                match decompress::decompress_frames(bytes.clone(), threads, odometer.clone()) {
                    Some(blocks) => Ok((blocks, Some(Compression::Zstd))),
                    None => decompressed(odometer.count(Blocks::from_bytes(bytes))),
                }
            }
            Opened::Stream(blocks) => {
                decompressed(Odometer::new(consumed, None, threads).count(blocks))
            }
        }
    }

    /// The input, if it can be read by ranges: it is no pipe, and is not compressed as a whole.
    #[cfg(feature = "parquet")]
    pub(super) fn ranges(&self) -> io::Result<Option<super::columnar::Source>> {
        use super::columnar::Source;
        if !matches!(self.stat(), Ok(Stat::File { .. })) {
            return Ok(None);
        }
        let source = match self.open()? {
            Opened::Whole(_, Some(map)) => Source::Mapped(map),
            Opened::Whole(bytes, None) => Source::Memory(bytes),
            Opened::Stream(_) => return Ok(None),
        };
        let mut head = Blocks::from_bytes(source.read(0..source.len().min(64))?);
        Ok(decompress::detect(&mut head)?.is_none().then_some(source))
    }

    /// All of the decompressed contents, on a page boundary. A plain file is only mapped.
    pub(crate) fn read_whole(&self) -> io::Result<Bytes> {
        let blocks = match self.open()? {
            Opened::Whole(bytes, map) => {
                let mut blocks = Blocks::from_bytes(bytes.clone());
                if map.is_some() && decompress::detect(&mut blocks)?.is_none() {
                    return Ok(bytes);
                }
                blocks
            }
            Opened::Stream(blocks) => blocks,
        };
        mapping::aligned_copy(&decompressed(blocks)?.0.collect::<io::Result<Vec<_>>>()?)
    }
}

fn decompressed(mut blocks: Blocks) -> io::Result<(Blocks, Option<Compression>)> {
    match decompress::detect(&mut blocks)? {
        Some(compression) => Ok((decompress::decompress(blocks, compression)?, Some(compression))),
        None => Ok((blocks, None)),
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("stdin"),
            Self::Path(path) => location::public(path).display().fmt(f),
            Self::Named(name, _) => f.write_str(name),
            Self::Columns(columns) => columns.fmt(f),
        }
    }
}
