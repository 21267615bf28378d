//! `sbfc wsd`

mod parallel;

use sbfc::Result;

/// Word senses: train a classifier for each word, tag text, and score answers
#[derive(clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Parallel(parallel::Command),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Parallel(command) => parallel::run(command),
    }
}
