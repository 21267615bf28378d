//! What Parquet and Arrow files have in common: named columns, read a run of rows at a time.

pub mod display;
mod rows;
mod source;

use std::collections::BTreeSet;
use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

pub use self::rows::{Cells, Rows, Run};
pub use self::source::{Advance, Joiner, Source, check_room};
use super::blocks::{BLOCK_BYTES, Blocks};
use super::chunks::Part;
use super::fields::{Fields, column};
use super::parquet::ParquetFile;
use super::{Format, Input, Layout, Origin, Reading, Stream};
use crate::Fault;
use crate::record::{Batch, MAX_RECORD_BYTES};

pub enum File {
    Parquet(Arc<ParquetFile>),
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
}

/// An open file, and how to read its rows as records.
pub struct Columnar {
    pub name: String,
    pub file: File,
    pub fields: Fields,
    /// Every column that is not a struct, by its name with dots.
    pub names: Vec<String>,
    pub text: Vec<usize>,
    labels: Vec<usize>,
    weight: Option<usize>,
    wanted: Mutex<Wanted>,
}

/// Opens an input in one of these formats. None of its `blocks` has been consumed.
pub fn open(
    format: Format,
    input: &Input,
    blocks: Blocks,
    reading: &Reading,
    consumed: Arc<AtomicU64>,
) -> io::Result<Stream> {
    let (source, uncounted) = match input.ranges()? {
        // The first block has been counted, when it was looked at.
        Some(source) => (source.clone(), source.len().saturating_sub(BLOCK_BYTES as u64)),
        None => (Source::spooled(blocks)?, 0),
    };
    let file = File::Parquet(ParquetFile::open(source)?.into());
    let file = Arc::new(Columnar::new(input.to_string(), file, reading).map_err(io::Error::other)?);
    let (layout, hint) = (Layout::Columnar(file.clone()), file.fields.label_hint());
    let origin = Origin::new(input.to_string(), format, layout, hint).into();
    let runs = file.runs(reading.threads, Advance::new(consumed, uncounted));
    Ok(Stream::Records {
        origin,
        parser: None,
        parts: Box::new(runs.map(|it| Ok(vec![Part::Rows(it?)]))),
    })
}

impl Columnar {
    fn new(name: String, file: File, reading: &Reading) -> Result<Self, String> {
        let names = match &file {
            File::Parquet(file) => file.names(),
        };
        let fields = Fields::choose(reading, &names)?;
        let find = |wanted: &[String]| -> Result<Vec<_>, _> {
            wanted.iter().map(|name| column(&names, name)).collect()
        };
        let (text, labels) = (find(&fields.text)?, find(&fields.labels.names)?);
        let weight = find(fields.weight.as_slice())?.pop();
        let columns = text.iter().chain(&labels).chain(&weight).copied().collect();
        let wanted = Mutex::new(Wanted { columns, carry: Carry::Nothing });
        Ok(Self { name, file, fields, names, text, labels, weight, wanted })
    }

    fn wanted(&self) -> std::sync::MutexGuard<'_, Wanted> {
        self.wanted.lock().expect("no thread panicked")
    }

    /// Finds a column, for [`Rows::cells`], and has it decoded. It must come before any reading.
    pub fn select(&self, name: &str) -> Result<usize, String> {
        let column = column(&self.names, name)?;
        self.wanted().columns.insert(column);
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
            let Wanted { columns, carry } = self.wanted().clone();
            let mut next: Box<dyn FnMut() -> io::Result<Option<Run>> + Send> = match &self.file {
                File::Parquet(file) => {
                    let mut runs = file.clone().runs(&columns, &self.text, carry, threads, advance);
                    Box::new(move || Ok(runs.next()?.map(Run::Parquet)))
                }
            };
            let mut has_failed = false;
            std::iter::from_fn(move || {
                let run = (!has_failed).then(&mut next)?.inspect_err(|_| has_failed = true);
                run.map(|run| run.map(Rows::new)).transpose()
            })
        })
    }

    /// A parser for one run.
    pub fn parser<'a>(&'a self, rows: &'a Rows) -> RowParser<'a> {
        let cells = |&column: &usize| rows.cells(column).checked();
        RowParser {
            fields: &self.fields,
            rows,
            text: self.text.iter().map(cells).collect(),
            labels: self.labels.iter().map(cells).collect(),
            weight: self.weight.as_ref().map(cells),
        }
    }
}

/// Turns a run's rows into records.
pub struct RowParser<'a> {
    fields: &'a Fields,
    rows: &'a Rows,
    text: Vec<Cells<'a>>,
    labels: Vec<Cells<'a>>,
    weight: Option<Cells<'a>>,
}

impl RowParser<'_> {
    #[inline]
    fn add(&self, row: usize, batch: &mut Batch) -> Result<(), Fault> {
        let mut len = 0;
        for column in &self.text {
            column.each(row, &mut |piece| {
                if len > 0 {
                    batch.add_text(" ");
                }
                len += piece.len() + 1;
                if len <= MAX_RECORD_BYTES + 1 {
                    batch.add_text(piece);
                }
            })?;
        }
        if len > MAX_RECORD_BYTES + 1 {
            return Err(Fault::TooLong);
        }
        self.fields.labels.add(batch, |field, each| {
            self.labels[field].each(row, each).map(|()| self.labels[field].is_list(row))
        })?;
        if let Some(column) = &self.weight {
            let mut outcome = None;
            column.each(row, &mut |value| outcome = Some(batch.parse_weight(value)))?;
            outcome.ok_or_else(|| Fault::Malformed("the weight is missing".into()))??;
        }
        Ok(())
    }

    /// Adds about `budget` bytes of rows to an empty batch, from row `first` on.
    pub fn parse(&self, first: usize, budget: usize, batch: &mut Batch) {
        for row in first..self.rows.len() {
            match self.add(row, batch) {
                Ok(()) => batch.end_record(row as u32, &[]),
                Err(fault) => batch.end_bad_record(row as u32, &[], fault),
            }
            if batch.text().len() >= budget {
                break;
            }
        }
        batch.rows = Some(Box::new(self.rows.skip(first)));
    }
}
