//! Runs requests on an async runtime, for callers that are ordinary threads.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use crossbeam::channel::{self, Receiver};
use tokio::sync::Semaphore;

use super::clients::Clients;
use crate::run::timing::{Stage, cores, within};

/// The ranges that may be requested ahead of their readers, and the parts that may be on their
/// way up, over all files. These two bound the memory that hides latency. Many cores get a few more.
const RANGES_AHEAD: usize = 24;
const PARTS_IN_FLIGHT: usize = 8;
/// Small files that are complete may wait in memory for their commit up to this many KiB in all.
const WAITING_KIB: usize = 32 << 10;

/// What all of a process's requests have in common.
pub struct Shared {
    process: u32,
    runtime: tokio::runtime::Runtime,
    pub clients: Clients,
    pub ranges: Arc<Semaphore>,
    pub parts: Arc<Semaphore>,
    pub waiting_kib: Arc<Semaphore>,
}

/// A child of `fork` has none of its parent's threads and must not use its sockets, so it starts anew.
pub fn shared() -> io::Result<&'static Shared> {
    static SHARED: Mutex<Option<&Shared>> = Mutex::new(None);
    let (mut slot, process) =
        (SHARED.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
    if let Some(shared) = slot.filter(|shared| shared.process == process) {
        return Ok(shared);
    }
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(cores().div_ceil(2).clamp(2, 16))
        .thread_name("sbfc-network")
        .enable_all()
        .build()?;
    let [ranges, parts, waiting_kib] =
        [RANGES_AHEAD + cores() / 4, PARTS_IN_FLIGHT + cores() / 4, WAITING_KIB]
            .map(|count| Semaphore::new(count).into());
    let shared =
        Shared { process, runtime, clients: Clients::default(), ranges, parts, waiting_kib };
    Ok(slot.insert(Box::leak(shared.into())))
}

/// Work under way. Dropping it cancels the work.
pub struct Task<T> {
    result: Receiver<io::Result<T>>,
    handle: tokio::task::AbortHandle,
}

impl<T: Send + 'static> Task<T> {
    pub fn start(work: impl Future<Output = io::Result<T>> + Send + 'static) -> io::Result<Self> {
        let (sender, result) = channel::bounded(1);
        let task = shared()?.runtime.spawn(async move { drop(sender.send(work.await)) });
        Ok(Self { result, handle: task.abort_handle() })
    }

    pub fn is_finished(&self) -> bool {
        !self.result.is_empty()
    }

    pub fn wait(self) -> io::Result<T> {
        within(Stage::Waiting, || self.result.recv()).expect("a request panicked")
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.handle.abort();
    }
}

/// Unlike `block_on`, this can be called from a program's own async runtime.
pub fn wait<T: Send + 'static>(
    work: impl Future<Output = io::Result<T>> + Send + 'static,
) -> io::Result<T> {
    Task::start(work)?.wait()
}
