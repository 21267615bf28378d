//! Files that appear whole or not at all: written beside their target, synced, then renamed.
//!
//! A target always has the same temporary name, which its writer keeps locked. So two runs cannot
//! write one file, and what a killed run leaves is cleared away by the next.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use same_file::Handle;

/// A file being written. Dropping it leaves the target as it was.
pub struct PendingFile {
    file: Arc<File>,
    /// The temporary name and the target. A device or a pipe is written directly, and has none.
    paths: Option<(PathBuf, PathBuf)>,
}

/// Locks a file, and checks that `path` still names it.
fn claim(file: &File, path: &Path) -> io::Result<()> {
    // On a file system without locks, nothing can be known about other runs.
    let is_taken = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
    if is_taken || Handle::from_path(path).ok() != Some(Handle::from_file(file.try_clone()?)?) {
        return Err(io::Error::other("another run is writing this file"));
    }
    Ok(())
}

impl PendingFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        // A name such as /dev/stdout stands for a file that the shell has opened, perhaps to append.
        let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"]
            .iter()
            .any(|start| path.starts_with(start));
        if let Some(metadata) =
            existing.as_ref().filter(|metadata| is_descriptor || !metadata.is_file())
        {
            let file = File::options().write(true).append(metadata.is_file()).open(path)?;
            return Ok(Self { file: file.into(), paths: None });
        }
        // Replace what a link points to, and not the link.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let name = target.file_name().ok_or(io::ErrorKind::IsADirectory)?;
        let temporary =
            target.with_file_name(OsString::from_iter([".".as_ref(), name, ".sbfc-tmp".as_ref()]));
        if let Ok(stale) = File::options().write(true).open(&temporary) {
            claim(&stale, &temporary)?;
            fs::remove_file(&temporary)?;
        }
        let file = File::create_new(&temporary)?;
        claim(&file, &temporary)?;
        let pending = Self { file: file.into(), paths: Some((temporary, target)) };
        existing.map_or(Ok(()), |metadata| pending.file.set_permissions(metadata.permissions()))?;
        Ok(pending)
    }

    pub fn file(&self) -> &Arc<File> {
        &self.file
    }

    /// Whether it is a new file of our own, which can be written at any offset.
    pub fn is_regular(&self) -> bool {
        self.paths.is_some()
    }

    /// Waits until the contents are on disk. A full disk shows here at the latest.
    pub fn sync(&self) -> io::Result<()> {
        if self.is_regular() { self.file.sync_data() } else { Ok(()) }
    }

    /// Gives the file its name.
    pub fn commit(mut self) -> io::Result<()> {
        if let Some((temporary, target)) = &self.paths {
            fs::rename(temporary, target)?;
        }
        self.paths = None;
        Ok(())
    }
}

impl Drop for PendingFile {
    fn drop(&mut self) {
        if let Some((temporary, _)) = &self.paths {
            let _ = fs::remove_file(temporary);
        }
    }
}

/// Writes at an offset, and starts the bytes on their way to disk so that `sync` has little left.
pub fn write_at(file: &File, pieces: &[bytes::Bytes], start: u64) -> io::Result<()> {
    let mut offset = start;
    for piece in pieces {
        #[cfg(unix)]
        std::os::unix::fs::FileExt::write_all_at(file, piece, offset)?;
        #[cfg(windows)]
        if std::os::windows::fs::FileExt::seek_write(file, piece, offset)? < piece.len() {
            return Err(io::ErrorKind::WriteZero.into());
        }
        offset += piece.len() as u64;
    }
    // Dirty pages cannot be dropped, so on Linux this advice only starts writing them back.
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(
        file,
        start,
        (offset - start).try_into().ok(),
        rustix::fs::Advice::DontNeed,
    );
    Ok(())
}
