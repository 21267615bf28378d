//! `sbfc wsd validate`

use crate::Result;
use crate::wsd::Sources;

use super::corpus::ContextArgs;
use super::train::TrainingArgs;
use crate::cli::args::{InputArgs, RunArgs};
use crate::cli::status::{counted, print, print_json};

/// Cross-validate a method and its features on training files, beside the most frequent sense
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// How many parts to hold out in turn
    #[arg(long, value_name = "N", default_value_t = 10)]
    folds: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    training: TrainingArgs,
    #[command(flatten)]
    context: ContextArgs,
    #[command(flatten)]
    pub run: RunArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (options, status) = args.run.start();
    let sources = Sources::open(&args.input.inputs()?, &options)?;
    let corpus = args.context.read(sources, &options, &status)?;
    let first_senses = args.training.first_senses(&corpus)?;
    let vectors = args.training.vectors.read(&options)?;
    let found = corpus.cross_validate(
        &args.training.options(first_senses.as_ref(), vectors.as_ref()),
        args.folds,
        &options,
    )?;
    let instances = counted(found.instances as u64, "instance");
    status.finish(format_args!("Held out {instances} in {} folds", args.folds), &found.summary);
    if args.json {
        return print_json(&found);
    }
    let (recall, baseline) = (100.0 * found.recall, 100.0 * found.most_frequent);
    print(format_args!("recall               {recall:5.1}%\nmost frequent sense  {baseline:5.1}%"))
}
