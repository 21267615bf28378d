//! Drives a task over the records of some inputs, and deals with bad records for all tasks.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;

use super::options::{OnError, Progress, RunOptions, Summary};
use super::ordered::map_in_order;
use crate::input::{Batch, Chunk, Cursor, Origin, Part, Streams};
use crate::simd::Upcoming;
use crate::{Error, Fault, Result};

/// Work to do on every batch of records.
pub trait Task: Sync {
    /// A thread's scratch.
    type Worker: Send;
    /// What one chunk gives.
    type Output: Default + Send + 'static;

    /// Whether a record with text and no label is bad.
    const NEEDS_LABELS: bool;
    /// By default a batch and its scratch stay in the processor's nearest caches.
    const BATCH_BYTES: usize = 24 << 10;

    fn worker(&self) -> Self::Worker;

    fn batch(
        &self,
        worker: &mut Self::Worker,
        batch: &Batch,
        output: &mut Self::Output,
    ) -> Result<()>;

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
    /// The first bad record and its line within the chunk.
    first_bad: Option<(u32, Fault)>,
}

fn work<T: Task>(
    task: &T,
    on_error: OnError,
    (worker, batch): &mut (T::Worker, Batch),
    chunk: Chunk,
) -> Result<Done<T::Output>> {
    let mut done = Done::default();
    let (origin, parts) = match chunk {
        Chunk::Records { origin, parts } => (origin, parts),
        Chunk::Counts { name, file } => return task.counts(&name, &file).map(|()| done),
    };
    done.origin = Some(origin.clone());
    for part in &parts {
        let bytes = if let Part::Records(bytes) = part { &bytes[..] } else { &[] };
        let mut cursor = Cursor { rest: bytes, line: done.lines };
        done.bytes += bytes.len() as u64;
        loop {
            batch.clear();
            if let Part::TooLong = part {
                batch.end_bad_record(cursor.line, Fault::TooLong);
                cursor.line += 1;
            } else {
                origin.parser.parse(&mut cursor, T::BATCH_BYTES, batch);
                batch.upcoming = Upcoming::new(cursor.rest);
            }
            if T::NEEDS_LABELS {
                batch.require_labels(|| Fault::NoLabel(origin.parser.label_hint()));
            }
            done.bad += batch.faults().len() as u64;
            if let Some((record, fault)) = batch.faults().first().cloned() {
                done.first_bad.get_or_insert((batch.line(record), fault));
                if on_error == OnError::Stop {
                    batch.truncate(record);
                    return task.batch(worker, batch, &mut done.output).map(|()| done);
                }
            }
            task.batch(worker, batch, &mut done.output)?;
            done.records += batch.len() as u64;
            if cursor.rest.is_empty() {
                break;
            }
        }
        done.lines = cursor.line;
    }
    Ok(done)
}

/// Runs `task` and gives each chunk's output to `consume`, in order. When a bad record stops the
/// run, the output of all records before it has been consumed.
pub fn run<T: Task>(
    task: &T,
    streams: Streams,
    options: &RunOptions,
    mut consume: impl FnMut(T::Output) -> Result<()>,
) -> Result<(Summary, Vec<T::Worker>)> {
    let (consumed, total, on_error) = (streams.consumed.clone(), streams.total, options.on_error);
    let mut summary = Summary::default();
    let (mut current, mut lines) = (None::<Arc<Origin>>, 0);
    let workers = map_in_order(
        streams.chunks(),
        options.thread_count(),
        || (task.worker(), Batch::default()),
        |state, chunk| work(task, on_error, state, chunk?),
        |done| {
            let done = done?;
            consume(done.output)?;
            let Some(origin) = done.origin else { return Ok(()) };
            if !current.replace(origin.clone()).is_some_and(|last| Arc::ptr_eq(&last, &origin)) {
                lines = 0;
            }
            if let Some((line, fault)) = done.first_bad {
                let line = lines + u64::from(line) + 1;
                let error = Error::Record { name: origin.name.clone(), line, fault };
                if on_error == OnError::Stop {
                    return Err(error);
                }
                summary.first_skipped.get_or_insert(error);
            }
            lines += u64::from(done.lines);
            summary.records += done.records;
            summary.bytes += done.bytes;
            summary.skipped += done.bad;
            let bytes = consumed.load(Ordering::Relaxed);
            options.report(Progress::Reading { bytes, total, records: summary.records });
            Ok(())
        },
    )?;
    Ok((summary, workers.into_iter().map(|(worker, _)| worker).collect()))
}
