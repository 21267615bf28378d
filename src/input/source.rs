//! Where bytes come from: a file, a URL, a pipe or memory.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use bytes::Bytes;

use super::blocks::Blocks;
use super::folder::{self, PassedOver};
use super::memory::Columns;
use crate::storage::compression::Compression;
use crate::storage::decompress::{self, decompressed};
use crate::storage::guard::STDIN;
use crate::storage::progress::ReadProgress;
use crate::storage::{self, Contents, Stat, location, members, whole};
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

    pub(crate) fn open(&self) -> io::Result<Contents> {
        match self {
            Self::Stdin => Ok(Contents::stdin()),
            Self::Path(path) => storage::open(path),
            Self::Named(_, bytes) => Ok(Contents::bytes(bytes.clone())),
            Self::Columns(_) => Err(io::Error::other("a file is needed here, not columns")),
        }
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
        let contents = self.open()?;
        let (map, whole) = match (&contents, self) {
            (Contents::Mapped(map), _) => (Some(map.clone()), Some(Bytes::from_owner(map.clone()))),
            (_, Self::Named(_, bytes)) => (None, Some(bytes.clone())),
            _ => (None, None),
        };
        let progress = ReadProgress::new(consumed, map, threads);
        let members = |file| members::decompress_members(file, threads, progress.clone());
        if let Some(blocks) = whole.clone().and_then(members) {
            return Ok((blocks, Some(Compression::Gzip)));
        }
        match whole.and_then(|it| decompress::decompress_frames(it, threads, progress.clone())) {
            Some(blocks) => Ok((blocks, Some(Compression::Zstd))),
            None => {
                let object =
                    if let Contents::Remote(it) = &contents { Some(it.clone()) } else { None };
                let mut blocks = progress.count(contents.into_blocks());
                blocks.object = object;
                decompressed(blocks)
            }
        }
    }

    /// The input, if it can be read by ranges: it is no pipe, and is not compressed as a whole.
    #[cfg(feature = "parquet")]
    pub(super) fn ranges(&self, blocks: &Blocks) -> io::Result<Option<super::columnar::Source>> {
        use super::columnar::Source;
        if self.source().is_some_and(location::is_url) {
            return Ok(blocks.object.clone().map(Source::Remote));
        } else if !matches!(self.stat(), Ok(Stat::File { .. })) {
            return Ok(None);
        }
        let source = match (self.open()?, self) {
            (Contents::Mapped(map), _) => Source::Mapped(map),
            (_, Self::Named(_, bytes)) => Source::Memory(bytes.clone()),
            _ => return Ok(None),
        };
        let mut head = Blocks::from_bytes(source.read(0..source.len().min(64))?);
        Ok(decompress::detect(&mut head)?.is_none().then_some(source))
    }

    /// All of a file that sbfc stored, decompressed, or else only the start of whatever this is.
    pub(crate) fn read_stored(&self) -> io::Result<Bytes> {
        whole::read(self.open()?, &[whole::SBFC])
    }

    #[cfg(test)]
    pub(crate) fn read_whole(&self) -> io::Result<Bytes> {
        whole::read(self.open()?, &[b""])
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
