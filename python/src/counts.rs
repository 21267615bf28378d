//! `sbfc.Counts`

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyType};
use sbfc::RunOptions;

use crate::jobs;

/// All that fitting needs to know of some records. Counts add up with `+`, and `sbfc.train` takes
/// them. They are training data, to be kept as private as the records.
#[pyclass(frozen, module = "sbfc")]
pub struct Counts(pub Arc<sbfc::Counts>);

impl Counts {
    fn make(
        py: Python<'_>,
        work: impl FnOnce() -> sbfc::Result<sbfc::Counts> + Send + 'static,
    ) -> PyResult<Self> {
        Ok(Self(jobs::run_in_pool(py, RunOptions::default(), |_| work())?.into()))
    }

    /// The bytes of their file.
    pub fn file(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        let counts = self.0.clone();
        jobs::run_in_pool(py, RunOptions::default(), move |_| counts.to_bytes())
    }
}

#[pymethods]
impl Counts {
    /// How many records were counted.
    #[getter]
    fn records(&self) -> u64 {
        self.0.records()
    }

    /// The labels, the most frequent first. Counts of numeric targets have none.
    #[getter]
    fn labels(&self) -> Vec<&str> {
        self.0
            .labels()
            .iter()
            .filter(|label| !self.0.is_numeric() && !label.name.is_empty())
            .map(|label| &label.name[..])
            .collect()
    }

    /// Reads a counts file.
    #[classmethod]
    fn load(class: &Bound<'_, PyType>, path: PathBuf) -> PyResult<Self> {
        Self::make(class.py(), || sbfc::Counts::open(path))
    }

    /// Writes a counts file, which appears whole or not at all.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        let counts = self.0.clone();
        jobs::run_in_pool(py, RunOptions::default(), move |_| counts.save(path))
    }

    /// The bytes of their file.
    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &self.file(py)?))
    }

    /// Reads counts from the bytes of their file.
    #[classmethod]
    fn from_bytes(class: &Bound<'_, PyType>, data: PyBackedBytes) -> PyResult<Self> {
        Self::make(class.py(), move || sbfc::Counts::from_bytes(data.to_vec()))
    }

    fn __add__(&self, py: Python<'_>, other: &Self) -> PyResult<Self> {
        let (own, other) = (self.0.clone(), other.0.clone());
        Self::make(py, move || own.plus(&other))
    }

    /// `sum` starts from 0.
    fn __radd__<'py>(this: Bound<'py, Self>, other: i64) -> Bound<'py, PyAny> {
        let py = this.py();
        if other == 0 { this.into_any() } else { py.NotImplemented().into_bound(py) }
    }

    fn __reduce__<'py>(
        this: &Bound<'py, Self>,
    ) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        Ok((this.get_type().getattr("from_bytes")?, (this.get().to_bytes(this.py())?,)))
    }

    fn __repr__(&self) -> String {
        let (records, labels) = (self.records(), self.labels().len());
        format!("<sbfc.Counts: {records} records, {labels} labels, {} features>", self.0.features())
    }
}
