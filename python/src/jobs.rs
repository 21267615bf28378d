//! Runs the library without the interpreter lock, and answers Ctrl-C meanwhile.

use std::num::NonZeroUsize;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::prelude::*;
use sbfc::{Input, RunOptions, Summary};

use crate::errors::{exception, warn_skipped};

const SIGNAL_CHECKS: Duration = Duration::from_millis(25);
/// An interrupted job gets this long to clear its files away. One that is blocked on a pipe ends
/// by itself later.
const WINDING_DOWN: Duration = Duration::from_millis(500);
/// Classifying less than this is over before threads could be started.
const FEW_BYTES: u64 = 64 << 10;

/// Runs `work` on a thread of its own, since only the calling thread can handle signals.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    options: RunOptions,
    work: impl FnOnce(&RunOptions) -> sbfc::Result<T> + Send + 'static,
) -> PyResult<T> {
    let (interrupt, (running, mut ended)) = (options.interrupt.clone(), mpsc::channel::<()>());
    let job = std::thread::Builder::new().spawn(move || {
        let _running = running;
        work(&options)
    })?;
    let mut ends_within = |time| {
        let ended = &mut ended;
        py.detach(move || ended.recv_timeout(time) != Err(RecvTimeoutError::Timeout))
    };
    while !ends_within(SIGNAL_CHECKS) {
        if let Err(signal) = py.check_signals() {
            interrupt.raise();
            ends_within(WINDING_DOWN);
            return Err(signal);
        }
    }
    let outcome = py.detach(|| job.join());
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map_err(exception)
}

/// Likewise, for work with data-parallel steps. Their threads end with it, so the process can fork.
pub fn run_in_pool<T: Send + 'static>(
    py: Python<'_>,
    options: RunOptions,
    work: impl FnOnce(&RunOptions) -> sbfc::Result<T> + Send + 'static,
) -> PyResult<T> {
    run(py, options, |options| options.interrupt.in_pool(options.thread_count(), || work(options)))
}

/// Runs `work` that classifies `inputs`, and reports the bad records that it passed over.
pub fn classify<T: Send + 'static>(
    py: Python<'_>,
    inputs: &[Input],
    options: RunOptions,
    work: impl FnOnce(&[Input], &RunOptions) -> sbfc::Result<(T, Summary)> + Send + 'static,
) -> PyResult<T> {
    let is_few = matches!(inputs, [input @ Input::Columns(_)]
        if input.stored_len().is_ok_and(|bytes| bytes < Some(FEW_BYTES)));
    let (result, summary) = if is_few {
        let options = RunOptions { threads: Some(NonZeroUsize::MIN), ..options };
        py.detach(|| work(inputs, &options)).map_err(exception)?
    } else {
        // The caller keeps `inputs`, so that Python's strings are let go of under the lock.
        let inputs = inputs.to_vec();
        run(py, options, move |options| work(&inputs, options))?
    };
    warn_skipped(py, &summary)?;
    Ok(result)
}
