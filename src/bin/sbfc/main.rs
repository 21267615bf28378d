//! The `sbfc` command. Each subcommand parses its options, calls the library and prints.

mod args;
mod count;
mod eval;
mod inspect;
mod predict;
mod status;
mod train;

use std::process::ExitCode;

use clap::Parser;

// Counting grows many large tables, and this allocator reuses their pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A streaming text classifier with nothing to tune
#[derive(Parser)]
#[command(name = "sbfc", version, max_term_width = 100)]
enum Command {
    Train(train::Args),
    Count(count::Args),
    Predict(predict::Args),
    Eval(eval::Args),
    Inspect(inspect::Args),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Train(args) => train::run(args),
        Command::Count(args) => count::run(args),
        Command::Predict(args) => predict::run(args),
        Command::Eval(args) => eval::run(args),
        Command::Inspect(args) => inspect::run(args),
    };
    match outcome {
        Err(error) if !error.is_closed_pipe() => {
            status::say(format_args!("sbfc: {error}"));
            ExitCode::from(if matches!(error, sbfc::Error::Options(_)) { 2 } else { 1 })
        }
        _ => ExitCode::SUCCESS,
    }
}
