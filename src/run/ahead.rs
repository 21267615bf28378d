//! Runs a few jobs ahead on helper threads, and gives their results back in order.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crossbeam::channel::{self, Receiver, Sender};

use super::slot::{Slot, slot};
use crate::run::timing::{Role, Stopwatch};

type Job = Box<dyn FnOnce() + Send>;

/// Threads that one queue or several hand jobs to. They start as they are needed, and end with
/// the last clone.
#[derive(Clone)]
pub(crate) struct Helpers {
    most: usize,
    started: Arc<AtomicUsize>,
    jobs: (Sender<Job>, Receiver<Job>),
}

impl Helpers {
    /// With none, jobs run as they are pushed. With one, they run in order.
    pub fn new(most: usize) -> Self {
        Self { most, started: Arc::default(), jobs: channel::unbounded() }
    }

    /// Enough to keep up with a run of this many threads.
    pub fn for_threads(threads: usize) -> Self {
        // Beyond this, the buffers in flight cost more than the speed is worth.
        Self::new(if threads > 1 { threads.min(threads / 2 + 2).min(48) } else { 0 })
    }

    pub fn count(&self) -> usize {
        self.most
    }

    fn run(&self, job: impl FnOnce() + Send + 'static) {
        if self.most == 0 {
            return job();
        }
        if self.started.fetch_add(1, Ordering::Relaxed) < self.most {
            let (jobs, watch) = (self.jobs.1.clone(), Stopwatch::current());
            std::thread::spawn(move || {
                watch.time(Role::Parallel, || jobs.iter().for_each(|job| job()))
            });
        }
        self.jobs.0.send(Box::new(job)).expect("the queue holds a receiver");
    }
}

/// A queue of jobs.
pub(crate) struct Ahead<T> {
    helpers: Helpers,
    depth: usize,
    results: VecDeque<Slot<T>>,
}

impl<T: Send + 'static> Ahead<T> {
    /// With helpers of its own, for a run of this many threads.
    pub fn new(threads: usize) -> Self {
        let helpers = Helpers::for_threads(threads);
        Self::on(helpers.clone(), helpers.most)
    }

    /// A queue that is full once it has more than `depth` jobs.
    pub fn on(helpers: Helpers, depth: usize) -> Self {
        Self { helpers, depth, results: VecDeque::new() }
    }

    pub fn is_full(&self) -> bool {
        self.results.len() > self.depth
    }

    pub fn push(&mut self, job: impl FnOnce() -> T + Send + 'static) {
        let (filler, result) = slot(0);
        self.results.push_back(result);
        self.helpers.run(move || _ = filler.put(job()));
    }

    /// Waits for the oldest job.
    pub fn pop(&mut self) -> Option<T> {
        self.results.pop_front().and_then(|slot| slot.take().expect("a helper thread panicked"))
    }

    /// Waits for the oldest job only if there is no room for another.
    pub fn pop_if_full(&mut self) -> Option<T> {
        if self.is_full() { self.pop() } else { None }
    }
}
