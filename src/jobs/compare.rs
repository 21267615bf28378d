//! Cross-validates several methods on the same folds.

use std::time::Instant;

use rayon::prelude::*;
use serde::Serialize;

use super::mistakes::fold_of;
use super::options::{RunOptions, Summary};
use super::pack::{BLOCK_TEXT_BYTES, Collect, settings_for};
use super::task::run;
use crate::input::{Labels, Streams};
use crate::output::pack_block;
use crate::record::Batch;
use crate::run::timing::Stage;
use crate::{Error, FitOptions, Input, Method, Result, TrainOptions};

/// How one method did, as a mean over the folds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The method.
    pub method: Method,
    /// On the records of each fold, by a model of the other folds.
    pub accuracy: f64,
    /// The standard error of that mean.
    pub standard_error: f64,
    /// The mean F1 of the labels.
    pub macro_f1: f64,
    /// Calibration error, if the scores are probabilities.
    pub ece: Option<f64>,
    /// To train one model, from features.
    pub train_seconds: f64,
    /// Classifying, from features.
    pub records_per_second: f64,
    /// Of one model.
    pub bytes: u64,
}

/// The records as one packed stream for each fold. Copies of a text share a fold.
fn folds(
    inputs: &[Input],
    count: usize,
    what: &TrainOptions,
    options: &RunOptions,
) -> Result<(Vec<Input>, Summary)> {
    let mut streams = Streams::open(inputs, options.reading(Labels::Required, None))?;
    let settings = settings_for(&mut streams, &what.features)?;
    let mut folds: Vec<Vec<Batch>> = (0..count).map(|_| Vec::new()).collect();
    let (summary, _) = run(&Collect, streams, options, |records| {
        for record in (0..records.len())
            .filter(|&record| !records.is_bad(record) && records.labels(record).next().is_some())
        {
            let blocks = &mut folds[fold_of(&records, record, count as u64) as usize];
            if blocks.last().is_none_or(|block| block.text().len() >= BLOCK_TEXT_BYTES) {
                blocks.push(Batch::default());
            }
            blocks.last_mut().expect("there is one").copy_record(&records, record);
        }
        Ok(())
    })?;
    if folds.iter().any(Vec::is_empty) {
        return Err(Error::Data(format!(
            "there are too few distinct labelled records for {count} folds"
        )));
    }
    let pack = |blocks: &Vec<Batch>| {
        let frames: std::io::Result<Vec<_>> =
            blocks.par_iter().map(|block| pack_block(settings, block, true)).collect();
        Ok(Input::bytes(frames.map_err(Error::io("a fold"))?.concat()))
    };
    Ok((options.in_pool(Stage::Features, || folds.iter().map(pack).collect())?, summary))
}

/// Cross-validates each of `methods` on labelled records, which are held in memory.
pub fn compare(
    inputs: &[Input],
    methods: &[Method],
    fold_count: usize,
    what: &TrainOptions,
    options: &RunOptions,
) -> Result<(Vec<Comparison>, Summary)> {
    let with = |method| TrainOptions { fit: FitOptions { method, ..what.fit }, ..*what };
    methods.iter().try_for_each(|&method| with(method).fit.check())?;
    if options.has_targets() {
        return Err(Error::Options(
            "`compare` is for labels. Numbers have one method, whose held-out error `train` prints"
                .into(),
        ));
    }
    if !(2..=100).contains(&fold_count) {
        return Err(Error::Options("--folds must be from 2 to 100".into()));
    }
    let (folds, summary) = folds(inputs, fold_count, what, options)?;
    let quiet = RunOptions {
        threads: options.threads,
        max_memory: options.max_memory,
        interrupt: options.interrupt.clone(),
        ..Default::default()
    };
    let cross_validate = |&method: &Method| {
        options.report(crate::Progress::Fitting);
        let mut results = Vec::new();
        for held_out in 0..fold_count {
            let started = Instant::now();
            let model = crate::train(
                &[&folds[..held_out], &folds[held_out + 1..]].concat(),
                &with(method),
                &quiet,
            )?
            .model;
            let (train_seconds, started) = (started.elapsed().as_secs_f64(), Instant::now());
            let test = &folds[held_out..=held_out];
            let records = model
                .predict(test, crate::Output::writer(std::io::sink()), &Default::default(), &quiet)?
                .records;
            let rate = records as f64 / started.elapsed().as_secs_f64();
            let metrics = model.evaluate(test, &quiet)?.0;
            results.push([
                metrics.accuracy,
                metrics.macro_f1,
                metrics.ece.unwrap_or(0.0),
                train_seconds,
                rate,
                model.describe().bytes as f64,
            ]);
        }
        let folds = fold_count as f64;
        let [accuracy, macro_f1, ece, train_seconds, records_per_second, bytes] =
            std::array::from_fn(|at| results.iter().map(|result| result[at]).sum::<f64>() / folds);
        let variance = results.iter().map(|result| (result[0] - accuracy).powi(2)).sum::<f64>()
            / (folds - 1.0);
        let (standard_error, ece) =
            ((variance / folds).sqrt(), method.gives_probabilities().then_some(ece));
        Ok(Comparison {
            method,
            accuracy,
            standard_error,
            macro_f1,
            ece,
            train_seconds,
            records_per_second,
            bytes: bytes as u64,
        })
    };
    Ok((methods.iter().map(cross_validate).collect::<Result<_>>()?, summary))
}
