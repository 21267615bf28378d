//! Finds the records whose labels are likeliest to be wrong.
//!
//! A model agrees with nearly every record that it was trained on, wrong labels included. So its
//! training data is cross-validated, and each record is scored by a model that has not seen it.

use rustc_hash::FxHashMap;

use super::options::{Progress, RunOptions, Summary};
use super::task::{Task, run};
use super::train::start_counting;
use crate::eval::{LabelChecker, Suspect, Worst, excerpt};
use crate::input::{Labels, Stream, Streams};
use crate::learn::counts::{CountWorker, Counter, Purpose};
use crate::output::annotate::field::Field;
use crate::record::Batch;
use crate::run::timing::Stage;
use crate::{Classifier, Counts, Error, FeatureOptions, FitOptions, Input, Model, Result, Scores};

/// The most records that are listed.
const MOST_LISTED: usize = 100_000;
/// Each model sees nine tenths of the records, which finds a few more wrong labels than four fifths.
const FOLDS: u64 = 10;

/// How to look for wrong labels.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "cli", command(about = None, long_about = None))]
pub struct MistakeOptions {
    /// The field with the ids of the mistakes [default: id, or else FILE:LINE]
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub id_field: Option<String>,
    /// Whether mistakes are found by cross-validation [default: if these are the model's training
    /// records]
    #[cfg_attr(feature = "cli", arg(long, value_name = "yes|no", num_args = 0..=1, require_equals = true, default_missing_value = "yes", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true))]
    pub held_out: Option<bool>,
}

/// The records that a model disagrees with.
#[derive(Debug)]
#[non_exhaustive]
pub struct Mistakes {
    /// Up to 100,000 of them, the likeliest to be wrong first.
    pub records: Vec<Suspect>,
    /// How many there are in all.
    pub total: u64,
    /// Whether they were found by cross-validation, and not by the model itself.
    pub is_held_out: bool,
    /// Whether they have targets, and not labels.
    pub is_numeric: bool,
    /// What was read.
    pub summary: Summary,
}

/// A record's fold. Copies of a text share one.
pub(super) fn fold_of(batch: &Batch, record: usize, folds: u64) -> u64 {
    twox_hash::XxHash3_64::oneshot(batch.text_of(record).trim_ascii()) % folds
}

fn check_has_text(batch: &Batch) -> Result<()> {
    match batch.given() {
        Some(_) => Err(Error::Data(
            "a packed stream has no ids or text to list mistakes with. Give the records themselves"
                .into(),
        )),
        None => Ok(()),
    }
}

/// Counts the records outside one fold, or all of them.
struct CountOthers(Counter, Option<u64>);

impl Task for CountOthers {
    type Worker = (CountWorker, Batch);
    type Output = ();

    fn worker(&self) -> Self::Worker {
        (self.0.worker(), Batch::default())
    }

    fn needs_targets(&self) -> bool {
        self.0.is_numeric
    }

    fn batch(&self, (worker, others): &mut Self::Worker, batch: &Batch, (): &mut ()) -> Result<()> {
        check_has_text(batch)?;
        others.start(Default::default());
        let records = (0..batch.len()).filter(|&at| Some(fold_of(batch, at, FOLDS)) != self.1);
        records.for_each(|record| others.copy_record(batch, record));
        self.0.add_batch(worker, others)
    }
}

fn count_others(inputs: &[Input], fold: Option<u64>, options: &RunOptions) -> Result<Counts> {
    let (counter, streams) =
        start_counting(Purpose::Fit, inputs, &FeatureOptions::default(), options)?;
    let task = CountOthers(counter, fold);
    run(&task, streams, options, Ok)?;
    options.report(Progress::Fitting);
    options.in_pool(Stage::Merge, || task.0.finish())
}

/// Checks the records of one input that are in a fold, or all of them.
struct Check<'m> {
    model: &'m Model,
    fold: Option<u64>,
    checker: &'m LabelChecker<'m>,
    file: String,
    id: Field,
    is_id_required: bool,
}

/// How many labelled records there were, and how many had each class.
type LabelSizes = (u64, FxHashMap<usize, u64>);

impl Check<'_> {
    fn suspect(&self, batch: &Batch, record: usize, scores: &Scores) -> Option<(f64, Suspect)> {
        let (doubt, disagreement) = self.checker.check(batch, record, scores)?;
        let mut id = Vec::new();
        self.id.push_json(batch, record, false, &mut Vec::new(), &mut id);
        let (id, line) =
            (serde_json::from_slice(&id).unwrap_or_default(), batch.line(record).into());
        let (file, text) = (self.file.clone(), excerpt(batch.text_of(record)));
        Some((doubt, Suspect { id, file, line, disagreement, text }))
    }
}

impl<'m> Task for Check<'m> {
    type Worker = (Classifier<'m>, LabelSizes);
    type Output = Vec<(f64, Suspect)>;

    fn worker(&self) -> Self::Worker {
        (self.model.classifier(), LabelSizes::default())
    }

    fn needs_targets(&self) -> bool {
        self.model.is_numeric()
    }

    fn batch(
        &self,
        worker: &mut Self::Worker,
        batch: &Batch,
        found: &mut Self::Output,
    ) -> Result<()> {
        let (classifier, (records, sizes)) = worker;
        check_has_text(batch)?;
        classifier.classify_batch(batch, |record, scores| {
            if batch.is_bad(record)
                || batch.weight(record) == 0.0
                || self.fold.is_some_and(|fold| fold != fold_of(batch, record, FOLDS))
            {
                return;
            }
            *records += u64::from(batch.labels(record).next().is_some());
            for class in batch.labels(record).filter_map(|label| self.checker.class(label)) {
                *sizes.entry(class).or_default() += 1;
            }
            found.extend(self.suspect(batch, record, scores));
        });
        if self.is_id_required && found.iter().any(|it| it.1.id.is_null()) {
            return Err(Error::file(&self.file, "a record lacks the field that --id-field names"));
        }
        Ok(())
    }

    fn locate(found: &mut Self::Output, first_line: u64) {
        for (_, Suspect { id, file, line, .. }) in found {
            *line += first_line;
            if id.is_null() {
                *id = format!("{file}:{line}").into();
            }
        }
    }
}

/// A search of some inputs, by one model or by one for each fold.
struct Search<'a> {
    inputs: &'a [Input],
    id_field: Option<&'a str>,
    options: &'a RunOptions,
    worst: Worst<Suspect>,
    total: u64,
}

impl Search<'_> {
    fn check(&mut self, model: &Model, fold: Option<u64>) -> Result<(LabelSizes, Summary)> {
        let mut summary = Summary::default();
        let (checker, mut all) = (&LabelChecker::new(model), LabelSizes::default());
        // Each input has its own columns, and they must be chosen before its rows are read.
        for input in self.inputs.chunks(1) {
            let mut reading = self.options.reading(Labels::Required, Some(model.settings()));
            reading.id_field = Some(self.id_field.unwrap_or("id").into());
            let (streams, file) = (Streams::open(input, reading)?, input[0].to_string());
            let mut id = Field::Absent;
            if let Some(Stream::Records { origin, .. }) = streams.first() {
                match Field::find(&origin.layout, self.id_field.unwrap_or("id")) {
                    Ok(found) => id = found,
                    Err(problem) if self.id_field.is_some() => {
                        return Err(Error::file(file, problem));
                    }
                    Err(_) => {}
                }
            }
            let task =
                Check { model, fold, checker, file, id, is_id_required: self.id_field.is_some() };
            let (read, workers) = run(&task, streams, self.options, |found| {
                self.total += found.len() as u64;
                found.into_iter().for_each(|(doubt, suspect)| self.worst.offer(doubt, || suspect));
                Ok(())
            })?;
            summary.records += read.records;
            summary.bytes += read.bytes;
            summary.skipped += read.skipped;
            summary.first_skipped = summary.first_skipped.or(read.first_skipped);
            for (_, (records, sizes)) in workers {
                all.0 += records;
                sizes
                    .into_iter()
                    .for_each(|(class, size)| *all.1.entry(class).or_default() += size);
            }
        }
        Ok((all, summary))
    }

    /// The folds are trained by the default method, whatever made the model, since only the labels
    /// are in question.
    fn cross_validate(&mut self, model: &Model) -> Result<()> {
        let fit = FitOptions { multi_label: Some(model.cut().is_some()), ..Default::default() };
        for fold in (0..FOLDS).map(Some) {
            let counts = count_others(self.inputs, fold, self.options)?;
            // Of a handful of records, a fold may leave too few to learn from.
            if counts.labels().len() > 1 || counts.is_numeric() {
                self.check(&self.options.in_pool(Stage::Fit, move || counts.fit(&fit))?, fold)?;
            }
        }
        Ok(())
    }

    fn is_training_data(&self, model: &Model, (records, sizes): LabelSizes) -> Result<bool> {
        let Some(fingerprint) = model.fingerprint() else {
            // Older models and fastText's hold only their labels' sizes. Equal sizes prove nothing,
            // since a balanced test set can have them too.
            let labels = model.labels();
            return Ok(labels
                .iter()
                .zip(0..)
                .all(|(label, class)| sizes.get(&class) == Some(&label.records))
                && labels.iter().any(|label| label.records != labels[0].records));
        };
        Ok(records == model.describe().records
            && count_others(self.inputs, None, self.options)?.has_fingerprint(fingerprint)?)
    }
}

impl Model {
    /// The records of `inputs` whose labels or targets are likeliest to be wrong.
    pub fn mistakes(
        &self,
        inputs: &[Input],
        what: &MistakeOptions,
        options: &RunOptions,
    ) -> Result<Mistakes> {
        let (inputs, options) = (&Input::rereadable(inputs)?, &self.reading_answers(options)?);
        let (id_field, worst) = (what.id_field.as_deref(), Worst::new(MOST_LISTED));
        let mut search = Search { inputs, id_field, options, worst, total: 0 };
        let (sizes, summary) = search.check(self, None)?;
        let is_held_out = what.held_out.map_or_else(|| search.is_training_data(self, sizes), Ok)?;
        if is_held_out {
            (search.worst, search.total) = (Worst::new(MOST_LISTED), 0);
            search.cross_validate(self)?;
        }
        let records = search.worst.into_sorted().map(|(_, suspect)| suspect).collect();
        Ok(Mistakes {
            records,
            total: search.total,
            is_held_out,
            is_numeric: self.is_numeric(),
            summary,
        })
    }
}
