//! What the command says of the files and labels that it reads.

use std::process::Command;

use crate::scratch::Scratch;

fn said(here: &Scratch, arguments: &str) -> String {
    let output = here.run(arguments, "");
    assert!(output.status.success(), "{arguments}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn label_fields_can_be_repeated_and_negatives_are_counted() {
    let here = Scratch::new();
    here.write("a.csv", "text,rude,spam\nyou fool,1,0\nbuy now,0,1\nsee you soon,0,0\n");
    let summary = said(&here, "train a.csv --label-field rude --label-field spam -o m");
    assert!(summary.contains("3 records, 1 of them with no label: 2 labels"), "{summary}");
    assert_eq!(here.piped("predict m", "see you soon\n"), "\n");
    assert_eq!(here.json("inspect m --json")["labels"].as_array().unwrap().len(), 2);
}

#[test]
fn folder_labels_and_records_without_text_are_reported() {
    let here = Scratch::new();
    here.write("good/a.jsonl", "{\"text\": \"an essay\"}\n{\"id\": 2}\n");
    here.write("random/a.jsonl", "{\"text\": \"click here\"}\n");
    assert!(said(&here, "train good random -o m").contains("folders \"good\", \"random\""));
    for command in ["predict m good -q", "tag -m m good/a.jsonl -q"] {
        assert!(said(&here, command).contains("1 record lacked the text field"), "{command}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_stream_that_needs_more_memory_is_not_called_damaged() {
    let here = Scratch::new();
    // A frame with a window of 2 GiB, and one block that is stored as it is.
    here.write("a.zst", b"\x28\xB5\x2F\xFD\x00\xA8\x29\x00\x00goal\n");
    assert_eq!(here.ok("predict topics.sbfc a.zst").lines().count(), 1);
    let limited = "ulimit -v 2000000; exec \"$0\" predict topics.sbfc a.zst --threads 1";
    let mut command = Command::new("sh");
    command.args(["-c", limited, env!("CARGO_BIN_EXE_sbfc")]).current_dir(here.path(""));
    let said = String::from_utf8(command.output().unwrap().stderr).unwrap();
    assert!(said.contains("needs more memory"), "{said}");
}
