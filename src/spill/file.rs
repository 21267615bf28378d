//! The temporary file that takes what memory has no room for.
//!
//! It has no name, so nobody else can open it and it goes with the process, however that ends.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use memmap2::MmapMut;

use crate::Error;

/// Extents start on cache lines, as sections do.
const ALIGNMENT: u64 = 64;

/// `/tmp` is often memory itself, so the folder for large temporary files comes first.
fn folder() -> PathBuf {
    let large = PathBuf::from("/var/tmp");
    if std::env::var_os("TMPDIR").is_none() && large.is_dir() {
        large
    } else {
        std::env::temp_dir()
    }
}

/// Names the folder in a failure to use it.
pub fn failure(cause: io::Error) -> Error {
    Error::io(format_args!(
        "temporary space in {} (TMPDIR names another folder)",
        folder().display()
    ))(cause)
}

/// Pieces of any size, side by side in one file.
pub struct SpillFile(Mutex<File>);

impl SpillFile {
    pub fn create() -> io::Result<Arc<Self>> {
        Ok(Arc::new(Self(tempfile::tempfile_in(folder())?.into())))
    }

    fn file(&self) -> MutexGuard<'_, File> {
        self.0.lock().expect("no worker panicked")
    }

    /// Writes some slices as one extent.
    pub fn append<'a>(
        self: &Arc<Self>,
        slices: impl IntoIterator<Item = &'a [u8]>,
    ) -> io::Result<Extent> {
        let (mut file, mut len) = (self.file(), 0);
        let start = file.seek(SeekFrom::End(0))?.next_multiple_of(ALIGNMENT);
        file.seek(SeekFrom::Start(start))?;
        for slice in slices {
            file.write_all(slice)?;
            len += slice.len();
        }
        Ok(Extent { owner: self.clone(), start, len })
    }
}

/// One piece of the file. Dropping it gives its disk space back.
pub struct Extent {
    owner: Arc<SpillFile>,
    start: u64,
    len: usize,
}

impl Extent {
    pub fn read(&self) -> io::Result<Vec<u8>> {
        let (mut bytes, mut file) = (vec![0; self.len], self.owner.file());
        file.seek(SeekFrom::Start(self.start))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// Maps it for writing. The map must not outlive it.
    pub fn map(&self) -> io::Result<MmapMut> {
        crate::storage::mapping::map_private_file(&self.owner.file(), self.start, self.len)
    }
}

#[cfg(target_os = "linux")]
impl Drop for Extent {
    fn drop(&mut self) {
        use rustix::fs::{FallocateFlags as Flags, fallocate};
        // A file system that cannot do this frees the space when the file is closed.
        let flags = Flags::PUNCH_HOLE | Flags::KEEP_SIZE;
        let _ = fallocate(&*self.owner.file(), flags, self.start, self.len as u64);
    }
}
