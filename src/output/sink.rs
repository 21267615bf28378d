//! Where results go: standard output, a file, or any writer.
//!
//! The thread that orders the results only hands them on. Helpers compress them and, for a file,
//! write them at their offsets.

use std::io::{self, Write};
use std::path::Path;

use bytes::Bytes;
use same_file::Handle;

use super::compress::{FRAME_BYTES, compress};
use crate::run::ahead::Ahead;
use crate::run::timing::{Stage, within};
use crate::storage::compression::Compression;
use crate::storage::file::{PendingFile, write_at};
use crate::{Error, Input, Result};

/// A file is written in runs of about this many bytes.
const WRITE_BYTES: usize = 1 << 20;

/// Bytes that wait until there are enough for a job.
#[derive(Default)]
struct Waiting {
    pieces: Vec<Bytes>,
    len: usize,
}

impl Waiting {
    fn push(&mut self, piece: Bytes) {
        self.len += piece.len();
        self.pieces.push(piece);
    }
}

/// A destination. A file takes its name only when the run that writes it succeeds.
pub struct Output<'a> {
    name: String,
    /// Takes the bytes in order, unless they go to a regular file.
    stream: Option<Box<dyn Write + Send + 'a>>,
    file: Option<PendingFile>,
    compression: Option<Compression>,
    to_compress: Waiting,
    frames: Ahead<io::Result<Vec<u8>>>,
    has_frames: bool,
    to_write: Waiting,
    writes: Ahead<io::Result<()>>,
    /// Where `to_write` starts in the file.
    offset: u64,
}

fn refuse_inputs(name: &str, target: io::Result<Handle>, inputs: &[Input]) -> Result<()> {
    let file =
        target.ok().filter(|target| target.as_file().metadata().is_ok_and(|it| it.is_file()));
    if file.is_some_and(|file| inputs.iter().any(|input| input.is_file(&file))) {
        return Err(Error::file(name, "the output is also an input. Choose another name"));
    }
    Ok(())
}

impl<'a> Output<'a> {
    /// Any writer, such as a `&mut Vec<u8>`.
    pub fn writer(writer: impl Write + Send + 'a) -> Self {
        Self {
            name: "output".into(),
            stream: Some(Box::new(writer)),
            file: None,
            compression: None,
            to_compress: Waiting::default(),
            frames: Ahead::new(1),
            has_frames: false,
            to_write: Waiting::default(),
            writes: Ahead::new(1),
            offset: 0,
        }
    }

    /// Standard output. Refused if the shell has pointed it at one of `inputs`.
    pub fn stdout(inputs: &[Input]) -> Result<Self> {
        refuse_inputs("stdout", Handle::stdout(), inputs)?;
        Ok(Self { name: "stdout".into(), ..Self::writer(io::stdout()) })
    }

    /// A file, compressed if its extension asks for it. Refused if it is one of `inputs`.
    pub fn file(path: impl AsRef<Path>, inputs: &[Input]) -> Result<Self> {
        let path = path.as_ref();
        let name = path.display().to_string();
        if path.is_file() {
            refuse_inputs(&name, Handle::from_path(path), inputs)?;
        }
        let file = PendingFile::create(path).map_err(Error::io(&name))?;
        let mut output = Self {
            name,
            compression: Compression::of_path(path),
            ..Self::writer(file.file().clone())
        };
        output.stream.take_if(|_| file.is_regular());
        Ok(Self { file: Some(file), ..output })
    }

    /// Nowhere, but compressed as a file of this name would be.
    pub(crate) fn discard(name: &Path) -> Self {
        Self { compression: Compression::of_path(name), ..Self::writer(io::sink()) }
    }

    /// Lets a run of this many threads be kept up with. It must come before any writing.
    pub(crate) fn use_threads(&mut self, threads: usize) {
        (self.frames, self.writes) = (Ahead::new(threads), Ahead::new(threads.min(8)));
    }

    /// For contents that are zstd already.
    pub(crate) fn skip_zstd(&mut self) {
        self.compression.take_if(|compression| *compression == Compression::Zstd);
    }

    fn store(&mut self, bytes: Bytes) -> io::Result<()> {
        if let Some(stream) = &mut self.stream {
            return within(Stage::Write, || stream.write_all(&bytes).and_then(|()| stream.flush()));
        }
        self.to_write.push(bytes);
        if self.to_write.len >= WRITE_BYTES { self.start_write() } else { Ok(()) }
    }

    fn start_write(&mut self) -> io::Result<()> {
        let (Waiting { pieces, len }, offset) = (std::mem::take(&mut self.to_write), self.offset);
        if let Some(file) = self.file.as_ref().map(|file| file.file().clone()).filter(|_| len > 0) {
            self.offset += len as u64;
            self.writes.push(move || within(Stage::Write, || write_at(&file, &pieces, offset)));
        }
        self.writes.pop_if_full().unwrap_or(Ok(()))
    }

    fn start_frame(&mut self, compression: Compression) -> io::Result<()> {
        let pieces = std::mem::take(&mut self.to_compress).pieces;
        self.has_frames = true;
        self.frames.push(move || compress(compression, &pieces));
        self.frames.pop_if_full().map_or(Ok(()), |frame| self.store(frame?.into()))
    }

    pub(crate) fn push_bytes(&mut self, mut bytes: Bytes) -> io::Result<()> {
        while !bytes.is_empty() {
            let Some(compression) = self.compression else {
                self.store(bytes.split_to(bytes.len().min(8 * WRITE_BYTES)))?;
                continue;
            };
            self.to_compress
                .push(bytes.split_to(bytes.len().min(FRAME_BYTES - self.to_compress.len)));
            if self.to_compress.len == FRAME_BYTES {
                self.start_frame(compression)?;
            }
        }
        Ok(())
    }

    /// Writes without copying.
    pub(crate) fn push(&mut self, bytes: impl Into<Bytes>) -> Result<()> {
        self.push_bytes(bytes.into()).map_err(|cause| self.error(cause))
    }

    pub(crate) fn error(&self, cause: io::Error) -> Error {
        Error::io(&self.name)(cause)
    }

    fn drain(&mut self) -> io::Result<()> {
        // An empty file is not a valid compressed stream, so there is always one frame.
        if let Some(compression) =
            self.compression.filter(|_| self.to_compress.len > 0 || !self.has_frames)
        {
            self.start_frame(compression)?;
        }
        while let Some(frame) = self.frames.pop() {
            self.store(frame?.into())?;
        }
        self.start_write()?;
        std::iter::from_fn(|| self.writes.pop()).collect()
    }

    /// Hands all that is left to the system, and returns a file's size.
    pub(crate) fn complete(&mut self) -> Result<u64> {
        self.drain().map(|()| self.offset).map_err(|cause| self.error(cause))
    }

    /// Waits until a completed file is on disk.
    pub(crate) fn sync(&self) -> Result<()> {
        within(Stage::Write, || self.file.as_ref().map_or(Ok(()), PendingFile::sync))
            .map_err(|cause| self.error(cause))
    }

    /// Gives a completed file its name.
    pub(crate) fn commit(self) -> Result<()> {
        within(Stage::Write, || self.file.map_or(Ok(()), PendingFile::commit))
            .map_err(Error::io(self.name))
    }

    /// Writes `contents` and completes the output.
    #[doc(hidden)]
    pub fn finish_with(mut self, contents: impl Into<Bytes>) -> Result<()> {
        self.push(contents)?;
        self.finish()
    }

    /// Completes the output.
    pub fn finish(mut self) -> Result<()> {
        self.complete()?;
        self.sync()?;
        self.commit()
    }
}

impl Write for Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push_bytes(Bytes::copy_from_slice(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
