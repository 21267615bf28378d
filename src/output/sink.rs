//! Where results go: standard output, a file, a bucket, or any writer.
//!
//! The thread that orders the results only hands them on. Helpers compress and write them.

use std::io::{self, Write};
use std::path::Path;

use bytes::Bytes;

use super::compress::{FRAME_BYTES, bgzf, bgzf_end, compress};
use crate::run::ahead::{Ahead, Helpers};
use crate::run::timing::{Stage, within};
use crate::storage::compression::Compression;
use crate::storage::guard::{Access, Claim, Guard, STDOUT};
use crate::storage::watch::Watch;
use crate::storage::{self, Pending, location};
use crate::{Error, Input, Result};

/// A large piece is handed on in runs of this size, so that it is written back as it goes.
const LARGEST_WRITE: usize = 8 << 20;

enum Destination<'a> {
    Writer(Box<dyn Write + Send + 'a>),
    Stored(Box<dyn Pending>),
    Buffer(Vec<u8>),
}

/// A destination. A file takes its name only when the run that writes it succeeds.
pub struct Output<'a> {
    name: String,
    destination: Destination<'a>,
    compression: Option<Compression>,
    /// Whether gzip is written in the small members of BGZF.
    is_bgzf: bool,
    /// Bytes that wait until there are enough for a frame, and how many they are.
    to_compress: (Vec<Bytes>, usize),
    frames: Ahead<io::Result<Vec<u8>>>,
    has_frames: bool,
    stored_len: u64,
    /// The files that it is made from, which must not change before it is finished.
    sources: Watch,
    _claim: Claim,
}

impl<'a> Output<'a> {
    fn new(name: String, destination: Destination<'a>) -> Self {
        Self {
            name,
            destination,
            compression: None,
            is_bgzf: false,
            to_compress: Default::default(),
            frames: Ahead::new(1),
            has_frames: false,
            stored_len: 0,
            sources: Watch::default(),
            _claim: Claim::default(),
        }
    }

    /// Any writer, such as a `&mut Vec<u8>`.
    pub fn writer(writer: impl Write + Send + 'a) -> Self {
        Self::new("output".into(), Destination::Writer(Box::new(writer)))
    }

    /// Memory, for bytes whose file is not open yet.
    pub(crate) fn buffer() -> Self {
        Self::new("output".into(), Destination::Buffer(Vec::new()))
    }

    /// How many bytes `take_buffer` would give.
    pub(crate) fn buffered(&self) -> usize {
        if let Destination::Buffer(buffer) = &self.destination { buffer.len() } else { 0 }
    }

    pub(crate) fn take_buffer(&mut self) -> Vec<u8> {
        let Destination::Buffer(buffer) = &mut self.destination else { return Vec::new() };
        std::mem::take(buffer)
    }

    /// Standard output. Refused if the shell has pointed it at one of `inputs`.
    pub fn stdout(inputs: &[Input]) -> Result<Self> {
        let sources = || inputs.iter().filter_map(Input::source);
        Guard::new(sources()).check_file(STDOUT.as_ref())?;
        let sources = Watch::new(sources());
        Ok(Self { name: "stdout".into(), sources, ..Self::writer(io::stdout()) })
    }

    /// A file or a bucket's URL, compressed if its extension asks for it. Missing folders are made.
    ///
    /// It is refused if it is one of `inputs`, lies in a folder among them, or is another `Output`
    /// that has not been finished. It is no more open to other users than `inputs` are, and cannot
    /// be finished if one of them is rewritten meanwhile.
    pub fn file(path: impl AsRef<Path>, inputs: &[Input]) -> Result<Self> {
        let (path, sources) = (path.as_ref(), || inputs.iter().filter_map(Input::source));
        let guard = Guard::new(sources());
        let _claim = guard.claim(path)?;
        storage::check_writable(path)?;
        let output = Self::unguarded(path, guard.access)?.compressed_as(path);
        Ok(Self { sources: Watch::new(sources()), _claim, ..output })
    }

    /// A plain file whose name the caller has checked.
    pub(crate) fn unguarded(path: &Path, access: Access) -> Result<Self> {
        Ok(Self::new(location::name(path), Destination::Stored(storage::create(path, access)?)))
    }

    /// Compresses as a file of this name is compressed.
    pub(crate) fn compressed_as(self, name: &Path) -> Self {
        let extension = name.extension().unwrap_or_default().to_ascii_lowercase();
        let is_bgzf = extension == "bgz" || extension == "bgzf";
        Self { compression: Compression::of_path(name), is_bgzf, ..self }
    }

    /// Compresses in this way, if the name has not asked for another.
    pub(crate) fn or_compressed(self, compression: Option<Compression>) -> Self {
        Self { compression: self.compression.or(compression), ..self }
    }

    /// Lets a run of this many threads be kept up with. It must come before any writing.
    pub(crate) fn use_threads(&mut self, threads: usize) {
        self.frames = Ahead::new(threads);
        if let (Destination::Stored(file), 2..) = (&mut self.destination, threads) {
            file.write_behind();
        }
    }

    /// Likewise, for one of many outputs that have their helpers in common.
    pub(crate) fn share_helpers(&mut self, helpers: &Helpers, frames_ahead: usize) {
        self.frames = Ahead::on(helpers.clone(), frames_ahead.min(helpers.count()));
    }

    /// For contents that are zstd already.
    pub(crate) fn skip_zstd(&mut self) {
        self.compression.take_if(|compression| *compression == Compression::Zstd);
    }

    fn store(&mut self, bytes: Bytes) -> io::Result<()> {
        self.stored_len += bytes.len() as u64;
        match &mut self.destination {
            Destination::Writer(writer) => {
                within(Stage::Write, || writer.write_all(&bytes).and_then(|()| writer.flush()))
            }
            Destination::Stored(file) => file.write(bytes),
            Destination::Buffer(buffer) => buffer.write_all(&bytes),
        }
    }

    fn start_frame(&mut self, compression: Compression) -> io::Result<()> {
        let ((pieces, _), is_bgzf) = (std::mem::take(&mut self.to_compress), self.is_bgzf);
        self.has_frames = true;
        self.frames
            .push(move || if is_bgzf { bgzf(&pieces) } else { compress(compression, &pieces) });
        self.frames.pop_if_full().map_or(Ok(()), |frame| self.store(frame?.into()))
    }

    pub(crate) fn push_bytes(&mut self, mut bytes: Bytes) -> io::Result<()> {
        while !bytes.is_empty() {
            let Some(compression) = self.compression else {
                self.store(bytes.split_to(bytes.len().min(LARGEST_WRITE)))?;
                continue;
            };
            let (pieces, len) = &mut self.to_compress;
            let piece = bytes.split_to(bytes.len().min(FRAME_BYTES - *len));
            *len += piece.len();
            pieces.push(piece);
            if *len == FRAME_BYTES {
                self.start_frame(compression)?;
            }
        }
        Ok(())
    }

    /// Writes without copying.
    pub(crate) fn push(&mut self, bytes: impl Into<Bytes>) -> Result<()> {
        self.push_bytes(bytes.into()).map_err(|cause| self.error(cause))
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn error(&self, cause: io::Error) -> Error {
        Error::io(&self.name)(cause)
    }

    fn drain(&mut self) -> io::Result<()> {
        // An empty file is not a valid compressed stream, so there is always one frame.
        if let Some(compression) =
            self.compression.filter(|_| self.to_compress.1 > 0 || !self.has_frames)
        {
            self.start_frame(compression)?;
        }
        while let Some(frame) = self.frames.pop() {
            self.store(frame?.into())?;
        }
        if self.is_bgzf { self.store(bgzf_end()?.into()) } else { Ok(()) }
    }

    fn on_file(&mut self, step: impl FnOnce(&mut dyn Pending) -> io::Result<()>) -> Result<()> {
        let Destination::Stored(file) = &mut self.destination else { return Ok(()) };
        step(&mut **file).map_err(Error::io(&self.name))
    }

    /// Hands all that is left to the system, and returns the stored size.
    pub(crate) fn complete(&mut self) -> Result<u64> {
        self.drain().map_err(|cause| self.error(cause))?;
        self.on_file(|file| file.complete())?;
        self.sources.check().map(|()| self.stored_len)
    }

    /// Waits until a completed file is stored.
    pub(crate) fn sync(&mut self) -> Result<()> {
        within(Stage::Write, || self.on_file(|file| file.sync()))
    }

    /// Gives back what a completed file holds, since it will be committed much later.
    pub(crate) fn close(&mut self) -> Result<()> {
        within(Stage::Write, || self.on_file(|file| file.close()))
    }

    /// Gives a completed file its name.
    pub(crate) fn commit(self) -> Result<()> {
        let Destination::Stored(file) = self.destination else { return Ok(()) };
        within(Stage::Write, || file.commit()).map_err(Error::io(self.name))
    }

    /// Writes `contents` and completes the output.
    pub(crate) fn finish_with(mut self, contents: impl Into<Bytes>) -> Result<()> {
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
