//! `sbfc wsd tag`

use std::path::PathBuf;

use crate::wsd::parallel::{Fallback, InducedModel};
use crate::wsd::{AnswerStyle, SenseModel, SenseTagOptions, Sources};
use crate::{Error, Input, Result};

use super::corpus::ContextArgs;
use super::parallel::report_induced;
use crate::cli::args::{InputArgs, RunArgs, output};
use crate::cli::status::{counted, say};

/// Give words their senses
///
/// A lexical sample or an all-words corpus gets a line of answers for each instance. In running
/// text, JSONL and CoNLL-U, every occurrence of a known word gets its sense, score and position.
#[derive(clap::Args)]
pub struct Args {
    /// The model file
    model: PathBuf,
    #[command(flatten)]
    input: InputArgs,
    /// Write here in place of stdout, compressed if the extension asks for it
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The layout of answers for marked words [default: senseval]
    #[arg(long, value_enum, value_name = "LAYOUT")]
    answers: Option<AnswerStyle>,
    /// The field that is added to records [default: senses, or Sense in CoNLL-U]
    #[arg(long, value_name = "NAME", conflicts_with = "answers")]
    name: Option<String>,
    /// What answers where a model from `sbfc wsd induce` cannot [default: first-sense]
    #[arg(long, value_enum, value_name = "RULE")]
    fallback: Option<Fallback>,
    #[command(flatten)]
    context: ContextArgs,
    #[command(flatten)]
    pub run: RunArgs,
}

fn warn_lacking(lacking: &[String]) {
    if !lacking.is_empty() {
        let lacking = lacking.join(" and ");
        say(format_args!(
            "sbfc: the model was trained with {lacking}, which the input lacks, so it does less well"
        ));
    }
}

pub fn run(args: Args) -> Result<()> {
    let (options, status) = args.run.start();
    if args.output.is_none() {
        status.hide_bar_on_terminal();
    }
    let (inputs, further) = (args.input.inputs()?, args.context.inputs()?);
    let output = output(
        args.output.as_deref(),
        &[&inputs[..], &further, &[Input::Path(args.model.clone())]].concat(),
    )?;
    if InducedModel::is_at(&args.model) {
        let model = InducedModel::open(&args.model)?;
        let corpus = args.context.read(Sources::open(&inputs, &options)?, &options, &status)?;
        let found = model.answer(&corpus, args.fallback.unwrap_or_default(), &options)?;
        args.answers.unwrap_or_default().write(&found.answers, None, output)?;
        report_induced(&found, &status);
        return Ok(());
    } else if args.fallback.is_some() {
        return Err(Error::Options("--fallback is for a model from `sbfc wsd induce`".into()));
    }
    let model = SenseModel::open(&args.model)?;
    let sources = Sources::open(&inputs, &options)?;
    if !sources.are_marked() && args.answers.is_none() {
        if !further.is_empty() || !args.context.translations.is_empty() {
            return Err(Error::Options("parses, collections and translations are for marked words. Parsed text can be tagged as CoNLL-U".into()));
        }
        let tagged = model.tag(sources, output, &SenseTagOptions { name: args.name }, &options)?;
        let records = counted(tagged.summary.records - tagged.summary.skipped, "record");
        status.finish(
            format_args!("Tagged {} in {records}", counted(tagged.words, "word")),
            &tagged.summary,
        );
        warn_lacking(&tagged.lacking);
        return Ok(());
    }

    let (corpus, style) =
        (args.context.read(sources, &options, &status)?, args.answers.unwrap_or_default());
    let found = model.answer(&corpus, style.senses(), &options)?;
    style.write(&found.answers, model.about().target_language.as_deref(), output)?;
    let answered = found.answers.iter().filter(|answer| !answer.senses.is_empty()).count();
    status.finish_with(
        format_args!("Answered {}", counted(answered as u64, "instance")),
        &found.summary,
        None,
    );
    if found.summary.unknown > 0 {
        say(format_args!(
            "sbfc: no answer for {} of words that the model was not trained on. Training with --wordnet DIR gives WordNet's words their first sense",
            counted(found.summary.unknown, "instance")
        ));
    }
    warn_lacking(&model.lacking(&corpus.passages));
    Ok(())
}
