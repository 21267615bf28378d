//! The shared options that each command has no use for.
//!
//! They are left out of its help, its manual page and its completions. They are still accepted, so
//! that a script can pass one set of reading options to every command.

use clap::Command;

const LABELS: &[&str] = &["label-field", "label-separator", "label-folders", "negatives"];
const TARGETS: &[&str] = &["target-field"];
const WEIGHTS: &[&str] = &["weight-field"];
const MEMORY: &[&str] = &["max-memory"];
const SPARSE: &[&str] = &["ignore-values", "bitmap-field"];
const FIELDS: &[&str] = &["text-field", "delimiter", "header", "quoting"];
const FORMAT: &[&str] = &["format"];

/// The long names of a command's unused options. `path` is its words after `sbfc`.
fn unused_options(path: &str) -> Vec<&'static str> {
    let groups: &[&[&str]] = match path {
        "predict" | "tag" | "explain" => &[LABELS, TARGETS, WEIGHTS, MEMORY],
        "sample" => &[LABELS, TARGETS, WEIGHTS, MEMORY, SPARSE],
        "eval" => &[WEIGHTS, MEMORY],
        "pack" => &[MEMORY],
        "compare" => &[TARGETS],
        "wsd tag" => &[LABELS, TARGETS, WEIGHTS, MEMORY, SPARSE],
        "wsd train" | "wsd validate" | "wsd contexts" => {
            &[LABELS, TARGETS, WEIGHTS, MEMORY, SPARSE, FIELDS]
        }
        _ if path == "align" || path.starts_with("wsd ") => {
            &[LABELS, TARGETS, WEIGHTS, MEMORY, SPARSE, FIELDS, FORMAT]
        }
        _ => &[],
    };
    groups.concat()
}

/// Hides the unused options of one command.
pub fn hide_in(command: Command, path: &str) -> Command {
    let unused = unused_options(path);
    command.mut_args(|option| {
        let is_unused = matches!(option.get_help_heading(), Some("Reading" | "Running"))
            && option.get_long().is_some_and(|long| unused.contains(&long));
        if is_unused { option.hide(true) } else { option }
    })
}

/// The same for each command under `parent`, whose path with a space after it is `prefix`.
pub(super) fn hide(parent: Command, prefix: &str) -> Command {
    parent.mut_subcommands(|command| {
        let path = format!("{prefix}{}", command.get_name());
        hide(hide_in(command, &path), &format!("{path} "))
    })
}
