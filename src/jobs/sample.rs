//! A uniform sample of a corpus, in its own format.
//!
//! Each record's key comes from the seed and its number among all records, and the sample is those
//! with the least keys. So it does not depend on threads, or on how the corpus is cut into files,
//! and a larger sample with the same seed holds a smaller one.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::options::{Progress, RunOptions, Summary};
use super::reservoir::{Reservoir, key_of};
use super::task::{Task, run};
use crate::input::{Labels, Layout, Origin, Stream, Streams};
use crate::output::annotate::{Annotator, Piece, annotator, check_name, push_line};
use crate::record::Batch;
use crate::run::ordered::map_in_order;
use crate::vector::slices::Lists;
use crate::{Error, Input, Output, Result};

/// With this many threads and files, counting each file's records first is repaid by reading them
/// all at once.
const LEAST_LANES: usize = 4;

/// Which records to draw.
#[derive(Clone, Copy, Debug, Default)]
pub struct SampleOptions {
    /// How many. A corpus with fewer is given whole.
    pub records: usize,
    /// Another seed gives an independent sample.
    pub seed: u64,
}

/// A chunk's good records, kept until the ordered writer knows their numbers.
#[derive(Default)]
struct Candidates {
    lines: Lists<u8>,
    #[cfg(feature = "parquet")]
    rows: Vec<(crate::input::columnar::Rows, Vec<u32>)>,
}

/// Holds records, unless they are only counted.
struct Hold(bool);

impl Task for Hold {
    type Worker = ();
    type Output = Candidates;

    fn worker(&self) {}

    fn batch(&self, (): &mut (), batch: &Batch, held: &mut Candidates) -> Result<()> {
        let good = (0..batch.len()).filter(|&record| self.0 && !batch.is_bad(record));
        #[cfg(feature = "parquet")]
        if let Some(rows) = crate::input::columnar::Rows::of(batch) {
            held.rows.push((rows.clone(), good.map(|record| record as u32).collect()));
            return Ok(());
        }
        good.for_each(|record| held.lines.push(batch.raw(record)));
        Ok(())
    }
}

/// An input that has been read.
struct Source {
    origin: Arc<Origin>,
    /// Writes its records as they are.
    copy: Box<dyn Annotator>,
    summary: Summary,
}

impl Source {
    fn good_records(&self) -> u64 {
        self.summary.records - self.summary.skipped
    }

    /// Whether the records of both can stand under one header or schema.
    fn is_like(&self, other: &Self) -> bool {
        #[cfg(feature = "parquet")]
        if let (Some(own), Some(other)) = (self.copy.columnar(), other.copy.columnar()) {
            return own.has_columns_of(other);
        }
        match (&self.origin.layout, &other.origin.layout) {
            (Layout::Table(own), Layout::Table(other)) => {
                let [own, other] = [own, other].map(|it| (&it.head.names, it.head.dialect));
                (own.0, own.1.delimiter, own.1.columns)
                    == (other.0, other.1.delimiter, other.1.columns)
            }
            (Layout::Json, Layout::Json) => true,
            _ => self.origin.format == other.origin.format,
        }
    }
}

struct Sampler<'a> {
    inputs: &'a [Input],
    /// Their stored sizes, where they have any.
    lens: Vec<Option<u64>>,
    seed: u64,
    output_name: String,
    /// The records with their numbers.
    drawn: Mutex<Reservoir<(u64, Piece)>>,
    /// The stored bytes and the records that have been read.
    progress: [AtomicU64; 2],
    passes: u64,
}

impl Sampler<'_> {
    /// Reads an input, and draws from it if the number of its first record is given.
    fn read(&self, index: usize, first: Option<u64>, options: &RunOptions) -> Result<Source> {
        let input = &self.inputs[index];
        let (streams, _) =
            Streams::one(input, self.lens[index], options.reading(Labels::Ignored, None))?;
        let Some(Stream::Records { origin, .. }) = streams.first() else {
            return Err(Error::file(input, "this is a counts file, which has no records to draw"));
        };
        let (origin, consumed) = (origin.clone(), streams.consumed.clone());
        check_name(&origin, false, self.output_name.as_ref())?;
        let copy =
            annotator(&origin, &[], false, false, None).map_err(|it| Error::file(input, it))?;

        let (mut numbers, mut reported) = (first.unwrap_or(0).., 0);
        let total = self.lens.iter().copied().sum::<Option<u64>>().map(|len| len * self.passes);
        let consume = |held: Candidates| {
            let before = numbers.start;
            self.draw(held, &origin, &*copy, &mut numbers).map_err(|it| Error::file(input, it))?;
            let now = consumed.load(Relaxed);
            let steps = [now - std::mem::replace(&mut reported, now), numbers.start - before];
            let [bytes, records] =
                [0, 1].map(|at| self.progress[at].fetch_add(steps[at], Relaxed) + steps[at]);
            options.report(Progress::Reading { bytes, total, records });
            Ok(())
        };
        let quiet = RunOptions { progress: None, ..options.clone() };
        let (summary, _) = run(&Hold(first.is_some()), streams, &quiet, consume)?;
        Ok(Source { origin, copy, summary })
    }

    #[cfg_attr(not(feature = "parquet"), expect(unused_variables))]
    fn draw(
        &self,
        held: Candidates,
        origin: &Origin,
        copy: &dyn Annotator,
        numbers: &mut std::ops::RangeFrom<u64>,
    ) -> Result<(), String> {
        let drawn = || self.drawn.lock().expect("no thread panicked");
        let mut bound = drawn().bound();
        let mut offer = |fill: &dyn Fn(&mut Piece) -> Result<(), String>| {
            let number = numbers.next().unwrap_or_default();
            let key = key_of(self.seed, [number, 0]);
            if key < bound {
                let mut piece = Piece::default();
                fill(&mut piece)?;
                let mut drawn = drawn();
                drawn.offer(key, || (number, piece));
                bound = drawn.bound();
            }
            Ok::<_, String>(())
        };
        for line in held.lines.iter() {
            // Joined files leave a byte-order mark before a record, which JSON's readers refuse.
            let unmarked = || {
                line.strip_prefix("\u{FEFF}".as_bytes())
                    .filter(|_| matches!(origin.layout, Layout::Json))
            };
            offer(&|piece| {
                push_line(&mut piece.bytes, unmarked().unwrap_or(line));
                Ok(())
            })?;
        }
        #[cfg(feature = "parquet")]
        for ((rows, records), copy) in held.rows.iter().zip(copy.columnar().into_iter().cycle()) {
            for &record in records {
                offer(&|piece| copy.lone_row(rows, record).map(|row| piece.rows.push(row)))?;
            }
        }
        Ok(())
    }
}

fn write(
    drawn: Vec<(u64, Piece)>,
    copy: &dyn Annotator,
    output: &mut Output,
    threads: usize,
) -> Result<()> {
    output.use_threads(threads);
    let pieces = drawn.into_iter().map(|(_, piece)| piece);
    #[cfg(feature = "parquet")]
    if let Some(copy) = copy.columnar() {
        let mut encoder = copy.encoder(threads);
        encoder.write(pieces.flat_map(|piece| piece.rows).collect(), output)?;
        return encoder.finish(output);
    }
    let mut buffer = copy.preamble();
    for piece in pieces {
        buffer.extend(piece.bytes);
        if buffer.len() >= 1 << 20 {
            output.push(std::mem::take(&mut buffer))?;
        }
    }
    output.push(buffer)
}

/// Writes a uniform sample of the records of `inputs`, in their order, and finishes `output`.
///
/// The inputs must have one format and, if they are tables, the same columns. Bad records are never
/// drawn. The sample is held in memory until the last record has been read.
pub fn sample(
    inputs: &[Input],
    mut output: Output,
    what: &SampleOptions,
    options: &RunOptions,
) -> Result<Summary> {
    if inputs.iter().any(|input| matches!(input, Input::Columns(_))) {
        return Err(Error::Options("columns have no format to be sampled in".into()));
    }
    let (lens, threads) = (Input::each(inputs, Input::stored_len)?, options.thread_count());
    let lanes = threads.min(inputs.len());
    let counts_first = lanes >= LEAST_LANES && lens.iter().all(Option::is_some);
    let sampler = Sampler {
        inputs,
        lens,
        seed: what.seed,
        output_name: output.name().into(),
        drawn: Mutex::new(Reservoir::new(what.records)),
        progress: Default::default(),
        passes: if counts_first { 2 } else { 1 },
    };

    // The first input with records gives the header or the schema.
    let (mut model, mut all) = (None::<Source>, Summary::default());
    let mut join = |mut source: Source| {
        let has_records = |source: &Source| source.good_records() > 0;
        all.records += source.summary.records;
        all.bytes += source.summary.bytes;
        all.skipped += source.summary.skipped;
        all.first_skipped = all.first_skipped.take().or(source.summary.first_skipped.take());
        match &model {
            Some(first)
                if has_records(first) && has_records(&source) && !first.is_like(&source) =>
            {
                let problem = format!(
                    "its format or its columns differ from those of {}. Sample them apart",
                    first.origin.name
                );
                return Err(Error::file(&source.origin.name, problem));
            }
            Some(first) if has_records(first) || !has_records(&source) => {}
            _ => model = Some(source),
        }
        Ok(())
    };
    let mut firsts = vec![0];
    let mut count = |source: &Source| firsts.push(firsts[firsts.len() - 1] + source.good_records());
    if counts_first {
        let own = RunOptions { threads: NonZeroUsize::new(threads / lanes), ..options.clone() };
        let counted = |(): &mut (), index| sampler.read(index, None, &own);
        map_in_order(
            0..inputs.len(),
            lanes,
            || (),
            counted,
            |it| it.inspect(&mut count).and_then(&mut join),
        )?;
        let drawn = |(): &mut (), index| sampler.read(index, Some(firsts[index]), &own).map(drop);
        map_in_order(0..inputs.len(), lanes, || (), drawn, |outcome| outcome)?;
    } else {
        let mut first = 0;
        for index in 0..inputs.len() {
            let source = sampler.read(index, Some(first), options)?;
            first += source.good_records();
            join(source)?;
        }
    }

    let drawn = sampler.drawn.into_inner().expect("no thread panicked").into_items();
    let mut drawn: Vec<_> = drawn.map(|(_, record)| record).collect();
    drawn.sort_unstable_by_key(|(number, _)| *number);
    model.map_or(Ok(()), |model| write(drawn, &*model.copy, &mut output, threads))?;
    output.finish()?;
    Ok(all)
}
