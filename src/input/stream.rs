//! Opens inputs, tells what each holds, and joins their chunks into one sequence.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use bytes::Bytes;

use super::blocks::Blocks;
use super::chunks::{Chunker, Part};
use super::labels::Folders;
use super::opener::Opener;
use super::options::{Format, Labels, Reading};
use super::origin::{self, Origin};
use super::parser::{Cursor, Parser};
use super::preview::{self, Preview};
use super::source::Input;
use super::split::take_front;
use crate::container::{COUNTS, MODEL};
use crate::record::Batch;
use crate::run::timing::{Stage, within};
use crate::storage::compression::Compression;
use crate::storage::mapping;
use crate::storage::watch::{Stamp, Watch};
use crate::vector::simd::Upcoming;
use crate::{Error, Fault, FeatureSettings, Result};

/// Whole records of one stream.
pub struct Records {
    pub origin: Arc<Origin>,
    /// Absent where the parts are already rows.
    pub(super) parser: Option<Arc<dyn Parser>>,
    pub(super) parts: Vec<Part>,
}

/// A unit of parallel work.
pub enum Chunk {
    Records(Records),
    /// A whole counts file.
    Counts {
        name: String,
        file: Bytes,
    },
}

impl Chunk {
    /// The same records in chunks of about `most`.
    pub fn split(self, most: usize) -> Chunks {
        let Self::Records(Records { origin, parser, parts }) = self else {
            return Box::new(std::iter::once(Ok(self)));
        };
        let mut parts = VecDeque::from(parts);
        Box::new(std::iter::from_fn(move || {
            let front = take_front(parts.front_mut()?, parser.as_deref(), most);
            let parts = vec![front.or_else(|| parts.pop_front())?];
            Some(Ok(Self::Records(Records {
                origin: origin.clone(),
                parser: parser.clone(),
                parts,
            })))
        }))
    }
}

impl Records {
    /// Parses batch after batch, until `each` says to stop. Returns the lines and bytes passed.
    pub fn for_each_batch(
        &self,
        batch: &mut Batch,
        budget: usize,
        mut each: impl FnMut(&mut Batch) -> Result<bool>,
    ) -> Result<(u32, u64)> {
        let (mut lines, mut bytes, mut goes_on) = (0, 0, true);
        for part in &self.parts {
            match (part, &self.parser, &self.origin.layout) {
                (Part::Records(source), Some(parser), _) => {
                    let mut cursor = Cursor { rest: source, line: lines };
                    while goes_on && !cursor.rest.is_empty() {
                        batch.start(source.clone());
                        parser
                            .parse(&mut cursor, budget, batch)
                            .map_err(Error::io(&self.origin.name))?;
                        batch.upcoming = Upcoming::new(cursor.rest);
                        goes_on = each(batch)?;
                    }
                    (lines, bytes) = (cursor.line, bytes + source.len() as u64);
                }
                #[cfg(feature = "parquet")]
                (Part::Rows(rows), _, origin::Layout::Columnar(file)) => {
                    let parser = super::columnar::RowParser::new(file, rows);
                    while goes_on && (lines as usize) < rows.len() {
                        batch.start(Bytes::new());
                        parser.parse(lines as usize, budget, batch);
                        (lines, bytes) =
                            (lines + batch.len() as u32, bytes + batch.text().len() as u64);
                        goes_on = each(batch)?;
                    }
                }
                (Part::Memory(run), ..) => {
                    while goes_on && (lines as usize) < run.len() {
                        batch.start(Bytes::new());
                        run.parse(lines as usize, budget, batch);
                        (lines, bytes) =
                            (lines + batch.len() as u32, bytes + batch.text().len() as u64);
                        goes_on = each(batch)?;
                    }
                }
                _ if goes_on => {
                    batch.start(Bytes::new());
                    batch.end_bad_record(lines, &[], Fault::TooLong);
                    lines += 1;
                    goes_on = each(batch)?;
                }
                _ => {}
            }
        }
        // An idle worker must not keep its last block alive.
        batch.start(Bytes::new());
        Ok((lines, bytes))
    }
}

pub type Chunks = Box<dyn Iterator<Item = Result<Chunk>> + Send>;

/// An input whose start has been read.
pub enum Stream {
    Records {
        origin: Arc<Origin>,
        parser: Option<Arc<dyn Parser>>,
        parts: Box<dyn Iterator<Item = io::Result<Vec<Part>>> + Send>,
    },
    Counts {
        name: String,
        file: Bytes,
    },
}

/// Parquet or Arrow, if a stream starts as those do.
fn columnar_format(blocks: &mut Blocks) -> io::Result<Option<Format>> {
    if blocks.starts_with(b"ARROW1\0\0")? || blocks.starts_with(&[0xFF; 4])? {
        return Ok(Some(Format::Arrow));
    }
    // Text can start with PAR1 too, but it does not go on with a control character.
    let is_parquet = blocks.starts_with(b"PAR1")?
        && blocks
            .peek(|head| head.len() > 4)?
            .get(4)
            .is_some_and(|next| next.is_ascii_control() && !next.is_ascii_whitespace());
    Ok(is_parquet.then_some(Format::Parquet))
}

/// All of an input, for the formats that cannot be streamed.
fn whole(input: &Input, blocks: Blocks) -> io::Result<Bytes> {
    match input.source().filter(|path| Stamp::of(path).is_some() && !matches!(input, Input::Stdin))
    {
        // Opening it again gives a map in place of a copy.
        Some(_) => input.read_stored(),
        _ => mapping::aligned_copy(&blocks.collect::<io::Result<Vec<_>>>()?),
    }
}

/// A stream, and what opening it showed.
pub(super) struct Opened {
    stream: Stream,
    compression: Option<Compression>,
    /// Empty if the job ignores labels.
    pub preview: Preview,
}

impl Opened {
    pub fn new(input: &Input, reading: &Reading, consumed: Arc<AtomicU64>) -> Result<Self> {
        let reading = &Reading { folder: Folders::of(input, &reading.options), ..reading.clone() };
        let (mut stream, compression) = Stream::open_compressed(input, reading, consumed)?;
        let preview = match reading.labels {
            Labels::Ignored => Preview::default(),
            _ => Preview::of(&mut stream, reading),
        };
        Ok(Self { stream, compression, preview })
    }
}

impl Stream {
    pub fn open(input: &Input, reading: &Reading, consumed: Arc<AtomicU64>) -> Result<Self> {
        Ok(Opened::new(input, reading, consumed)?.stream)
    }

    /// Also says how the input is compressed.
    fn open_compressed(
        input: &Input,
        reading: &Reading,
        consumed: Arc<AtomicU64>,
    ) -> Result<(Self, Option<Compression>)> {
        let mut compression = None;
        let stream = if let Input::Columns(columns) = input {
            let (origin, runs) =
                columns.open(reading).map_err(|problem| Error::file(input, problem))?;
            let parts = Box::new(runs.into_iter().map(|run| Ok(vec![Part::Memory(run)])));
            Self::Records { origin: origin.into(), parser: None, parts }
        } else {
            let opened = input.blocks_and_compression(reading.threads, consumed.clone());
            let blocks;
            (blocks, compression) = opened.map_err(Error::io(input))?;
            Self::counted(input, blocks, reading, consumed).map_err(Error::io(input))?
        };
        reading.features.map_or(Ok(()), |wanted| stream.check(wanted))?;
        Ok((stream, compression))
    }

    fn check(&self, wanted: FeatureSettings) -> Result<()> {
        match self {
            Self::Records { origin, .. } => {
                origin.check(wanted).map_err(|problem| Error::file(&origin.name, problem))
            }
            Self::Counts { .. } => Ok(()),
        }
    }

    /// Tells what an input holds from its `blocks`, none of which has been consumed.
    pub fn from_blocks(input: &Input, blocks: Blocks, reading: &Reading) -> io::Result<Self> {
        Self::counted(input, blocks, reading, Arc::default())
    }

    /// The same, where `consumed` also counts the stored bytes that are not read through `blocks`.
    #[cfg_attr(not(feature = "parquet"), expect(unused_variables))]
    fn counted(
        input: &Input,
        mut blocks: Blocks,
        reading: &Reading,
        consumed: Arc<AtomicU64>,
    ) -> io::Result<Self> {
        let name = input.to_string();
        if blocks.starts_with(&MODEL.magic)? {
            return Err(io::Error::other("this is a model, where records were expected"));
        }
        if blocks.starts_with(&COUNTS.magic)? {
            return Ok(Self::Counts { name, file: whole(input, blocks)? });
        }
        if let Some(format) = columnar_format(&mut blocks)?
            && reading.options.format.is_none_or(|named| named == format)
        {
            #[cfg(feature = "parquet")]
            return super::columnar::open(format, input, blocks, reading, consumed);
            #[cfg(not(feature = "parquet"))]
            return Err(io::Error::other("this build of sbfc lacks the `parquet` feature"));
        }
        let named = if let Input::Path(path) = input { Format::of_path(path) } else { None };
        if let (Input::Path(path), None) = (input, reading.options.format) {
            super::foreign::check_name(path)?;
        }
        let (origin, parser, blocks) = origin::open(name, blocks, named, reading)?;
        Ok(Self::Records {
            origin: origin.into(),
            parts: Box::new(Chunker::new(blocks, parser.clone())),
            parser: Some(parser),
        })
    }

    pub(super) fn chunks(self) -> Chunks {
        match self {
            Self::Counts { name, file } => {
                Box::new(std::iter::once(Ok(Chunk::Counts { name, file })))
            }
            Self::Records { origin, parser, parts } => Box::new(parts.map(move |parts| {
                let parts = parts.map_err(Error::io(&origin.name))?;
                Ok(Chunk::Records(Records {
                    origin: origin.clone(),
                    parser: parser.clone(),
                    parts,
                }))
            })),
        }
    }
}

/// A run's inputs. The first is open, and each other is opened when its turn comes.
pub struct Streams {
    first: Option<Stream>,
    rest: Vec<Input>,
    pub reading: Reading,
    /// Stored bytes read so far.
    pub consumed: Arc<AtomicU64>,
    /// Stored bytes in all, unless an input is a pipe.
    pub total: Option<u64>,
    /// How many threads could be kept busy by giving each a whole input.
    lanes: u64,
    /// The inputs as they were at the start.
    pub watch: Watch,
    /// What every record's weight is multiplied by.
    pub weight_scale: f64,
}

impl Streams {
    /// Fails at once if any input is missing.
    pub fn open(inputs: &[Input], mut reading: Reading) -> Result<Self> {
        let lens = Input::each(inputs, Input::stored_len)?;
        let watch = Watch::new(inputs.iter().filter_map(Input::source));
        let consumed = Arc::<AtomicU64>::default();
        if let Some(folders) = preview::label_folders(inputs, &reading) {
            reading.options.label_folders = folders;
        }
        let open = |input| within(Stage::Read, || Opened::new(input, &reading, consumed.clone()));
        let first = inputs.first().map(open).transpose()?;
        // A job that has a model already has no use for weights.
        let weight_scale = match first.as_ref().filter(|_| reading.features.is_none()) {
            Some(first) => {
                let are_files = lens.iter().all(Option::is_some);
                preview::weight_scale(inputs, &first.preview, are_files, &reading)?
            }
            None => 1.0,
        };
        let first = first.map(|first| first.stream);
        let rest = inputs.iter().skip(1).cloned().collect();
        let total: Option<u64> = lens.iter().copied().sum();
        let lanes = total
            .zip(lens.into_iter().flatten().max())
            .map_or(0, |(total, largest)| total / largest.max(1));
        Ok(Self { first, rest, reading, consumed, total, lanes, watch, weight_scale })
    }

    /// One input whose stored size is known, and how it is compressed.
    pub fn one(
        input: &Input,
        len: Option<u64>,
        reading: Reading,
    ) -> Result<(Self, Option<Compression>)> {
        let (consumed, watch) = (Arc::<AtomicU64>::default(), Watch::new(input.source()));
        let Opened { stream, compression, .. } =
            within(Stage::Read, || Opened::new(input, &reading, consumed.clone()))?;
        Ok((Self { watch, ..Self::of(stream, reading, consumed, len) }, compression))
    }

    /// One stream that is open already.
    pub fn of(
        first: Stream,
        reading: Reading,
        consumed: Arc<AtomicU64>,
        total: Option<u64>,
    ) -> Self {
        let watch = Watch::default();
        Self {
            first: Some(first),
            rest: Vec::new(),
            reading,
            consumed,
            total,
            lanes: 0,
            watch,
            weight_scale: 1.0,
        }
    }

    pub fn first(&self) -> Option<&Stream> {
        self.first.as_ref()
    }

    /// Holds every input to these features from now on.
    pub fn require(&mut self, features: FeatureSettings) -> Result<()> {
        self.reading.features = Some(features);
        self.first.as_ref().map_or(Ok(()), |first| first.check(features))
    }

    /// Whether threads should take whole inputs. One reader can feed only a few threads from
    /// compressed files, so those need not be enough to keep every thread busy.
    pub fn suit_lanes(&self) -> bool {
        let is_compressed = |input: &Input| matches!(input, Input::Path(path) if Compression::of_path(path).is_some());
        let threads = self.reading.threads as u64;
        threads > 1
            && self.lanes
                >= if self.rest.iter().all(is_compressed) { threads.min(4) } else { 4 * threads }
    }

    /// Each input's chunks. An input is opened when its first chunk is asked for.
    pub fn each(self, in_lanes: bool) -> Vec<Chunks> {
        let threads = if in_lanes { 1 } else { self.reading.threads };
        let Self { first, rest, reading, consumed, .. } = self;
        let indices = 0..rest.len();
        let opener = Arc::new(Opener::new(rest, Reading { threads, ..reading }, consumed));
        let lazily = |index| -> Chunks {
            let opener = opener.clone();
            Box::new(std::iter::once(index).flat_map(move |index| match opener.open(index) {
                Ok(stream) => stream.chunks(),
                Err(error) => Box::new(std::iter::once(Err(error))),
            }))
        };
        first.map(Stream::chunks).into_iter().chain(indices.map(lazily)).collect()
    }
}
