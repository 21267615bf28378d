//! Runs a real job at rising thread counts, and reports how it scales. It writes no file.

mod advice;
mod memory;
mod stages;

use std::io::Read;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::Serialize;
pub use stages::StageTimes;

use super::tag::tag_without_writing;
use crate::run::timing::{Stage, within};
use crate::storage::{self, Stat};
use crate::{
    Error, Input, Model, Output, PredictOptions, Result, RunOptions, SimdLevel, TagOptions,
    TrainOptions,
};

/// With less input than this, a run is all start-up.
const LEAST_BYTES: u64 = 64 << 10;
/// Input for classifying is repeated up to this much for each thread.
const BYTES_PER_THREAD: u64 = 8 << 20;
/// A pipe can be read only once, so it is held in memory, up to this much.
const MOST_PIPED_BYTES: u64 = 4 << 30;
/// Short runs are repeated until a thread count has been timed for this long.
const LEAST_SECONDS: f64 = 1.0;

/// A job to profile.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Workload {
    /// Opening this model and predicting with it.
    Predict(PathBuf, PredictOptions),
    /// Opening this model and tagging with it. Output is compressed as the input is.
    Tag(PathBuf, Box<TagOptions>),
    /// Training.
    Train(TrainOptions),
}

/// The result of profiling.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Profile {
    /// `predict`, `tag` or `train`.
    pub job: &'static str,
    /// The vector instructions in use.
    pub simd: &'static str,
    /// The cores that the process may use.
    pub cores: usize,
    /// How many times the input is read in each run, because it is small.
    pub copies: u64,
    /// Records in each run.
    pub records: u64,
    /// Bytes in each run, after decompression.
    pub bytes: u64,
    /// One for each thread count.
    pub runs: Vec<ProfileRun>,
    /// What holds back the run with the most threads.
    pub bottleneck: Stage,
    /// What would relieve it.
    pub advice: &'static str,
    /// Not measured: the speed-up that the serial share allows on 64 cores, by Amdahl's law.
    pub projected_speed_up_on_64_cores: Option<f64>,
}

/// The median of the repeats at one thread count.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ProfileRun {
    /// Its threads, time and stages.
    #[serde(flatten)]
    pub times: StageTimes,
    /// How many runs were timed, after one to warm up.
    pub repeats: usize,
    /// Its records a second.
    pub records_per_second: f64,
    /// Its bytes a second, after decompression.
    pub bytes_per_second: f64,
    /// The standard deviation of the repeats' rates, as a share of this one.
    pub spread: f64,
    /// Over one thread.
    pub speed_up: f64,
    /// Memory other than mapped files and a held pipe, where the system tells.
    pub peak_memory_bytes: Option<u64>,
}

impl Workload {
    /// Does the job once, and returns the records and bytes read.
    fn run(&self, inputs: &[Input], options: &RunOptions) -> Result<(u64, u64)> {
        let open = |path| within(Stage::Read, || Model::open(path));
        let nowhere = || Output::writer(std::io::sink());
        let summary = match self {
            Self::Predict(model, what) => open(model)?.predict(inputs, nowhere(), what, options)?,
            Self::Tag(model, what) => {
                let model_name = storage::location::public(model);
                let name =
                    model_name.file_stem().unwrap_or_default().to_string_lossy().into_owned();
                let summary = tag_without_writing(&[(name, open(model)?)], inputs, what, options)?;
                return Ok((summary.records, summary.bytes));
            }
            Self::Train(what) => {
                let trained = crate::train(inputs, what, options)?;
                trained.model.write(nowhere())?;
                trained.summary
            }
        };
        Ok((summary.records, summary.bytes))
    }
}

/// The input in a form that can be read many times, and the memory that this takes.
fn rereadable(input: &Input, keeps_folders: bool) -> Result<(Vec<Input>, u64)> {
    let pipe: Box<dyn Read> = match input {
        Input::Stdin => Box::new(std::io::stdin()),
        Input::Path(path) if input.stat()? == Stat::Stream => {
            Box::new(storage::open(path).map_err(Error::io(input))?.into_blocks())
        }
        _ if keeps_folders => return Ok((vec![input.clone()], 0)),
        _ => return Ok((input.clone().expand()?, 0)),
    };
    let mut bytes = Vec::new();
    let len = pipe.take(MOST_PIPED_BYTES).read_to_end(&mut bytes).map_err(Error::io(input))? as u64;
    if len == MOST_PIPED_BYTES {
        return Err(Error::file(
            input,
            "profiling holds a pipe in memory, and this one passes 4 GiB. Give a sample, or a file",
        ));
    }
    Ok((vec![Input::Named(input.to_string(), bytes.into())], len))
}

/// Runs `workload` on `input` at 1, 2, 4 … threads, up to those of `options`, at least `repeats`
/// times each.
pub fn profile(
    workload: &Workload,
    input: &Input,
    repeats: NonZeroUsize,
    options: &RunOptions,
) -> Result<Profile> {
    let (mut inputs, held) = rereadable(input, matches!(workload, Workload::Tag(..)))?;
    let (most, setting) =
        (options.thread_count(), advice::Setting::of(workload, &inputs, options)?);
    let with_threads = |threads| RunOptions {
        threads: NonZeroUsize::new(threads),
        progress: None,
        ..options.clone()
    };
    let (mut copies, mut read, mut runs) = (None, (0, 0), Vec::<ProfileRun>::new());
    for threads in (0..).map(|power| 1 << power).take_while(|&threads| threads < most).chain([most])
    {
        options.report(crate::Progress::Profiling { threads });
        let options = with_threads(threads);
        let (warm_up, peak) = memory::peak_during(|| workload.run(&inputs, &options));
        let (_, bytes) = warm_up?;
        if copies.is_none() {
            if bytes < LEAST_BYTES {
                let problem = format!(
                    "{bytes} bytes of records are too few to time: a run would be all start-up. Give at least 64 KiB"
                );
                return Err(Error::file(input, problem));
            }
            // Copies would change the work of training, and the shards of tagging.
            let wanted = if let Workload::Predict(..) = workload {
                (BYTES_PER_THREAD * most as u64).div_ceil(bytes)
            } else {
                1
            };
            inputs =
                std::iter::repeat_n(inputs, *copies.insert(wanted) as usize).flatten().collect();
        }

        let (mut timed, mut elapsed) = (Vec::new(), 0.0);
        while timed.len() < repeats.get() || elapsed < LEAST_SECONDS {
            let (outcome, times) =
                StageTimes::measure_in(setting, threads, || workload.run(&inputs, &options));
            (read, elapsed) = (outcome?, elapsed + times.seconds);
            timed.push(times);
        }
        timed.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let times = timed[timed.len() / 2].clone();
        let squares = timed.iter().map(|other| (times.seconds / other.seconds - 1.0).powi(2));
        runs.push(ProfileRun {
            repeats: timed.len(),
            records_per_second: read.0 as f64 / times.seconds,
            bytes_per_second: read.1 as f64 / times.seconds,
            spread: (squares.sum::<f64>() / timed.len() as f64).sqrt(),
            speed_up: runs.first().map_or(1.0, |first| first.times.seconds / times.seconds),
            peak_memory_bytes: peak.map(|peak| peak.saturating_sub(held)),
            times,
        });
    }
    let last = &runs[runs.len() - 1].times;
    Ok(Profile {
        job: match workload {
            Workload::Predict(..) => "predict",
            Workload::Tag(..) => "tag",
            Workload::Train(_) => "train",
        },
        simd: SimdLevel::current().name(),
        cores: crate::run::timing::cores(),
        copies: copies.unwrap_or(1),
        records: read.0,
        bytes: read.1,
        bottleneck: last.bottleneck,
        advice: last.advice,
        projected_speed_up_on_64_cores: last
            .serial_share
            .map(|serial| 1.0 / (serial + (1.0 - serial) / 64.0)),
        runs,
    })
}
