//! Tagging files, in one process or spread over many.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use pythonize::pythonize;
use sbfc::cli::args::RunArgs;
use sbfc::{Input, RunOptions, TagOptions, TagPart};

use crate::errors::{Error, exception};
use crate::jobs;
use crate::model::Model;
use crate::options::{Keywords, parse};

#[derive(clap::Args)]
struct TagKeywords {
    #[command(flatten)]
    what: TagOptions,
    #[command(flatten)]
    run: RunArgs,
}

/// The copies share the models' tables.
fn named(models: Vec<(String, Py<Model>)>) -> Vec<(String, sbfc::Model)> {
    models
        .into_iter()
        .map(|(name, model)| (name, sbfc::Model::clone(model.get().inner())))
        .collect()
}

/// Does the job of `sbfc tag`, and returns its summary.
#[pyfunction]
#[pyo3(signature = (models, inputs, output, **options))]
pub fn tag<'py>(
    py: Python<'py>,
    models: Vec<(String, Py<Model>)>,
    inputs: Vec<PathBuf>,
    output: PathBuf,
    options: Option<&Keywords<'py>>,
) -> PyResult<Bound<'py, PyAny>> {
    let (TagKeywords { what, run }, models) = (parse(options)?, named(models));
    let inputs: Vec<_> = inputs.into_iter().map(Input::Path).collect();
    let summary = jobs::run(py, run.options(), move |options| {
        sbfc::tag(&models, &inputs, Some(&output), &what, options)
    })?;
    Ok(pythonize(py, &summary)?)
}

/// For each model, the classes that the options `score` and `all_scores` stand for.
#[pyfunction]
pub fn shown_classes(
    models: Vec<(String, Py<Model>)>,
    scores: Vec<String>,
    all_scores: bool,
) -> PyResult<Vec<Vec<usize>>> {
    TagOptions { scores, all_scores, ..Default::default() }
        .shown_classes(&named(models))
        .map_err(exception)
}

/// A job over one folder, whose shards are handed out to other processes.
#[pyclass(frozen, module = "sbfc._native")]
pub struct SpreadJob {
    models: Vec<(String, sbfc::Model)>,
    folder: PathBuf,
    output: PathBuf,
    keywords: TagKeywords,
}

impl SpreadJob {
    fn run<T: Send + 'static>(
        this: &Bound<'_, Self>,
        step: impl FnOnce(sbfc::SpreadJob) -> sbfc::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let own = this.clone().unbind();
        jobs::run(this.py(), this.get().keywords.run.options(), move |options: &RunOptions| {
            let Self { models, folder, output, keywords } = own.get();
            step(sbfc::SpreadJob { models, folder, output, what: &keywords.what, options })
        })
    }
}

#[pymethods]
impl SpreadJob {
    #[new]
    #[pyo3(signature = (models, folder, output, **options))]
    fn new(
        models: Vec<(String, Py<Model>)>,
        folder: PathBuf,
        output: PathBuf,
        options: Option<&Keywords>,
    ) -> PyResult<Self> {
        Ok(Self { models: named(models), folder, output, keywords: parse(options)? })
    }

    /// Checks the whole job, and gives the paths of its shards within the folder, largest first.
    fn shards(this: &Bound<'_, Self>) -> PyResult<Vec<OsString>> {
        Ok(Self::run(this, |job| job.shards())?.into_iter().map(Into::into).collect())
    }

    /// Tags some of the shards, and gives a part for `summary`.
    fn tag(this: &Bound<'_, Self>, shards: Vec<PathBuf>) -> PyResult<String> {
        let part = Self::run(this, move |job| job.tag(&shards))?;
        Ok(serde_json::to_string(&part).expect("a part is plain data"))
    }

    /// The summary of the whole job.
    fn summary<'py>(this: &Bound<'py, Self>, parts: Vec<String>) -> PyResult<Bound<'py, PyAny>> {
        let parts: Result<Vec<TagPart>, _> =
            parts.iter().map(|it| serde_json::from_str(it)).collect();
        let parts = parts.map_err(|error| {
            Error::new_err(format!("a worker has another release of sbfc: {error}"))
        })?;
        Ok(pythonize(this.py(), &Self::run(this, |job| job.summary(parts))?)?)
    }
}
