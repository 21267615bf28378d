//! The ordered parallel map for many streams: each thread reads a whole stream of its own, so that
//! decoding is parallel too.
//!
//! Streams are taken in order, so the one whose results are due always has a thread. The others
//! stop once they are a fixed number of results ahead.

use std::sync::Mutex;

use crossbeam::channel::{self, Receiver};

use super::ordered::resume_panic;
use crate::Result;
use crate::run::timing::{Role, Stopwatch};

/// Applies `work` to each item of each stream and passes the results to `consume` in order,
/// stopping at its first error. Returns the workers' final states.
pub fn map_streams_in_order<S: Iterator + Send, R: Send, W: Send>(
    streams: Vec<S>,
    (threads, most_ahead): (usize, usize),
    new_worker: impl Fn() -> W + Sync,
    work: impl Fn(&mut W, S::Item) -> R + Sync,
    consume: impl FnMut(R) -> Result<()>,
) -> Result<Vec<W>> {
    let (lanes, watch) = (threads.min(streams.len()), Stopwatch::current());
    let (slot_sender, slots) = channel::bounded::<Receiver<R>>(lanes);
    let queue = Mutex::new((streams.into_iter(), Some(slot_sender)));
    let take = || {
        let (streams, slot_sender) = &mut *queue.lock().ok()?;
        let (results, slot) = channel::bounded(most_ahead);
        let taken = streams
            .next()
            .filter(|_| slot_sender.as_ref().is_some_and(|slots| slots.send(slot).is_ok()));
        // Closing the queue of slots with the last stream lets the consumer end.
        slot_sender.take_if(|_| streams.len() == 0);
        taken.map(|stream| (stream, results))
    };
    let lane = || {
        let mut worker = new_worker();
        while let Some((stream, results)) = take() {
            // Sending fails once the run has, and then `take` gives no more.
            let _ = stream
                .map(|item| work(&mut worker, item))
                .try_for_each(|result| results.send(result));
        }
        worker
    };
    let close_queue = || drop(queue.lock().map(|mut queue| queue.1.take()));
    let guarded = || {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            watch.time(Role::Parallel, lane)
        }));
        // After a panic the consumer must not wait for streams that nobody will take.
        outcome.inspect_err(|_| close_queue())
    };
    std::thread::scope(|scope| {
        let handles: Vec<_> = (0..lanes).map(|_| scope.spawn(guarded)).collect();
        let outcome = slots.into_iter().flatten().try_for_each(consume);
        // Slots that are still queued live until both ends are gone, and their lanes wait on them.
        close_queue();
        let workers =
            handles.into_iter().map(|handle| resume_panic(handle.join().flatten())).collect();
        outcome.map(|()| workers)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_error_releases_lanes_that_are_waiting_their_turn() {
        let mut seen = Vec::new();
        let consume = |item: u32| {
            seen.push(item);
            if item < 150 { Ok(()) } else { Err(crate::Error::Data("stop".into())) }
        };
        let streams = (0..20).map(|stream| stream * 100..stream * 100 + 100).collect();
        assert!(
            super::map_streams_in_order(streams, (4, 2), || (), |(), item| item, consume).is_err()
        );
        assert!(seen.into_iter().eq(0..=150));
    }
}
