//! Files that appear whole or not at all: written beside their target, synced, then renamed.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A file being written. Dropping it leaves the target as it was.
pub enum PendingFile {
    Beside {
        temporary: NamedTempFile,
        target: PathBuf,
    },
    /// A device or a pipe, which cannot be replaced.
    Direct(File),
}

impl PendingFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return File::options().write(true).open(path).map(Self::Direct);
        }
        // Replace what a link points to, and not the link.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let (Some(folder), Some(name)) = (target.parent(), target.file_name()) else {
            return Err(io::ErrorKind::IsADirectory.into());
        };
        let mut prefix = OsString::from(".");
        prefix.push(name);
        prefix.push(".");
        // Created like any other file, so that the umask decides who may read it.
        let temporary = tempfile::Builder::new()
            .prefix(&prefix)
            .suffix(".tmp")
            .make_in(folder, |path| File::create_new(path))?;
        if let Some(metadata) = existing {
            temporary.as_file().set_permissions(metadata.permissions())?;
        }
        Ok(Self::Beside { temporary, target })
    }

    fn file(&self) -> &File {
        match self {
            Self::Beside { temporary, .. } => temporary.as_file(),
            Self::Direct(file) => file,
        }
    }

    pub fn commit(self) -> io::Result<()> {
        if let Self::Beside { temporary, target } = self {
            temporary.as_file().sync_data()?;
            temporary.persist(target)?;
        }
        Ok(())
    }
}

impl Write for PendingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
