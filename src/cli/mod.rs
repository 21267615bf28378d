//! The `sbfc` command. Each subcommand parses its options, calls the library and prints.
//!
//! The binary and the Python package both call [`run`].

// Only this folder prints.
#![allow(clippy::print_stdout, clippy::print_stderr)]

mod align;
#[doc(hidden)]
pub mod args;
mod compare;
mod count;
mod eval;
mod explain;
mod import;
mod inspect;
mod manual;
mod pack;
mod predict;
mod profile;
mod sample;
mod status;
mod tag;
#[doc(hidden)]
pub mod train;
#[doc(hidden)]
pub mod unused;
mod values;
mod wsd;

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches, Parser};

/// A streaming text classifier with nothing to tune
///
/// `sbfc train` makes a model from labelled records, such as lines of `__label__NAME text`.
/// `sbfc predict` then gives each line of a text a label, and `sbfc tag` adds labels to the records
/// of a whole corpus. A model can also be fastText's .bin or .ftz. Input is read from files, folders or stdin, plain or compressed.
///
/// Results go to stdout, and all else to stderr. The exit status is 2 for a wrong option, and 1 for
/// any other failure.
#[derive(Parser)]
#[command(name = "sbfc", version, max_term_width = 100)]
enum Command {
    Train(train::Args),
    Count(count::Args),
    Predict(predict::Args),
    Eval(eval::Args),
    Tag(tag::Args),
    Import(import::Args),
    Sample(sample::Args),
    Pack(pack::Args),
    Inspect(inspect::Args),
    Explain(explain::Args),
    Compare(compare::Args),
    Profile(profile::Args),
    Align(align::Args),
    #[command(subcommand)]
    Wsd(wsd::Command),
    Completions(manual::CompletionArgs),
    /// Print the manual page, for `man -l -`
    Man,
}

impl Command {
    fn definition() -> clap::Command {
        unused::hide(Self::command(), "")
    }

    fn read(arguments: &[OsString]) -> Result<Self, clap::Error> {
        Self::from_arg_matches(&Self::definition().try_get_matches_from(arguments)?)
    }

    fn stats(&self) -> Option<usize> {
        match self {
            Self::Train(train::Args { run, .. })
            | Self::Count(count::Args { run, .. })
            | Self::Predict(predict::Args { run, .. })
            | Self::Eval(eval::Args { run, .. })
            | Self::Explain(explain::Args { run, .. })
            | Self::Compare(compare::Args { run, .. })
            | Self::Tag(tag::Args { run, .. })
            | Self::Sample(sample::Args { run, .. })
            | Self::Align(align::Args { run, .. })
            | Self::Pack(pack::Args { run, .. }) => run.stats(),
            Self::Import(_)
            | Self::Inspect(_)
            | Self::Profile(_)
            | Self::Completions(_)
            | Self::Man => None,
            Self::Wsd(command) => command.stats(),
        }
    }

    fn run(self) -> crate::Result<()> {
        match self {
            Self::Train(args) => train::run(args),
            Self::Count(args) => count::run(args),
            Self::Predict(args) => predict::run(args),
            Self::Eval(args) => eval::run(args),
            Self::Tag(args) => tag::run(args),
            Self::Import(args) => import::run(args),
            Self::Sample(args) => sample::run(args),
            Self::Pack(args) => pack::run(args),
            Self::Inspect(args) => inspect::run(args),
            Self::Explain(args) => explain::run(args),
            Self::Compare(args) => compare::run(args),
            Self::Profile(args) => profile::run(args),
            Self::Align(args) => align::run(args),
            Self::Wsd(command) => wsd::run(command),
            Self::Completions(args) => manual::completions(args, Self::definition()),
            Self::Man => manual::man(Self::definition()),
        }
    }
}

/// An argument that is a URL, or that ends in `=URL`, without its password or query.
fn without_secrets(argument: &OsString) -> OsString {
    let text = argument.to_string_lossy();
    let Some(slashes) = text.find("://") else { return argument.clone() };
    let (name, url) = text.split_at(text[..slashes].rfind('=').map_or(0, |at| at + 1));
    format!("{name}{}", crate::storage::location::name(url.as_ref())).into()
}

/// Runs a command line, whose first word is the program's name, and returns the exit code.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    crate::storage::mapping::spare_address_space();
    let arguments: Vec<_> = arguments.into_iter().collect();
    let command = Command::read(&arguments).unwrap_or_else(|error| {
        // The message quotes arguments, so it is made again from ones without secrets.
        let public: Vec<_> = arguments.iter().map(without_secrets).collect();
        Command::read(&public).err().unwrap_or(error).exit()
    });
    let outcome = match command.stats() {
        Some(threads) => {
            let (outcome, times) = crate::StageTimes::measure(threads, || command.run());
            outcome.inspect(|()| status::say(times))
        }
        None => command.run(),
    };
    match outcome {
        Err(error) if !error.is_closed_pipe() => {
            status::say(format_args!("sbfc: {error}"));
            if matches!(error, crate::Error::Options(_)) { 2 } else { 1 }
        }
        _ => 0,
    }
}
