//! Drives a task over the records of some inputs, and deals with bad records for all tasks.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use super::options::{OnError, Progress, RunOptions, Summary};
use crate::input::{Chunk, Origin, Streams};
use crate::record::Batch;
use crate::run::interrupt::Pool;
use crate::run::ordered::{Window, map_in_order, map_streams_in_order, resume_panic};
use crate::run::timing::{Stage, within};
use crate::{Error, Fault, Model, Result};

/// About the most that a chunk's output should take.
const CHUNK_OUTPUT_BYTES: usize = 4 << 20;
/// Up to this much for each record, no chunk's output is worth cutting it up for.
const SMALL_OUTPUT_BYTES: usize = 128;

/// Work to do on every batch of records.
pub trait Task: Sync {
    /// A thread's scratch.
    type Worker: Send;
    /// What one chunk gives.
    type Output: Default + Send + 'static;

    /// Large enough that each pass uses its tables many times before another pass evicts them.
    const BATCH_BYTES: usize = 128 << 10;

    /// How many chunks' outputs may wait for an earlier input's, where threads take whole inputs.
    /// It is zero if outputs are too large for that to pay.
    const CHUNKS_AHEAD: usize = 0;

    fn worker(&self) -> Self::Worker;

    /// Whether a record's label must be one number.
    fn needs_targets(&self) -> bool {
        false
    }

    /// The models that it uses. The run fails if one's file is rewritten.
    fn models(&self) -> Vec<&Model> {
        Vec::new()
    }

    /// About how many bytes it writes for each record, where options can make that large.
    fn bytes_per_record(&self) -> usize {
        0
    }

    fn batch(
        &self,
        worker: &mut Self::Worker,
        batch: &Batch,
        output: &mut Self::Output,
    ) -> Result<()>;

    /// Tells a chunk's output the line of its input that the chunk starts on, from 1.
    fn locate(_output: &mut Self::Output, _first_line: u64) {}

    fn counts(&self, name: &str, _file: &Bytes) -> Result<()> {
        Err(Error::file(name, "this is a counts file, which only `train` and `count` read"))
    }
}

/// A chunk's output, and what parsing it found.
#[derive(Default)]
struct Done<T> {
    output: T,
    origin: Option<Arc<Origin>>,
    records: u64,
    bytes: u64,
    lines: u32,
    bad: u64,
    /// Good records that were parsed, even if they follow a bad one that stops the run.
    good: u64,
    without_text: u64,
    /// The first bad record and its line within the chunk.
    first_bad: Option<(u32, Fault)>,
}

/// What the workers of a run have in common.
struct Shared<'a> {
    weight_scale: f64,
    options: &'a RunOptions,
    /// For the data-parallel steps of reading counts files, once there is one.
    pool: OnceLock<Result<Pool>>,
}

fn work<T: Task>(
    task: &T,
    Shared { weight_scale, options, pool }: &Shared,
    (worker, batch): &mut (T::Worker, Batch),
    chunk: Chunk,
) -> Result<Done<T::Output>> {
    let (mut done, on_error) = (Done::default(), options.on_error);
    let records = match chunk {
        Chunk::Records(records) => records,
        Chunk::Counts { name, file } => {
            options.interrupt.check()?;
            let pool = pool.get_or_init(|| options.interrupt.pool(options.thread_count()));
            let pool = pool.as_ref().map_err(|error| Error::Options(error.to_string()))?;
            return pool.run(|| task.counts(&name, &file)).map(|()| done);
        }
    };
    (done.lines, done.bytes) = records.for_each_batch(batch, T::BATCH_BYTES, |batch| {
        options.interrupt.check()?;
        if let Some(rules) = records.origin.label_rules.get() {
            rules.apply(batch, &records.origin.label_hint);
            batch.scale_weights(*weight_scale);
        }
        if task.needs_targets() {
            batch.require_targets();
        }
        done.good += (batch.len() - batch.faults().len()) as u64;
        done.without_text += u64::from(batch.without_text);
        done.bad += batch.faults().len() as u64;
        if let Some((record, fault)) = batch.faults().first().cloned() {
            done.first_bad.get_or_insert((batch.line(record), fault));
            if on_error == OnError::Stop {
                batch.truncate(record);
            }
        }
        done.records += batch.len() as u64;
        task.batch(worker, batch, &mut done.output)?;
        Ok(done.bad == 0 || on_error == OnError::Skip)
    })?;
    Ok(Done { origin: Some(records.origin), ..done })
}

/// Runs `task` and gives each chunk's output to `consume`, in order. When a bad record stops the
/// run, the output of all records before it has been consumed.
pub fn run<T: Task>(
    task: &T,
    streams: Streams,
    options: &RunOptions,
    mut consume: impl FnMut(T::Output) -> Result<()>,
) -> Result<(Summary, Vec<T::Worker>)> {
    let (inputs, models) = (streams.watch.clone(), task.models());
    let consume = |output| {
        inputs.check_pages()?;
        models.iter().try_for_each(|model| model.source().check_often())?;
        consume(output)
    };
    let outcome = catch_unwind(AssertUnwindSafe(|| run_unchecked(task, streams, options, consume)));
    // A file that has changed explains whatever else went wrong.
    inputs.check()?;
    models.iter().try_for_each(|model| model.source().check())?;
    resume_panic(outcome)
}

fn run_unchecked<T: Task>(
    task: &T,
    streams: Streams,
    options: &RunOptions,
    mut consume: impl FnMut(T::Output) -> Result<()>,
) -> Result<(Summary, Vec<T::Worker>)> {
    let (consumed, total) = (streams.consumed.clone(), streams.total);
    let shared = Shared { weight_scale: streams.weight_scale, options, pool: OnceLock::new() };
    let label_folders = streams.reading.options.label_folders.clone();
    let mut summary = Summary { label_folders, ..Summary::default() };
    let (mut current, mut lines, mut good) = (None::<Arc<Origin>>, 0, 0);
    let consume = |done: Result<Done<T::Output>>| {
        let mut done = done?;
        let is_new = |origin: &&Arc<Origin>| !current.iter().any(|last| Arc::ptr_eq(last, origin));
        let before = done.origin.as_ref().filter(is_new).map_or(lines, |it| it.lines_before);
        T::locate(&mut done.output, before + 1);
        consume(done.output)?;
        let Some(origin) = done.origin else { return Ok(()) };
        if !current.replace(origin.clone()).is_some_and(|last| Arc::ptr_eq(&last, &origin)) {
            (lines, good) = (origin.lines_before, 0);
        }
        good += done.good;
        if let Some((line, mut fault)) = done.first_bad {
            if good == 0 || done.bad > 1 && 4 * done.bad >= good {
                fault = Fault::Widespread(fault.into());
            }
            let error = Error::Record {
                name: origin.name.clone(),
                line: lines + u64::from(line) + 1,
                fault,
            };
            if options.on_error == OnError::Stop {
                return Err(error);
            }
            summary.first_skipped.get_or_insert(error);
        }
        lines += u64::from(done.lines);
        summary.records += done.records;
        summary.bytes += done.bytes;
        summary.skipped += done.bad;
        summary.without_text += done.without_text;
        let bytes = consumed.load(Ordering::Relaxed);
        options.report(Progress::Reading { bytes, total, records: summary.records });
        Ok(())
    };

    let new_worker = || (task.worker(), Batch::default());
    let work = |state: &mut _, chunk: Result<Chunk>| {
        within(Stage::Parse, || work(task, &shared, state, chunk?))
    };
    let most_records = Some(task.bytes_per_record())
        .filter(|&bytes| bytes > SMALL_OUTPUT_BYTES)
        .map(|bytes| CHUNK_OUTPUT_BYTES.div_ceil(bytes));
    let in_lanes = T::CHUNKS_AHEAD > 0 && most_records.is_none() && streams.suit_lanes();
    let threads = options.thread_count();
    let each = streams.each(in_lanes).into_iter().map(move |mut chunks| {
        if let Some(most) = most_records {
            let failed = |error| Box::new(std::iter::once(Err(error))) as _;
            chunks =
                Box::new(chunks.flat_map(move |it| it.map_or_else(failed, |it| it.split(most))));
        }
        std::iter::from_fn(move || within(Stage::Read, || chunks.next()))
    });
    let workers = if in_lanes {
        let window = Window { threads, items: threads, results: T::CHUNKS_AHEAD };
        map_streams_in_order(each, window, new_worker, work, consume)
    } else {
        map_in_order(each.flatten(), threads, new_worker, work, consume)
    }?;
    Ok((summary, workers.into_iter().map(|(worker, _)| worker).collect()))
}
