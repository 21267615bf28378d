//! The library's errors as exceptions, with the messages that the command prints.

use std::ffi::CString;
use std::io;
use std::io::ErrorKind::{NotConnected, NotFound, PermissionDenied};

use pyo3::exceptions::{PyUserWarning, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(sbfc, Error, PyValueError, "Bad records, a bad file or a bad option.");

pub fn exception(error: sbfc::Error) -> PyErr {
    let message = error.to_string();
    match error {
        // The kind picks the subclass, such as `FileNotFoundError`.
        sbfc::Error::Io { cause, .. }
            if cause.raw_os_error().is_some()
                || matches!(cause.kind(), NotFound | PermissionDenied | NotConnected) =>
        {
            io::Error::new(cause.kind(), message).into()
        }
        _ => Error::new_err(message),
    }
}

/// Bad records that were passed over are never passed over in silence.
pub fn warn_skipped(py: Python<'_>, summary: &sbfc::Summary) -> PyResult<()> {
    if summary.without_text > 0 {
        warn(
            py,
            format!(
                "records that lacked the text field, and so had no text: {}",
                summary.without_text
            ),
        )?;
    }
    let Some(first) = &summary.first_skipped else { return Ok(()) };
    warn(py, format!("skipped bad records: {}; the first is {}", summary.skipped, first.brief()))
}

pub fn warn(py: Python<'_>, message: String) -> PyResult<()> {
    PyErr::warn(py, &py.get_type::<PyUserWarning>(), &CString::new(message)?, 1)
}
