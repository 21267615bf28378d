//! Where results go: standard output, a file, or any writer.

use std::io::{self, Write};
use std::path::Path;

use same_file::Handle;

use super::compress::{FRAME_BYTES, compress};
use super::file::PendingFile;
use crate::compression::Compression;
use crate::{Error, Input, Result};

enum Target<'a> {
    Stream(Box<dyn Write + Send + 'a>),
    File(PendingFile),
}

/// A destination. A file takes its name only when the run that writes it succeeds.
pub struct Output<'a> {
    name: String,
    target: Target<'a>,
    compression: Option<Compression>,
    /// Bytes that wait for their frame to fill.
    frame: Vec<u8>,
    frames_written: bool,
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
    fn new(name: String, target: Target<'a>, compression: Option<Compression>) -> Self {
        Self { name, target, compression, frame: Vec::new(), frames_written: false }
    }

    /// Standard output. Refused if the shell has pointed it at one of `inputs`.
    pub fn stdout(inputs: &[Input]) -> Result<Self> {
        refuse_inputs("stdout", Handle::stdout(), inputs)?;
        Ok(Self::new("stdout".into(), Target::Stream(Box::new(io::stdout())), None))
    }

    /// Any writer, such as a `&mut Vec<u8>`.
    pub fn writer(writer: impl Write + Send + 'a) -> Self {
        Self::new("output".into(), Target::Stream(Box::new(writer)), None)
    }

    /// A file, compressed if its extension asks for it. Refused if it is one of `inputs`.
    pub fn file(path: impl AsRef<Path>, inputs: &[Input]) -> Result<Self> {
        let path = path.as_ref();
        let name = path.display().to_string();
        if path.is_file() {
            refuse_inputs(&name, Handle::from_path(path), inputs)?;
        }
        let file = PendingFile::create(path).map_err(Error::io(&name))?;
        Ok(Self::new(name, Target::File(file), Compression::of_path(path)))
    }

    fn stored(&mut self) -> &mut dyn Write {
        match &mut self.target {
            Target::Stream(stream) => stream,
            Target::File(file) => file,
        }
    }

    fn write_frame(&mut self, compression: Compression) -> io::Result<()> {
        let frame = compress(compression, &self.frame)?;
        self.frame.clear();
        self.frames_written = true;
        self.stored().write_all(&frame)
    }

    /// Writes with `write`, and names this output in any error.
    pub(crate) fn with(&mut self, write: impl FnOnce(&mut Self) -> io::Result<()>) -> Result<()> {
        write(self).and_then(|()| self.flush()).map_err(Error::io(&self.name))
    }

    /// Completes the output.
    pub fn finish(mut self) -> Result<()> {
        // An empty file is not a valid compressed stream, so there is always one frame.
        let last = self.compression.filter(|_| !self.frame.is_empty() || !self.frames_written);
        self.with(|output| last.map_or(Ok(()), |compression| output.write_frame(compression)))?;
        match self.target {
            Target::Stream(_) => Ok(()),
            Target::File(file) => file.commit().map_err(Error::io(self.name)),
        }
    }
}

impl Write for Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(compression) = self.compression else { return self.stored().write(bytes) };
        let len = bytes.len().min(FRAME_BYTES - self.frame.len());
        self.frame.extend_from_slice(&bytes[..len]);
        if self.frame.len() == FRAME_BYTES {
            self.write_frame(compression)?;
        }
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stored().flush()
    }
}
