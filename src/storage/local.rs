//! Files on a disk, or on anything mounted as one.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::file::PendingFile;
use super::guard::Access;
use super::mapping::Mapped;
use super::{Contents, Entries, Pending, Stat, Store};

/// Room for two blocks.
const PIPE_BYTES: usize = 1 << 20;

pub struct Disk;

fn stat_of(metadata: &Metadata) -> Stat {
    match metadata.file_type() {
        kind if kind.is_dir() => Stat::Folder,
        kind if kind.is_file() => Stat::File { len: metadata.len(), version: None },
        _ => Stat::Stream,
    }
}

/// Lets a fast producer get ahead, so that reads return whole blocks. Harmless if it fails.
#[cfg(target_os = "linux")]
fn widened(pipe: impl Read + Send + std::os::fd::AsFd + 'static) -> Contents {
    let _ = rustix::pipe::fcntl_setpipe_size(&pipe, PIPE_BYTES);
    Contents::Stream(Box::new(pipe))
}

#[cfg(not(target_os = "linux"))]
fn widened(pipe: impl Read + Send + 'static) -> Contents {
    Contents::Stream(Box::new(pipe))
}

impl Contents {
    pub fn stdin() -> Self {
        widened(io::stdin())
    }
}

/// Up to `len` bytes from the start of a file, and as many from its end.
pub fn read_ends(path: &Path, len: u64) -> io::Result<Vec<u8>> {
    let (mut file, mut ends) = (File::open(path)?, Vec::new());
    for start in [0, file.metadata()?.len().saturating_sub(len)] {
        file.seek(SeekFrom::Start(start))?;
        (&file).take(len).read_to_end(&mut ends)?;
    }
    Ok(ends)
}

impl Store for Disk {
    fn stat(&self, path: &Path) -> io::Result<Stat> {
        Ok(stat_of(&path.metadata()?))
    }

    fn list(&self, folder: &Path, enters: &dyn Fn(&Path) -> bool) -> io::Result<Entries> {
        folder.metadata()?;
        let mut entries = Entries::new();
        let mut walk = walkdir::WalkDir::new(folder).min_depth(1).follow_links(true).into_iter();
        while let Some(entry) = walk.next() {
            let (path, is_entered) = match &entry {
                Ok(entry) => (entry.path(), entry.file_type().is_dir()),
                Err(error) => (error.path().unwrap_or(folder), false),
            };
            let within =
                path.strip_prefix(folder).expect("the walk stays in its folder").to_owned();
            let stat = match (self.stat(path), &entry) {
                (Ok(Stat::Folder), _) if !enters(&within) => Stat::Folder,
                (Ok(Stat::Folder), Ok(_)) => continue,
                (Ok(_), Err(error)) => return Err(io::Error::other(error.to_string())),
                (Ok(stat), _) => stat,
                // Another run has just renamed it.
                (Err(error), _)
                    if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() =>
                {
                    continue;
                }
                // A dangling link, say, is a shard that will fail, and must not stop the others.
                (Err(_), _) => Stat::File { len: 0, version: None },
            };
            if is_entered && stat == Stat::Folder {
                walk.skip_current_dir();
            }
            entries.push((within, stat));
        }
        Ok(entries)
    }

    fn open(&self, path: &Path) -> io::Result<Contents> {
        let file = File::open(path)?;
        // Files that the kernel makes up as they are read claim to be empty. Some file systems
        // cannot map at all, and a limit on address space can leave no room.
        let has_bytes = stat_of(&file.metadata()?).file_len() > Some(0);
        Ok(match has_bytes.then(|| Mapped::new(&file)) {
            Some(Ok(map)) => Contents::Mapped(map),
            _ => widened(file),
        })
    }

    fn create(&self, path: &Path, access: Access) -> io::Result<Box<dyn Pending>> {
        Ok(Box::new(PendingFile::create(path, access)?))
    }

    fn check_folder(&self, path: &Path) -> io::Result<()> {
        if path.exists() && !path.is_dir() {
            return Err(io::Error::other(
                "this job writes several files, and this is not a folder",
            ));
        }
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }
}
