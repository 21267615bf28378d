//! The native module of the Python package. `sbfc/_native.pyi` has its types.

mod counts;
mod data;
mod errors;
mod jobs;
mod model;
mod options;
mod predictions;
mod tagging;
mod training;
mod values;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the `sbfc` command, and returns its exit status.
#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| sbfc_command::run(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        counts::Counts,
        errors::Error,
        model::{Model, load},
        predictions::Predictions,
        run_command,
        tagging::{SpreadJob, shown_classes, tag},
        training::{count, train},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
