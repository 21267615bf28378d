//! `sbfc wsd`

mod contexts;
mod corpus;
mod parallel;
mod score;
mod tag;
mod train;
mod validate;

use crate::Result;

/// Word senses: train a classifier for each word, tag text, and score answers
#[derive(clap::Subcommand)]
pub enum Command {
    Train(train::Args),
    Tag(tag::Args),
    Score(score::Args),
    Validate(validate::Args),
    Contexts(contexts::Args),
    #[command(flatten)]
    Parallel(parallel::Command),
}

impl Command {
    /// The threads to account for, if stage times are wanted.
    pub fn stats(&self) -> Option<usize> {
        match self {
            Self::Train(train::Args { run, .. })
            | Self::Tag(tag::Args { run, .. })
            | Self::Validate(validate::Args { run, .. })
            | Self::Contexts(contexts::Args { run, .. }) => run.stats(),
            Self::Parallel(command) => command.stats(),
            Self::Score(_) => None,
        }
    }
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Train(args) => train::run(args),
        Command::Tag(args) => tag::run(args),
        Command::Score(args) => score::run(args),
        Command::Validate(args) => validate::run(args),
        Command::Contexts(args) => contexts::run(args),
        Command::Parallel(command) => parallel::run(command),
    }
}
