//! Options that several subcommands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use sbfc::{FeatureOptions, Input, OnError, Output, ReadOptions, Result, RunOptions};

use crate::status::Status;

#[derive(clap::Args)]
pub struct InputArgs {
    /// Files or folders to read, plain or compressed; none, or -, is stdin
    #[arg(value_name = "INPUT")]
    paths: Vec<PathBuf>,
}

impl InputArgs {
    /// The inputs, with each folder replaced by its files.
    pub fn inputs(&self) -> Result<Vec<Input>> {
        Ok(self.unexpanded().into_iter().map(Input::expand).collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn unexpanded(&self) -> Vec<Input> {
        if self.paths.is_empty() {
            return vec![Input::Stdin];
        }
        self.paths.iter().map(Input::from_argument).collect()
    }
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
    /// Show where the time went, stage by stage
    #[arg(long)]
    stats: bool,
    /// Show no progress and no summary
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    read: ReadOptions,
}

impl RunArgs {
    /// The threads to account for, if stage times are wanted.
    pub fn stats(&self) -> Option<usize> {
        self.stats
            .then(|| RunOptions { threads: self.threads, ..Default::default() }.thread_count())
    }

    /// Starts the clock and the progress bar.
    pub fn start(&self) -> (RunOptions, Status) {
        if let Some(threads) = self.threads {
            // Checking and coding stored files uses the global pool.
            let _ =
                rayon::ThreadPoolBuilder::new().num_threads(threads.get().min(1024)).build_global();
        }
        let status = Status::new(self.quiet);
        (
            RunOptions {
                threads: self.threads,
                read: self.read.clone(),
                on_error: self.on_error,
                progress: status.callback(),
            },
            status,
        )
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

/// The output that `-o` names. It is opened before the work starts, so that a bad path fails fast.
pub fn output(path: Option<&Path>, inputs: &[Input]) -> Result<Output<'static>> {
    match path {
        Some(path) if path != Path::new("-") => Output::file(path, inputs),
        _ => Output::stdout(inputs),
    }
}
