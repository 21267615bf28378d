//! Compresses output as independent frames, which can be both written and read in parallel.

use std::io::{self, Write};

use bytes::Bytes;

use crate::run::timing::{Stage, within};
use crate::storage::compression::Compression;

/// Frames are cut at this size, never by timing, so the bytes do not depend on the run.
pub const FRAME_BYTES: usize = 2 << 20;
const GZIP_LEVEL: u32 = 3;

pub fn zstd_frame(plain: &[u8], level: i32) -> io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(level)?;
    compressor.include_checksum(true)?;
    compressor.compress(plain)
}

/// The empty member that ends a BGZF file.
pub fn bgzf_end() -> io::Result<Vec<u8>> {
    bgzf_member(&[])
}

/// A gzip member that gives its own size, so that an index can point at it.
fn bgzf_member(plain: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = flate2::GzBuilder::new()
        .extra(*b"BC\x02\0\0\0")
        .write(Vec::new(), flate2::Compression::new(GZIP_LEVEL));
    let mut member = encoder.write_all(plain).and_then(|()| encoder.finish())?;
    let size = u16::try_from(member.len() - 1).map_err(io::Error::other)?;
    member[16..18].copy_from_slice(&size.to_le_bytes());
    Ok(member)
}

/// BGZF, as `bgzip` writes it: gzip in members of at most 64 KiB.
pub fn bgzf(pieces: &[Bytes]) -> io::Result<Vec<u8>> {
    within(Stage::Compress, || {
        let plain = pieces.concat();
        Ok(plain.chunks(0xFF00).map(bgzf_member).collect::<io::Result<Vec<_>>>()?.concat())
    })
}

/// One whole frame or member, of `pieces` joined. The levels favour speed, as classifying is
/// quicker than any of them.
pub fn compress(compression: Compression, pieces: &[Bytes]) -> io::Result<Vec<u8>> {
    within(Stage::Compress, || {
        let plain = pieces.concat();
        match compression {
            Compression::Zstd => zstd_frame(&plain, 1),
            Compression::Gzip => {
                let mut encoder =
                    flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(GZIP_LEVEL));
                encoder.write_all(&plain).and_then(|()| encoder.finish())
            }
            Compression::Xz => liblzma::encode_all(&plain[..], 1),
            Compression::Bzip2 => {
                let mut encoder =
                    bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::best());
                encoder.write_all(&plain).and_then(|()| encoder.finish())
            }
        }
    })
}
