//! Counting and training, in one pass over the inputs.

use bytes::Bytes;

use super::options::{Progress, RunOptions, Summary};
use super::task::{Task, run};
use crate::input::{Format, Labels, Stream, Streams};
use crate::learn::counts::{CountWorker, Counter, Purpose};
use crate::record::Batch;
use crate::run::timing::{Stage, within};
use crate::spill::Budget;
use crate::{Counts, Error, FeatureOptions, FeatureSettings, FitOptions, Input, Model, Result};

impl Task for Counter {
    type Worker = CountWorker;
    type Output = ();
    const CHUNKS_AHEAD: usize = 1024;
    /// Large, so that each visit to a shard adds many counts.
    const BATCH_BYTES: usize = 256 << 10;

    fn worker(&self) -> CountWorker {
        Counter::worker(self)
    }

    fn batch(&self, worker: &mut CountWorker, batch: &Batch, (): &mut ()) -> Result<()> {
        within(Stage::Count, || self.add_batch(worker, batch))
    }

    fn counts(&self, name: &str, file: &Bytes) -> Result<()> {
        // The table has the memory, so the file's blocks get only what a run of little memory does.
        let budget = Budget::new(Some(self.budget().usable() as u64 / 2));
        let counts = Counts::from_file(name, file, budget)?;
        self.add_counts(&counts).map_err(|error| Error::file(name, error))
    }
}

/// The settings that options are laid over: those of the first counts or packed file that can be
/// seen without using up a pipe, or else the first input's defaults.
fn base_settings(inputs: &[Input], streams: &Streams) -> Result<FeatureSettings> {
    let stored = |stream: &Stream| match stream {
        Stream::Counts { name, file } => Counts::settings_of_file(name, file).map(Some),
        Stream::Records { origin, .. } => {
            Ok((origin.format == Format::Packed).then_some(origin.features))
        }
    };
    let mut found = streams.first().map_or(Ok(None), stored)?;
    for input in inputs.iter().skip(1) {
        let is_named_as_records = matches!(input, Input::Path(path) if Format::of_path(path).is_some_and(|it| it != Format::Packed));
        if found.is_none() && !is_named_as_records && input.stored_len()?.is_some() {
            // What is wrong with an input is reported when its turn comes.
            found = Stream::open(input, &streams.reading, Default::default())
                .map_or(Ok(None), |stream| stored(&stream))?;
        }
    }
    Ok(match (found, streams.first()) {
        (None, Some(Stream::Records { origin, .. })) => origin.features,
        _ => found.unwrap_or_default(),
    })
}

fn count_for(
    purpose: Purpose,
    inputs: &[Input],
    features: &FeatureOptions,
    options: &RunOptions,
) -> Result<(Counter, Summary)> {
    let mut streams = Streams::open(inputs, options.reading(Labels::Required, None))?;
    let settings = features.over(base_settings(inputs, &streams)?)?;
    streams.require(settings)?;
    let counter = Counter::new(settings, purpose, Budget::new(options.max_memory));
    let (summary, _) = run(&counter, streams, options, Ok)?;
    Ok((counter, summary))
}

/// Counts labelled records, and adds in any counts files among `inputs`.
pub fn count(
    inputs: &[Input],
    features: &FeatureOptions,
    options: &RunOptions,
) -> Result<(Counts, Summary)> {
    let (counter, summary) = count_for(Purpose::Store, inputs, features, options)?;
    Ok((options.in_pool(Stage::Merge, || counter.finish())?, summary))
}

/// How to train.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TrainOptions {
    /// The features to count.
    pub features: FeatureOptions,
    /// How to turn counts into a model.
    pub fit: FitOptions,
}

/// The outcome of training.
#[non_exhaustive]
pub struct Trained {
    /// The model.
    pub model: Model,
    /// What was read.
    pub summary: Summary,
    /// Labels that the method left out because they occur once, each with its record.
    pub dropped_labels: usize,
}

/// Counts that hold just what the method needs.
fn counts_to_fit(
    inputs: &[Input],
    what: &TrainOptions,
    options: &RunOptions,
) -> Result<(Counts, Summary)> {
    what.fit.check()?;
    let method = what.fit.method;
    let purpose = if method.needs_records() { Purpose::FitRecords(method) } else { Purpose::Fit };
    let (counter, summary) = count_for(purpose, inputs, &what.features, options)?;
    options.report(Progress::Fitting);
    Ok((options.in_pool(Stage::Merge, || counter.finish())?, summary))
}

/// Trains a model on labelled records, counts files, or both.
pub fn train(inputs: &[Input], what: &TrainOptions, options: &RunOptions) -> Result<Trained> {
    let (counts, summary) = counts_to_fit(inputs, what, options)?;
    options.in_pool(Stage::Fit, move || {
        let model = counts.fit(&what.fit)?;
        Ok(Trained { dropped_labels: counts.labels().len() - model.labels().len(), model, summary })
    })
}
