//! Notices when another program rewrites a file that is in use, as `cp` does.
//!
//! A file that is replaced by a rename, or removed, has not changed: its map keeps the old contents.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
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

/// A clock that ticks every few milliseconds, and costs next to nothing to read.
fn tick() -> u64 {
    #[cfg(target_os = "linux")]
    let time = rustix::time::clock_gettime(rustix::time::ClockId::MonotonicCoarse);
    #[cfg(target_os = "linux")]
    let time = std::time::Duration::try_from(time).unwrap_or_default();
    #[cfg(not(target_os = "linux"))]
    let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    time.as_secs() * 250 + u64::from(time.subsec_millis() / 4)
}

/// Some files as they were when a run or a model began to use them.
#[derive(Clone, Default)]
pub struct Watch {
    /// One that cannot change under its reader has no stamp.
    files: Arc<[(PathBuf, Option<Stamp>)]>,
    faults: u64,
    /// When `check_often` last found all well.
    checked: Arc<AtomicU64>,
}

impl Watch {
    pub fn new<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        let faults = sigbus::faults();
        let stamped = |path: &Path| {
            let absolute = std::path::absolute(path).ok().filter(|_| !location::is_url(path));
            (absolute.unwrap_or_else(|| path.into()), Stamp::of(path))
        };
        Self { files: paths.into_iter().map(stamped).collect(), faults, checked: Arc::default() }
    }

    /// For files that have been read to the end, and are only remembered as sources.
    pub fn ended(self) -> Self {
        Self { files: self.paths().map(|path| (path.into(), None)).collect(), ..self }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|(path, _)| path.as_path())
    }

    /// Fails if any of the files has changed, or has lost pages.
    pub fn check(&self) -> Result<()> {
        for (path, then) in self.files.iter().filter_map(|(path, then)| Some((path, (*then)?))) {
            let problem = if Stamp::of(path).is_some_and(|now| now.id == then.id && now != then) {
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

    /// Like `check`, but asks the system nothing unless one of the files has lost pages.
    pub fn check_pages(&self) -> Result<()> {
        let has_faulted = |then: Stamp| sigbus::has_faulted(then.id, self.faults);
        let mut stamps = self.files.iter().filter_map(|(_, then)| *then);
        if sigbus::faults() > self.faults && stamps.any(has_faulted) {
            self.check()
        } else {
            Ok(())
        }
    }

    /// For every record or chunk: it asks the system at most once in a few milliseconds.
    #[inline]
    pub fn check_often(&self) -> Result<()> {
        let now = tick();
        if self.checked.load(Ordering::Relaxed) == now {
            return self.check_pages();
        }
        self.check().map(|()| self.checked.store(now, Ordering::Relaxed))
    }
}
