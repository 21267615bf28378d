//! `sbfc wsd examples`

use std::collections::HashSet;
use std::path::PathBuf;

use crate::wsd::parallel::{Aligner, ExampleFinder, TranslationOptions, write_lexical_sample};
use crate::{Input, Result};
use indicatif::HumanCount;

use super::{TextArgs, other_than};
use crate::cli::args::{RunArgs, output};
use crate::cli::status::{counted, say};

/// Make a lexical sample from parallel text, with each word's translations as its senses
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    text: TextArgs,
    /// The target's language, such as fr
    #[arg(long, value_name = "CODE")]
    language: String,
    /// The source words: coach for a noun, run.v for a verb, child/children to list the forms
    #[arg(long, value_name = "A,B", value_delimiter = ',', required = true)]
    words: Vec<String>,
    /// The target's lemmas: a form, a tab and its lemma on each line, or CoNLL-U [default: group
    /// forms by their endings]
    #[arg(long, value_name = "FILE")]
    lemmas: Option<PathBuf>,
    /// Also keep labels that have under 1% of a word's examples and are not among its ten commonest
    #[arg(long)]
    rare_labels: bool,
    #[command(flatten)]
    translations: TranslationOptions,
    /// Write here in place of stdout, compressed if the extension asks for it
    #[arg(short, long, value_name = "FILE.xml")]
    output: Option<PathBuf>,
    #[command(flatten)]
    pub run: RunArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (options, status) = args.run.start();
    let lemmas = args.lemmas.map(Input::from_argument);
    let inputs = [&args.text.inputs(), lemmas.as_slice(), &args.translations.inputs()].concat();
    let output = output(args.output.as_deref(), &inputs)?;
    let mut finder = ExampleFinder::new(&args.words, &args.language)?
        .with_rare_labels(args.rare_labels)
        .with_translations(other_than(&args.translations, Some(&args.language)))?;
    if let Some(lemmas) = &lemmas {
        finder = finder.with_lemmas(lemmas, &options)?;
    }
    let (bitext, links) = args.text.read(&options)?;
    let links = links.map_or_else(|| Aligner::train(&bitext, &options).map(|it| it.1), Ok)?;
    let found = finder.find(&bitext, &links, &options)?;
    status.warn_skipped(0, None);
    write_lexical_sample(&found.corpus, output)?;

    if !found.missing.is_empty() {
        say(format_args!("sbfc: found no translated occurrence of {}", found.missing.join(", ")));
    }
    let labels: HashSet<_> = found.corpus.targets().map(|(_, it)| (&it.item, &it.senses)).collect();
    let examples = counted(found.corpus.passages.len() as u64, "example");
    let remark = (found.untranslated + found.rare > 0).then(|| {
        let untranslated = counted(found.untranslated, "occurrence");
        format!(
            "left out {untranslated} with no translation and {} with a rare one",
            HumanCount(found.rare)
        )
    });
    let labels = counted(labels.len() as u64, "label");
    status.close(format_args!("Wrote {examples} with {labels}"), 0, remark);
    Ok(())
}
