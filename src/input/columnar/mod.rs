//! What Parquet and Arrow files have in common: named columns, read a run of rows at a time.

mod bounded;
pub mod display;
mod parser;
mod rows;
mod source;

use std::collections::BTreeSet;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

pub use self::bounded::Bounded;
pub use self::parser::RowParser;
pub use self::rows::{Cells, EachBytes, Rows, Run};
pub use self::source::{Advance, Joiner, Pieces, Source, check_room};
use super::blocks::{BLOCK_BYTES, Blocks};
use super::chunks::Part;
use super::fields::{Fields, column, with_label_structs};
use super::ipc::{self, IpcFile};
use super::parquet::ParquetFile;
use super::{Format, Input, Layout, Origin, Reading, Stream};
use crate::run::timing::{Stage, within};
use crate::{FeatureKind, FeatureSettings};

pub enum File {
    Parquet(Arc<ParquetFile>),
    Arrow(Arc<IpcFile>),
}

/// What a writer needs of the columns that are not read.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Carry {
    #[default]
    Nothing,
    /// Their stored bytes, where the format has a way to copy those.
    Chunks,
    Values,
}

/// What is to be decoded. It is settled when the first row is read.
#[derive(Clone, Default)]
struct Wanted {
    columns: BTreeSet<usize>,
    carry: Carry,
    is_settled: bool,
}

/// An open file, and how to read its rows as records.
pub struct Columnar {
    pub name: String,
    pub file: File,
    pub fields: Fields,
    /// Every column that is not a struct, by its name with dots.
    pub names: Vec<String>,
    pub text: Vec<usize>,
    /// Whether the text's one column holds bitmaps instead.
    has_bitmaps: bool,
    labels: Vec<usize>,
    weight: Option<usize>,
    wanted: Mutex<Wanted>,
}

/// Runs a library's decoder, which can panic on a damaged file.
pub fn guarded<T>(step: impl FnOnce() -> T) -> Option<T> {
    within(Stage::Decompress, || catch_unwind(AssertUnwindSafe(step))).ok()
}

/// Opens an input in one of these formats. None of its `blocks` has been consumed.
pub fn open(
    format: Format,
    input: &Input,
    mut blocks: Blocks,
    reading: &Reading,
    consumed: Arc<AtomicU64>,
) -> io::Result<Stream> {
    let (file, uncounted) = if format == Format::Arrow && !blocks.starts_with(ipc::FILE_MAGIC)? {
        (File::Arrow(IpcFile::stream(Box::new(blocks))?.into()), 0)
    } else {
        let (source, uncounted) = match input.ranges(&blocks)? {
            // The first block has been counted, when it was looked at.
            Some(source) => (source.clone(), source.len().saturating_sub(BLOCK_BYTES as u64)),
            None => (Source::spooled(blocks)?, 0),
        };
        match format {
            Format::Arrow => (File::Arrow(IpcFile::file(source)?.into()), uncounted),
            _ => (File::Parquet(ParquetFile::open(source)?.into()), uncounted),
        }
    };
    let file = Arc::new(Columnar::new(input.to_string(), file, reading).map_err(io::Error::other)?);
    let (layout, hint) = (Layout::Columnar(file.clone()), file.fields.label_hint());
    let mut origin = Origin::new(input.to_string(), format, layout, hint);
    if file.has_bitmaps {
        origin.features = FeatureSettings::verbatim(FeatureKind::Sparse, 0);
    }
    let runs = file.runs(reading.threads, Advance::new(consumed, uncounted));
    let parts = Box::new(runs.map(|rows| Ok(vec![Part::Rows(rows?)])));
    Ok(Stream::Records { origin: origin.into(), parser: None, parts })
}

impl Columnar {
    fn new(name: String, file: File, reading: &Reading) -> Result<Self, String> {
        let names = match &file {
            File::Parquet(file) => file.names(),
            File::Arrow(file) => file.names(),
        };
        // Bitmaps take the place of the text.
        let (mut reading, has_bitmaps) = (reading.clone(), reading.options.bitmap_field.is_some());
        if has_bitmaps && !reading.options.text_fields.is_empty() {
            return Err("records are read from --text-field or --bitmap-field, not both".into());
        }
        reading.options.text_fields.extend(reading.options.bitmap_field.clone());
        let mut fields = Fields::choose(&reading, &with_label_structs(&names))?;
        let find = |wanted: &[String]| -> Result<Vec<_>, _> {
            wanted.iter().map(|name| column(&names, name)).collect()
        };
        let (text, labels) = (find(&fields.text)?, find(&fields.labels.expand_struct(&names))?);
        let weight = find(fields.weight.as_slice())?.pop();
        let id = reading.id_field.and_then(|name| column(&names, &name).ok());
        let columns = text.iter().chain(&labels).chain(&weight).chain(&id).copied().collect();
        let wanted = Mutex::new(Wanted { columns, ..Wanted::default() });
        Ok(Self { name, file, fields, names, text, has_bitmaps, labels, weight, wanted })
    }

    /// A value in the file's key-value metadata.
    pub fn metadata(&self, key: &str) -> Option<String> {
        match &self.file {
            File::Parquet(file) => String::from_utf8(file.footer.value_of(key)?).ok(),
            File::Arrow(file) => file.schema.metadata.get(key).cloned(),
        }
    }

    fn wanted(&self) -> std::sync::MutexGuard<'_, Wanted> {
        self.wanted.lock().expect("no thread panicked")
    }

    /// Finds a column, for [`Rows::cells`], and has it decoded. It must come before any reading.
    pub fn select(&self, name: &str) -> Result<usize, String> {
        let column = column(&self.names, name)?;
        let mut wanted = self.wanted();
        assert!(!wanted.columns.insert(column) || !wanted.is_settled, "rows have been read");
        Ok(column)
    }

    /// Has every column go with the rows. It must come before any reading.
    pub fn carry(&self, carry: Carry) {
        let mut wanted = self.wanted();
        wanted.carry = wanted.carry.max(carry);
    }

    /// The file's rows in runs. Nothing is read until the first is asked for.
    fn runs(
        self: Arc<Self>,
        threads: usize,
        advance: Advance,
    ) -> impl Iterator<Item = io::Result<Rows>> + Send {
        std::iter::once(advance).flat_map(move |advance| {
            self.wanted().is_settled = true;
            let Wanted { columns, carry, .. } = self.wanted().clone();
            let mut next: Box<dyn FnMut() -> io::Result<Option<Run>> + Send> = match &self.file {
                File::Parquet(file) => {
                    let mut runs = file.clone().runs(&columns, &self.text, carry, threads, advance);
                    Box::new(move || Ok(runs.next()?.map(Run::Parquet)))
                }
                File::Arrow(file) => {
                    let mut runs = file.clone().runs(&columns, carry, threads, advance);
                    Box::new(move || Ok(runs.next()?.map(Run::Arrow)))
                }
            };
            let mut has_failed = false;
            std::iter::from_fn(move || {
                let run = (!has_failed).then(&mut next)?.inspect_err(|_| has_failed = true);
                run.map(|run| run.map(Rows::new)).transpose()
            })
        })
    }
}
