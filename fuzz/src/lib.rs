//! The fuzzing targets. Each takes any bytes and must neither panic, hang nor run out of memory.

mod models;
mod records;
mod sections;
mod senses;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use sbfc::{Input, OnError, RunOptions};

/// One kind of input.
pub struct Target {
    /// What `fuzz/run` calls it.
    pub name: &'static str,
    /// Tries one input.
    pub run: fn(&[u8]),
    /// Valid inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

/// Every target.
pub fn targets() -> impl Iterator<Item = &'static Target> {
    [records::TARGETS, models::TARGETS, senses::TARGETS].into_iter().flatten()
}

fn fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures").join(name)
}

/// A file of the project's fixtures, decompressed.
fn fixture(name: &str) -> Vec<u8> {
    let bytes = std::fs::read(fixture_path(name)).expect(name);
    zstd::decode_all(&bytes[..]).unwrap_or(bytes)
}

/// The fixtures in a folder whose names contain `part`, in order.
fn fixtures(folder: &str, part: &str) -> Vec<Vec<u8>> {
    let entries = std::fs::read_dir(fixture_path(folder)).expect(folder).flatten();
    let mut names: Vec<_> = entries.filter_map(|it| it.file_name().into_string().ok()).collect();
    names.sort();
    names
        .iter()
        .filter(|name| name.contains(part))
        .map(|name| fixture(&format!("{folder}/{name}")))
        .collect()
}

fn input(bytes: impl AsRef<[u8]>) -> Input {
    Input::bytes(bytes.as_ref().to_vec())
}

/// One thread keeps coverage repeatable, and skipping lets a run go past its first bad record.
fn options() -> RunOptions {
    RunOptions { threads: NonZeroUsize::new(1), on_error: OnError::Skip, ..Default::default() }
}

/// Each of `bodies` after each of the bytes that choose how it is read.
fn with_choices(choices: &[u8], bodies: &[impl AsRef<[u8]>]) -> Vec<Vec<u8>> {
    let each = |&choice: &u8| bodies.iter().map(move |body| [&[choice], body.as_ref()].concat());
    choices.iter().flat_map(each).collect()
}
