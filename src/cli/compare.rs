//! `sbfc compare`

use crate::{Comparison, Method, Result, Table};
use indicatif::{DecimalBytes, HumanCount};

use crate::cli::args::{InputArgs, RunArgs};
use crate::cli::status::{counted, print, print_json};
use crate::cli::train::TrainingArgs;

/// Cross-validate several methods on labelled records, side by side
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// The methods to compare
    #[arg(
        long,
        value_enum,
        value_delimiter = ',',
        alias = "method",
        default_value = "tuned,svm,nb,sbfc,baseline",
        hide_possible_values = true
    )]
    methods: Vec<Method>,
    /// How many parts the records are divided into
    #[arg(long, value_name = "N", default_value_t = 5)]
    folds: usize,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    training: TrainingArgs,
    #[command(flatten)]
    pub run: RunArgs,
}

fn table(results: &[Comparison]) -> Table {
    let mut table = Table::new(
        [
            "method",
            "accuracy",
            "±",
            "macro F1",
            "calibration error",
            "training",
            "records/s",
            "size",
        ],
        &[0],
    );
    for result in results {
        table.push([
            result.method.to_string(),
            format!("{:.4}", result.accuracy),
            format!("{:.4}", result.standard_error),
            format!("{:.4}", result.macro_f1),
            result.ece.map_or("-".into(), |ece| format!("{ece:.4}")),
            format!("{:.2} s", result.train_seconds),
            HumanCount(result.records_per_second as u64).to_string(),
            DecimalBytes(result.bytes).to_string(),
        ]);
    }
    table
}

pub fn run(args: Args) -> Result<()> {
    let (options, status) = args.run.start();
    let what = args.training.options(Method::default());
    let (results, mut summary) =
        crate::compare(&args.input.inputs()?, &args.methods, args.folds, &what, &options)?;
    // Most of the time was not spent reading, so a rate would mislead.
    summary.bytes = 0;
    status.finish(
        format_args!(
            "Cross-validated {} in {} folds",
            counted(results.len() as u64, "method"),
            args.folds
        ),
        &summary,
    );
    if args.json { print_json(&results) } else { print(table(&results)) }
}
