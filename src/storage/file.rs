//! Files that appear whole or not at all: written beside their target, synced, then renamed.
//!
//! A target always has the same temporary name, which its writer keeps locked. So two runs cannot
//! write one file, and what a killed run leaves is cleared away by the next. Bytes are written in
//! order, as mounted object stores require.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use super::Pending;
use super::guard::{Access, is_stdout};
use super::watch::{FileId, Stamp, local_metadata};
use crate::run::ahead::{Ahead, Helpers};
use crate::run::timing::{Stage, within};

/// A file is written in runs of about this many bytes.
const WRITE_BYTES: usize = 1 << 20;
/// The runs that may wait for the helper.
const WRITES_AHEAD: usize = 4;
const SUFFIX: &str = ".sbfc-tmp";
/// Leaves room for the rest of a temporary name in the 255 bytes that file systems allow.
const LONGEST_KEPT_NAME: usize = 200;

enum Target {
    /// A device or a pipe, which is written directly.
    Stream {
        is_stdout: bool,
    },
    Renamed {
        temporary: PathBuf,
        target: PathBuf,
    },
}

pub struct PendingFile {
    /// Once it is closed, how it was left.
    file: Result<Arc<File>, Option<Stamp>>,
    target: Target,
    waiting: Vec<Bytes>,
    /// How many bytes have been handed on, and how many given.
    written: u64,
    len: u64,
    writes: Ahead<io::Result<()>>,
}

fn taken() -> io::Error {
    io::Error::other("another run is writing this file")
}

/// Locks a file, and checks that `path` still names it.
fn lock(file: &File, path: &Path) -> io::Result<()> {
    // On a file system without locks, nothing can be known about other runs.
    let is_taken = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
    let named = local_metadata(path).map(|it| FileId::of(&it));
    if is_taken || named != Some(FileId::of(&file.metadata()?)) { Err(taken()) } else { Ok(()) }
}

/// A name such as /dev/stdout stands for a file that the shell has opened, perhaps to append.
pub(super) fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|start| path.starts_with(start))
}

fn temporary_name(name: &OsStr) -> OsString {
    if name.len() <= LONGEST_KEPT_NAME {
        return OsString::from_iter([".".as_ref(), name, SUFFIX.as_ref()]);
    }
    format!(".{:032x}{SUFFIX}", twox_hash::XxHash3_128::oneshot(name.as_encoded_bytes())).into()
}

pub fn is_temporary(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(SUFFIX.as_bytes())
}

/// Removes a temporary file, unless a run is still writing it.
pub fn remove_abandoned(temporary: &Path) -> io::Result<()> {
    // NFS locks only what is open for writing, and mounted stores open old files only to read.
    match File::options().write(true).open(temporary).or_else(|_| File::open(temporary)) {
        Ok(file) => lock(&file, temporary).and_then(|()| fs::remove_file(temporary)),
        Err(_) => Ok(()),
    }
}

/// A new file with the mode of the one that it will replace, or else the usual one, within `access`.
#[cfg(unix)]
fn create_new(path: &Path, replaced: Option<&fs::Metadata>, access: Access) -> io::Result<File> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
    let create = |mode| File::options().write(true).create_new(true).mode(mode).open(path);
    let wanted = replaced.map_or(0o666, MetadataExt::mode);
    // Which group a new file gets is the folder's choice, if its set-group-ID bit is on.
    let folder = path.parent().and_then(local_metadata).filter(|it| it.mode() & 0o2000 != 0);
    let group = folder.map_or(rustix::process::getegid().as_raw(), |folder| folder.gid());
    let file = create(wanted & access.mask(Some(group)))?;
    let made = file.metadata()?;
    let mode = replaced.unwrap_or(&made).mode() & access.mask(Some(made.gid()));
    if made.mode() & 0o777 != mode {
        // Some file systems have no modes to set.
        let _ = file.set_permissions(fs::Permissions::from_mode(mode));
    }
    Ok(file)
}

#[cfg(not(unix))]
fn create_new(path: &Path, _: Option<&fs::Metadata>, _: Access) -> io::Result<File> {
    File::create_new(path)
}

/// Appends, and starts the bytes on their way to disk so that `sync` has little left.
fn append(mut file: &File, pieces: &[Bytes], _range: std::ops::Range<u64>) -> io::Result<()> {
    pieces.iter().try_for_each(|piece| file.write_all(piece))?;
    // Dirty pages cannot be dropped, so on Linux this advice only starts writing them back.
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(
        file,
        _range.start,
        (_range.end - _range.start).try_into().ok(),
        rustix::fs::Advice::DontNeed,
    );
    Ok(())
}

impl PendingFile {
    fn new(file: File, target: Target) -> Self {
        let (file, writes) = (Ok(file.into()), Ahead::new(1));
        Self { file, target, waiting: Vec::new(), written: 0, len: 0, writes }
    }

    pub fn create(path: &Path, access: Access) -> io::Result<Self> {
        let existing = local_metadata(path);
        if let Some(metadata) = existing.as_ref().filter(|it| is_descriptor(path) || !it.is_file())
        {
            let file = File::options().write(true).append(metadata.is_file()).open(path)?;
            return Ok(Self::new(file, Target::Stream { is_stdout: is_stdout(path) }));
        }
        // Replace what a link points to, and not the link.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let name = target.file_name().filter(|_| !super::location::ends_with_slash(path));
        let temporary =
            target.with_file_name(temporary_name(name.ok_or(io::ErrorKind::IsADirectory)?));
        target.parent().map_or(Ok(()), fs::create_dir_all)?;
        remove_abandoned(&temporary)?;
        let file = create_new(&temporary, existing.as_ref(), access)?;
        lock(&file, &temporary)?;
        Ok(Self::new(file, Target::Renamed { temporary, target }))
    }

    fn file(&self) -> &Arc<File> {
        self.file.as_ref().ok().expect("only a completed file is closed")
    }

    fn start_write(&mut self) -> io::Result<()> {
        if self.written < self.len {
            let (file, pieces) = (self.file().clone(), std::mem::take(&mut self.waiting));
            let range = std::mem::replace(&mut self.written, self.len)..self.len;
            self.writes.push(move || within(Stage::Write, || append(&file, &pieces, range)));
        }
        self.writes.pop_if_full().unwrap_or(Ok(()))
    }

    /// A closed file has no lock, so another run may have put its own in its place.
    fn is_ours(&self, temporary: &Path) -> bool {
        self.file.as_ref().err().is_none_or(|left| *left == Stamp::of(temporary))
    }
}

impl Pending for PendingFile {
    fn write_behind(&mut self) {
        self.writes = Ahead::on(Helpers::new(1), WRITES_AHEAD);
    }

    fn write(&mut self, bytes: Bytes) -> io::Result<()> {
        if let Target::Stream { is_stdout } = self.target {
            let outcome = within(Stage::Write, || self.file().as_ref().write_all(&bytes));
            // Only the reader of standard output may leave early without that being a failure.
            return outcome.map_err(|error| match error.kind() {
                io::ErrorKind::BrokenPipe if !is_stdout => {
                    io::Error::other("the program that reads this pipe ended before the output did")
                }
                _ => error,
            });
        }
        self.len += bytes.len() as u64;
        self.waiting.push(bytes);
        if self.len - self.written >= WRITE_BYTES as u64 { self.start_write() } else { Ok(()) }
    }

    fn complete(&mut self) -> io::Result<()> {
        self.start_write()?;
        std::iter::from_fn(|| self.writes.pop()).collect()
    }

    fn sync(&mut self) -> io::Result<()> {
        match (&self.file, &self.target) {
            (Ok(file), Target::Renamed { .. }) => file.sync_data(),
            _ => Ok(()),
        }
    }

    fn close(&mut self) -> io::Result<()> {
        self.sync()?;
        if let (Ok(_), Target::Renamed { temporary, .. }) = (&self.file, &self.target) {
            // Closing can set a file's time, so it comes first.
            self.file = Err(None);
            self.file = Err(Stamp::of(temporary));
        }
        Ok(())
    }

    fn commit(mut self: Box<Self>) -> io::Result<()> {
        let Target::Renamed { temporary, target } = &self.target else { return Ok(()) };
        let (temporary, target) = (temporary.clone(), target.clone());
        if !self.is_ours(&temporary) {
            return Err(taken());
        }
        match fs::rename(&temporary, &target) {
            // A mounted object store has no rename, but shows a file only once it is closed.
            Err(error) if error.kind() == io::ErrorKind::Unsupported => {
                self.close()?;
                let mut copy = File::create(&target)?;
                io::copy(&mut File::open(&temporary)?, &mut copy).and_then(|_| copy.sync_data())
            }
            renamed => renamed.map(|()| self.target = Target::Stream { is_stdout: false }),
        }
    }
}

impl Drop for PendingFile {
    fn drop(&mut self) {
        if let Target::Renamed { temporary, .. } = &self.target
            && self.is_ours(temporary)
        {
            let _ = fs::remove_file(temporary);
        }
    }
}
