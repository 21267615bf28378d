//! `sbfc predict`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::{Input, PredictOptions, Result};

use crate::cli::args::{InputArgs, RunArgs, output};
use crate::cli::status::{counted, open_model};

/// Print a line of labels for each record, in order
#[derive(clap::Args)]
pub struct Args {
    /// The model file
    model: PathBuf,
    #[command(flatten)]
    input: InputArgs,
    /// Write here in place of stdout, compressed if the extension asks for it
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print up to this many labels, the best first [default: 1, or a multi-label model's set]
    #[arg(short, value_name = "N")]
    k: Option<NonZeroUsize>,
    /// Print only labels with at least this probability
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    threshold: Option<f64>,
    /// Follow each label with a tab and its score
    #[arg(long)]
    scores: bool,
    /// The same with log-odds, which still differ where probabilities round to 0 or 1
    #[arg(long)]
    logits: bool,
    #[command(flatten)]
    pub run: RunArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (options, status) = args.run.start();
    if args.output.is_none() {
        status.hide_bar_on_terminal();
    }
    let model = open_model(&args.model)?;
    let inputs = args.input.inputs()?;
    let output =
        output(args.output.as_deref(), &[&inputs[..], &[Input::Path(args.model)]].concat())?;
    let Args { k, threshold, scores, logits, .. } = args;
    let what = PredictOptions { k, threshold, scores, logits };
    let summary = model.predict(&inputs, output, &what, &options)?;
    status.finish(
        format_args!("Labelled {}", counted(summary.records - summary.skipped, "record")),
        &summary,
    );
    Ok(())
}
