//! Python's lists and SciPy's sparse matrices, as columns that are read without the interpreter.

use arrow_buffer::NullBuffer;
use numpy::{PyReadonlyArray1, prelude::*};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{
    PyBool, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PySet, PyString, PyTuple,
};
use sbfc::{Column, Fault};

use crate::data::helper;

pub const LIST_AS_TEXT: &str = "a text is one string, and this column holds lists. For an answer \
    for each item, flatten or explode them first; for one answer for each list, join its items";

/// What a list holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Text,
    Label,
}

enum Value {
    /// Borrowed from the string itself.
    One(PyBackedStr),
    Several(Box<[Value]>),
    Missing,
    NotUtf8,
}

impl Value {
    #[inline]
    fn of_string(string: Bound<'_, PyString>) -> Self {
        string.try_into().map_or(Self::NotUtf8, Self::One)
    }

    /// Reads what is not a string. Numbers are spelled as they are when they come from a file.
    fn of_other(item: &Bound<'_, PyAny>, role: Role, is_nested: bool) -> PyResult<Self> {
        let (py, is_label) = (item.py(), role == Role::Label);
        let float = item.cast::<PyFloat>().ok().map(|float| float.value());
        let is_several = item.is_instance_of::<PyList>()
            || item.is_instance_of::<PyTuple>()
            || item.is_instance_of::<PySet>()
            || item.is_instance_of::<PyFrozenSet>();
        Ok(if item.is_none() || float.is_some_and(f64::is_nan) {
            Self::Missing
        } else if let Ok(string) = item.cast::<PyString>() {
            Self::of_string(string.clone())
        } else if let Ok(bytes) = item.cast::<PyBytes>() {
            PyString::from_bytes(py, bytes.as_bytes()).map_or(Self::NotUtf8, Self::of_string)
        } else if is_several && !is_label {
            return Err(PyTypeError::new_err(LIST_AS_TEXT));
        } else if is_label && item.is_instance_of::<PyDict>() {
            Self::of_string(helper(py, "soft_labels", (item,))?.cast_into()?)
        } else if is_label && item.get_type().name()? == "Decimal" {
            Self::of_string(item.str()?)
        } else if is_several && !is_nested {
            let each = item.try_iter()?.map(|inner| Self::of_other(&inner?, role, true));
            Self::Several(each.collect::<PyResult<_>>()?)
        } else if is_label && let Ok(flag) = item.cast::<PyBool>() {
            Self::of_string(PyString::new(py, &flag.is_true().to_string()))
        } else if is_label && let Some(float) = float {
            Self::of_string(PyString::new(py, &float.to_string()))
        } else if is_label && item.is_instance_of::<PyInt>() {
            Self::of_string(item.str()?)
        } else if item.get_type().name()? == "NAType" {
            // pandas.NA
            Self::Missing
        } else if let Ok(plain) = item.call_method0("tolist")
            && !plain.get_type().is(item.get_type())
        {
            // NumPy's scalars and arrays.
            Self::of_other(&plain, role, is_nested)?
        } else {
            let wanted = if is_label {
                "a label is a string, a number, a list of them, or a dict of probabilities"
            } else {
                "a text is a string"
            };
            return Err(PyTypeError::new_err(format!("{wanted}, not {}", item.get_type().name()?)));
        })
    }

    #[inline]
    fn each(&self, each: &mut dyn FnMut(&str)) -> Result<(), Fault> {
        match self {
            Self::One(text) => each(text),
            Self::Several(values) => values.iter().try_for_each(|value| value.each(each))?,
            Self::Missing => {}
            Self::NotUtf8 => return Err(Fault::NotUtf8),
        }
        Ok(())
    }
}

/// The items of a list.
pub struct Values {
    values: Vec<Value>,
    has_missing: bool,
}

impl Values {
    pub fn new(list: &Bound<'_, PyList>, role: Role) -> PyResult<Self> {
        let (mut values, mut has_missing) = (Vec::with_capacity(list.len()), false);
        for (row, item) in list.iter().enumerate() {
            let value = match item.cast_into_exact::<PyString>() {
                Ok(string) => Value::of_string(string),
                Err(other) => {
                    let value = Value::of_other(&other.into_inner(), role, false)?;
                    has_missing |= matches!(value, Value::Missing);
                    value
                }
            };
            values.push(value);
            if row % (1 << 16) == 0 {
                list.py().check_signals()?;
            }
        }
        Ok(Self { values, has_missing })
    }

    pub fn nulls(&self) -> Option<NullBuffer> {
        let is_there = |value: &Value| !matches!(value, Value::Missing);
        self.has_missing.then(|| self.values.iter().map(is_there).collect())
    }
}

impl Column for Values {
    fn rows(&self) -> usize {
        self.values.len()
    }

    fn each(&self, row: usize, each: &mut dyn FnMut(&str)) -> Result<(), Fault> {
        self.values[row].each(each)
    }

    fn is_list(&self, row: usize) -> bool {
        matches!(self.values[row], Value::Several(_))
    }
}

/// A matrix of compressed sparse rows. A column's number, from 0, is its feature's name.
pub struct SparseRows {
    starts: Vec<usize>,
    columns: Vec<usize>,
    values: Vec<f64>,
    ignore_values: bool,
}

impl SparseRows {
    /// Copies the arrays of what `_data.py` made of a matrix, since other threads could change them.
    pub fn new(matrix: &Bound<'_, PyAny>, ignore_values: bool) -> PyResult<Self> {
        fn array<T: numpy::Element>(matrix: &Bound<'_, PyAny>, name: &str) -> PyResult<Vec<T>> {
            Ok(matrix.getattr(name)?.extract::<PyReadonlyArray1<T>>()?.to_vec()?)
        }
        let (starts, columns) = (array(matrix, "indptr")?, array(matrix, "indices")?);
        Ok(Self { starts, columns, values: array(matrix, "data")?, ignore_values })
    }
}

impl Column for SparseRows {
    fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// As labels, a row of zeros is an empty list. Other rows name their labels, and are not one-hot.
    fn is_list(&self, row: usize) -> bool {
        self.values[self.starts[row]..self.starts[row + 1]].iter().all(|&value| value == 0.0)
    }

    fn each(&self, row: usize, each: &mut dyn FnMut(&str)) -> Result<(), Fault> {
        let (cells, mut name) = (self.starts[row]..self.starts[row + 1], itoa::Buffer::new());
        for (&column, &value) in self.columns[cells.clone()].iter().zip(&self.values[cells]) {
            if !value.is_finite() || !self.ignore_values && value != 0.0 && value != 1.0 {
                return Err(Fault::Malformed(format!(
                    "column {column} is {value}, and features must be binary, 0 or 1 (bin the values \
                     into indicator features, or use ignore_values=True if only their presence matters)"
                )));
            }
            if value != 0.0 {
                each(name.format(column));
            }
        }
        Ok(())
    }
}
