//! What the commands that read marked words share.

use std::path::PathBuf;

use crate::wsd::parallel::TranslationOptions;
use crate::wsd::{Corpus, Sources};
use crate::{Error, Input, Result, RunOptions};

use super::parallel::other_than;
use crate::cli::status::Status;

/// What can be known of marked words besides their text.
#[derive(clap::Args)]
#[command(next_help_heading = "More context")]
pub struct ContextArgs {
    /// The CoNLL-U that a parser made of the output of `sbfc wsd contexts`
    #[arg(long, value_name = "FILE")]
    parses: Vec<PathBuf>,
    /// Documents, in any format of text, whose best matches expand each context
    #[arg(long, value_name = "FILE")]
    collection: Vec<PathBuf>,
    #[command(flatten)]
    pub translations: TranslationOptions,
}

fn expanded(paths: &[PathBuf]) -> Result<Vec<Input>> {
    crate::cli::args::expand(paths.iter().map(Input::from_argument).collect())
}

#[cfg(feature = "expansion")]
fn expand(corpus: &mut Corpus, documents: &[Input], run: &RunOptions) -> Result<()> {
    // The corpus's format and encoding are not the collection's, but it has no text field.
    let mut run = run.clone();
    (run.read.format, run.read.encoding) = (None, None);
    crate::wsd::Collection::index(documents, &run)?.expand(corpus, &run)
}

#[cfg(not(feature = "expansion"))]
fn expand(_: &mut Corpus, _: &[Input], _: &RunOptions) -> Result<()> {
    Err(Error::Options("--collection needs a build of sbfc with `--features expansion`".into()))
}

impl ContextArgs {
    /// The files that it names, which no output may replace.
    pub fn inputs(&self) -> Result<Vec<Input>> {
        Ok([expanded(&self.parses)?, expanded(&self.collection)?, self.translations.inputs()]
            .concat())
    }

    /// Reads a corpus, and adds what the options give.
    pub fn read(&self, sources: Sources, run: &RunOptions, status: &Status) -> Result<Corpus> {
        let mut corpus = sources.read(run)?;
        let first_skipped = corpus.summary.first_skipped.as_ref().map(Error::brief);
        status.warn_skipped(corpus.summary.skipped, first_skipped.as_deref());
        if !self.parses.is_empty() {
            corpus.add_parses(&expanded(&self.parses)?)?;
        }
        if !self.collection.is_empty() {
            expand(&mut corpus, &expanded(&self.collection)?, run)?;
        }
        other_than(&self.translations, corpus.target_language.as_deref())
            .add_to(&mut corpus.passages, run)?;
        Ok(corpus)
    }
}
