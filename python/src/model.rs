//! `sbfc.Model`

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use numpy::{PyArray1, prelude::*};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyList, PyString, PyType};
use pythonize::pythonize;
use sbfc::{Classifier, Collector, FeatureKind, PredictOptions, RunOptions};

use crate::data::{Unlabelled, helper, labelled};
use crate::errors::{Error, exception, warn_skipped};
use crate::jobs;
use crate::options::{Keywords, run_options};
use crate::predictions::{Found, Predictions, Shape, Wanted};

/// A text up to this long takes less time to classify than the interpreter lock takes to hand over.
const SHORT_BYTES: usize = 4 << 10;

type Scratch<'m> = Mutex<(Classifier<'m>, Found)>;

self_cell::self_cell!(
    /// A model, and the scratch that spares a call on one short text all setting up.
    struct Loaded {
        owner: Arc<sbfc::Model>,
        #[not_covariant]
        dependent: Scratch,
    }
);

/// A trained classifier. It is read-only, so threads and forked processes can share it.
#[pyclass(frozen, module = "sbfc")]
pub struct Model {
    loaded: Loaded,
    /// The labels by class. Answers share these strings.
    pub names: Vec<Py<PyString>>,
}

/// Maps a model file, and verifies its checksums. It can also be fastText's .bin or .ftz.
#[pyfunction]
pub fn load(py: Python<'_>, path: PathBuf) -> PyResult<Model> {
    let model = jobs::run_in_pool(py, RunOptions::default(), |_| sbfc::Model::open(path))?;
    if model.is_worth_importing() {
        let advice = "a large fastText model is converted each time it is loaded. Save the wait with model.save(\"MODEL.sbfc\"), or `sbfc import`";
        crate::errors::warn(py, advice.into())?;
    }
    Ok(Model::new(py, model))
}

impl Model {
    pub fn new(py: Python<'_>, model: sbfc::Model) -> Self {
        let names = model.labels().iter().map(|label| PyString::new(py, &label.name).unbind());
        let names = names.collect();
        Self {
            loaded: Loaded::new(model.into(), |model| {
                Mutex::new((model.classifier(), Found::default()))
            }),
            names,
        }
    }

    pub fn inner(&self) -> &Arc<sbfc::Model> {
        self.loaded.borrow_owner()
    }

    /// Passes on what is wanted of `data`, if it is one short text and the scratch is free.
    #[inline]
    fn find_short<T>(
        &self,
        data: &Bound<'_, PyAny>,
        wanted: &Wanted,
        then: impl FnOnce(&mut Found) -> T,
    ) -> Option<T> {
        let text = data.cast::<PyString>().ok()?.to_str().ok()?;
        if text.len() > SHORT_BYTES || self.inner().settings().kind != FeatureKind::Text {
            return None;
        }
        self.loaded.with_dependent(|model, scratch| {
            let (classifier, found) = &mut *scratch.try_lock().ok()?;
            found.clear();
            wanted.add(found, model, Some(&classifier.classify(text).ok()?));
            Some(then(found))
        })
    }

    /// What is wanted of each record of `data`, and whether that was one text.
    fn find(
        &self,
        data: &Bound<'_, PyAny>,
        wanted: &Wanted,
        keywords: Option<&Keywords>,
    ) -> PyResult<(Found, bool)> {
        if keywords.is_none()
            && let Some(found) = self.find_short(data, wanted, std::mem::take)
        {
            return Ok((found, true));
        }
        let options = run_options(keywords)?;
        let Unlabelled { inputs, nulls, is_single } = Unlabelled::new(data, &options)?;
        let (model, wanted) = (self.inner().clone(), wanted.clone());
        let found = jobs::classify(data.py(), &inputs, options, move |inputs, options| {
            let (runs, summary) = model.collect(inputs, &wanted, options)?;
            Ok((Found::join(runs, nulls.as_ref()), summary))
        })?;
        Ok((found, is_single))
    }
}

#[pymethods]
impl Model {
    /// The labels: in numeric order if all are numbers, and otherwise the most frequent first. A
    /// numeric model has none.
    #[getter]
    fn labels<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        PyList::new(py, if self.is_numeric() { &[] } else { &self.names[..] })
    }

    /// Whether it predicts a number, in place of a label.
    #[getter]
    fn is_numeric(&self) -> bool {
        self.inner().is_numeric()
    }

    /// The label of a text, or that of each record of a list, a column, a data frame or a file. A
    /// numeric model gives its number.
    ///
    /// `k` or a multi-label model gives each record a list, the best first. `threshold` leaves out
    /// less probable labels, and `scores` pairs each label with its score. A null gives a null, and
    /// so does a text in which the model knows nothing; its list is empty.
    #[pyo3(signature = (data, k=None, *, threshold=None, scores=false, **options))]
    #[pyo3(
        text_signature = "($self, data, k=None, *, threshold=None, scores=False, threads=None, on_error='stop', format=None, text_field=None, encoding=None, delimiter=None, header=None, quoting=None, ignore_values=False, bitmap_field=None)"
    )]
    fn predict<'py>(
        this: &Bound<'py, Self>,
        data: &Bound<'py, PyAny>,
        k: Option<i64>,
        threshold: Option<f64>,
        scores: bool,
        options: Option<&Keywords<'py>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, model) = (this.py(), this.get());
        let at_least_one = |k: i64| {
            let most = usize::try_from(k).ok().and_then(NonZeroUsize::new);
            most.ok_or_else(|| Error::new_err(format!("k must be at least 1, and {k} is not")))
        };
        let k = k.map(at_least_one).transpose()?;
        threshold
            .map_or(Ok(()), |least| model.inner().check_threshold(least))
            .map_err(exception)?;
        let shape = match threshold {
            _ if model.is_numeric() && (k.is_some() || scores) => {
                return Err(Error::new_err(
                    "k and scores are for labels, and this model predicts a number",
                ));
            }
            _ if model.is_numeric() => Shape::Number,
            _ if k.is_some() || model.inner().cut().is_some() => Shape::List,
            Some(_) => Shape::AtMostOne,
            None => Shape::Best,
        };
        let wanted = Wanted {
            shape,
            options: PredictOptions { k, threshold, scores, ..Default::default() },
            tracked: Vec::new(),
        };
        let only_answer = |found: &mut Found| found.answer(py, &wanted, &model.names, 0);
        if options.is_none()
            && let Some(answer) = model.find_short(data, &wanted, only_answer)
        {
            return answer;
        }
        let (mut found, is_single) = model.find(data, &wanted, options)?;
        if is_single {
            return only_answer(&mut found);
        }
        let predictions = Predictions { model: this.clone().unbind(), wanted, found };
        if data.is_instance_of::<PyList>() {
            return Ok(predictions.to_list(py)?.into_any());
        }
        helper(py, "like", (data, predictions))
    }

    /// Every label's score, as a NumPy array with a row for each record and a column for each of
    /// `labels`. The row of a null is NaN, and so is that of a text in which the model knows nothing.
    ///
    /// With `named`, each label's scores are a column of that name: in a pandas or Polars data frame
    /// or an Arrow table if `data` is of that library, and otherwise in a dict.
    #[pyo3(signature = (data, *, named=false, **options))]
    #[pyo3(
        text_signature = "($self, data, *, named=False, threads=None, on_error='stop', format=None, text_field=None, encoding=None, delimiter=None, header=None, quoting=None, ignore_values=False, bitmap_field=None)"
    )]
    fn scores<'py>(
        &self,
        data: &Bound<'py, PyAny>,
        named: bool,
        options: Option<&Keywords<'py>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, scores) = (data.py(), self._scores(data, false, options)?.0);
        if named {
            helper(py, "named_columns", (data, scores, self.labels(py)?))
        } else {
            Ok(scores)
        }
    }

    /// `scores`, and for each record whether the model knew any of its features. With `priors`,
    /// the row of one in which it knew none holds the labels' shares of the training records.
    #[pyo3(signature = (data, priors=true, **options))]
    fn _scores<'py>(
        &self,
        data: &Bound<'py, PyAny>,
        priors: bool,
        options: Option<&Keywords<'py>>,
    ) -> PyResult<(Bound<'py, PyAny>, Vec<bool>)> {
        if self.is_numeric() {
            return Err(Error::new_err(
                "this model has no labels to score. `predict` gives its number",
            ));
        }
        data.py().import("numpy")?;
        let width = self.names.len();
        let wanted = Wanted {
            shape: Shape::Best,
            options: Default::default(),
            tracked: (0..width).collect(),
        };
        let (Found { mut tracked, known, present, .. }, is_single) =
            self.find(data, &wanted, options)?;
        for ((row, &present), &known) in tracked.chunks_mut(width).zip(&present).zip(&known) {
            if !present || !(known || priors) {
                row.fill(f64::NAN);
            }
        }
        let flat = PyArray1::from_vec(data.py(), tracked);
        let array = if is_single {
            flat.into_any()
        } else {
            flat.reshape([present.len(), width])?.into_any()
        };
        Ok((array, known))
    }

    /// The features that spoke for and against the label of a text, or of each of several records.
    #[pyo3(signature = (data, **options))]
    #[pyo3(
        text_signature = "($self, data, *, threads=None, on_error='stop', format=None, text_field=None, encoding=None, delimiter=None, header=None, quoting=None, ignore_values=False, bitmap_field=None)"
    )]
    fn explain<'py>(
        &self,
        data: &Bound<'py, PyAny>,
        options: Option<&Keywords<'py>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, model, options) = (data.py(), self.inner().clone(), run_options(options)?);
        let Unlabelled { inputs, nulls, is_single } = Unlabelled::new(data, &options)?;
        let all = jobs::classify(py, &inputs, options, move |inputs, options| {
            model.explanations(inputs, options)
        })?;
        let list = PyList::empty(py);
        for (record, explanation) in all.into_iter().enumerate() {
            let is_present = nulls.as_ref().is_none_or(|nulls| nulls.is_valid(record));
            list.append(pythonize(py, &explanation.filter(|_| is_present))?)?;
            py.check_signals()?;
        }
        if is_single { list.get_item(0) } else { Ok(list.into_any()) }
    }

    /// The figures of `sbfc eval --json`, for texts and their labels, or for a data frame or files
    /// that hold both. A numeric model takes its targets as `labels`.
    #[pyo3(signature = (data, labels=None, **options))]
    #[pyo3(
        text_signature = "($self, data, labels=None, *, threads=None, on_error='stop', format=None, text_field=None, encoding=None, delimiter=None, header=None, quoting=None, ignore_values=False, bitmap_field=None, label_field=None, target_field=None, label_separator=None, label_folders=None, negatives=False)"
    )]
    fn evaluate<'py>(
        &self,
        data: &Bound<'py, PyAny>,
        labels: Option<&Bound<'py, PyAny>>,
        options: Option<&Keywords<'py>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, model, options) = (data.py(), self.inner().clone(), run_options(options)?);
        let inputs = labelled(data, labels, None, &options)?;
        if model.is_numeric() {
            let work = move |inputs: &[_], options: &_| model.evaluate_numeric(inputs, options);
            return Ok(pythonize(py, &jobs::classify(py, &inputs, options, work)?)?);
        }
        let work = move |inputs: &[_], options: &_| model.evaluate(inputs, options);
        Ok(pythonize(py, &jobs::classify(py, &inputs, options, work)?)?)
    }

    /// The records of `sbfc eval --mistakes`, as a list of dicts: those whose labels or targets are
    /// likeliest to be wrong come first. For records in memory, `line` is the position from 1.
    ///
    /// The model's own training records are cross-validated, unless `held_out` says otherwise.
    #[pyo3(signature = (data, labels=None, *, id_field=None, held_out=None, **options))]
    #[pyo3(
        text_signature = "($self, data, labels=None, *, id_field=None, held_out=None, threads=None, on_error='stop', format=None, text_field=None, encoding=None, delimiter=None, header=None, quoting=None, ignore_values=False, bitmap_field=None, label_field=None, target_field=None, label_separator=None, label_folders=None, negatives=False)"
    )]
    fn mistakes<'py>(
        &self,
        data: &Bound<'py, PyAny>,
        labels: Option<&Bound<'py, PyAny>>,
        id_field: Option<String>,
        held_out: Option<bool>,
        options: Option<&Keywords<'py>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, model, options) = (data.py(), self.inner().clone(), run_options(options)?);
        let inputs = labelled(data, labels, None, &options)?;
        let in_memory = matches!(inputs[..], [sbfc::Input::Columns(_)]);
        let what =
            sbfc::MistakeOptions { id_field: id_field.clone().filter(|_| !in_memory), held_out };
        let shared = inputs.clone();
        let found =
            jobs::run_in_pool(py, options, move |options| model.mistakes(&shared, &what, options))?;
        warn_skipped(py, &found.summary)?;
        let records = pythonize(py, &found.records)?;
        if in_memory { helper(py, "with_ids", (records, data, id_field)) } else { Ok(records) }
    }

    /// Its method, settings, labels and sizes.
    fn describe<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.inner().describe())?)
    }

    /// Writes the model's file, which appears whole or not at all.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        let model = self.inner().clone();
        jobs::run_in_pool(py, RunOptions::default(), move |_| model.save(path))
    }

    /// The bytes of the model's file.
    fn to_bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &py.detach(|| self.inner().to_bytes()))
    }

    /// Reads a model from the bytes of its file.
    #[classmethod]
    fn from_bytes(class: &Bound<'_, PyType>, data: PyBackedBytes) -> PyResult<Self> {
        let read = move |_: &RunOptions| sbfc::Model::from_bytes(&data);
        Ok(Self::new(class.py(), jobs::run_in_pool(class.py(), RunOptions::default(), read)?))
    }

    fn __reduce__<'py>(
        this: &Bound<'py, Self>,
    ) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        Ok((this.get_type().getattr("from_bytes")?, (this.get().to_bytes(this.py()),)))
    }

    fn __repr__(&self) -> String {
        let sbfc::Description { method, labels, features, .. } = self.inner().describe();
        let answers =
            if self.is_numeric() { "numeric".into() } else { format!("{} labels", labels.len()) };
        format!("<sbfc.Model: {method}, {answers}, {features} features>")
    }
}
