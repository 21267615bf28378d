//! Notices when another program rewrites a file that is in use, as `cp` does.
//!
//! A file that is replaced by a rename, or removed, has not changed: its map keeps the old contents.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::{location, sigbus};
use crate::{Error, Result};

/// The same for all the names of one file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileId(pub(super) u64);

impl FileId {
    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let identity = {
            use std::os::unix::fs::MetadataExt;
            (metadata.dev(), metadata.ino())
        };
        #[cfg(not(unix))]
        let identity = (metadata.created().ok(), metadata.modified().ok(), metadata.len());
        Self(std::hash::BuildHasher::hash_one(
            &std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::new(),
            identity,
        ))
    }
}

/// What any write to a file changes, and which file that is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub id: FileId,
    pub len: u64,
    pub modified: Option<SystemTime>,
}

impl Stamp {
    /// `None` for anything but a regular file on a disk.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = local_metadata(path).filter(Metadata::is_file)?;
        Some(Self {
            id: FileId::of(&metadata),
            len: metadata.len(),
            modified: metadata.modified().ok(),
        })
    }
}

pub(super) fn local_metadata(path: &Path) -> Option<Metadata> {
    if location::is_url(path) { None } else { path.metadata().ok() }
}

/// Some files as they were when a run or a model began to use them.
#[derive(Clone, Default)]
pub struct Watch {
    files: Arc<[(PathBuf, Stamp)]>,
    faults: u64,
    has_ended: bool,
}

impl Watch {
    pub fn new<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        let faults = sigbus::faults();
        let stamped = |path| Some((Stamp::of(path)?, std::path::absolute(path).ok()?));
        let files = paths.into_iter().filter_map(stamped).map(|(stamp, path)| (path, stamp));
        Self { files: files.collect(), faults, has_ended: false }
    }

    /// For files that have been read to the end, and are only remembered as sources.
    pub fn ended(self) -> Self {
        Self { has_ended: true, ..self }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|(path, _)| path.as_path())
    }

    /// Fails if any of the files has changed, or has lost pages.
    pub fn check(&self) -> Result<()> {
        for (path, then) in self.files.iter().filter(|_| !self.has_ended) {
            let problem = if Stamp::of(path).is_some_and(|now| now.id == then.id && now != *then) {
                "the file changed while it was in use. Run again once it is complete, and replace \
                 a file that is in use with mv, not cp"
            } else if sigbus::has_faulted(then.id, self.faults) {
                "the file was cut short while it was in use, or its disk failed"
            } else {
                continue;
            };
            return Err(Error::io(path.display())(io::Error::other(problem)));
        }
        Ok(())
    }

    /// Like `check`, but asks the system nothing unless some map has lost pages.
    pub fn check_quickly(&self) -> Result<()> {
        if sigbus::faults() > self.faults { self.check() } else { Ok(()) }
    }
}
