//! Shares a job's threads among its shards.
//!
//! Each thread takes whole shards, so that reading, decoding and writing are parallel too. A shard
//! that is more than one thread's share of the job gets that many threads. Spare threads take
//! over while others wait for the disk.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use crossbeam::channel::{self, Sender};

use super::Job;
use super::plan::{Place, Shard};
use super::summary::TagPart;
use crate::run::timing::{Role, Stopwatch};
use crate::{Progress, Result, RunOptions};

/// The right to use a core. Dropping it lets another shard start.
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
    pub(super) fn work(&self, options: &RunOptions) -> Result<TagPart> {
        let (threads, advance) = (options.thread_count(), Arc::<Advance>::default());
        let total: u64 = self.plan.shards.iter().map(|shard| shard.stored_len).sum();
        let mut queue: Vec<&Shard> = self.plan.shards.iter().collect();
        // The largest go first, so that the threads end together.
        queue.sort_by_key(|shard| std::cmp::Reverse(shard.stored_len));
        let lanes = threads.min(queue.len());
        let (spares, (turns, free)) = (lanes.min(queue.len() - lanes), channel::unbounded());
        (0..lanes).for_each(|_| drop(Turn(&turns)));
        let queue = Mutex::new(queue.into_iter());
        let state = Mutex::new((TagPart::new(self.taggers.len()), Vec::new()));

        let work = || {
            while let Ok(turn) = free.recv().map(|()| Turn(&turns))
                && options.interrupt.check().is_ok()
                && let Some(shard) = { queue.lock().expect("no thread panicked").next() }
            {
                let share = (threads as f64 * (shard.stored_len + 1) as f64 / (total + 1) as f64)
                    .round() as usize;
                let own = RunOptions {
                    threads: NonZeroUsize::new(if total == 0 {
                        threads / lanes
                    } else {
                        share.max(1)
                    }),
                    progress: advance.callback(options, (total > 0).then_some(total)),
                    ..options.clone()
                };
                let outcome = self.do_shard(shard, turn, &own);
                own.report(Progress::Reading { bytes: shard.stored_len, total: None, records: 0 });
                let (part, failures) = &mut *state.lock().expect("no thread panicked");
                match outcome {
                    Ok((tally, read)) => part.add(TagPart::of_shard(tally, read)),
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
