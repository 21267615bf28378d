//! Memory maps. Another program can change a mapped file, which `watch` turns into an error.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use memmap2::{Mmap, MmapMut};

use super::sigbus::Protection;
use super::watch::FileId;

/// A whole regular file, mapped for reading.
#[derive(Clone)]
pub struct Mapped(Arc<Protected>);

struct Protected {
    /// First, so that it ends before the addresses can be used for something else.
    _protection: Protection,
    map: Mmap,
}

impl AsRef<[u8]> for Mapped {
    fn as_ref(&self) -> &[u8] {
        &self.0.map
    }
}

impl Mapped {
    #[allow(unsafe_code)]
    pub fn new(file: &File) -> io::Result<Self> {
        // SAFETY: the map is read-only, and sound for as long as nobody rewrites the file in place.
        // This crate replaces files by renaming. If another program does not, no index read from
        // the map is trusted to be in range, and the run's results are thrown away.
        let map = unsafe { Mmap::map(file)? };
        // Only a hint: lookups are quicker with fewer address translations.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        let _protection = Protection::new(&map, FileId::of(&file.metadata()?));
        Ok(Self(Protected { _protection, map }.into()))
    }

    /// Whether anything else still uses the map.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    /// Takes pages out of this process, so that they do not count as its memory.
    #[allow(unsafe_code)]
    pub fn release(&self, range: Range<usize>) {
        assert!(range.end <= self.0.map.len());
        // SAFETY: the map is a shared one of a file, so its pages read back as they were.
        #[cfg(unix)]
        let _ = unsafe {
            self.0.map.unchecked_advise_range(
                memmap2::UncheckedAdvice::DontNeed,
                range.start,
                range.len(),
            )
        };
    }
}

/// Under `ulimit -v`, keeps glibc from reserving 64 MiB for each thread, which soon leaves no room
/// for another thread's stack.
#[cfg(feature = "cli")]
#[allow(unsafe_code)]
pub fn spare_address_space() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if rustix::process::getrlimit(rustix::process::Resource::As).current.is_some() {
        // SAFETY: it only sets a parameter of the allocator, under the allocator's own lock.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
}

/// A copy of `parts`, joined, that starts on a page boundary as a mapped file does.
pub fn aligned_copy(parts: &[impl AsRef<[u8]>]) -> io::Result<Bytes> {
    let mut map = MmapMut::map_anon(parts.iter().map(|part| part.as_ref().len()).sum())?;
    let mut rest = &mut map[..];
    for part in parts {
        io::Write::write_all(&mut rest, part.as_ref())?;
    }
    Ok(Bytes::from_owner(map))
}

/// Maps part of a file that has no name, for writing.
#[allow(unsafe_code)]
pub fn map_private_file(file: &File, start: u64, len: usize) -> io::Result<MmapMut> {
    // SAFETY: no other process can open the file, and this one gives each part a single owner.
    unsafe { memmap2::MmapOptions::new().offset(start).len(len).map_mut(file) }
}

/// Takes pages of a map from `map_private_file` out of this process. They stay in the file.
#[allow(unsafe_code)]
pub fn release(map: &MmapMut, range: Range<usize>) {
    // SAFETY: the map is a shared one of a file, so its pages read back as they were.
    #[cfg(unix)]
    let _ = unsafe {
        map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, range.start, range.len())
    };
    let _ = (map, range);
}
