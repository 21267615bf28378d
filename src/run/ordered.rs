//! The ordered parallel map: one reader, several workers, and the caller as the writer.
//!
//! The reader gives each item a slot for its results, and queues those slots in input order. That
//! queue is bounded, so memory does not grow with the stream. Items are taken in order too, so the
//! one whose results are due always has a worker.

use crossbeam::channel::{self, Receiver, select};

use super::slot::{Filler, Panicked, Slot, slot};
use crate::Result;
use crate::run::timing::{Role, Stopwatch};

/// How far the workers may get ahead of the writer.
#[derive(Clone, Copy)]
pub struct Window {
    pub threads: usize,
    /// How many items may have been begun, or be waiting.
    pub items: usize,
    /// How many results of one item may be waiting.
    pub results: usize,
}

/// Applies `work` to each item and passes the results to `consume` in order, stopping at its
/// first error. Returns the workers' final states.
pub fn map_in_order<T: Send + 'static, R: Send + 'static, W: Send>(
    items: impl Iterator<Item = T> + Send + 'static,
    threads: usize,
    new_worker: impl Fn() -> W + Sync,
    work: impl Fn(&mut W, T) -> R + Sync,
    consume: impl FnMut(R) -> Result<()>,
) -> Result<Vec<W>> {
    // The items beyond one for each worker keep the others busy while one item is slow.
    let window = Window { threads, items: 2 * threads + 4, results: 1 };
    map_streams_in_order(items.map(std::iter::once), window, new_worker, work, consume)
}

/// The same for the items of many streams. A worker takes a whole stream and reads it itself, so
/// that decoding is parallel too.
pub fn map_streams_in_order<S: Iterator + Send + 'static, R: Send + 'static, W: Send>(
    streams: impl Iterator<Item = S> + Send + 'static,
    Window { threads, items, results }: Window,
    new_worker: impl Fn() -> W + Sync,
    work: impl Fn(&mut W, S::Item) -> R + Sync,
    mut consume: impl FnMut(R) -> Result<()>,
) -> Result<Vec<W>> {
    if threads == 1 {
        let mut worker = new_worker();
        streams.flatten().map(|item| work(&mut worker, item)).try_for_each(consume)?;
        return Ok(vec![worker]);
    }
    let (job_sender, jobs) = channel::bounded::<(S, Filler<R>)>(items + 1);
    let (slot_sender, slots) = channel::bounded::<Slot<R>>(items);
    let (watch, reader_watch) = (&Stopwatch::current(), Stopwatch::current());
    let read = move || {
        for stream in streams {
            let (filler, slot) = slot(results);
            if slot_sender.send(slot).is_err() || job_sender.send((stream, filler)).is_err() {
                break;
            }
        }
    };
    // The reader is not scoped: a failed run must end even while a read of stdin blocks.
    let reader = std::thread::spawn(move || reader_watch.time(Role::Serial, read));

    let workers = std::thread::scope(|scope| {
        let (running, stopped) = channel::bounded::<()>(0);
        let (new_worker, work) = (&new_worker, &work);
        let spawn = |(jobs, stopped): (Receiver<(S, Filler<R>)>, Receiver<()>)| {
            scope.spawn(move || {
                watch.time(Role::Parallel, || {
                    let mut worker = None;
                    let next =
                        || select! { recv(jobs) -> job => job.ok(), recv(stopped) -> _ => None };
                    while let Some((mut stream, filler)) = next() {
                        let worker = worker.get_or_insert_with(new_worker);
                        if !stream.all(|item| filler.put(work(worker, item))) {
                            break;
                        }
                        filler.close();
                    }
                    worker
                })
            })
        };
        let handles: Vec<_> = std::iter::repeat_n((jobs, stopped), threads).map(spawn).collect();
        let write = || {
            for slot in slots {
                loop {
                    match slot.take() {
                        Ok(Some(result)) => consume(result)?,
                        Ok(None) => break,
                        // Joining the worker passes its panic on.
                        Err(Panicked) => return Ok(()),
                    }
                }
            }
            Ok(())
        };
        let outcome: Result<()> = write();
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

#[cfg(test)]
mod tests {
    use super::{Window, map_in_order, map_streams_in_order};

    #[test]
    fn an_error_releases_workers_that_are_waiting_their_turn() {
        let mut seen = Vec::new();
        let consume = |item: u32| {
            seen.push(item);
            if item < 150 { Ok(()) } else { Err(crate::Error::Data("stop".into())) }
        };
        let streams = (0..20).map(|stream| stream * 100..stream * 100 + 100);
        let window = Window { threads: 4, items: 4, results: 2 };
        assert!(map_streams_in_order(streams, window, || (), |(), item| item, consume).is_err());
        assert!(seen.into_iter().eq(0..=150));
    }

    #[test]
    #[should_panic = "in the work"]
    fn a_panic_is_passed_on_and_no_later_result_is_written() {
        let work = |_: &mut (), item: u32| if item == 7 { panic!("in the work") } else { item };
        let consume = |item| {
            assert!(item < 7);
            Ok(())
        };
        let _ = map_in_order(0..100, 3, || (), work, consume);
    }
}
