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

// Counting grows many large tables, and this allocator reuses their pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the `sbfc` command, and returns its exit status.
#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| sbfc::cli::run(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        counts::Counts,
        errors::Error,
        model::{Model, load},
        options::keywords,
        predictions::Predictions,
        run_command,
        tagging::{SpreadJob, sample, tag, tag_texts},
        training::{count, train},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
