//! Compresses output as independent frames, which can be both written and read in parallel.

use std::io::{self, Write};

use crate::compression::Compression;

/// Frames are cut at this size, never by timing, so the bytes do not depend on the run.
pub const FRAME_BYTES: usize = 4 << 20;

/// One whole frame or member.
pub fn compress(compression: Compression, plain: &[u8]) -> io::Result<Vec<u8>> {
    match compression {
        Compression::Zstd => {
            let mut compressor = zstd::bulk::Compressor::new(1)?;
            compressor.include_checksum(true)?;
            compressor.compress(plain)
        }
        Compression::Gzip => {
            let mut encoder =
                flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(3));
            encoder.write_all(plain)?;
            encoder.finish()
        }
    }
}
