//! Tagging files, in one process or spread over many.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use arrow_array::{ArrayRef, BooleanArray, StructArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{ArrowError, Field};
use pyo3::prelude::*;
use pyo3_arrow::PyArray;
use pythonize::pythonize;
use sbfc::cli::args::RunArgs;
use sbfc::{
    Cut, Input, Output, RunOptions, SampleOptions, TagOptions, TagPart, TagSummary, TaggedTexts,
};

use crate::data::columns;
use crate::errors::{Error, warn_skipped};
use crate::jobs;
use crate::model::Model;
use crate::options::{Keywords, parse, run_options};

#[derive(clap::Args)]
pub struct TagKeywords {
    /// Also write a page of histograms, cuts and examples, which quotes records
    #[arg(long)]
    report: Option<PathBuf>,
    #[command(flatten)]
    what: TagOptions,
    #[command(flatten)]
    run: RunArgs,
}

impl TagKeywords {
    fn parse(keywords: Option<&Keywords>) -> PyResult<Self> {
        let mut parsed: Self = parse(keywords)?;
        parsed.what.examples = parsed.report.is_some();
        Ok(parsed)
    }

    /// Starts the report, which fails if its name is taken, before `job` runs.
    fn with_report(
        &self,
        models: &[(String, sbfc::Model)],
        inputs: &[Input],
        job: impl FnOnce() -> sbfc::Result<TagSummary>,
    ) -> sbfc::Result<TagSummary> {
        let Some(path) = &self.report else { return job() };
        let mut report = sbfc::open_report(path, models, inputs)?;
        let summary = job()?;
        let written = report.write_all(summary.to_html().as_bytes());
        written.map_err(|cause| sbfc::Error::Io { name: "the report".into(), cause })?;
        report.finish().map(|()| summary)
    }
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
    let (keywords, models) = (TagKeywords::parse(options)?, named(models));
    let inputs: Vec<_> = inputs.into_iter().map(Input::Path).collect();
    let summary = jobs::run(py, keywords.run.options(), move |options| {
        let job = || sbfc::tag(&models, &inputs, Some(&output), &keywords.what, options);
        keywords.with_report(&models, &inputs, job)
    })?;
    Ok(pythonize(py, &summary)?)
}

/// Does the job of `sbfc sample`, and returns how many records it wrote.
#[pyfunction]
#[pyo3(signature = (inputs, output, n, seed, **options))]
pub fn sample(
    py: Python<'_>,
    inputs: Vec<PathBuf>,
    output: PathBuf,
    n: usize,
    seed: u64,
    options: Option<&Keywords>,
) -> PyResult<u64> {
    let summary = jobs::run(py, run_options(options)?, move |options| {
        let named: Vec<_> = inputs.into_iter().map(Input::Path).collect();
        let (inputs, _) = Input::expand_all(named.clone())?;
        let output = Output::file(output, &[named, inputs.clone()].concat())?;
        sbfc::sample(&inputs, output, &SampleOptions { records: n, seed }, options)
    })?;
    warn_skipped(py, &summary)?;
    Ok((summary.records - summary.skipped).min(n as u64))
}

fn structure(members: Vec<(String, ArrayRef)>, len: usize) -> Result<ArrayRef, ArrowError> {
    let field =
        |(name, array): &(String, ArrayRef)| Field::new(name, array.data_type().clone(), true);
    let fields = members.iter().map(field).collect();
    let arrays = members.into_iter().map(|(_, array)| array).collect();
    Ok(Arc::new(StructArray::try_new_with_length(fields, arrays, None, len)?))
}

/// One struct of it all, in which a null text has null tags and stays null.
fn joined(found: TaggedTexts, nulls: Option<NullBuffer>) -> Result<ArrayRef, ArrowError> {
    let (len, schema) = (found.tags.num_rows(), found.tags.schema());
    let is_null = nulls.map(|nulls| BooleanArray::from(!nulls.inner()));
    let masked = |array: &ArrayRef| match &is_null {
        Some(is_null) => arrow_select::nullif::nullif(array, is_null),
        None => Ok(array.clone()),
    };
    let tags = schema.fields().iter().zip(found.tags.columns());
    let tags = tags.map(|(field, array)| Ok((field.name().clone(), masked(array)?)));
    let mut members =
        vec![("tags".into(), structure(tags.collect::<Result<_, ArrowError>>()?, len)?)];
    members.extend(found.kept.map(|kept| ("kept".into(), kept)));
    members.extend(found.text.as_ref().map(masked).transpose()?.map(|text| ("text".into(), text)));
    structure(members, len)
}

/// What `sbfc tag` makes of each text, as an Arrow struct of `tags`, and of `kept` and `text` if
/// rules call for them.
#[pyfunction]
#[pyo3(signature = (models, texts, **options))]
pub fn tag_texts(
    models: Vec<(String, Py<Model>)>,
    texts: &Bound<'_, PyAny>,
    options: Option<&Keywords>,
) -> PyResult<PyArray> {
    let (TagKeywords { what, run, .. }, models) = (parse(options)?, named(models));
    let (records, nulls) = columns(texts, &run.options())?;
    let inputs = [Input::Columns(records.clone())];
    let found = jobs::classify(texts.py(), &inputs, run.options(), move |_, options| {
        sbfc::tag_texts(&models, records, &what, options)
    })?;
    let array = joined(found, nulls).map_err(|error| Error::new_err(error.to_string()))?;
    Ok(PyArray::from_array_ref(array))
}

/// A job over one folder, whose shards are handed out to other processes.
#[pyclass(frozen, module = "sbfc._native")]
pub struct SpreadJob {
    models: Vec<(String, sbfc::Model)>,
    folder: PathBuf,
    output: PathBuf,
    keywords: TagKeywords,
    /// The options once their percentiles have been replaced, and the numbers for those.
    fixed: OnceLock<(TagOptions, Vec<Cut>)>,
}

impl SpreadJob {
    fn run<T: Send + 'static>(
        this: &Bound<'_, Self>,
        step: impl FnOnce(&Self, sbfc::SpreadJob) -> sbfc::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let own = this.clone().unbind();
        jobs::run(this.py(), this.get().keywords.run.options(), move |options: &RunOptions| {
            let Self { models, folder, output, keywords, fixed } = own.get();
            let what = fixed.get().map_or(&keywords.what, |(what, _)| what);
            step(own.get(), sbfc::SpreadJob { models, folder, output, what, options })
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
        let (keywords, fixed) = (TagKeywords::parse(options)?, OnceLock::new());
        Ok(Self { models: named(models), folder, output, keywords, fixed })
    }

    /// Finds the cuts, and gives the rules with numbers for their percentiles, by keyword.
    fn fixed_rules(this: &Bound<'_, Self>) -> PyResult<[(&'static str, Vec<String>); 3]> {
        Self::run(this, |own, job| {
            let (mut what, inputs) = (job.what.clone(), [Input::Path(job.folder.into())]);
            // A report that cannot be written must not wait for the end of the job.
            own.keywords
                .report
                .as_ref()
                .map(|path| sbfc::open_report(path, job.models, &inputs))
                .transpose()?;
            let cuts = what.fix_percentiles(job.models, &inputs, Some(job.output), job.options)?;
            let TagOptions { keep, drop, drop_spans, .. } =
                own.fixed.get_or_init(|| (what, cuts)).0.clone();
            Ok([("keep", keep), ("drop", drop), ("drop_spans", drop_spans)])
        })
    }

    /// Checks the whole job, and gives the paths of its shards within the folder, largest first.
    fn shards(this: &Bound<'_, Self>) -> PyResult<Vec<OsString>> {
        Ok(Self::run(this, |_, job| job.shards())?.into_iter().map(Into::into).collect())
    }

    /// Tags some of the shards, and gives a part for `summary`.
    fn tag(this: &Bound<'_, Self>, shards: Vec<PathBuf>) -> PyResult<String> {
        let part = Self::run(this, move |_, job| job.tag(&shards))?;
        Ok(serde_json::to_string(&part).expect("a part is plain data"))
    }

    /// The summary of the whole job.
    fn summary<'py>(this: &Bound<'py, Self>, parts: Vec<String>) -> PyResult<Bound<'py, PyAny>> {
        let parts: Result<Vec<TagPart>, _> =
            parts.iter().map(|it| serde_json::from_str(it)).collect();
        let parts = parts.map_err(|error| {
            Error::new_err(format!("a worker has another release of sbfc: {error}"))
        })?;
        let summary = Self::run(this, |own, job| {
            own.keywords.with_report(job.models, &[Input::Path(job.folder.into())], || {
                let mut summary = job.summary(parts)?;
                summary.cuts.extend(own.fixed.get().into_iter().flat_map(|(_, cuts)| cuts.clone()));
                Ok(summary)
            })
        })?;
        Ok(pythonize(this.py(), &summary)?)
    }
}
