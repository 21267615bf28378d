//! `sbfc eval`

use std::path::PathBuf;

use crate::{Input, Result};

use crate::cli::args::{InputArgs, RunArgs, output};
use crate::cli::status::{counted, open_model, print, print_json};

/// Measure a model on labelled records
#[derive(clap::Args)]
pub struct Args {
    /// The model file
    model: PathBuf,
    #[command(flatten)]
    input: InputArgs,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    /// Also write a page with plots and the most confident mistakes, which quotes those records
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    pub run: RunArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (options, status) = args.run.start();
    let (model, inputs) = (open_model(&args.model)?, args.input.inputs()?);
    let name = crate::storage::location::public(&args.model);
    let title = format!("Evaluation of {}", name.file_name().unwrap_or_default().display());
    let sources = [&inputs[..], &[Input::Path(args.model)]].concat();
    let report = args.report.as_deref().map(|path| output(Some(path), &sources)).transpose()?;
    let (metrics, summary) = model.evaluate(&inputs, &options)?;
    report.map_or(Ok(()), |report| report.finish_with(metrics.to_html(&title)))?;
    status.finish(format_args!("Evaluated {}", counted(metrics.records, "record")), &summary);
    if args.json { print_json(&metrics) } else { print(metrics) }
}
