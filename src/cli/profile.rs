//! `sbfc profile`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::{Error, Input, PredictOptions, Result, TagOptions, Workload};

use crate::cli::args::{RunArgs, output};
use crate::cli::status::{print, print_json};
use crate::cli::train::MethodArgs;

/// Time a job at 1, 2, 4 … threads, and name what holds it back
#[derive(clap::Args)]
#[command(
    override_usage = "sbfc profile [OPTIONS] MODEL [INPUT]\n       sbfc profile [OPTIONS] --train [INPUT]"
)]
pub struct Args {
    /// The model, unless training, and a file or folder of records; none, or -, is stdin
    #[arg(value_name = "MODEL INPUT", num_args = 0..=2)]
    paths: Vec<PathBuf>,
    /// Profile training in place of predicting
    #[arg(long, conflicts_with_all = ["tag", "scores"])]
    train: bool,
    /// Profile tagging in place of predicting; output is compressed as the input is, and dropped
    #[arg(long)]
    tag: bool,
    /// With --tag, make sidecars in place of copies
    #[arg(long, requires = "tag")]
    sidecar: bool,
    /// Predict with scores
    #[arg(long, conflicts_with = "tag")]
    scores: bool,
    /// Time at least this many runs at each thread count
    #[arg(long, value_name = "N", default_value = "3")]
    repeats: NonZeroUsize,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    /// Also write them as a page, with charts
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    training: MethodArgs,
    #[command(flatten)]
    pub run: RunArgs,
}

fn workload(args: &Args) -> Result<(Workload, &[PathBuf])> {
    let usage = |problem: &str| Err(Error::Options(problem.into()));
    match &args.paths[..] {
        [_, _] if args.train => usage("--train takes one input, and no model"),
        input if args.train => Ok((Workload::Train(args.training.options()), input)),
        _ if args.training.options() != Default::default() => {
            usage("options for training need --train")
        }
        [] => usage("name a model and an input, or give --train"),
        [model, input @ ..] if args.tag => {
            let what = TagOptions {
                sidecar: args.sidecar.then_some(crate::Sidecar::Ids),
                replace: true,
                ..Default::default()
            };
            Ok((Workload::Tag(model.clone(), what.into()), input))
        }
        [model, input @ ..] => Ok((
            Workload::Predict(
                model.clone(),
                PredictOptions { scores: args.scores, ..Default::default() },
            ),
            input,
        )),
    }
}

pub fn run(args: Args) -> Result<()> {
    let (options, status) = args.run.start();
    let (workload, input) = workload(&args)?;
    let input = input.first().map_or(Input::Stdin, Input::from_argument);
    let files = crate::cli::args::expand(vec![input.clone()])?;
    let sources: Vec<_> = args.paths.iter().map(Input::from_argument).chain(files).collect();
    let report = args.report.as_deref().map(|path| output(Some(path), &sources)).transpose()?;
    let profile = crate::profile(&workload, &input, args.repeats, &options)?;
    drop(status);
    report.map_or(Ok(()), |report| report.finish_with(profile.to_html()))?;
    if args.json { print_json(&profile) } else { print(profile) }
}
