//! Options that several subcommands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use crate::{FeatureOptions, Input, OnError, Output, ReadOptions, Result, RunOptions};

use crate::cli::status::{Status, say_passed_over};

#[derive(clap::Args)]
pub struct InputArgs {
    /// Files, folders or URLs to read, plain or compressed; none, or -, is stdin
    #[arg(value_name = "INPUT")]
    paths: Vec<PathBuf>,
}

impl InputArgs {
    /// The inputs, with each folder replaced by its files.
    pub fn inputs(&self) -> Result<Vec<Input>> {
        expand(self.unexpanded())
    }

    pub fn unexpanded(&self) -> Vec<Input> {
        if self.paths.is_empty() {
            return vec![Input::Stdin];
        }
        self.paths.iter().map(Input::from_argument).collect()
    }
}

/// Replaces each folder by its files of records, and says what else it holds.
pub fn expand(inputs: Vec<Input>) -> Result<Vec<Input>> {
    let (files, passed_over) = Input::expand_all(inputs)?;
    say_passed_over(&passed_over);
    Ok(files)
}

#[derive(clap::Args)]
#[command(next_help_heading = "Running")]
pub struct RunArgs {
    /// Worker threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// What to do at a bad record
    #[arg(long, value_enum, default_value_t, value_name = "ACTION")]
    on_error: OnError,
    /// Memory for counting and training, as in 2GB; the rest goes to a file in TMPDIR [default:
    /// three quarters of what the machine or its cgroup has]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    max_memory: Option<u64>,
    /// Show where the time went, stage by stage
    #[arg(long)]
    stats: bool,
    /// Show no progress and no summary
    #[arg(short, long)]
    quiet: bool,
    /// The field with the label or labels. If several are given, each is 0 or 1 for the label of its
    /// name
    #[arg(long, value_name = "NAME", help_heading = "Reading")]
    label_field: Vec<String>,
    #[command(flatten)]
    read: ReadOptions,
}

impl RunArgs {
    /// The threads to account for, if stage times are wanted.
    pub fn stats(&self) -> Option<usize> {
        self.stats.then(|| self.options().thread_count())
    }

    pub fn options(&self) -> RunOptions {
        let Self { threads, on_error, max_memory, .. } = *self;
        let label_field = (!self.label_field.is_empty()).then(|| self.label_field.join(","));
        let read = ReadOptions { label_field, ..self.read.clone() };
        RunOptions { threads, on_error, max_memory, read, ..Default::default() }
    }

    /// Starts the clock and the progress bar.
    pub fn start(&self) -> (RunOptions, Status) {
        let (options, status) = (self.options(), Status::new(self.quiet));
        if self.threads.is_some() {
            // Checking and coding stored files uses the global pool.
            let _ =
                rayon::ThreadPoolBuilder::new().num_threads(options.thread_count()).build_global();
        }
        (RunOptions { progress: status.callback(), ..options }, status)
    }
}

#[derive(clap::Args)]
pub struct FeatureArgs {
    /// Use token sequences up to this length [default: 2, or as in the counts files]
    #[arg(long, value_name = "N")]
    ngrams: Option<u8>,
    /// Also use character sequences of this length inside words; 4 is a good choice
    #[arg(long, value_name = "N")]
    chars: Option<u8>,
}

impl FeatureArgs {
    pub fn options(&self) -> FeatureOptions {
        FeatureOptions { ngrams: self.ngrams, chars: self.chars }
    }
}

/// A number of bytes, such as `5MB` or `512KiB`.
pub fn size(text: &str) -> Result<u64, parse_size::Error> {
    parse_size::parse_size(text)
}

/// The output that `-o` names. It is opened before the work starts, so that a bad path fails fast,
/// and so that no other output of the command, `tag`'s shards included, can take its name.
pub fn output(path: Option<&Path>, inputs: &[Input]) -> Result<Output<'static>> {
    match path {
        Some(path) if path != Path::new("-") => Output::file(path, inputs),
        _ => Output::stdout(inputs),
    }
}
