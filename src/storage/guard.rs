//! The one check of a path that a command writes against every path that it reads or writes.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::file::is_descriptor;
use super::location::{is_url, name, resolve};
use super::watch::{FileId, local_metadata};
use crate::{Error, Result};

/// Who besides its owner may use a new file: nobody who cannot read all that it is made from.
#[derive(Clone, Copy, Default)]
pub struct Access {
    /// Whether some input is closed to users at large.
    is_private: bool,
    /// If so, the group that can read all such inputs.
    group: Option<u32>,
}

impl Access {
    #[cfg(unix)]
    fn narrow(&mut self, input: &Metadata) {
        use std::os::unix::fs::MetadataExt;
        if input.mode() & 0o004 == 0 {
            let group = (input.mode() & 0o040 != 0).then_some(input.gid());
            self.group = group.filter(|_| !self.is_private || self.group == group);
            self.is_private = true;
        }
    }

    #[cfg(not(unix))]
    fn narrow(&mut self, _input: &Metadata) {}

    pub fn of(input: &Path) -> Self {
        let mut access = Self::default();
        local_metadata(input).filter(Metadata::is_file).inspect(|it| access.narrow(it));
        access
    }

    /// The mode bits that a file may have, if it belongs to `group`.
    #[cfg(unix)]
    pub(super) fn mask(self, group: Option<u32>) -> u32 {
        match self.group {
            _ if !self.is_private => 0o777,
            Some(_) if self.group == group => 0o770,
            _ => 0o700,
        }
    }
}

/// All that a command reads.
#[derive(Default)]
pub struct Guard {
    files: BTreeSet<FileId>,
    /// Folders and URLs. A rerun would take anything below them for an input.
    trees: BTreeSet<PathBuf>,
    pub access: Access,
}

impl Guard {
    pub fn new<'a>(sources: impl IntoIterator<Item = &'a Path>) -> Self {
        let mut guard = Self::default();
        sources.into_iter().for_each(|source| guard.add(source));
        guard
    }

    pub fn add(&mut self, source: &Path) {
        match local_metadata(source) {
            Some(file) if file.is_file() => {
                self.files.insert(FileId::of(&file));
                self.access.narrow(&file);
            }
            Some(folder) if folder.is_dir() => drop(self.trees.insert(resolve(source))),
            None if is_url(source) => drop(self.trees.insert(resolve(source))),
            _ => {}
        }
    }

    /// Refuses a path that names one of the files read, under whatever name.
    pub fn check_file(&self, path: &Path) -> Result<()> {
        let is_read = match local_metadata(path) {
            Some(file) => self.files.contains(&FileId::of(&file)),
            None => is_url(path) && self.trees.contains(&resolve(path)),
        };
        if is_read {
            return Err(Error::file(
                name(path),
                "the output is also an input. Choose another name",
            ));
        }
        Ok(())
    }

    /// Refuses a path that is an input, that a rerun would take for one, or that is being written.
    pub fn check(&self, path: &Path) -> Result<()> {
        self.check_file(path)?;
        let resolved = resolve(path);
        if resolved.ancestors().any(|ancestor| self.trees.contains(ancestor)) {
            let problem = "the output is inside the input tree. Put it elsewhere";
            return Err(Error::file(name(path), problem));
        }
        if claims().contains(&resolved) { Err(written_twice(path)) } else { Ok(()) }
    }

    /// Checks an output that the user has named, and keeps every other from taking that name.
    pub fn claim(&self, path: &Path) -> Result<Claim> {
        let existing = local_metadata(path);
        if existing.as_ref().is_some_and(|it| !it.is_file()) || is_descriptor(path) {
            return self.check_file(path).map(|()| Claim(None));
        }
        self.check(path)?;
        // What is printed would go to a file that has lost its name.
        let is_stdout = existing.is_some() && is_stdout(path);
        let resolved = resolve(path);
        if is_stdout || !claims().insert(resolved.clone()) {
            return Err(written_twice(path));
        }
        Ok(Claim(Some(resolved)))
    }
}

/// The name that the guard knows standard input by.
pub const STDIN: &str = "/dev/stdin";
pub const STDOUT: &str = "/dev/stdout";

pub fn is_stdout(path: &Path) -> bool {
    let id = |path: &Path| local_metadata(path).map(|it| FileId::of(&it));
    id(path).is_some_and(|own| Some(own) == id(STDOUT.as_ref()))
}

pub fn written_twice(path: &Path) -> Error {
    Error::file(name(path), "two outputs would share this file. Choose another name for one")
}

/// The outputs that this process has begun and not finished, resolved.
static CLAIMS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn claims() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    CLAIMS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The summaries, reports and other outputs that were opened before a job began, resolved.
pub fn claimed() -> BTreeSet<PathBuf> {
    claims().clone()
}

/// An output's hold on its name. Devices and pipes need none.
#[derive(Default)]
pub struct Claim(Option<PathBuf>);

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.take().map(|path| claims().remove(&path));
    }
}
