//! The `sbfc` command, run for real in a scratch folder.

#[path = "../common/mod.rs"]
mod common;

mod commands;
#[cfg(unix)]
mod docs;
mod eval;
mod fasttext;
mod no_label;
mod numbers;
mod outputs;
mod pages;
mod percentiles;
mod pipes;
mod profile;
mod reading;
mod report;
mod resume;
mod rules;
mod sample;
mod scratch;
mod spans;
mod tag;
