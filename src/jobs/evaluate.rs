//! Measuring a model on records with labels or targets.

use super::options::{RunOptions, Summary};
use super::task::{Task, run};
use crate::eval::numeric::{LargestErrors, NumericMeter, largest_errors};
use crate::eval::{Meter, Metrics, NumericMetrics, excerpt};
use crate::input::{Labels, Streams};
use crate::record::Batch;
use crate::{Classifier, Error, Input, Model, Result};

struct Evaluate<'m>(&'m Model);

impl<'m> Task for Evaluate<'m> {
    type Worker = (Classifier<'m>, Meter<'m>);
    type Output = ();
    const CHUNKS_AHEAD: usize = 1024;

    fn models(&self) -> Vec<&Model> {
        vec![self.0]
    }

    fn worker(&self) -> Self::Worker {
        (self.0.classifier(), Meter::new(self.0))
    }

    fn batch(
        &self,
        (classifier, meter): &mut Self::Worker,
        batch: &Batch,
        (): &mut (),
    ) -> Result<()> {
        classifier.classify_batch(batch, |record, scores| meter.add(batch, record, scores));
        meter.check_limits()
    }
}

struct EvaluateNumbers<'m>(&'m Model);

impl<'m> Task for EvaluateNumbers<'m> {
    /// The last counts the records in which the model knew nothing.
    type Worker = (Classifier<'m>, LargestErrors, u64);
    /// Each target and its prediction.
    type Output = Vec<[f64; 2]>;
    const CHUNKS_AHEAD: usize = 256;

    fn worker(&self) -> Self::Worker {
        (self.0.classifier(), largest_errors(), 0)
    }

    fn needs_targets(&self) -> bool {
        true
    }

    fn batch(
        &self,
        worker: &mut Self::Worker,
        batch: &Batch,
        pairs: &mut Self::Output,
    ) -> Result<()> {
        let (classifier, largest, unknown) = worker;
        classifier.classify_batch(batch, |record, scores| {
            if let (Ok(Some(target)), Some(predicted)) = (batch.target(record), scores.value()) {
                let pair = [target, predicted];
                let item = || (pair.map(f64::to_bits), excerpt(batch.text_of(record)));
                largest.offer((predicted - target).abs(), item);
                *unknown += u64::from(!scores.is_known());
                pairs.push(pair);
            }
        });
        Ok(())
    }
}

fn nothing_to_evaluate() -> Error {
    Error::Data("there is nothing to evaluate: the input has no labelled record".into())
}

impl Model {
    /// The options, made to read what this model predicts: labels, or targets.
    pub(super) fn reading_answers(&self, options: &RunOptions) -> Result<RunOptions> {
        let mut options = options.clone();
        if options.read.target_field.is_some() && !self.is_numeric() {
            return Err(Error::Options(
                "this model predicts labels, and not a number. Use --label-field".into(),
            ));
        }
        options.read.has_targets = self.is_numeric();
        options.read.negatives |= self.negatives() > 0;
        Ok(options)
    }

    fn open_answers(&self, inputs: &[Input], options: &RunOptions) -> Result<Streams> {
        let options = self.reading_answers(options)?;
        Streams::open(inputs, options.reading(Labels::Required, Some(self.settings())))
    }

    /// Compares the model's answers with the labels of `inputs`.
    pub fn evaluate(&self, inputs: &[Input], options: &RunOptions) -> Result<(Metrics, Summary)> {
        if self.is_numeric() {
            return Err(Error::Options(
                "this model predicts a number. Use `evaluate_numeric`".into(),
            ));
        }
        let (summary, workers) =
            run(&Evaluate(self), self.open_answers(inputs, options)?, options, Ok)?;
        let meter = workers.into_iter().fold(Meter::new(self), |all, (_, meter)| all.plus(meter));
        let summary = Summary { unknown: meter.unknown, ..summary };
        let metrics = meter.metrics();
        if metrics.records == 0 { Err(nothing_to_evaluate()) } else { Ok((metrics, summary)) }
    }

    /// Compares a [numeric](Self::is_numeric) model's predictions with the targets of `inputs`.
    pub fn evaluate_numeric(
        &self,
        inputs: &[Input],
        options: &RunOptions,
    ) -> Result<(NumericMetrics, Summary)> {
        if !self.is_numeric() {
            return Err(Error::Options("this model predicts labels. Use `evaluate`".into()));
        }
        let (streams, mut meter) = (self.open_answers(inputs, options)?, NumericMeter::default());
        let (mut summary, workers) = run(&EvaluateNumbers(self), streams, options, |pairs| {
            pairs.into_iter().for_each(|pair| meter.add(pair));
            Ok(())
        })?;
        let mut largest = largest_errors();
        for (_, own, unknown) in workers {
            largest.add(own);
            summary.unknown += unknown;
        }
        Ok((meter.metrics(largest).ok_or_else(nothing_to_evaluate)?, summary))
    }
}
