//! Where bytes come from: a mapped file, a pipe or memory.

use std::fmt;
use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use bytes::Bytes;
use same_file::Handle;

use super::blocks::Blocks;
use super::decompress;
use super::memory::Columns;
use super::odometer::Odometer;
use crate::run::timing::Stage;
use crate::storage::mapping::{self, Mapped};
use crate::{Error, Result};

/// A source of records, compressed or not.
#[derive(Clone, Debug)]
pub enum Input {
    /// Standard input.
    Stdin,
    /// A file, which is mapped, or a named pipe.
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
        match &self {
            Self::Path(folder) if folder.is_dir() => Ok(super::folder::list(folder)?
                .shards
                .iter()
                .map(|shard| Self::Path(folder.join(shard)))
                .collect()),
            _ => Ok(vec![self]),
        }
    }

    /// Bytes in memory.
    pub fn bytes(bytes: impl Into<Bytes>) -> Self {
        Self::Named("memory".into(), bytes.into())
    }

    /// The stored size, unless the input is a pipe. Fails if the input does not exist.
    pub fn stored_len(&self) -> Result<Option<u64>> {
        Ok(match self {
            Self::Stdin => None,
            Self::Path(path) => {
                let metadata = path.metadata().map_err(Error::io(self))?;
                if metadata.is_dir() {
                    return Err(Error::file(self, "this is a folder. Name the files in it"));
                }
                metadata.is_file().then_some(metadata.len())
            }
            Self::Named(_, bytes) => Some(bytes.len() as u64),
            Self::Columns(columns) => Some(columns.bytes() as u64),
        })
    }

    /// Whether this input is that open file, under whatever name.
    pub(crate) fn is_file(&self, file: &Handle) -> bool {
        let own = match self {
            Self::Stdin => Handle::stdin(),
            Self::Path(path) if path.is_file() => Handle::from_path(path),
            Self::Path(_) | Self::Named(..) | Self::Columns(_) => return false,
        };
        own.is_ok_and(|own| own == *file)
    }

    fn open(&self) -> io::Result<Opened> {
        Ok(match self {
            Self::Stdin => {
                widen_pipe(io::stdin());
                Opened::Stream(Blocks::from_reader(Stage::Read, io::stdin()))
            }
            Self::Path(path) => {
                let file = File::open(path)?;
                // Files that the kernel makes up as they are read claim to be empty.
                let mappable = |metadata: Metadata| metadata.is_file() && metadata.len() > 0;
                if mappable(file.metadata()?) {
                    let map = Mapped::new(&file)?;
                    Opened::Whole(Bytes::from_owner(map.clone()), Some(map))
                } else {
                    widen_pipe(&file);
                    Opened::Stream(Blocks::from_reader(Stage::Read, file))
                }
            }
            Self::Named(_, bytes) => Opened::Whole(bytes.clone(), None),
            Self::Columns(_) => return Err(io::Error::other("a file is needed here, not columns")),
        })
    }

    /// The decompressed contents. `consumed` counts the stored bytes as they are taken.
    pub(crate) fn blocks(&self, threads: usize, consumed: Arc<AtomicU64>) -> io::Result<Blocks> {
        match self.open()? {
            Opened::Whole(bytes, map) => {
                let odometer = Odometer::new(consumed, map, threads);
                decompress::decompress_frames(bytes.clone(), threads, odometer.clone())
                    .map_or_else(|| decompressed(odometer.count(Blocks::from_bytes(bytes))), Ok)
            }
            Opened::Stream(blocks) => {
                decompressed(Odometer::new(consumed, None, threads).count(blocks))
            }
        }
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
        mapping::aligned_copy(&decompressed(blocks)?.collect::<io::Result<Vec<_>>>()?)
    }
}

fn decompressed(mut blocks: Blocks) -> io::Result<Blocks> {
    match decompress::detect(&mut blocks)? {
        Some(compression) => decompress::decompress(blocks, compression),
        None => Ok(blocks),
    }
}

/// Lets a fast producer get ahead, so that reads return whole blocks. Harmless if it fails.
#[cfg(target_os = "linux")]
fn widen_pipe(pipe: impl std::os::fd::AsFd) {
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, 2 * super::blocks::BLOCK_BYTES);
}

#[cfg(not(target_os = "linux"))]
fn widen_pipe<T>(_pipe: T) {}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("stdin"),
            Self::Path(path) => path.display().fmt(f),
            Self::Named(name, _) => f.write_str(name),
            Self::Columns(columns) => columns.fmt(f),
        }
    }
}
