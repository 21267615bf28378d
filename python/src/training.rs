//! `sbfc.train` and `sbfc.count`

use pyo3::prelude::*;
use sbfc::cli::args::{FeatureArgs, RunArgs};
use sbfc::cli::train::{MethodArgs, VectorArgs, label_warning, vector_warning};

use crate::counts::Counts;
use crate::data::labelled;
use crate::errors::{warn, warn_skipped};
use crate::jobs;
use crate::model::Model;
use crate::options::{Keywords, parse};

#[derive(clap::Args)]
pub struct TrainKeywords {
    #[command(flatten)]
    training: MethodArgs,
    #[command(flatten)]
    vectors: VectorArgs,
    #[command(flatten)]
    run: RunArgs,
}

#[derive(clap::Args)]
pub struct CountKeywords {
    #[command(flatten)]
    features: FeatureArgs,
    #[command(flatten)]
    run: RunArgs,
}

/// Trains a model on texts and their labels, or on files, folders and counts.
///
/// The options are those of `sbfc train`: `min_count=2` is `--min-count 2`.
#[pyfunction]
#[pyo3(signature = (data, labels=None, *, sample_weight=None, **options))]
pub fn train(
    data: &Bound<'_, PyAny>,
    labels: Option<&Bound<'_, PyAny>>,
    sample_weight: Option<&Bound<'_, PyAny>>,
    options: Option<&Keywords>,
) -> PyResult<Model> {
    let TrainKeywords { training, vectors, run } = parse(options)?;
    let (py, what, options) = (data.py(), training.options(), run.options());
    let inputs = labelled(data, labels, sample_weight, &options)?;
    let trained = jobs::run_in_pool(py, options, move |options| {
        sbfc::train_with_vectors(&inputs, &what, vectors.read(options)?.as_ref(), options)
    })?;
    vector_warning(&trained.model).map_or(Ok(()), |message| warn(py, message))?;
    warn_skipped(py, &trained.summary)?;
    label_warning(&trained.model).map_or(Ok(()), |message| warn(py, message))?;
    Ok(Model::new(py, trained.model))
}

/// Counts what `train` takes, to be added to other counts and trained on later.
///
/// The options are those of `sbfc count`.
#[pyfunction]
#[pyo3(signature = (data, labels=None, *, sample_weight=None, **options))]
pub fn count(
    data: &Bound<'_, PyAny>,
    labels: Option<&Bound<'_, PyAny>>,
    sample_weight: Option<&Bound<'_, PyAny>>,
    options: Option<&Keywords>,
) -> PyResult<Counts> {
    let CountKeywords { features, run } = parse(options)?;
    let (py, features, options) = (data.py(), features.options(), run.options());
    let inputs = labelled(data, labels, sample_weight, &options)?;
    let (counts, summary) =
        jobs::run_in_pool(py, options, move |options| sbfc::count(&inputs, &features, options))?;
    warn_skipped(py, &summary)?;
    Ok(Counts(counts.into()))
}
