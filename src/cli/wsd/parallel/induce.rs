//! `sbfc wsd induce`, and `sbfc wsd tag` with the model that it writes.

use std::path::PathBuf;

use crate::wsd::parallel::{InducedAnswers, WordNet, induce};
use crate::{Input, Result};
use indicatif::HumanCount;

use super::TextArgs;
use crate::cli::args::{RunArgs, output};
use crate::cli::status::{Status, counted, say};

/// Learn the WordNet senses of English nouns from their translations, with no labelled text
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    text: TextArgs,
    /// WordNet's folder, with index.sense, data.noun and noun.exc
    #[arg(long, value_name = "DIR")]
    wordnet: PathBuf,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Print the mean log-likelihood of a translation pair at each iteration
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    pub run: RunArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (options, status) = args.run.start();
    let in_wordnet = WordNet::FILES.map(|name| Input::Path(args.wordnet.join(name)));
    let output = output(Some(&args.output), &[&args.text.inputs()[..], &in_wordnet].concat())?;
    let wordnet = WordNet::read(&args.wordnet)?;
    let (bitext, links) = args.text.read(&options)?;
    let induced = induce(&bitext, links.as_ref(), &wordnet, &options)?;
    induced.model.write(output)?;

    status.warn_skipped(0, None);
    let likelihoods = &induced.log_likelihoods;
    for (iteration, likelihood) in (1..).zip(likelihoods).filter(|_| args.verbose) {
        say(format_args!("iteration {iteration}: log-likelihood {likelihood:.6}"));
    }
    let (nouns, pairs) =
        (counted(induced.nouns, "noun"), counted(induced.pairs, "translation pair"));
    let remark = likelihoods.first().zip(likelihoods.last()).map(|(first, last)| {
        let iterations = counted(likelihoods.len() as u64, "iteration");
        format!("log-likelihood {first:.4} to {last:.4} in {iterations}")
    });
    status.close(format_args!("Learnt the senses of {nouns} from {pairs}"), 0, remark);
    Ok(())
}

/// The summary of `sbfc wsd tag`.
pub fn report_induced(found: &InducedAnswers, status: &Status) {
    status.warn_skipped(0, None);
    let answered = found.answers.iter().filter(|answer| !answer.senses.is_empty()).count();
    let remark = format!(
        "the model knew the translations of {} of {}",
        HumanCount(found.translated),
        counted(found.nouns, "noun")
    );
    status.close(
        format_args!("Answered {}", counted(answered as u64, "instance")),
        0,
        Some(remark),
    );
}
