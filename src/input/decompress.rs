//! Tells compression from a stream's first bytes, and undoes it.

use std::io;

use super::blocks::Blocks;
use crate::compression::Compression;

/// The largest window that `zstd --long` writes.
const ZSTD_WINDOW_LOG: u32 = 31;

pub fn detect(blocks: &mut Blocks) -> io::Result<Option<Compression>> {
    for (magic, compression) in Compression::magics() {
        if blocks.starts_with(&magic)? {
            return Ok(Some(compression));
        }
    }
    Ok(None)
}

/// The stream's contents: all of its frames or members, joined.
pub fn decompress(blocks: Blocks, compression: Compression) -> io::Result<Blocks> {
    let plain = match compression {
        Compression::Zstd => {
            let mut decoder = zstd::Decoder::with_buffer(blocks)?;
            decoder.window_log_max(ZSTD_WINDOW_LOG)?;
            Blocks::from_reader(decoder)
        }
        Compression::Gzip => Blocks::from_reader(flate2::bufread::MultiGzDecoder::new(blocks)),
    };
    Ok(Blocks::new(plain.map(move |block| block.map_err(|error| explain(error, compression)))))
}

fn explain(error: io::Error, compression: Compression) -> io::Error {
    let problem = match error.kind() {
        _ if error.raw_os_error().is_some() => return error,
        io::ErrorKind::UnexpectedEof => "cut short",
        _ => "damaged",
    };
    let message =
        format!("the {compression} stream is {problem} ({error}). Copy or compress it again");
    io::Error::new(error.kind(), message)
}
