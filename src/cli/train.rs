//! `sbfc train`

use std::path::PathBuf;

use crate::{Choice, FitOptions, Method, Model, Result, TrainOptions};
use indicatif::DecimalBytes;

use crate::cli::args::{FeatureArgs, InputArgs, RunArgs, output};
use crate::cli::status::counted;

/// Train a model on labelled records or counts files
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    training: MethodArgs,
    #[command(flatten)]
    vectors: VectorArgs,
    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Training")]
pub struct MethodArgs {
    /// The rule that turns records into a classifier
    #[arg(long, value_enum, default_value_t)]
    method: Method,
    #[command(flatten)]
    training: TrainingArgs,
}

impl MethodArgs {
    pub fn options(&self) -> TrainOptions {
        self.training.options(self.method)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Training")]
pub struct VectorArgs {
    /// Word vectors to learn from, in the text format of word2vec, GloVe or fastText. The model does not need them afterwards
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,
}

impl VectorArgs {
    /// The file that it names, which no output may replace.
    pub fn input(&self) -> Option<crate::Input> {
        self.vectors.as_ref().map(crate::Input::from_argument)
    }

    pub fn read(&self, run: &crate::RunOptions) -> Result<Option<crate::WordVectors>> {
        self.input().map(|input| crate::WordVectors::read(&input, run)).transpose()
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Training")]
pub struct TrainingArgs {
    #[command(flatten)]
    features: FeatureArgs,
    /// Leave out features that fewer records have [default: 1, or 2 for pairs if that loses nothing]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..1 << 48))]
    min_count: Option<u64>,
    /// Leave out the least useful features until the model is this small, as in 5MB or 512KiB
    #[arg(long, value_name = "SIZE", value_parser = crate::cli::args::size)]
    max_size: Option<u64>,
    /// Whether each label gets a probability of its own [default: if any record has several]
    #[arg(long, value_name = "yes|no", num_args = 0..=1, require_equals = true, default_missing_value = "yes", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    multi_label: Option<bool>,
    /// Treat all labels as equally likely, however many records each has
    #[arg(long)]
    balance: bool,
    /// Whether unknown words are judged by their spelling [default: if it pays, unless --ngrams or --chars is given]
    #[arg(long, value_name = "yes|no", num_args = 0..=1, require_equals = true, default_missing_value = "yes", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    spelling: Option<bool>,
}

impl TrainingArgs {
    pub fn options(&self, method: Method) -> TrainOptions {
        let Self { min_count, max_size, multi_label, balance, spelling, .. } = *self;
        TrainOptions {
            features: self.features.options(),
            fit: FitOptions { method, min_count, max_size, multi_label, balance, spelling },
        }
    }
}

/// What to say if two labels differ as if by mistake.
pub fn label_warning(model: &Model) -> Option<String> {
    if crate::learn::numeric::are_measurements(model.labels()) {
        return Some("each number is a class of its own. To predict a number, name its field with --target-field".into());
    }
    let [first, second] = model.alike_labels()?;
    Some(format!(
        "the labels {first:?} and {second:?} are separate classes. Spell them alike if they mean the same"
    ))
}

/// Which optional features training kept, and which it left out.
fn chosen(choices: &[Choice]) -> Option<String> {
    let list = |(verdict, kept): (&str, bool)| {
        let same = choices.iter().filter(|choice| choice.kept == kept);
        let names = Vec::from_iter(same.map(|choice| choice.features.to_string()));
        (!names.is_empty()).then(|| format!("{verdict} {}", names.join(", ")))
    };
    let lists = Vec::from_iter([("kept", true), ("left out", false)].into_iter().filter_map(list));
    (!lists.is_empty()).then(|| lists.join("; "))
}

/// What to say if word vectors were given and not used.
pub fn vector_warning(model: &Model) -> Option<String> {
    let unused = model.describe().vectors.filter(|vectors| vectors.words == 0)?;
    Some(format!("the word vectors were {unused}"))
}

pub fn run(args: Args) -> Result<()> {
    let (options, status) = args.run.start();
    let inputs = args.input.inputs()?;
    let output = output(Some(&args.output), &[&inputs, args.vectors.input().as_slice()].concat())?;
    let (what, vectors) = (args.training.options(), args.vectors.read(&options)?);
    let trained = crate::train_with_vectors(&inputs, &what, vectors.as_ref(), &options)?;
    trained.model.write(output)?;

    let model = trained.model.describe();
    let kind = if model.multi_label { ", multi-label," } else { "" };
    let mut what =
        format!("Trained {}{kind} on {}", model.method, counted(model.records, "record"));
    if let negatives @ 1.. = trained.model.negatives() {
        what += &format!(", {} of them with no label", indicatif::HumanCount(negatives));
    }
    if trained.dropped_labels > 0 {
        what += &format!(", and dropped {} whose label occurs once", trained.dropped_labels);
    }
    let (target, features) = (trained.model.target(), counted(model.features as u64, "feature"));
    let labels = match target {
        Some(target) => format!("targets from {} to {}", target.min, target.max),
        None => counted(model.labels.len() as u64, "label"),
    };
    what += &format!(": {labels}, {features}, {},", DecimalBytes(model.bytes as u64));
    let estimate = model
        .held_out_accuracy
        .map(|accuracy| format!("held-out accuracy {:.1}%", 100.0 * accuracy))
        .or_else(|| Some(format!("held-out {}", target?.held_out?)));
    let remarks = chosen(&model.choices).into_iter().chain(estimate);
    status.finish_with(what, &trained.summary, remarks.reduce(|all, next| all + "; " + &next));
    if let Some(warning) = vector_warning(&trained.model) {
        crate::cli::status::say(format_args!("sbfc: {warning}"));
    }
    if let Some(warning) = label_warning(&trained.model) {
        crate::cli::status::say(format_args!("sbfc: {warning}"));
    }
    if model.method == Method::Knn {
        crate::cli::status::say(
            "A knn model holds the features of every training record. Keep it as private as they are.",
        );
    }
    Ok(())
}
