//! Ends a run early, at another thread's request.
//!
//! Streams look at the flag between batches. Fitting is nested data-parallel steps that cannot
//! fail, so it is unwound from a `checkpoint`, and the pool that runs it turns that into an error.

use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Result};

/// A flag that, once raised, makes the runs that hold a clone of it fail with
/// [`Error::Interrupted`].
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

struct Unwinding;

thread_local! {
    static OF_POOL: OnceCell<Interrupt> = const { OnceCell::new() };
}

impl Interrupt {
    /// Asks the runs to end.
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    pub(crate) fn pool(&self, threads: usize) -> Result<Pool> {
        let flag = self.clone();
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .start_handler(move |_| OF_POOL.with(|own| drop(own.set(flag.clone()))))
            .build()
            .map(Pool)
            .map_err(|error| Error::Options(format!("cannot start threads: {error}")))
    }

    /// Runs `work` with its data-parallel steps on threads of their own, which heed this flag.
    /// rayon's global pool would not do in a process that forks, as a child has none of its threads.
    #[doc(hidden)]
    pub fn in_pool<T: Send>(
        &self,
        threads: usize,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        self.check()?;
        self.pool(threads)?.run(work)
    }
}

/// Threads that heed one flag.
pub(crate) struct Pool(rayon::ThreadPool);

impl Pool {
    pub fn run<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        catch_unwind(AssertUnwindSafe(|| self.0.install(work))).unwrap_or_else(|payload| {
            if payload.is::<Unwinding>() { Err(Error::Interrupted) } else { resume_unwind(payload) }
        })
    }
}

/// Abandons the work of this thread's pool if its flag is raised. No lock may be held.
pub(crate) fn checkpoint() {
    if OF_POOL.with(|flag| flag.get().is_some_and(|flag| flag.check().is_err())) {
        resume_unwind(Box::new(Unwinding));
    }
}

#[cfg(test)]
mod tests {
    use rayon::prelude::*;

    use super::*;

    #[test]
    fn a_checkpoint_ends_parallel_work_that_would_never_end() {
        let interrupt = Interrupt::default();
        let outcome = interrupt.in_pool(2, || {
            (0..4).into_par_iter().for_each(|_| {
                loop {
                    checkpoint();
                    interrupt.raise();
                }
            });
            Ok(())
        });
        assert!(matches!(outcome, Err(Error::Interrupted)));
    }
}
