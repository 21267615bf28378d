//! What callers pass as records, as the library's inputs.

use std::path::PathBuf;

use arrow_array::{Array, ArrayRef, new_empty_array};
use arrow_buffer::{NullBuffer, NullBufferBuilder};
use arrow_schema::DataType;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyList, PyString};
use pyo3_arrow::input::AnyArray;
use sbfc::{Columns, Input, RunOptions};

use crate::counts::Counts;
use crate::errors::{Error, exception, warn};
use crate::values::{LIST_AS_TEXT, Role, SparseRows, Values};

/// Calls a function of `_data.py`, which knows the ways of other libraries' containers.
pub fn helper<'py>(
    py: Python<'py>,
    name: &str,
    arguments: impl pyo3::call::PyCallArgs<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    py.import("sbfc._data")?.call_method1(name, arguments)
}

/// A list, an Arrow column or sparse rows.
fn plain<'py>(data: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    if data.is_instance_of::<PyList>() {
        Ok(data.clone())
    } else {
        helper(data.py(), "plain", (data,))
    }
}

fn arrow_chunks(column: &Bound<'_, PyAny>) -> PyResult<Vec<ArrayRef>> {
    let (mut chunks, field) = column.extract::<AnyArray>()?.into_chunked_array()?.into_inner();
    if chunks.is_empty() {
        chunks.push(new_empty_array(field.data_type()));
    }
    Ok(chunks)
}

fn holds_text(kind: &DataType) -> bool {
    use DataType::*;
    match kind {
        Dictionary(_, values) => holds_text(values),
        _ => matches!(kind, Null | Binary | LargeBinary | BinaryView) || kind.is_string(),
    }
}

fn nulls_of(chunks: &[ArrayRef]) -> Option<NullBuffer> {
    let mut all = NullBufferBuilder::new(chunks.iter().map(|chunk| chunk.len()).sum());
    for chunk in chunks {
        match chunk.logical_nulls() {
            Some(nulls) => all.append_buffer(&nulls),
            None => all.append_n_non_nulls(chunk.len()),
        }
    }
    all.finish()
}

type Found = (Columns, Option<NullBuffer>);

/// The records, if they are serialised bitmaps.
fn bitmaps(data: &Bound<'_, PyAny>, field: Option<&str>) -> PyResult<Option<Found>> {
    let found = data.py().import("sbfc._bitmaps")?.call_method1("bitmaps", (data, field))?;
    Ok(found.extract::<Option<Vec<Option<PyBackedBytes>>>>()?.map(|bitmaps| {
        let nulls = bitmaps.iter().map(Option::is_some).collect();
        (Columns::bitmaps(bitmaps), Some(nulls))
    }))
}

/// Records in memory, and which of them are null.
pub fn columns(data: &Bound<'_, PyAny>, options: &RunOptions) -> PyResult<Found> {
    if let Some(field) = &options.read.bitmap_field
        && let Some(found) = bitmaps(data, Some(field))?
    {
        return Ok(found);
    }
    let data = match data.is_instance_of::<PyList>() {
        true => data.clone(),
        false => helper(data.py(), "texts", (data, &options.read.text_fields))?,
    };
    if let Ok(list) = data.cast::<PyList>() {
        let first = list.iter().find(|item| !item.is_none());
        if first.is_some_and(|first| !first.is_instance_of::<PyString>())
            && let Some(found) = bitmaps(list, None)?
        {
            return Ok(found);
        }
        let values = Values::new(list, Role::Text)?;
        let nulls = values.nulls();
        return Ok((Columns::text(values), nulls));
    }
    if data.hasattr("indptr")? {
        return Ok((Columns::sparse(SparseRows::new(&data, options.read.ignore_values)?), None));
    }
    let chunks = arrow_chunks(&data)?;
    let kind = chunks[0].data_type();
    if kind.is_binary()
        && let Some(found) = bitmaps(&data, None)?
    {
        return Ok(found);
    }
    if kind.is_list() {
        return Err(PyTypeError::new_err(LIST_AS_TEXT));
    }
    if !holds_text(kind) {
        return Err(PyTypeError::new_err(format!("a column of text is needed, not one of {kind}")));
    }
    Ok((Columns::arrow(&chunks), nulls_of(&chunks)))
}

fn with_labels(records: Columns, labels: &Bound<'_, PyAny>) -> PyResult<Columns> {
    let labels = plain(labels)?;
    if let Ok(list) = labels.cast::<PyList>() {
        return Ok(records.with_labels(Values::new(list, Role::Label)?));
    }
    if labels.hasattr("indptr")? {
        return Ok(records.with_labels(SparseRows::new(&labels, false)?));
    }
    let chunks = arrow_chunks(&labels)?;
    if matches!(chunks[0].data_type(), DataType::Struct(_) | DataType::Map(..)) {
        return with_labels(records, &helper(labels.py(), "as_dicts", (labels,))?);
    }
    let chunks: Vec<&dyn Array> = chunks.iter().map(AsRef::as_ref).collect();
    let whole = arrow_select::concat::concat(&chunks);
    Ok(records.with_labels(whole.map_err(|error| Error::new_err(error.to_string()))?))
}

/// Files, folders and counts: one, or several in a list.
fn stored(data: &Bound<'_, PyAny>) -> PyResult<Vec<Input>> {
    let mut inputs = Vec::new();
    for source in helper(data.py(), "sources", (data,))?.try_iter()? {
        let source = source?;
        match source.cast::<Counts>() {
            Ok(counts) => {
                inputs.push(Input::Named("counts".into(), counts.get().file(data.py())?.into()))
            }
            Err(_) => inputs.push(Input::Path(source.extract::<PathBuf>()?)),
        }
    }
    let (files, passed_over) = data.py().detach(|| Input::expand_all(inputs)).map_err(exception)?;
    let doubtful = passed_over.iter().filter(|it| it.may_hold_records);
    let names: Vec<_> = doubtful.map(|it| &it.name[..]).collect();
    if !names.is_empty() {
        warn(data.py(), format!("passed over, and read only if named: {}", names.join(", ")))?;
    }
    Ok(files)
}

/// Labelled records: texts with their `labels`, or else a data frame or files that hold both.
pub fn labelled(
    data: &Bound<'_, PyAny>,
    labels: Option<&Bound<'_, PyAny>>,
    weights: Option<&Bound<'_, PyAny>>,
    options: &RunOptions,
) -> PyResult<Vec<Input>> {
    let read = &options.read;
    let fields = (&read.label_field, &read.target_field, &read.weight_field);
    let (labels, weights): (Option<Bound<PyAny>>, Option<Bound<PyAny>>) =
        helper(data.py(), "labels_and_weights", (data, labels, weights, fields))?.extract()?;
    let Some(labels) = &labels else {
        return match weights {
            Some(_) => Err(PyTypeError::new_err(
                "sample_weight goes with texts and labels, not with files",
            )),
            None => stored(data),
        };
    };
    let mut records = with_labels(columns(data, options)?.0, labels)?;
    if let Some(weights) = weights {
        let each = weights.try_iter()?.map(|weight| weight?.extract::<f64>());
        records = records.with_weights(each.collect::<PyResult<Vec<_>>>()?);
    }
    Ok(vec![Input::Columns(records)])
}

/// Records to classify.
pub struct Unlabelled {
    pub inputs: Vec<Input>,
    pub nulls: Option<NullBuffer>,
    /// Whether it is one text, which gets one result and not a list of them.
    pub is_single: bool,
}

impl Unlabelled {
    /// A string is a text here, so a file is given as a path object.
    pub fn new(data: &Bound<'_, PyAny>, options: &RunOptions) -> PyResult<Self> {
        let first = data.cast::<PyList>().ok().and_then(|list| list.iter().next());
        if first.as_ref().unwrap_or(data).hasattr("__fspath__")? {
            return Ok(Self { inputs: stored(data)?, nulls: None, is_single: false });
        }
        let is_single = data.is_instance_of::<PyString>() || data.is_none();
        let list = if is_single { &PyList::new(data.py(), [data])?.into_any() } else { data };
        let (records, nulls) = columns(list, options)?;
        Ok(Self { inputs: vec![Input::Columns(records)], nulls, is_single })
    }
}
