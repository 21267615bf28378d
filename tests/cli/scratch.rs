//! A folder to run commands in.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use crate::common::fixture;

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    /// A folder with `train.txt`, `test.txt` and the model `topics.sbfc`.
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        for name in ["train.txt", "test.txt"] {
            std::fs::copy(fixture(name), scratch.path(name)).unwrap();
        }
        scratch.ok("train train.txt -o topics.sbfc");
        scratch
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The relative names of all files under a folder, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let mut names = Vec::new();
        for entry in std::fs::read_dir(self.path(folder)).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            let inner = format!("{folder}/{name}");
            if self.path(&inner).is_dir() {
                names.extend(self.list(&inner).iter().map(|rest| format!("{name}/{rest}")));
            } else {
                names.push(name);
            }
        }
        names.sort();
        names
    }

    /// `sbfc` with arguments that are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sbfc"));
        command.current_dir(self.0.path()).args(arguments.split(' '));
        command
    }

    pub fn run(&self, arguments: &str, stdin: impl Into<Vec<u8>>) -> Output {
        assert_cmd::Command::from_std(self.command(arguments)).write_stdin(stdin).output().unwrap()
    }

    /// The stdout of a command that must succeed.
    pub fn piped(&self, arguments: &str, stdin: impl Into<Vec<u8>>) -> String {
        let output = self.run(arguments, stdin);
        assert!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn ok(&self, arguments: &str) -> String {
        self.piped(arguments, "")
    }

    pub fn json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(arguments)).unwrap()
    }

    /// Checks that a command fails cleanly and says `cause`.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, cause: &str) {
        let output = self.run(arguments, "");
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            matches!(output.status.code(), Some(1 | 2)) && said.contains(cause),
            "{arguments}: {said}"
        );
    }
}

/// The objects of some JSONL.
pub fn rows(text: &str) -> Vec<serde_json::Value> {
    text.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
}
