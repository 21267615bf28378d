//! The `sbfc wsd` subcommands that learn from parallel text, and its part in the others.

mod examples;
mod induce;
pub mod semeval;

use std::path::PathBuf;

use crate::wsd::parallel::{Bitext, Links, TranslationOptions};
use crate::{Input, Result, RunOptions};
pub use induce::report_induced;

use crate::cli::align::read_bitext;
use crate::cli::status::say;

#[derive(clap::Subcommand)]
pub enum Command {
    Examples(examples::Args),
    Induce(induce::Args),
}

impl Command {
    pub fn stats(&self) -> Option<usize> {
        match self {
            Self::Examples(examples::Args { run, .. }) | Self::Induce(induce::Args { run, .. }) => {
                run.stats()
            }
        }
    }
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Examples(args) => examples::run(args),
        Command::Induce(args) => induce::run(args),
    }
}

#[derive(clap::Args)]
struct TextArgs {
    /// The text with the ambiguous words: a sentence on each line, or CoNLL-U
    #[arg(long, value_name = "FILE")]
    source: PathBuf,
    /// The translation of each sentence
    #[arg(long, value_name = "FILE")]
    target: PathBuf,
    /// Links from sbfc align, eflomal or fast_align [default: align the texts now]
    #[arg(long, value_name = "FILE")]
    links: Option<PathBuf>,
    /// The tokens are what stands between spaces [default: split off punctuation too]
    #[arg(long, alias = "tokenised")]
    tokenized: bool,
}

impl TextArgs {
    fn inputs(&self) -> Vec<Input> {
        [&self.source, &self.target]
            .into_iter()
            .chain(&self.links)
            .map(Input::from_argument)
            .collect()
    }

    fn read(&self, run: &RunOptions) -> Result<(Bitext, Option<Links>)> {
        let bitext = read_bitext([&self.source, &self.target], self.tokenized, run)?;
        let read = |path| Links::read(&Input::from_argument(path), &bitext, run);
        let links = self.links.as_ref().map(read).transpose()?;
        Ok((bitext, links))
    }
}

/// The translations that may be features, where the senses are words of `language`.
pub fn other_than(translations: &TranslationOptions, language: Option<&str>) -> TranslationOptions {
    let mut others = translations.clone();
    if let Some(language) = language.filter(|language| others.remove(language)) {
        say(format_args!("sbfc: the translation into {language} is not used: it holds the answer"));
    }
    others
}
