//! `sbfc explain`

use std::path::PathBuf;

use crate::{ExplainStyle, Result};

use crate::cli::args::{InputArgs, RunArgs, output};
use crate::cli::status::{counted, open_model};

/// Show the features that spoke for and against each record's label
#[derive(clap::Args)]
pub struct Args {
    /// The model file
    model: PathBuf,
    #[command(flatten)]
    input: InputArgs,
    /// Show this many features on each side
    #[arg(long, value_name = "N", default_value_t = 5, conflicts_with = "json")]
    top: usize,
    /// Print a JSON line for each record, with all of its features
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub run: RunArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (options, status) = args.run.start();
    status.hide_bar_on_terminal();
    let (inputs, style) = (
        args.input.inputs()?,
        if args.json { ExplainStyle::Json } else { ExplainStyle::Text(args.top) },
    );
    let summary =
        open_model(&args.model)?.explain(&inputs, output(None, &inputs)?, style, &options)?;
    status.finish(
        format_args!("Explained {}", counted(summary.records - summary.skipped, "record")),
        &summary,
    );
    Ok(())
}
