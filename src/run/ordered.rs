//! The ordered parallel map: one reader, several workers, and the caller as the writer.
//!
//! The reader gives each item a channel of its own for the result, and queues those channels in
//! input order. That queue is bounded, so memory does not grow with the stream.

use crossbeam::channel::{self, Receiver, Sender, select};

use crate::Result;
use crate::run::timing::{Role, Stopwatch};

/// Items in flight beyond one per worker, which keep workers busy while one item is slow.
fn slack(threads: usize) -> usize {
    threads + 4
}

/// Applies `work` to each item and passes the results to `consume` in order, stopping at its
/// first error. Returns the workers' final states.
pub fn map_in_order<T: Send + 'static, R: Send + 'static, W: Send>(
    items: impl Iterator<Item = T> + Send + 'static,
    threads: usize,
    new_worker: impl Fn() -> W + Sync,
    work: impl Fn(&mut W, T) -> R + Sync,
    mut consume: impl FnMut(R) -> Result<()>,
) -> Result<Vec<W>> {
    if threads == 1 {
        let mut worker = new_worker();
        items.map(|item| work(&mut worker, item)).try_for_each(consume)?;
        return Ok(vec![worker]);
    }
    let in_flight = threads + slack(threads);
    let (job_sender, jobs) = channel::bounded::<(T, Sender<R>)>(in_flight);
    let (slot_sender, slots) = channel::bounded::<Receiver<R>>(in_flight);
    let (watch, reader_watch) = (&Stopwatch::current(), Stopwatch::current());
    let read = move || {
        for item in items {
            let (result_sender, result) = channel::bounded(1);
            if slot_sender.send(result).is_err() || job_sender.send((item, result_sender)).is_err()
            {
                break;
            }
        }
    };
    // The reader is not scoped: a failed run must end even while a read of stdin blocks.
    let reader = std::thread::spawn(move || reader_watch.time(Role::Serial, read));

    let workers = std::thread::scope(|scope| {
        let (running, stopped) = channel::bounded::<()>(0);
        let (new_worker, work) = (&new_worker, &work);
        let spawn = |(jobs, stopped): (Receiver<(T, Sender<R>)>, Receiver<()>)| {
            scope.spawn(move || {
                watch.time(Role::Parallel, || {
                    let mut worker = None;
                    let next =
                        || select! { recv(jobs) -> job => job.ok(), recv(stopped) -> _ => None };
                    while let Some((item, result)) = next() {
                        // Nobody waits for the result once the run has failed.
                        let _ = result.send(work(worker.get_or_insert_with(new_worker), item));
                    }
                    worker
                })
            })
        };
        let handles: Vec<_> = std::iter::repeat_n((jobs, stopped), threads).map(spawn).collect();
        // A result is missing only if its worker panicked, and joining passes that on.
        let outcome =
            slots.into_iter().map_while(|slot| slot.recv().ok()).try_for_each(&mut consume);
        drop(running);
        let workers =
            handles.into_iter().filter_map(|handle| resume_panic(handle.join())).collect();
        outcome.map(|()| workers)
    })?;
    resume_panic(reader.join());
    Ok(workers)
}

pub fn resume_panic<T>(joined: std::thread::Result<T>) -> T {
    joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
