//! Shares a job's threads among its shards.
//!
//! Each thread takes whole shards, so that reading, decoding and writing are parallel too. A shard
//! that is more than one thread's share of the job gets that many threads. Spare threads take
//! over while others wait for a disk or a server.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use crossbeam::channel::{self, Receiver, Sender};

use super::Job;
use super::files::Allowance;
use super::marker::Marker;
use super::plan::{Place, Scope};
use super::summary::TagPart;
use super::survey::{Survey, Unfinished};
use crate::run::timing::{Role, Stopwatch};
use crate::storage::{self, location};
use crate::{Progress, Result, RunOptions};

/// Small shards in a bucket spend most of their time on round trips, so many must be under way.
const REMOTE_SPARES: usize = 12;
/// The files that a split keeps open, over all shards. Each has a frame's or a part's buffer.
const OPEN_FILES: usize = 256;
const OPEN_UPLOADS: usize = 12;
const MOST_FILES_OF_A_SHARD: usize = 32;
/// For the bytes of a split's other files, over all shards.
const WAITING_BYTES: usize = 64 << 20;
const LEAST_WAITING_BYTES: usize = 4 << 20;
/// What a shard can have open besides: its input, its rejects, a marker, a spill and two files
/// that are being finished.
const OTHER_FILES: usize = 6;

/// The rights to use a core.
pub struct Turns(Sender<()>, Receiver<()>);

impl Turns {
    fn new(count: usize) -> Self {
        let (sender, free) = channel::unbounded();
        (0..count).for_each(|_| drop(Turn(&sender)));
        Self(sender, free)
    }

    pub fn take(&self) -> Turn<'_> {
        self.1.recv().expect("there is a sender");
        Turn(&self.0)
    }
}

/// Dropping it lets another shard start.
pub struct Turn<'a>(&'a Sender<()>);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let _ = self.0.send(());
    }
}

/// The progress of all shards together.
#[derive(Default)]
struct Advance {
    bytes: AtomicU64,
    records: AtomicU64,
}

impl Advance {
    /// A callback for one shard, which reports the whole job's progress.
    fn callback(
        self: &Arc<Self>,
        options: &RunOptions,
        total: Option<u64>,
    ) -> Option<Arc<dyn Fn(Progress) + Send + Sync>> {
        let (all, own, report) = (self.clone(), Self::default(), options.progress.clone()?);
        Some(Arc::new(move |progress| {
            if let Progress::Reading { bytes, records, .. } = progress {
                let advance = |all: &AtomicU64, own: &AtomicU64, now: u64| {
                    let step = now.saturating_sub(own.fetch_max(now, Ordering::Relaxed));
                    all.fetch_add(step, Ordering::Relaxed) + step
                };
                let (bytes, records) = (
                    advance(&all.bytes, &own.bytes, bytes),
                    advance(&all.records, &own.records, records),
                );
                report(Progress::Reading { bytes, total, records });
            }
        }))
    }
}

impl Job<'_> {
    /// Does the shards that are not finished, and says what else the output folder holds.
    pub(super) fn work(&self, options: &RunOptions) -> Result<TagPart> {
        let mut survey = self.survey()?;
        let part = self.do_shards(&mut survey, options)?;
        // Some of them may have been replaced by now.
        if self.options.force && !survey.strays.is_empty() {
            survey = self.survey()?;
        }
        self.conclude(&survey, part)
    }

    /// Adds to a run's totals the files that are not its results, and clears up after a whole one.
    pub(super) fn conclude(&self, survey: &Survey, mut part: TagPart) -> Result<TagPart> {
        if self.plan.scope == Scope::Whole {
            survey.clear_leftovers()?;
        }
        part.other_files = survey.strays.iter().map(|path| location::name(path)).collect();
        Ok(part)
    }

    /// How many shards use the cores at once, how many more may be waiting, and what each may hold.
    fn lanes(&self, threads: usize, shards: &[Unfinished]) -> (usize, usize, Allowance) {
        let uploads = matches!(&self.plan.place, Place::Folder(root) if location::is_url(root));
        let mut sources = shards.iter().filter_map(|it| it.shard.input.source());
        let least_spares = if uploads || sources.any(location::is_url) { REMOTE_SPARES } else { 0 };
        let files = storage::open_file_budget();
        let most = (files / (OTHER_FILES + 1)).clamp(1, shards.len().max(1));
        let lanes = threads.min(most);
        let spares = lanes.max(least_spares).min(most - lanes);
        let open_files = (files / (lanes + spares)).saturating_sub(OTHER_FILES).min(
            (if uploads { OPEN_UPLOADS } else { OPEN_FILES } / lanes)
                .clamp(1, MOST_FILES_OF_A_SHARD),
        );
        let memory = (WAITING_BYTES / 2 / lanes).max(LEAST_WAITING_BYTES);
        (lanes, spares, Allowance { threads, open_files, memory })
    }

    fn do_shards(&self, survey: &mut Survey, options: &RunOptions) -> Result<TagPart> {
        let (threads, advance) = (options.thread_count(), Arc::<Advance>::default());
        let mut queue = std::mem::take(&mut survey.unfinished);
        let total: u64 = queue.iter().map(|it| it.shard.stored_len()).sum();
        // The largest go first, so that the threads end together.
        queue.sort_by_key(|it| std::cmp::Reverse(it.shard.stored_len()));
        let (lanes, spares, allowance) = self.lanes(threads, &queue);
        // A long job must not find out shard by shard that its keys can only read.
        if let Place::Folder(root) = &self.plan.place
            && queue.len() > lanes + spares
        {
            storage::check_writable(&Marker::path(root, "".as_ref()))?;
        }
        let (turns, queue) = (Turns::new(lanes), Mutex::new(queue.into_iter()));
        let state = Mutex::new((std::mem::take(&mut survey.finished), Vec::new()));

        let work = || {
            while options.interrupt.check().is_ok()
                && let Some(next) = { queue.lock().expect("no thread panicked").next() }
            {
                let (shard, len) = (next.shard, next.shard.stored_len());
                let replaces = next.earlier.as_ref().is_some_and(|it| it.job != self.hash);
                let share = (threads as f64 * (len + 1) as f64 / (total + 1) as f64).round();
                let threads = if total == 0 { threads / lanes } else { (share as usize).max(1) };
                let own = RunOptions {
                    threads: NonZeroUsize::new(threads),
                    progress: advance.callback(options, (total > 0).then_some(total)),
                    ..options.clone()
                };
                let outcome =
                    self.do_shard(next, (&turns, Allowance { threads, ..allowance }), &own);
                own.report(Progress::Reading { bytes: len, total: None, records: 0 });
                let (part, failures) = &mut *state.lock().expect("no thread panicked");
                match outcome {
                    Ok((tally, read)) => {
                        part.add(TagPart::of_shard(tally, Some(read)));
                        part.replaced += u64::from(replaces && !self.options.force);
                    }
                    Err(error) => failures.push((&shard.name, error)),
                }
            }
        };
        if lanes + spares > 1 {
            let watch = Stopwatch::current();
            std::thread::scope(|scope| {
                (0..lanes + spares)
                    .for_each(|_| drop(scope.spawn(|| watch.time(Role::Parallel, work))))
            });
        } else {
            work();
        }

        options.interrupt.check()?;
        let (mut part, mut failures) = state.into_inner().expect("no thread panicked");
        if (self.is_dry || !matches!(self.plan.place, Place::Folder(_)))
            && let Some((_, error)) = failures.pop()
        {
            return Err(error);
        }
        failures.iter().for_each(|(name, error)| part.fail(name, error));
        Ok(part)
    }
}
