//! `sbfc pack`

use std::path::PathBuf;

use crate::Result;

use crate::cli::args::{FeatureArgs, InputArgs, RunArgs, output};
use crate::cli::status::counted;

/// Turn records into a stream of feature bitmaps, to train on and classify many times
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// The file to write, or - for stdout; it is training data, so keep it as private as the records
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    features: FeatureArgs,
    #[command(flatten)]
    pub run: RunArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (options, status) = args.run.start();
    let inputs = args.input.inputs()?;
    let summary = crate::pack(
        &inputs,
        output(Some(&args.output), &inputs)?,
        &args.features.options(),
        &options,
    )?;
    status.finish(
        format_args!("Packed {}", counted(summary.records - summary.skipped, "record")),
        &summary,
    );
    Ok(())
}
