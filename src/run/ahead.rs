//! Runs a few jobs ahead on helper threads, and gives their results back in order.

use std::collections::VecDeque;

use crossbeam::channel::{self, Receiver, Sender};

use crate::run::timing::{Role, Stopwatch};

type Job = Box<dyn FnOnce() + Send>;

/// A queue of jobs. Its threads start as they are needed and end when it is dropped.
pub(crate) struct Ahead<T> {
    most_helpers: usize,
    helpers: usize,
    jobs: (Sender<Job>, Receiver<Job>),
    results: VecDeque<Receiver<T>>,
}

impl<T: Send + 'static> Ahead<T> {
    /// Sized to keep up with a run of this many threads. With one, jobs run as they are pushed.
    pub fn new(threads: usize) -> Self {
        // Beyond this, the buffers in flight cost more than the speed is worth.
        let most_helpers = if threads > 1 { threads.min(threads / 2 + 2).min(48) } else { 0 };
        Self { most_helpers, helpers: 0, jobs: channel::unbounded(), results: VecDeque::new() }
    }

    pub fn is_full(&self) -> bool {
        self.results.len() > self.most_helpers
    }

    pub fn push(&mut self, job: impl FnOnce() -> T + Send + 'static) {
        let (sender, result) = channel::bounded(1);
        self.results.push_back(result);
        // Nobody waits for the result once the run has failed.
        let job = move || drop(sender.send(job()));
        if self.most_helpers == 0 {
            return job();
        }
        if self.helpers < self.most_helpers.min(self.results.len()) {
            let (jobs, watch) = (self.jobs.1.clone(), Stopwatch::current());
            std::thread::spawn(move || {
                watch.time(Role::Parallel, || jobs.iter().for_each(|job| job()))
            });
            self.helpers += 1;
        }
        self.jobs.0.send(Box::new(job)).expect("the queue holds a receiver");
    }

    /// Waits for the oldest job.
    pub fn pop(&mut self) -> Option<T> {
        self.results.pop_front().map(|result| result.recv().expect("a helper thread panicked"))
    }

    /// Waits for the oldest job only if there is no room for another.
    pub fn pop_if_full(&mut self) -> Option<T> {
        if self.is_full() { self.pop() } else { None }
    }
}
