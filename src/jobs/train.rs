//! Counting and training, in one pass over the inputs.

use bytes::Bytes;

use super::options::{Progress, RunOptions, Summary};
use super::task::{Task, run};
use crate::input::{Format, Labels, Stream, Streams};
use crate::learn::counts::{CountWorker, Counter, Purpose};
use crate::learn::numeric;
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

    fn needs_targets(&self) -> bool {
        self.is_numeric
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

/// The first thing that `find` finds in an input that may be stored counts or a packed stream, and
/// that can be seen without using up a pipe.
fn find_stored<T>(
    inputs: &[Input],
    streams: &Streams,
    find: impl Fn(&Stream) -> Result<Option<T>>,
) -> Result<Option<T>> {
    let mut found = streams.first().map_or(Ok(None), &find)?;
    for input in inputs.iter().skip(1) {
        let is_named_as_records = matches!(input, Input::Path(path) if Format::of_path(path).is_some_and(|it| it != Format::Packed));
        if found.is_none() && !is_named_as_records && input.stored_len()?.is_some() {
            // What is wrong with an input is reported when its turn comes.
            found = Stream::open(input, &streams.reading, Default::default())
                .map_or(Ok(None), |stream| find(&stream))?;
        }
    }
    Ok(found)
}

/// The settings that options are laid over: those of the first counts or packed file, or else the
/// first input's defaults.
fn base_settings(inputs: &[Input], streams: &Streams) -> Result<FeatureSettings> {
    let found = find_stored(inputs, streams, |stream| match stream {
        Stream::Counts { name, file } => Counts::settings_of_file(name, file).map(Some),
        Stream::Records { origin, .. } => {
            Ok((origin.format == Format::Packed).then_some(origin.features))
        }
    })?;
    Ok(match (found, streams.first()) {
        (None, Some(Stream::Records { origin, .. })) => origin.features,
        _ => found.unwrap_or_default(),
    })
}

/// Whether numeric targets are counted. Counts files say so themselves, if they come first.
fn is_numeric(inputs: &[Input], streams: &Streams) -> Result<bool> {
    if streams.reading.options.has_targets {
        return Ok(true);
    }
    let found = find_stored(inputs, streams, |stream| match stream {
        Stream::Counts { name, file } => Counts::is_file_numeric(name, file),
        Stream::Records { .. } => Ok(Some(false)),
    })?;
    Ok(found == Some(true))
}

/// An empty counter that suits the inputs, and the inputs opened.
pub(super) fn start_counting(
    purpose: Purpose,
    inputs: &[Input],
    features: &FeatureOptions,
    options: &RunOptions,
) -> Result<(Counter, Streams)> {
    let mut reading = options.reading(Labels::Required, None);
    reading.is_shard = purpose == Purpose::Store;
    let mut streams = Streams::open(inputs, reading)?;
    let settings = features.over(base_settings(inputs, &streams)?)?;
    streams.require(settings)?;
    let is_numeric = is_numeric(inputs, &streams)?;
    let mut counter = Counter::new(settings, purpose, Budget::new(options.max_memory));
    counter.is_numeric = is_numeric;
    if *features != FeatureOptions::default() {
        counter.fix_features();
    }
    Ok((counter, streams))
}

fn count_for(
    purpose: Purpose,
    inputs: &[Input],
    features: &FeatureOptions,
    options: &RunOptions,
) -> Result<(Counter, Summary)> {
    let (counter, streams) = start_counting(purpose, inputs, features, options)?;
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
    if options.has_targets() {
        numeric::check_options(&what.fit)?;
    }
    let method = what.fit.method;
    let purpose = if method.needs_records() { Purpose::FitRecords(method) } else { Purpose::Fit };
    let options = &mut options.clone();
    options.read.negatives |= what.fit.multi_label == Some(true);
    let (counter, summary) = count_for(purpose, inputs, &what.features, options)?;
    options.report(Progress::Fitting);
    Ok((options.in_pool(Stage::Merge, || counter.finish())?, summary))
}

/// Trains a model on labelled records, counts files, or both.
pub fn train(inputs: &[Input], what: &TrainOptions, options: &RunOptions) -> Result<Trained> {
    train_with_vectors(inputs, what, None, options)
}

/// Like [`train`]. If there are `vectors`, the model also gets weights for words that the records
/// lack, as far as held-out records bear them out.
pub fn train_with_vectors(
    inputs: &[Input],
    what: &TrainOptions,
    vectors: Option<&crate::WordVectors>,
    options: &RunOptions,
) -> Result<Trained> {
    vectors.map_or(Ok(()), |_| crate::learn::vectors::check_options(&what.fit))?;
    let (counts, summary) = counts_to_fit(inputs, what, options)?;
    options.in_pool(Stage::Fit, move || {
        let model = counts.fit_with_vectors(&what.fit, vectors)?;
        let kept = model.labels().len() + usize::from(model.negatives() > 0);
        let dropped_labels = if model.is_numeric() { 0 } else { counts.labels().len() - kept };
        Ok(Trained { dropped_labels, model, summary })
    })
}
