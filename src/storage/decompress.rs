//! Tells compression from a stream's first bytes, and undoes it.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use bytes::Bytes;
use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;

use super::blocks::Blocks;
use super::progress::ReadProgress;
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

/// A failure of the input itself, on its way through a decoder.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct SourceError(io::Error);

/// A decoder of one gzip member or bzip2 stream.
trait Member: Read {
    fn input(&mut self) -> &mut Blocks;

    /// Gets ready for the next member.
    fn restart(&mut self);
}

impl Member for GzDecoder<Blocks> {
    fn input(&mut self) -> &mut Blocks {
        self.get_mut()
    }

    fn restart(&mut self) {
        let input = std::mem::take(self.get_mut());
        self.reset(input);
    }
}

impl Member for BzDecoder<Blocks> {
    fn input(&mut self) -> &mut Blocks {
        self.get_mut()
    }

    fn restart(&mut self) {
        *self = Self::new(std::mem::take(self.get_mut()));
    }
}

/// Joins members, as `gzip -d` does: zeros after one are padding, from a tape or a block device.
struct Members<D> {
    decoder: D,
    is_between: bool,
    /// It waits until the bytes before it have been passed on.
    failure: Option<io::Error>,
}

impl<D: Member + Send + 'static> Members<D> {
    fn blocks(decoder: D) -> Blocks {
        Blocks::from_reader(Stage::Decompress, Self { decoder, is_between: false, failure: None })
    }

    /// Decodes or passes over a little, and returns the bytes written. `None` is the end.
    fn step(&mut self, out: &mut [u8]) -> io::Result<Option<usize>> {
        if !self.is_between {
            let len = self.decoder.read(out)?;
            self.is_between = len == 0;
            return Ok(Some(len));
        }
        let next = self.decoder.input().fill_buf()?;
        match next.iter().take_while(|&&byte| byte == 0).count() {
            _ if next.is_empty() => return Ok(None),
            0 => {
                self.decoder.restart();
                self.is_between = false;
            }
            zeros => self.decoder.input().consume(zeros),
        }
        Ok(Some(0))
    }
}

impl<D: Member + Send + 'static> Read for Members<D> {
    /// Fills `out` from all the input that has come. Common Crawl writes a member for each record,
    /// and a block for each would be far too small a unit of work.
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut len = 0;
        while self.failure.is_none()
            && len < out.len()
            && (len == 0 || self.decoder.input().is_buffered())
        {
            match self.step(&mut out[len..]) {
                Ok(Some(more)) => len += more,
                Ok(None) => break,
                Err(error) => self.failure = Some(error),
            }
        }
        self.failure.take_if(|_| len == 0).map_or(Ok(len), Err)
    }
}

/// The stream's contents: all of its frames or members, joined.
pub fn decompress(blocks: Blocks, compression: Compression) -> io::Result<Blocks> {
    let mut blocks =
        Blocks::new(blocks.map(|block| block.map_err(|it| io::Error::other(SourceError(it)))));
    let head = blocks.peek(|_| true).map_err(|error| explain(error, compression, None))?;
    let mut head = (compression == Compression::Zstd).then_some(head);
    let plain = match compression {
        Compression::Zstd => {
            let mut decoder = zstd::Decoder::with_buffer(blocks)?;
            decoder.window_log_max(ZSTD_WINDOW_LOG)?;
            Blocks::from_reader(Stage::Decompress, decoder)
        }
        Compression::Gzip => Members::blocks(GzDecoder::new(blocks)),
        Compression::Xz => Blocks::from_reader(
            Stage::Decompress,
            liblzma::bufread::XzDecoder::new_multi_decoder(blocks),
        ),
        Compression::Bzip2 => Members::blocks(BzDecoder::new(blocks)),
    };
    Ok(Blocks::new(plain.map(move |block| {
        let head = head.take();
        block.map_err(|error| explain(error, compression, head))
    })))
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
    progress: Arc<ReadProgress>,
) -> Option<Blocks> {
    job_len(&file).filter(|&len| threads > 1 && len < file.len())?;
    let mut jobs = Ahead::new(threads);
    let decoded = std::iter::from_fn(move || {
        while !file.is_empty() && !jobs.is_full() {
            // From a large or a damaged frame on, the file is one stream.
            let frames = Blocks::from_bytes(file.split_to(job_len(&file).unwrap_or(file.len())));
            let frames = progress.clone().count(frames);
            jobs.push(move || decompress(frames, Compression::Zstd)?.preload(PRELOAD_BYTES));
        }
        crate::run::timing::within(Stage::Waiting, || jobs.pop())
    });
    Some(Blocks::new(
        decoded
            .flat_map(|job| job.unwrap_or_else(|error| Blocks::new(std::iter::once(Err(error))))),
    ))
}

/// Whether a zstd frame decodes once something stands before it. A frame that was made with a raw
/// dictionary, or with `--patch-from`, does not say so, and otherwise looks corrupt.
fn refers_to_dictionary(head: &[u8]) -> bool {
    let stand_in = vec![0; 32 << 20];
    let decoded =
        zstd::Decoder::with_ref_prefix(head, &stand_in).and_then(|mut it| it.read(&mut [0]));
    decoded.is_ok()
}

/// Gives a decoder's error its cause. The decoders tell their errors apart only by their words.
/// `head` is the start of a zstd stream that has given nothing yet.
fn explain(error: io::Error, compression: Compression, head: Option<Bytes>) -> io::Error {
    let error = match error.downcast::<SourceError>() {
        Ok(source) => return source.0,
        Err(error) => error,
    };
    let said = error.to_string().to_lowercase();
    let lacks_prefix =
        said.contains("corruption") && head.is_some_and(|it| refers_to_dictionary(&it));
    let problem = if said.contains("dictionary") || lacks_prefix {
        "needs the dictionary that it was compressed with. Pipe it in from `zstd -dc -D DICTIONARY`"
            .into()
    } else if said.contains("memory") {
        format!(
            "needs more memory to decompress than there is ({error}). Allow more, use fewer --threads, \
             or compress it with a smaller window"
        )
    } else if error.kind() == io::ErrorKind::UnexpectedEof {
        format!("is cut short ({error}). Copy or compress it again")
    } else {
        format!("is damaged ({error}). Copy or compress it again")
    };
    io::Error::new(error.kind(), format!("the {compression} stream {problem}"))
}
