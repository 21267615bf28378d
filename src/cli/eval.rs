//! `sbfc eval`

use std::path::PathBuf;

use crate::{Error, Input, MistakeOptions, Mistakes, Model, Result, RunOptions, Summary};

use crate::cli::args::{InputArgs, RunArgs, output};
use crate::cli::status::{counted, open_model, print};

/// Measure a model on records with labels or targets
#[derive(clap::Args)]
pub struct Args {
    /// The model file
    model: PathBuf,
    #[command(flatten)]
    input: InputArgs,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    /// Print this label's precision and recall by threshold [default: the rarest, or both of two]
    #[arg(long = "label", value_name = "NAME", conflicts_with = "json")]
    labels: Vec<String>,
    /// Also write a page with plots and the most confident mistakes, which quotes those records
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Also write the records whose labels are likeliest to be wrong: JSONL, or a .csv or .tsv table
    #[arg(long, value_name = "FILE")]
    mistakes: Option<PathBuf>,
    #[command(flatten)]
    search: MistakeOptions,
    #[command(flatten)]
    pub run: RunArgs,
}

/// An evaluation of either kind.
struct Figures {
    records: u64,
    printed: String,
    page: Option<String>,
    summary: Summary,
}

fn json(metrics: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(metrics).expect("metrics are plain data")
}

fn evaluate(args: &Args, model: &Model, inputs: &[Input], options: &RunOptions) -> Result<Figures> {
    let path = crate::storage::location::public(&args.model);
    let name = path.file_name().unwrap_or_default().display();
    let title = args.report.is_some().then(|| format!("Evaluation of {name}"));
    if !model.is_numeric() {
        let (metrics, summary) = model.evaluate(inputs, options)?;
        let printed = match args.json {
            true => json(&metrics),
            false => format!("{metrics}{}", metrics.threshold_tables(&args.labels)?),
        };
        let page = title.map(|title| metrics.to_html(&title));
        return Ok(Figures { records: metrics.records, printed, page, summary });
    }
    let (metrics, summary) = model.evaluate_numeric(inputs, options)?;
    let printed = if args.json { json(&metrics) } else { metrics.to_string() };
    let page = title.map(|title| metrics.to_html(&title));
    Ok(Figures { records: metrics.records, printed, page, summary })
}

fn listed(mistakes: &Mistakes, search: &MistakeOptions) -> String {
    let by = match (mistakes.is_held_out, search.held_out) {
        (true, None) => "cross-validation, since these are the model's training records",
        (true, _) => "cross-validation",
        (false, None) => {
            "the model's own scores (add --held-out if it was trained on these records)"
        }
        (false, _) => "the model's own scores",
    };
    let (listed, all) = (mistakes.records.len() as u64, mistakes.total);
    let of = if listed < all { format!("the first {listed} of ") } else { String::new() };
    format!(" and listed {of}{}, found by {by},", counted(all, "mistake"))
}

pub fn run(args: Args) -> Result<()> {
    let (options, status) = args.run.start();
    let (model, mut inputs) = (open_model(&args.model)?, args.input.inputs()?);
    if args.mistakes.is_none() && (args.search.id_field.is_some() || args.search.held_out.is_some())
    {
        return Err(Error::Options("--id-field and --held-out go with --mistakes".into()));
    }
    if !args.labels.is_empty() {
        model.check_probabilities("--label needs probabilities")?;
    }
    let sources =
        [&args.input.unexpanded()[..], &inputs, &[Input::Path(args.model.clone())]].concat();
    let open =
        |path: &Option<PathBuf>| path.as_deref().map(|it| output(Some(it), &sources)).transpose();
    let (report, list) = (open(&args.report)?, open(&args.mistakes)?);
    if list.is_some() {
        inputs = Input::rereadable(&inputs)?;
    }
    let mut figures = evaluate(&args, &model, &inputs, &options)?;
    let mut what = format!("Evaluated {}", counted(figures.records, "record"));
    if let Some((list, path)) = list.zip(args.mistakes.as_deref()) {
        let mistakes = model.mistakes(&inputs, &args.search, &options)?;
        list.finish_with(mistakes.to_file_text(path))?;
        what += &listed(&mistakes, &args.search);
        // The input was read several times, so a rate would mislead.
        figures.summary.bytes = 0;
    }
    report.zip(figures.page).map_or(Ok(()), |(report, page)| report.finish_with(page))?;
    status.finish(what, &figures.summary);
    // Two outputs on stdout could not be told apart.
    if args.mistakes.as_deref() == Some("-".as_ref()) { Ok(()) } else { print(figures.printed) }
}
