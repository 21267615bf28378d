//! `sbfc wsd train`

use std::path::PathBuf;

use crate::wsd::{Corpus, FeatureSet, FirstSenses, SenseModel, SenseOptions, Sources};
use crate::{Method, Result, WordVectors};
use indicatif::{DecimalBytes, HumanCount};

use super::corpus::ContextArgs;
use crate::cli::args::{InputArgs, RunArgs, output};
use crate::cli::status::{counted, say};
use crate::cli::train::VectorArgs;

/// Train a classifier for each word of lexical samples, all-words XML, SemCor or CoNLL-U
///
/// Key files among the inputs give the senses of instances that hold none.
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
    context: ContextArgs,
    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Training")]
pub struct TrainingArgs {
    /// The rule that turns each word's instances into a classifier
    #[arg(long, value_enum, default_value_t)]
    method: Method,
    /// Which features describe a context
    #[arg(long, value_enum, default_value_t, value_name = "SET")]
    features: FeatureSet,
    /// WordNet's folder, for the first sense of words that training lacks [default: an installed
    /// one, for an all-words corpus with its sense keys]
    #[arg(long, value_name = "DIR")]
    wordnet: Option<PathBuf>,
    /// Leave the words that training lacks without an answer
    #[arg(long, conflicts_with = "wordnet")]
    no_wordnet: bool,
    #[command(flatten)]
    pub vectors: VectorArgs,
}

impl TrainingArgs {
    pub fn first_senses(&self, corpus: &Corpus) -> Result<Option<FirstSenses>> {
        match &self.wordnet {
            Some(folder) => FirstSenses::read(folder).map(Some),
            None if self.no_wordnet => Ok(None),
            None => FirstSenses::installed_for(corpus),
        }
    }

    pub fn options<'a>(
        &self,
        first_senses: Option<&'a FirstSenses>,
        vectors: Option<&'a WordVectors>,
    ) -> SenseOptions<'a> {
        SenseOptions { method: self.method, features: self.features, first_senses, vectors }
    }
}

pub fn run(args: Args) -> Result<()> {
    let (options, status) = args.run.start();
    let inputs = args.input.inputs()?;
    let output = output(
        Some(&args.output),
        &[&inputs[..], &args.context.inputs()?, args.training.vectors.input().as_slice()].concat(),
    )?;
    let corpus = args.context.read(Sources::open(&inputs, &options)?, &options, &status)?;
    let first_senses = args.training.first_senses(&corpus)?;
    let vectors = args.training.vectors.read(&options)?;
    let trained = SenseModel::train(
        &corpus,
        &args.training.options(first_senses.as_ref(), vectors.as_ref()),
        &options,
    )?;
    trained.model.write(output)?;

    let about = trained.model.about();
    let (instances, words) =
        (counted(about.instances as u64, "instance"), counted(about.words as u64, "word"));
    let mut what = format!("Trained {} on {instances} of {words}", about.method);
    if about.first_senses > 0 {
        what += &format!(
            ", with WordNet's first sense for {} more",
            HumanCount(about.first_senses as u64)
        );
    }
    what += &format!(": {},", DecimalBytes(trained.model.file_len() as u64));
    let estimate =
        about.held_out_accuracy.map(|it| format!("held-out accuracy {:.1}%", 100.0 * it));
    status.finish_with(what, &trained.summary, estimate);
    if let Some(unused) = about.vectors.filter(|vectors| vectors.words == 0) {
        say(format_args!("sbfc: the word vectors were {unused}"));
    }
    if about.method == Method::Knn {
        say(
            "A knn model holds the features of every training instance. Keep it as private as they are.",
        );
    }
    Ok(())
}
