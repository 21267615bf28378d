//! A job's place in a queue of results. Jobs finish in any order, and their slots are read in the
//! order in which they were made.

use crossbeam::channel::{self, Receiver, Sender};

/// Where a job puts its results. If it is dropped before `close`, the job has panicked.
pub struct Filler<R>(Sender<Option<R>>);

/// Where a job's results are waited for.
pub struct Slot<R>(Receiver<Option<R>>);

/// A job that gets more than `room` results ahead of their reader has to wait.
pub fn slot<R>(room: usize) -> (Filler<R>, Slot<R>) {
    let (sender, receiver) = channel::bounded(room + 1);
    (Filler(sender), Slot(receiver))
}

impl<R> Filler<R> {
    /// Returns false if nobody is waiting, because the run has failed.
    pub fn put(&self, result: R) -> bool {
        self.0.send(Some(result)).is_ok()
    }

    pub fn close(self) {
        let _ = self.0.send(None);
    }
}

/// The job that was to fill a slot has panicked.
#[derive(Debug)]
pub struct Panicked;

impl<R> Slot<R> {
    /// Waits for the next result, or for the job's end.
    pub fn take(&self) -> Result<Option<R>, Panicked> {
        self.0.recv().map_err(|_| Panicked)
    }
}
