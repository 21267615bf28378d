//! Senses from parallel text, through the command and the library.

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code)]
#[path = "../cli/scratch.rs"]
mod scratch;

mod align;
mod examples;
mod induce;
mod real_data;
mod semeval;
#[cfg(unix)]
mod translators;

use scratch::Scratch;

/// A folder with the files of `fixtures/parallel`.
fn folder() -> Scratch {
    let (scratch, root) = (Scratch::new(), common::fixture("parallel"));
    for file in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap) {
        if let Ok(bytes) = std::fs::read(file.path()) {
            scratch.write(file.path().strip_prefix(&root).unwrap().to_str().unwrap(), bytes);
        }
    }
    scratch
}

fn text(scratch: &Scratch, name: &str) -> String {
    String::from_utf8(scratch.read(name)).unwrap()
}

/// The stdout and the stderr of a command that must succeed.
fn with_remarks(scratch: &Scratch, arguments: &str) -> (String, String) {
    let output = scratch.run(arguments, "");
    let [out, remarks] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{arguments}: {remarks}");
    (out, remarks)
}
