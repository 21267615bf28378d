//! One run's time by stage, and what it says is holding the run back.

use std::collections::BTreeMap;
use std::time::Instant;

use serde::Serialize;

use super::advice::Setting;
use crate::run::timing::{Role, Stage, Stopwatch, Totals, processor_seconds};

/// Where the time of a run went.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct StageTimes {
    /// Worker threads.
    pub threads: usize,
    /// By the wall clock.
    pub seconds: f64,
    /// The threads times that or, if helper threads found spare cores, the processor time.
    pub thread_seconds: f64,
    /// The whole process's processor time, as the system counts it.
    pub processor_seconds: f64,
    /// Processor seconds by stage. `waiting` is the rest of the thread time.
    pub stages: BTreeMap<Stage, f64>,
    /// The share of the processor time that only one thread could do. One thread cannot tell.
    pub serial_share: Option<f64>,
    /// What holds the run back.
    pub bottleneck: Stage,
    /// What would relieve it.
    pub advice: &'static str,
}

fn largest(seconds: &[f64]) -> Stage {
    let working = Stage::ALL.into_iter().filter(|&stage| stage != Stage::Waiting);
    working
        .max_by(|&a, &b| seconds[a as usize].total_cmp(&seconds[b as usize]))
        .unwrap_or(Stage::Waiting)
}

fn diagnose(
    totals: &Totals,
    threads: usize,
    seconds: f64,
    setting: Setting,
) -> (Stage, &'static str) {
    let blocked = |stage: Stage| totals.blocked[stage as usize] > seconds / 2.0;
    let idle = totals.busy.iter().sum::<f64>()
        < 0.75 * seconds * threads.min(crate::run::timing::cores()) as f64;
    if idle && blocked(Stage::Read) {
        return (
            Stage::Read,
            "The input arrives more slowly than it is used. Speed up what produces it, or read it from a local file.",
        );
    }
    if idle && blocked(Stage::Write) {
        return (
            Stage::Write,
            "The output is taken more slowly than it is made. Speed up what reads it, or write it to a faster disk.",
        );
    }
    // One thread that is busy nearly all the time sets the pace, however small its share.
    let serial = largest(&totals.serial);
    let is_serial = threads > 1 && totals.serial[serial as usize] > 0.7 * seconds;
    let stage = if is_serial { serial } else { largest(&totals.busy) };
    (stage, setting.advice(stage, is_serial))
}

impl StageTimes {
    /// Times `run`, a call to this library that uses `threads` threads. Nothing else in the
    /// process should be at work meanwhile.
    #[doc(hidden)]
    pub fn measure<T>(threads: usize, run: impl FnOnce() -> T) -> (T, Self) {
        Self::measure_in(Setting::default(), threads, run)
    }

    pub(super) fn measure_in<T>(
        setting: Setting,
        threads: usize,
        run: impl FnOnce() -> T,
    ) -> (T, Self) {
        let (watch, started, processor) =
            (Stopwatch::running(), Instant::now(), processor_seconds(true));
        let result = watch.time(Role::Serial, run);
        let (seconds, processor_seconds) =
            (started.elapsed().as_secs_f64(), processor_seconds(true) - processor);
        let mut totals = Totals::default();
        watch.update(|all| totals = *all);

        let busy: f64 = totals.busy.iter().sum();
        let thread_seconds = busy.max(seconds * threads as f64);
        let mut stages: BTreeMap<_, _> = Stage::ALL.into_iter().zip(totals.busy).collect();
        *stages.entry(Stage::Waiting).or_default() += thread_seconds - busy;
        let serial_share = (threads > 1).then(|| totals.serial.iter().sum::<f64>() / busy);
        let (bottleneck, advice) = diagnose(&totals, threads, seconds, setting);
        (
            result,
            Self {
                threads,
                seconds,
                thread_seconds,
                processor_seconds,
                stages,
                serial_share,
                bottleneck,
                advice,
            },
        )
    }

    /// A stage's share of the thread time.
    pub fn share(&self, stage: Stage) -> f64 {
        self.stages[&stage] / self.thread_seconds
    }
}
