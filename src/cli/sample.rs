//! `sbfc sample`

use std::path::PathBuf;

use crate::cli::args::{InputArgs, RunArgs, expand, output};
use crate::cli::status::counted;
use crate::{Result, SampleOptions};

/// Draw a uniform, repeatable sample of a corpus, in its own format
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// How many records to draw
    #[arg(short = 'n', long, value_name = "N")]
    records: usize,
    /// Another seed gives another sample
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Write here in place of stdout, compressed if the extension asks for it
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    pub run: RunArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (options, status) = args.run.start();
    let (named, what) =
        (args.input.unexpanded(), SampleOptions { records: args.records, seed: args.seed });
    let inputs = expand(named.clone())?;
    // A sample inside a folder of shards would be read as one of them next time.
    let output = output(args.output.as_deref(), &[named, inputs.clone()].concat())?;
    let summary = crate::sample(&inputs, output, &what, &options)?;
    let all = summary.records - summary.skipped;
    let drawn = if all <= what.records as u64 {
        "all".into()
    } else {
        indicatif::HumanCount(what.records as u64).to_string()
    };
    status.finish(format_args!("Drew {drawn} of {}", counted(all, "record")), &summary);
    Ok(())
}
