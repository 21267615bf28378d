//! `sbfc import`

use std::path::PathBuf;

use indicatif::DecimalBytes;

use crate::cli::args::output;
use crate::cli::status::{Status, counted};
use crate::{Input, Model, Result};

/// Convert a fastText model to an sbfc model, which is smaller and opens at once
///
/// Every command takes a .bin or .ftz as it is, and gives the same scores either way. An imported
/// model saves converting it each time, is checked by checksums, and is shared between processes.
#[derive(clap::Args)]
pub struct Args {
    /// fastText's .bin or .ftz file, or - for stdin
    model: PathBuf,
    /// The model file to write, or - for stdout
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Print no summary
    #[arg(short, long)]
    quiet: bool,
}

pub fn run(args: Args) -> Result<()> {
    let (status, source) = (Status::new(args.quiet), [Input::from_argument(args.model)]);
    let model = Model::import(&source[0], output(Some(&args.output), &source)?)?.describe();
    let (labels, size) =
        (counted(model.labels.len() as u64, "label"), DecimalBytes(model.bytes as u64));
    status.close(format_args!("Imported {labels} as a model of {size}"), 0, None);
    Ok(())
}
