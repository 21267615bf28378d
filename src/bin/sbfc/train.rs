//! `sbfc train`

use std::path::PathBuf;

use indicatif::DecimalBytes;
use sbfc::{FitOptions, Method, Result, TrainOptions};

use crate::args::{FeatureArgs, InputArgs, RunArgs, output};
use crate::status::counted;

/// Train a model on labelled records or counts files
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    training: TrainingArgs,
    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Training")]
pub struct TrainingArgs {
    /// The rule that turns records into a classifier
    #[arg(long, value_enum, default_value_t)]
    method: Method,
    #[command(flatten)]
    features: FeatureArgs,
    /// Leave out features that fewer records have [default: chosen by the method]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..1 << 48))]
    min_count: Option<u64>,
}

impl TrainingArgs {
    pub fn options(&self) -> TrainOptions {
        TrainOptions {
            features: self.features.options(),
            fit: FitOptions { method: self.method, min_count: self.min_count },
        }
    }
}

pub fn run(args: Args) -> Result<()> {
    let (options, status) = args.run.start();
    let inputs = args.input.inputs()?;
    let output = output(Some(&args.output), &inputs)?;
    let trained = sbfc::train(&inputs, &args.training.options(), &options)?;
    trained.model.write(output)?;

    let model = trained.model.describe();
    let mut what = format!("Trained {} on {}", model.method, counted(model.records, "record"));
    if trained.dropped_labels > 0 {
        what += &format!(", and dropped {} whose label occurs once", trained.dropped_labels);
    }
    let (labels, features) =
        (counted(model.labels.len() as u64, "label"), counted(model.features as u64, "feature"));
    status.finish(
        format_args!("{what}: {labels}, {features}, {},", DecimalBytes(model.bytes as u64)),
        &trained.summary,
    );
    Ok(())
}
