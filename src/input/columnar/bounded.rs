//! Jobs that run ahead of a reader, within a limit on the memory that their results take.

use std::collections::VecDeque;

use crate::run::ahead::Ahead;

pub struct Bounded<T> {
    ahead: Ahead<T>,
    /// The memory of each job's result.
    sizes: VecDeque<u64>,
    limit: u64,
}

impl<T: Send + 'static> Bounded<T> {
    /// Sized to keep up with this many threads. No job starts while `limit` bytes wait.
    pub fn new(threads: usize, limit: u64) -> Self {
        Self { ahead: Ahead::new(threads), sizes: VecDeque::new(), limit }
    }

    pub fn has_room(&self) -> bool {
        !self.ahead.is_full() && self.sizes.iter().sum::<u64>() < self.limit
    }

    pub fn push(&mut self, size: u64, job: impl FnOnce() -> T + Send + 'static) {
        self.sizes.push_back(size.min(self.limit));
        self.ahead.push(job);
    }

    /// Waits for the oldest job.
    pub fn pop(&mut self) -> Option<T> {
        self.sizes.pop_front();
        self.ahead.pop()
    }
}
