//! Tells compression from a stream's first bytes, and undoes it.

use std::io;
use std::sync::Arc;

use bytes::Bytes;

use super::blocks::Blocks;
use super::odometer::Odometer;
use crate::run::ahead::Ahead;
use crate::run::timing::Stage;
use crate::storage::compression::Compression;

/// The largest window that `zstd --long` writes.
const ZSTD_WINDOW_LOG: u32 = 31;

/// A file is decoded in parallel if its frames take no more than this, compressed.
const LARGEST_FRAME: usize = 16 << 20;
/// Smaller frames are decoded together.
const SMALLEST_JOB: usize = 256 << 10;
/// The most that a job decodes ahead. The reader does the rest of a larger frame.
const PRELOAD_BYTES: usize = 9 << 20;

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
            Blocks::from_reader(Stage::Decompress, decoder)
        }
        Compression::Gzip => {
            Blocks::from_reader(Stage::Decompress, flate2::bufread::MultiGzDecoder::new(blocks))
        }
        Compression::Xz => Blocks::from_reader(
            Stage::Decompress,
            liblzma::bufread::XzDecoder::new_multi_decoder(blocks),
        ),
        Compression::Bzip2 => {
            Blocks::from_reader(Stage::Decompress, bzip2::bufread::MultiBzDecoder::new(blocks))
        }
    };
    Ok(Blocks::new(plain.map(move |block| block.map_err(|error| explain(error, compression)))))
}

/// The stream's contents whether it is compressed or not, and how it is.
pub fn decompressed(mut blocks: Blocks) -> io::Result<(Blocks, Option<Compression>)> {
    match detect(&mut blocks)? {
        Some(compression) => Ok((decompress(blocks, compression)?, Some(compression))),
        None => Ok((blocks, None)),
    }
}

/// How many bytes at the front are whole zstd frames of a size to decode as one job.
fn job_len(file: &[u8]) -> Option<usize> {
    let mut len = 0;
    while len < SMALLEST_JOB.min(file.len()) {
        len += zstd::zstd_safe::find_frame_compressed_size(
            &file[len..file.len().min(len + LARGEST_FRAME)],
        )
        .ok()?;
    }
    Some(len)
}

/// The contents of a zstd file of many frames, decoded in parallel, or `None` for any other file.
pub fn decompress_frames(
    mut file: Bytes,
    threads: usize,
    odometer: Arc<Odometer>,
) -> Option<Blocks> {
    job_len(&file).filter(|&len| threads > 1 && len < file.len())?;
    let mut jobs = Ahead::new(threads);
    let decoded = std::iter::from_fn(move || {
        while !file.is_empty() && !jobs.is_full() {
            // From a large or a damaged frame on, the file is one stream.
            let frames = Blocks::from_bytes(file.split_to(job_len(&file).unwrap_or(file.len())));
            let frames = odometer.clone().count(frames);
            jobs.push(move || decompress(frames, Compression::Zstd)?.preload(PRELOAD_BYTES));
        }
        crate::run::timing::within(Stage::Waiting, || jobs.pop())
    });
    Some(Blocks::new(
        decoded
            .flat_map(|job| job.unwrap_or_else(|error| Blocks::new(std::iter::once(Err(error))))),
    ))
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
