//! The container of models and counts: named sections, each aligned and checksummed.
//!
//! `docs/file-formats.md` gives the layout. Every byte of a file is checked when it is opened.

#[cfg(target_endian = "big")]
compile_error!("stored files are little-endian and are read in place");

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use bytes::Bytes;
use rayon::prelude::*;
use twox_hash::XxHash3_64;

use crate::spill::Area;

/// Sections start on cache lines.
const ALIGNMENT: usize = 64;
/// Checksums are taken piece by piece, so that a large section can be checked in parallel.
const CHECKSUM_PIECE: usize = 1 << 20;
const PARALLEL_PIECES: usize = 8;
/// A section that waits on disk passes through memory in pieces of this size.
const WRITTEN_PIECE: usize = 4 << 20;

/// A kind of stored file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    pub magic: [u8; 8],
    /// The format version that this release writes. It reads all earlier ones.
    pub version: u64,
    pub noun: &'static str,
}

// No UTF-8 text starts with 0x89, so a stored file is never taken for records.
pub const MODEL: Kind = Kind { magic: *b"\x89SBFCmod", version: 3, noun: "model" };
pub const COUNTS: Kind = Kind { magic: *b"\x89SBFCcnt", version: 3, noun: "counts file" };
pub const PACKED: Kind = Kind { magic: *b"\x89SBFCpak", version: 3, noun: "packed stream" };
pub const SENSES: Kind = Kind { magic: *b"\x89SBFCwsd", version: 2, noun: "word-sense model" };
pub const INDUCED: Kind =
    Kind { magic: *b"\x89SBFCind", version: 2, noun: "model of induced senses" };

impl Kind {
    pub fn check_version(self, version: u64) -> Result<(), String> {
        if version <= self.version {
            return Ok(());
        }
        Err(format!(
            "the {} has format version {version}, and this release reads up to version {}. \
             Upgrade sbfc, unless the file is damaged",
            self.noun, self.version
        ))
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Header {
    magic: [u8; 8],
    version: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Entry {
    name: [u8; 16],
    len: u64,
    checksum: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Footer {
    sections: u64,
    /// Of the directory, seeded with the version.
    checksum: u64,
    magic: [u8; 8],
}

/// Cuts `len` bytes into ranges of `size`.
fn cut(len: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(size).map(move |start| start..len.min(start + size))
}

/// The sections of a file, or of one that is yet to be written.
#[derive(Clone, Default)]
pub struct Sections(Vec<Section>);

#[derive(Clone)]
struct Section {
    name: String,
    bytes: Bytes,
    /// What holds the bytes, if they may be on disk.
    area: Option<Arc<Area>>,
    checksum: u64,
}

impl Section {
    fn new(name: impl ToString, bytes: Bytes, area: Option<Arc<Area>>) -> Self {
        let section = Self { name: name.to_string(), bytes, area, checksum: 0 };
        let pieces: Vec<_> = cut(section.bytes.len(), CHECKSUM_PIECE).collect();
        let hash = |range| XxHash3_64::oneshot(&section.view(range));
        let hashes: Vec<u64> = if pieces.len() < PARALLEL_PIECES {
            pieces.into_iter().map(hash).collect()
        } else {
            pieces.into_par_iter().map(hash).collect()
        };
        Self { checksum: XxHash3_64::oneshot(bytemuck::cast_slice(&hashes)), ..section }
    }

    fn view(&self, range: Range<usize>) -> Bytes {
        match &self.area {
            Some(area) => area.view(range),
            None => self.bytes.slice(range),
        }
    }
}

struct Items<T>(Vec<T>);

impl<T: Pod> AsRef<[u8]> for Items<T> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

/// The message for a file of the right kind whose contents are wrong.
pub fn damaged(kind: Kind, detail: impl std::fmt::Display) -> String {
    format!("the {} is damaged: {detail}. Copy it again or rebuild it", kind.noun)
}

/// Fails with `problem` unless a condition on a file's contents holds.
pub fn require(holds: bool, problem: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.to_owned()) }
}

impl Sections {
    /// The format version of a file that `parse` has accepted.
    pub fn version_of(file: &[u8]) -> u64 {
        bytemuck::pod_read_unaligned::<Header>(&file[..size_of::<Header>()]).version
    }

    /// Checks a whole file and slices it. The error says what is wrong with it.
    pub fn parse(kind: Kind, file: &Bytes) -> Result<Self, String> {
        let cut = || damaged(kind, "it is cut short or its end is overwritten");
        if !kind.magic.starts_with(&file[..file.len().min(8)]) {
            let other = [MODEL, COUNTS, SENSES, INDUCED]
                .into_iter()
                .find(|other| file.starts_with(&other.magic));
            return Err(match other {
                Some(other) => format!("this is a {}, not a {}", other.noun, kind.noun),
                None if kind == MODEL => {
                    "this is not an sbfc model or a fastText one, or its start is damaged".into()
                }
                None => format!("this is not an sbfc {}, or its start is damaged", kind.noun),
            });
        }
        let (header, rest) = file.split_at_checked(size_of::<Header>()).ok_or_else(cut)?;
        let Header { version, .. } = bytemuck::pod_read_unaligned(header);
        kind.check_version(version)?;
        let footer_at = rest.len().checked_sub(size_of::<Footer>()).ok_or_else(cut)?;
        let footer: Footer = bytemuck::pod_read_unaligned(&rest[footer_at..]);
        let directory_at = (footer.sections as usize)
            .checked_mul(size_of::<Entry>())
            .and_then(|len| footer_at.checked_sub(len))
            .filter(|_| footer.magic == kind.magic)
            .ok_or_else(cut)?;
        let directory = &rest[directory_at..footer_at];
        if XxHash3_64::oneshot_with_seed(version, directory) != footer.checksum {
            return Err(damaged(kind, "its directory fails its checksum"));
        }

        let body = &file[..header.len() + directory_at];
        let (mut sections, mut end) = (Vec::new(), header.len());
        for entry in directory.chunks(size_of::<Entry>()).map(bytemuck::pod_read_unaligned::<Entry>)
        {
            let name = String::from_utf8_lossy(&entry.name).trim_end_matches('\0').to_owned();
            let start = end.next_multiple_of(ALIGNMENT);
            let bytes =
                body.get(start..start.saturating_add(entry.len as usize)).ok_or_else(cut)?;
            let section = Section::new(&name, file.slice_ref(bytes), None);
            if section.checksum != entry.checksum || body[end..start].iter().any(|&byte| byte != 0)
            {
                return Err(damaged(kind, format_args!("section \"{name}\" fails its checksum")));
            }
            end = start + bytes.len();
            sections.push(section);
        }
        if end != body.len() {
            return Err(damaged(kind, "it is longer than its sections"));
        }
        Ok(Self(sections))
    }

    /// Adds a section without copying it.
    pub fn push<T: Pod + Send>(&mut self, name: impl ToString, items: Vec<T>) {
        self.0.push(Section::new(name, Bytes::from_owner(Items(items)), None));
    }

    pub fn push_area(&mut self, name: impl ToString, area: Area) {
        let area = Arc::new(area);
        self.0.push(Section::new(name, area.view(0..area.len()), Some(area)));
    }

    pub fn append(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    /// The first section of this name.
    pub fn get(&self, name: &str) -> Result<&Bytes, String> {
        self.all(name).next().ok_or_else(|| format!("it has no section \"{name}\""))
    }

    /// Every section of this name, in order.
    pub fn all(&self, name: impl AsRef<str>) -> impl Iterator<Item = &Bytes> {
        self.0
            .iter()
            .filter(move |section| section.name == name.as_ref())
            .map(|section| &section.bytes)
    }

    /// The length of the file.
    pub fn file_len(&self) -> usize {
        let add =
            |end: usize, section: &Section| end.next_multiple_of(ALIGNMENT) + section.bytes.len();
        self.0.iter().fold(size_of::<Header>(), add)
            + self.0.len() * size_of::<Entry>()
            + size_of::<Footer>()
    }

    fn directory(&self) -> Vec<u8> {
        let entry = |Section { name, bytes, checksum, .. }: &Section| {
            let mut entry = Entry { name: [0; 16], len: bytes.len() as u64, checksum: *checksum };
            entry.name.iter_mut().zip(name.bytes()).for_each(|(to, from)| *to = from);
            entry
        };
        bytemuck::cast_slice(&self.0.iter().map(entry).collect::<Vec<_>>()).to_vec()
    }

    /// A hash of all the contents.
    pub fn checksum(&self) -> u64 {
        XxHash3_64::oneshot(&self.directory())
    }

    /// The file, in pieces that share the sections' memory.
    pub fn pieces(&self, Kind { magic, version, .. }: Kind) -> Vec<Bytes> {
        let mut pieces =
            vec![Bytes::copy_from_slice(bytemuck::bytes_of(&Header { magic, version }))];
        let mut end = size_of::<Header>();
        for section in &self.0 {
            let (start, len) = (end.next_multiple_of(ALIGNMENT), section.bytes.len());
            pieces.push(Bytes::from_static(&[0; ALIGNMENT][..start - end]));
            pieces.extend(cut(len, WRITTEN_PIECE).map(|range| section.view(range)));
            end = start + len;
        }
        let directory = self.directory();
        let footer = Footer {
            sections: self.0.len() as u64,
            checksum: XxHash3_64::oneshot_with_seed(version, &directory),
            magic,
        };
        pieces.extend([directory.into(), Bytes::copy_from_slice(bytemuck::bytes_of(&footer))]);
        pieces
    }
}

/// A section as a slice of `T`, whose alignment and length have been checked.
#[derive(Clone)]
pub struct Array<T>(Bytes, std::marker::PhantomData<T>);

impl<T: Pod> Array<T> {
    pub fn new(sections: &Sections, name: &str) -> Result<Self, String> {
        Self::from_bytes(sections.get(name)?, name)
    }

    /// Every section of this name, in order.
    pub fn all(sections: &Sections, name: &str) -> Result<Vec<Self>, String> {
        sections.all(name).map(|bytes| Self::from_bytes(bytes, name)).collect()
    }

    fn from_bytes(bytes: &Bytes, name: &str) -> Result<Self, String> {
        let array = Self(bytes.clone(), std::marker::PhantomData);
        if array.0.is_empty() || bytemuck::try_cast_slice::<u8, T>(&array.0).is_ok() {
            Ok(array)
        } else {
            Err(format!("section \"{name}\" has the wrong length"))
        }
    }
}

impl<T: Pod> std::ops::Deref for Array<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // An empty section need not be aligned.
        bytemuck::try_cast_slice(&self.0).unwrap_or(&[])
    }
}
