//! `sbfc eval`

use std::path::PathBuf;

use sbfc::{Metrics, Model, Result};

use crate::args::{InputArgs, RunArgs};
use crate::status::{counted, print, print_json};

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
    #[command(flatten)]
    pub run: RunArgs,
}

fn table(metrics: &Metrics) -> String {
    let mut lines = vec![
        format!("records            {}", metrics.records),
        format!("accuracy           {:.4}", metrics.accuracy),
        format!("macro F1           {:.4}", metrics.macro_f1),
    ];
    lines.extend(metrics.ece.map(|ece| format!("calibration error  {ece:.4}")));
    if metrics.new_label_records > 0 {
        lines.push(format!(
            "{} had a label that the model lacks",
            counted(metrics.new_label_records, "record")
        ));
    }
    lines.join("\n")
}

pub fn run(args: Args) -> Result<()> {
    let (options, status) = args.run.start();
    let (metrics, summary) = Model::open(&args.model)?.evaluate(&args.input.inputs()?, &options)?;
    status.finish(format_args!("Evaluated {}", counted(metrics.records, "record")), &summary);
    if args.json { print_json(&metrics) } else { print(table(&metrics)) }
}
