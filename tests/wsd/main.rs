//! Word senses, through the command and the library.

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code)]
#[path = "../cli/scratch.rs"]
mod scratch;

mod corpora;
#[cfg(feature = "expansion")]
mod expansion;
mod parses;
mod real_data;
mod scorer;
mod stored;
mod streams;
mod training;
mod vectors;

use scratch::Scratch;

/// A folder with the files of `fixtures/wsd`, and the model `m` of `train.xml`.
fn folder() -> Scratch {
    let scratch = Scratch::new();
    for file in std::fs::read_dir(common::fixture("wsd")).unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), scratch.path(file.file_name())).unwrap();
    }
    scratch.ok("wsd train train.xml -o m");
    scratch
}

fn text(scratch: &Scratch, name: &str) -> String {
    String::from_utf8(scratch.read(name)).unwrap()
}

/// The stderr of a command that must succeed.
fn remarks(scratch: &Scratch, arguments: &str) -> String {
    let output = scratch.run(arguments, "");
    assert!(output.status.success(), "{arguments}");
    String::from_utf8(output.stderr).unwrap()
}
