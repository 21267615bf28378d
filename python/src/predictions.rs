//! Predictions as flat arrays, which become Python's lists or an Arrow column.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, Float64Array, LargeListArray, LargeStringArray, StructArray, UInt16Array,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, Field};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList, PyString, PyTuple};
use pyo3_arrow::error::PyArrowResult;
use sbfc::{Collector, PredictOptions, Scores};

use crate::model::Model;

/// How many labels a record gets.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Its label, if it gets one.
    Best,
    /// The same, but a record with no label keeps its place, as in the output of `sbfc tag`.
    Tag,
    /// That one or none, by the threshold.
    AtMostOne,
    List,
    /// A numeric model's number, in place of any.
    Number,
}

/// What to keep of each record's scores.
#[derive(Clone)]
pub struct Wanted {
    pub shape: Shape,
    pub options: PredictOptions,
    /// Classes whose scores are kept whatever their rank.
    pub tracked: Vec<usize>,
}

/// What has been kept of some records.
#[derive(Default)]
pub struct Found {
    /// One for each record, unless they get lists.
    classes: Vec<u16>,
    /// Beside `classes`, if scores are wanted, or else each record's number.
    scores: Vec<f64>,
    /// Where each record's list ends in `classes`.
    ends: Vec<usize>,
    /// A row for each record.
    pub tracked: Vec<f64>,
    /// Beside those rows: whether they say something of the record, and are not the prior.
    pub known: Vec<bool>,
    /// Whether each record has an answer.
    pub answered: Vec<bool>,
    /// Whether each record was there to be scored, and was not a null or a bad one.
    pub present: Vec<bool>,
    chosen: Vec<usize>,
}

impl Collector for Wanted {
    type Run = Found;

    #[inline]
    fn add(&self, found: &mut Found, model: &sbfc::Model, scores: Option<&Scores>) {
        if self.shape == Shape::Number {
            found.scores.push(scores.and_then(Scores::value).unwrap_or(f64::NAN));
            found.answered.push(scores.is_some_and(Scores::is_known));
            return found.present.push(scores.is_some());
        }
        let score = |class| scores.map_or(f64::NAN, |scores| scores.score(class));
        let best = [scores.map_or(0, Scores::best)];
        let (mut classes, mut is_answered) = (&best[..], scores.and_then(Scores::answer).is_some());
        if matches!(self.shape, Shape::AtMostOne | Shape::List) {
            found.chosen.clear();
            scores.inspect(|scores| self.options.choose(model, scores, &mut found.chosen));
            if self.shape == Shape::List {
                (classes, is_answered) = (&found.chosen, scores.is_some());
                found.ends.push(found.classes.len() + classes.len());
            } else {
                is_answered = !found.chosen.is_empty();
            }
        }
        for &class in classes {
            found.classes.push(class as u16);
            if self.options.scores {
                found.scores.push(score(class));
            }
        }
        if !self.tracked.is_empty() {
            found.tracked.extend(self.tracked.iter().map(|&class| score(class)));
            found.known.push(scores.is_some_and(Scores::has_scores));
        }
        found.answered.push(is_answered);
        found.present.push(scores.is_some());
    }
}

impl Found {
    pub fn clear(&mut self) {
        self.classes.clear();
        self.scores.clear();
        self.ends.clear();
        self.tracked.clear();
        self.known.clear();
        self.answered.clear();
        self.present.clear();
    }

    /// All of `runs`, with no answer for the records that are null.
    pub fn join(runs: Vec<Self>, nulls: Option<&NullBuffer>) -> Self {
        let mut runs = runs.into_iter();
        let mut all = runs.next().unwrap_or_default();
        for run in runs {
            all.ends.extend(run.ends.iter().map(|end| all.classes.len() + end));
            all.classes.extend(run.classes);
            all.scores.extend(run.scores);
            all.tracked.extend(run.tracked);
            all.known.extend(run.known);
            all.answered.extend(run.answered);
            all.present.extend(run.present);
        }
        for flags in [&mut all.answered, &mut all.present] {
            let present = nulls.into_iter().flatten();
            flags.iter_mut().zip(present).for_each(|(flag, present)| *flag &= present);
        }
        all
    }

    fn list(&self, record: usize) -> Range<usize> {
        record.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[record]
    }

    /// One record's answer: a label, a pair of it and its score, a list of either, a number, or
    /// `None`.
    #[inline]
    pub fn answer<'py>(
        &self,
        py: Python<'py>,
        wanted: &Wanted,
        names: &[Py<PyString>],
        record: usize,
    ) -> PyResult<Bound<'py, PyAny>> {
        let item = |at: usize| {
            let name = names[usize::from(self.classes[at])].bind(py).clone();
            if wanted.options.scores {
                (name, self.scores[at]).into_bound_py_any(py)
            } else {
                Ok(name.into_any())
            }
        };
        match wanted.shape {
            _ if !self.answered[record] => Ok(py.None().into_bound(py)),
            Shape::List => {
                self.list(record).map(item).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
            }
            Shape::Number => self.scores[record].into_bound_py_any(py),
            _ => item(record),
        }
    }
}

fn structure(
    members: Vec<(&str, ArrayRef)>,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef, ArrowError> {
    let field =
        |(name, array): &(&str, ArrayRef)| Field::new(*name, array.data_type().clone(), true);
    let fields = members.iter().map(field).collect();
    let arrays = members.into_iter().map(|(_, array)| array).collect();
    Ok(Arc::new(StructArray::try_new(fields, arrays, nulls)?))
}

/// The answers for a column, on their way into a container like the one that it came in.
#[pyclass(frozen, module = "sbfc._native")]
pub struct Predictions {
    pub model: Py<Model>,
    pub wanted: Wanted,
    pub found: Found,
}

struct Answer<'a>(&'a Predictions, usize);

impl<'py> IntoPyObject<'py> for Answer<'_> {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    #[inline]
    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let Self(Predictions { model, wanted, found }, record) = self;
        found.answer(py, wanted, &model.get().names, record)
    }
}

impl Predictions {
    fn to_arrow(&self) -> Result<ArrayRef, ArrowError> {
        let (Self { wanted, found, .. }, labels) = (self, self.model.get().inner().labels());
        let nulls_of = |flags: &[bool]| flags.contains(&false).then(|| NullBuffer::from(flags));
        let nulls = nulls_of(&found.answered);
        if wanted.shape == Shape::Number {
            return Ok(Arc::new(Float64Array::new(found.scores.clone().into(), nulls)));
        }
        let own_nulls = nulls.clone().filter(|_| wanted.shape != Shape::List);

        let names = LargeStringArray::from_iter_values(labels.iter().map(|label| &label.name));
        let classes = UInt16Array::new(found.classes.clone().into(), own_nulls.clone());
        let mut items = arrow_select::take::take(&names, &classes, None)?;
        if wanted.options.scores {
            let numbers = |values: Vec<f64>, nulls: &Option<NullBuffer>| -> ArrayRef {
                Arc::new(Float64Array::new(values.into(), nulls.clone()))
            };
            let mut members =
                vec![("label", items), ("score", numbers(found.scores.clone(), &own_nulls))];
            if !wanted.tracked.is_empty() {
                let unknown = nulls_of(&found.known);
                let column = |(place, &class): (usize, &usize)| {
                    let scores = found.tracked.iter().skip(place).step_by(wanted.tracked.len());
                    (&labels[class].name[..], numbers(scores.copied().collect(), &unknown))
                };
                let columns = wanted.tracked.iter().enumerate().map(column).collect();
                members.push(("scores", structure(columns, None)?));
            }
            let is_tag = wanted.shape == Shape::Tag;
            items = structure(members, if is_tag { nulls_of(&found.present) } else { own_nulls })?;
        }
        if wanted.shape != Shape::List {
            return Ok(items);
        }
        let offsets = OffsetBuffer::from_lengths(
            (0..found.ends.len()).map(|record| found.list(record).len()),
        );
        let field = Field::new_list_field(items.data_type().clone(), true);
        Ok(Arc::new(LargeListArray::try_new(field.into(), offsets, items, nulls)?))
    }
}

#[pymethods]
impl Predictions {
    /// Whether each answer is a label or a number, and no more.
    #[getter]
    fn is_flat(&self) -> bool {
        self.wanted.shape != Shape::List && !self.wanted.options.scores
    }

    #[getter]
    fn is_numeric(&self) -> bool {
        self.wanted.shape == Shape::Number
    }

    pub fn to_list<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        PyList::new(py, (0..self.found.answered.len()).map(|record| Answer(self, record)))
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyCapsule>>,
    ) -> PyArrowResult<Bound<'py, PyTuple>> {
        let array = py.detach(|| self.to_arrow())?;
        let field = Field::new("", array.data_type().clone(), true);
        pyo3_arrow::ffi::to_array_pycapsules(py, field.into(), &array, requested_schema)
    }
}
