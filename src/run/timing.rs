//! Where a run's processor time goes.
//!
//! Each thread notes the wall clock as it changes stage, which is cheap. It asks for its processor
//! time only around the stages that can block, and shares that out by the wall times in between.
//! So time in which a thread was not running is never charged to its work. With no stopwatch
//! running, changing stage costs one thread-local read.

use std::cell::RefCell;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde::Serialize;

/// A kind of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Stage {
    /// Opening, mapping or reading input, and cutting it into chunks.
    Read,
    /// Undoing compression, and decoding Parquet.
    Decompress,
    /// Turning bytes into records.
    Parse,
    /// Turning records into distinct features.
    Features,
    /// Looking features up and summing their weights.
    Score,
    /// Adding features to the count table.
    Count,
    /// Sorting the count table's shards.
    Merge,
    /// Turning counts into a model.
    Fit,
    /// Writing records out again with their labels.
    Format,
    /// Compressing output, and encoding Parquet.
    Compress,
    /// Handing output to the system.
    Write,
    /// Idle, or handing work from thread to thread.
    Waiting,
}

impl Stage {
    /// Every stage, in pipeline order.
    pub const ALL: [Self; STAGES] = {
        use Stage::*;
        [
            Read, Decompress, Parse, Features, Score, Count, Merge, Fit, Format, Compress, Write,
            Waiting,
        ]
    };

    fn can_block(self) -> bool {
        matches!(self, Self::Read | Self::Write | Self::Waiting)
    }
}

impl std::fmt::Display for Stage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

const STAGES: usize = Stage::Waiting as usize + 1;

/// Seconds by stage.
#[derive(Clone, Copy, Default)]
pub(crate) struct Totals {
    pub busy: [f64; STAGES],
    /// The part of that which only one thread could do.
    pub serial: [f64; STAGES],
    /// Time that the one reader or writer spent blocked.
    pub blocked: [f64; STAGES],
}

/// Whether other threads do the same work as this one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Serial,
    Parallel,
}

/// Collects the times of all threads of a run. The default one is off.
#[derive(Clone, Default)]
pub(crate) struct Stopwatch(Option<Arc<Mutex<Totals>>>);

struct Clock {
    watch: Stopwatch,
    role: Role,
    stage: Stage,
    since: Instant,
    /// Wall time by stage since `processor` was read.
    wall: [f64; STAGES],
    processor: f64,
}

thread_local! {
    static CLOCK: RefCell<Option<Clock>> = const { RefCell::new(None) };
}

/// The cores that this process may use.
pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Processor seconds of this thread, or of the whole process.
#[cfg(unix)]
pub(crate) fn processor_seconds(whole_process: bool) -> f64 {
    use rustix::time::{ClockId, clock_gettime};
    let time =
        clock_gettime(if whole_process { ClockId::ProcessCPUTime } else { ClockId::ThreadCPUTime });
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

/// Without a processor clock, the wall clock stands in.
#[cfg(not(unix))]
pub(crate) fn processor_seconds(_whole_process: bool) -> f64 {
    static START: std::sync::LazyLock<Instant> = std::sync::LazyLock::new(Instant::now);
    START.elapsed().as_secs_f64()
}

impl Clock {
    fn switch(&mut self, next: Stage) -> Stage {
        let now = Instant::now();
        self.wall[self.stage as usize] +=
            (now - std::mem::replace(&mut self.since, now)).as_secs_f64();
        if self.stage.can_block() || next.can_block() {
            let used =
                -std::mem::replace(&mut self.processor, processor_seconds(false)) + self.processor;
            let wall = std::mem::take(&mut self.wall);
            let running = used / wall.iter().sum::<f64>().max(1e-12);
            self.watch.update(|totals| {
                for (stage, wall) in wall.iter().enumerate() {
                    totals.busy[stage] += wall * running;
                    if self.role == Role::Serial {
                        totals.serial[stage] += wall * running;
                        totals.blocked[stage] += wall * (1.0 - running).max(0.0);
                    }
                }
            });
        }
        std::mem::replace(&mut self.stage, next)
    }
}

impl Stopwatch {
    pub fn running() -> Self {
        Self(Some(Arc::default()))
    }

    /// The one that this thread reports to, for handing to the threads that it starts.
    pub fn current() -> Self {
        CLOCK
            .with_borrow(|clock| clock.as_ref().map(|clock| clock.watch.clone()))
            .unwrap_or_default()
    }

    pub fn update(&self, change: impl FnOnce(&mut Totals)) {
        if let Some(totals) = &self.0 {
            change(&mut totals.lock().expect("no thread panicked"));
        }
    }

    /// Runs `work` with this thread's time going to this stopwatch.
    pub fn time<T>(&self, role: Role, work: impl FnOnce() -> T) -> T {
        let clock = self.0.as_ref().map(|_| Clock {
            watch: self.clone(),
            role,
            stage: Stage::Waiting,
            since: Instant::now(),
            wall: [0.0; STAGES],
            processor: processor_seconds(false),
        });
        let outer = CLOCK.replace(clock);
        let result = work();
        CLOCK.replace(outer).map(|mut clock| clock.switch(Stage::Waiting));
        result
    }
}

/// Runs `work` as part of `stage`. Stages nest, and time goes to the innermost.
#[inline]
pub(crate) fn within<T>(stage: Stage, work: impl FnOnce() -> T) -> T {
    let switch =
        |stage| CLOCK.with_borrow_mut(|clock| clock.as_mut().map(|clock| clock.switch(stage)));
    let outer = switch(stage);
    let result = work();
    outer.map(switch);
    result
}

/// Runs data-parallel `work`, during which this thread sleeps and the process does nothing else.
/// Whenever its `threads` were not all busy, it counts as having run on one.
pub(crate) fn within_pool<T>(stage: Stage, threads: usize, work: impl FnOnce() -> T) -> T {
    let (started, before) = (Instant::now(), processor_seconds(true));
    let result = work();
    Stopwatch::current().update(|totals| {
        let used = processor_seconds(true) - before;
        let cores = threads.min(cores()) as f64;
        totals.busy[stage as usize] += used;
        let idle = cores * started.elapsed().as_secs_f64() - used;
        totals.serial[stage as usize] += (idle / (cores - 1.0).max(1.0)).clamp(0.0, used);
    });
    result
}
