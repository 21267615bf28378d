//! The `sbfc` command, run for real in a scratch folder.

#[path = "../common/mod.rs"]
mod common;

mod commands;
#[cfg(unix)]
mod docs;
mod no_label;
mod outputs;
mod pipes;
mod profile;
mod resume;
mod scratch;
mod tag;
