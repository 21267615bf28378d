//! Files that are used all at once: models and counts.

use std::io::{self, Read};

use bytes::Bytes;
use memmap2::MmapMut;

use super::decompress::decompressed;
use super::{Contents, mapping};

/// What every file that sbfc stores starts with.
pub const SBFC: &[u8] = b"\x89SBFC";

/// The decompressed contents, on a page boundary. A plain file on a disk is only mapped.
///
/// Of a file that starts with none of `magics`, only the start is read. That is enough to refuse
/// it by, and it may be a whole corpus that was given in a model's place.
pub fn read(contents: Contents, magics: &[&[u8]]) -> io::Result<Bytes> {
    let (map, len) = match &contents {
        Contents::Mapped(map) => (Some(map.clone()), None),
        Contents::Remote(object) => (None, Some(object.len() as usize)),
        _ => (None, None),
    };
    let (mut blocks, compression) = decompressed(contents.into_blocks())?;
    let head = blocks.peek(|head| magics.iter().all(|magic| head.len() >= magic.len()))?;
    match (compression, map, len) {
        _ if !magics.iter().any(|magic| head.starts_with(magic)) => mapping::aligned_copy(&[head]),
        (None, Some(map), _) => Ok(Bytes::from_owner(map)),
        (None, _, Some(len)) => {
            let mut copy = MmapMut::map_anon(len)?;
            blocks.read_exact(&mut copy).map(|()| Bytes::from_owner(copy))
        }
        _ => mapping::aligned_copy(&blocks.collect::<io::Result<Vec<_>>>()?),
    }
}
