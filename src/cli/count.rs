//! `sbfc count`

use std::path::PathBuf;

use crate::Result;

use crate::cli::args::{FeatureArgs, InputArgs, RunArgs, output};
use crate::cli::status::counted;

/// Count labelled records, or add up counts files, to train on later
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// The counts file to write; it is training data, so keep it as private as the records
    #[arg(short, long, value_name = "COUNTS")]
    output: PathBuf,
    #[command(flatten)]
    features: FeatureArgs,
    #[command(flatten)]
    pub run: RunArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (options, status) = args.run.start();
    let inputs = args.input.inputs()?;
    let output = output(Some(&args.output), &inputs)?;
    let (counts, summary) = crate::count(&inputs, &args.features.options(), &options)?;
    counts.write(output)?;
    let labels = match counts.labels().iter().filter(|label| !label.name.is_empty()).count() as u64
    {
        _ if counts.is_numeric() => "numeric targets".into(),
        labels => counted(labels, "label"),
    };
    let what = format_args!(
        "Counted {} with {} and {}",
        counted(counts.records(), "record"),
        labels,
        counted(counts.features() as u64, "feature"),
    );
    status.finish(what, &summary);
    Ok(())
}
