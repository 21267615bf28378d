//! `sbfc tag`

use std::path::{Path, PathBuf};

use crate::{Cut, Input, ModelSummary, Quantiles, Result, TagOptions, TagSummary};

use crate::cli::args::{InputArgs, RunArgs, output};
use crate::cli::status::{counted, open_model, print_json, say, say_names, say_passed_over};
use crate::storage::location;

/// Write records out again with their labels and scores, from a file, a pipe or a folder tree
#[derive(clap::Args)]
pub struct Args {
    /// A model, and the name of the field that it adds [default: the file's stem]
    #[arg(short, long = "model", value_name = "[NAME=]MODEL", required_unless_present_any = ["keep", "drop"])]
    models: Vec<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
    /// A file for one input, or a folder that mirrors the inputs [default: stdout]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Print the summary as JSON on stdout
    #[arg(long, requires = "output")]
    json: bool,
    /// Write the summary as JSON to this file
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Write a page with each score's histogram, what each cut would keep, and a few records
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    tag: TagOptions,
    #[command(flatten)]
    pub run: RunArgs,
}

/// Splits `[NAME=]MODEL`. A file that has `=` in its own path is taken whole.
pub fn named(argument: &Path) -> (String, PathBuf) {
    let is_whole = location::is_url(argument) || argument.exists();
    match argument.to_str().and_then(|text| text.split_once('=')).filter(|_| !is_whole) {
        Some((name, path)) => (name.into(), path.into()),
        None => {
            let public = location::public(argument);
            let stem = public.file_stem().unwrap_or_default().to_string_lossy();
            (stem.trim_end_matches(".sbfc").into(), argument.into())
        }
    }
}

fn quantile_line(name: &str, share: &str, quantiles: &Quantiles, decimals: usize) -> String {
    let scores = [5, 25, 50, 75, 95].iter().filter_map(|at| quantiles.get(at));
    let scores: String = scores.map(|score| format!(" {score:6.decimals$}")).collect();
    format!("{share:>7}{scores}  {}", crate::printable(name))
}

fn describe(name: &str, model: &ModelSummary, logits: bool) {
    const MOST_LABELS: usize = 12;
    let decimals = if logits { 1 } else { 3 };
    say(format_args!("  share     5%    25%    50%    75%    95%  {}", crate::printable(name)));
    let mut labels: Vec<_> = model.labels.iter().collect();
    labels.sort_by_key(|(_, label)| std::cmp::Reverse(label.records));
    for (label, found) in labels.iter().take(MOST_LABELS) {
        let share = format!("{:.1}%", 100.0 * found.share);
        say(quantile_line(label, &share, &found.quantiles, decimals));
    }
    if labels.is_empty() && !model.quantiles.is_empty() {
        say(quantile_line("its value", "", &model.quantiles, 2));
    }
    if labels.len() > MOST_LABELS {
        say(format_args!("{:44}and {} more, which --json lists", "", labels.len() - MOST_LABELS));
    }
    for (label, quantiles) in model.score_quantiles.iter().take(MOST_LABELS) {
        say(quantile_line(
            &format!("the score of {label}, over all records"),
            "",
            quantiles,
            decimals,
        ));
        let log_odds = model.score_logit_quantiles.get(label);
        if let Some(log_odds) = log_odds.filter(|it| !logits && !it.is_empty()) {
            say(quantile_line("the same in log-odds", "", log_odds, 1));
        }
    }
    if model.unknown > 0 {
        say(format_args!("{:44}{} had no known feature", "", counted(model.unknown, "record")));
    }
}

/// Gives each rule that had a percentile in a form that can be pasted into a shell.
fn announce(cuts: &[Cut]) {
    let quoted = |rule: &str| format!("'{}'", crate::printable(rule).replace('\'', "'\\''"));
    for same in cuts.chunk_by(|a, b| (a.option, &a.rule) == (b.option, &b.rule)) {
        let Cut { option, rule, fixed_rule, sample_size, .. } = &same[0];
        let shares: Vec<_> = same.iter().map(|it| format!("{:.1}%", 100.0 * it.share)).collect();
        say(format_args!(
            "{} is --{option} {} here: {} of {}",
            crate::printable(rule),
            quoted(fixed_rule),
            shares.join(" and "),
            counted(*sample_size, "sampled value")
        ));
    }
}

fn headline(summary: &TagSummary, filters: bool) -> String {
    let mut line = format!("Tagged {}", counted(summary.records - summary.errors, "record"));
    if filters {
        line += &format!(" and kept {}", indicatif::HumanCount(summary.kept));
    }
    if summary.spans_dropped > 0 {
        let dropped = indicatif::HumanCount(summary.spans_dropped);
        line += &format!(", less {dropped} of {}", counted(summary.spans, "span"));
    }
    if summary.shards_done != 1 || summary.shards_skipped > 0 {
        line += &format!(
            ": {} done and {} skipped as finished before,",
            counted(summary.shards_done, "shard"),
            summary.shards_skipped
        );
    }
    line
}

pub fn run(mut args: Args) -> Result<()> {
    let (options, status) = args.run.start();
    let target = args.output.as_deref().filter(|&path| path != Path::new("-"));
    if target.is_none() {
        status.hide_bar_on_terminal();
    }
    let (names, paths): (Vec<_>, Vec<_>) =
        args.models.iter().map(|argument| named(argument)).unzip();
    let models = names
        .into_iter()
        .zip(&paths)
        .map(|(name, path)| Ok((name, open_model(path)?)))
        .collect::<Result<Vec<_>>>()?;
    let (inputs, model_files) =
        (args.input.unexpanded(), paths.into_iter().map(Input::Path).collect::<Vec<_>>());
    let sources = [&inputs[..], &model_files].concat();
    let summary_file =
        args.summary.as_deref().map(|path| output(Some(path), &sources)).transpose()?;
    let report = args
        .report
        .as_deref()
        .map(|path| crate::open_report(path, &models, &inputs))
        .transpose()?;

    args.tag.examples = args.report.is_some();
    // A job can run for days, so its cuts are printed before it starts.
    let cuts = args.tag.fix_percentiles(&models, &inputs, target, &options)?;
    if !status.is_quiet() {
        announce(&cuts);
    }
    let summary = TagSummary { cuts, ..crate::tag(&models, &inputs, target, &args.tag, &options)? };
    status.warn_skipped(summary.errors, summary.first_error.as_deref());
    crate::cli::status::warn_without_text(summary.without_text);
    if status.close(
        headline(&summary, !args.tag.keep.is_empty() || !args.tag.drop.is_empty()),
        summary.bytes,
        None,
    ) {
        summary
            .models
            .iter()
            .filter(|_| summary.records > 0)
            .for_each(|(name, model)| describe(name, model, args.tag.logits));
    }
    say_passed_over(&summary.passed_over);
    if summary.shards_replaced > 0 {
        let shards = counted(summary.shards_replaced, "shard");
        say(format_args!(
            "sbfc: replaced the results of {shards}, made with other models or options"
        ));
    }
    say_names("not results of this job", summary.other_files.iter().map(AsRef::as_ref));
    summary.failures.iter().for_each(|failure| say(format_args!("sbfc: {failure}")));
    let json = serde_json::to_string_pretty(&summary).expect("the summary is plain data");
    summary_file.map_or(Ok(()), |file| file.finish_with(json + "\n"))?;
    report.map_or(Ok(()), |file| file.finish_with(summary.to_html()))?;
    if args.json {
        print_json(&summary)?;
    }
    summary.check()
}
