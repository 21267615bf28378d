//! Opens inputs, tells what each holds, and joins their chunks into one sequence.

use std::io::{self, BufRead};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use bytes::Bytes;

use super::blocks::Blocks;
use super::chunks::{Cutter, Part};
use super::format::Parser;
use super::source::Input;
use super::text::TextParser;
use crate::store::{COUNTS, MODEL, mapping};
use crate::{Error, Result};

const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// What is known about the stream that a chunk came from.
pub struct Origin {
    pub name: String,
    pub parser: Box<dyn Parser>,
}

/// A unit of parallel work.
pub enum Chunk {
    Records {
        origin: Arc<Origin>,
        parts: Vec<Part>,
    },
    /// A whole counts file.
    Counts {
        name: String,
        file: Bytes,
    },
}

pub type Chunks = Box<dyn Iterator<Item = Result<Chunk>> + Send>;

/// An input whose start has been read.
pub enum Stream {
    Records { origin: Arc<Origin>, blocks: Blocks },
    Counts { name: String, file: Bytes },
}

impl Stream {
    pub fn open(input: &Input, consumed: Arc<AtomicU64>) -> Result<Self> {
        Self::identify(input, consumed).map_err(Error::io(input))
    }

    fn identify(input: &Input, consumed: Arc<AtomicU64>) -> io::Result<Self> {
        let name = input.to_string();
        let mut blocks = input.blocks(consumed)?;
        if blocks.starts_with(&MODEL.magic)? {
            return Err(io::Error::other("this is a model, where records were expected"));
        }
        if blocks.starts_with(&COUNTS.magic)? {
            let file = match input.stored_len() {
                Ok(Some(_)) => input.read_whole()?,
                _ => mapping::aligned_copy(&blocks.collect::<io::Result<Vec<_>>>()?)?,
            };
            return Ok(Self::Counts { name, file });
        }
        if blocks.starts_with(BYTE_ORDER_MARK)? {
            blocks.consume(BYTE_ORDER_MARK.len());
        }
        let origin = Arc::new(Origin { name, parser: Box::new(TextParser::new()) });
        Ok(Self::Records { origin, blocks })
    }

    pub fn chunks(self) -> Chunks {
        match self {
            Self::Counts { name, file } => {
                Box::new(std::iter::once(Ok(Chunk::Counts { name, file })))
            }
            Self::Records { origin, blocks } => {
                Box::new(Cutter::new(blocks, origin.parser.splitter()).map(move |parts| {
                    let parts = parts.map_err(Error::io(&origin.name))?;
                    Ok(Chunk::Records { origin: origin.clone(), parts })
                }))
            }
        }
    }
}

/// A run's inputs. The first is open, and each other is opened when its turn comes.
pub struct Streams {
    first: Option<Stream>,
    rest: Vec<Input>,
    /// Stored bytes read so far.
    pub consumed: Arc<AtomicU64>,
    /// Stored bytes in all, unless an input is a pipe.
    pub total: Option<u64>,
}

impl Streams {
    /// Fails at once if any input is missing.
    pub fn open(inputs: &[Input]) -> Result<Self> {
        let lens = inputs.iter().map(Input::stored_len).collect::<Result<Vec<_>>>()?;
        let consumed = Arc::<AtomicU64>::default();
        let first =
            inputs.first().map(|input| Stream::open(input, consumed.clone())).transpose()?;
        let rest = inputs.iter().skip(1).cloned().collect();
        Ok(Self { first, rest, consumed, total: lens.into_iter().sum() })
    }

    pub fn first(&self) -> Option<&Stream> {
        self.first.as_ref()
    }

    pub fn chunks(self) -> Chunks {
        let Self { first, rest, consumed, .. } = self;
        let rest = rest.into_iter().map(move |input| Stream::open(&input, consumed.clone()));
        Box::new(first.map(Ok).into_iter().chain(rest).flat_map(|stream| match stream {
            Ok(stream) => stream.chunks(),
            Err(error) => Box::new(std::iter::once(Err(error))),
        }))
    }
}
