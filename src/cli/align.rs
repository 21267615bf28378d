//! `sbfc align`

use std::path::{Path, PathBuf};

use crate::wsd::parallel::{Aligner, Bitext, Splitting};
use crate::{Input, Result, RunOptions};

use crate::cli::args::{RunArgs, output};
use crate::cli::status::{counted, say};

/// Align the words of two files that translate each other, line by line
#[derive(clap::Args)]
pub struct Args {
    /// A sentence on each line, plain or compressed; or CoNLL-U
    source: PathBuf,
    /// The translation of each sentence
    target: PathBuf,
    /// Write the links here in place of stdout: a line such as 0-0 1-2 for each pair
    #[arg(short, long, value_name = "LINKS")]
    output: Option<PathBuf>,
    /// The tokens are what stands between spaces [default: split off punctuation too]
    #[arg(long, alias = "tokenised")]
    tokenized: bool,
    /// Also write the tokens that the links count, as "source ||| target"
    #[arg(long, value_name = "FILE")]
    tokens: Option<PathBuf>,
    #[command(flatten)]
    pub run: RunArgs,
}

/// Reads a parallel text. Pairs that are left out are reported even when quiet.
pub fn read_bitext(paths: [&Path; 2], tokenized: bool, options: &RunOptions) -> Result<Bitext> {
    let [source, target] = paths.map(Input::from_argument);
    let splitting = if tokenized { Splitting::Spaces } else { Splitting::Tokens };
    let bitext = Bitext::read(&source, &target, splitting, options)?;
    for left_out in bitext.left_out() {
        say(format_args!("sbfc: {left_out}"));
    }
    Ok(bitext)
}

pub fn run(args: Args) -> Result<()> {
    let (options, status) = args.run.start();
    let inputs = [&args.source, &args.target].map(Input::from_argument);
    let links_output = output(args.output.as_deref(), &inputs)?;
    let tokens_output = args.tokens.map(|path| output(Some(&path), &inputs)).transpose()?;
    let bitext = read_bitext([&args.source, &args.target], args.tokenized, &options)?;
    let (_, links) = Aligner::train(&bitext, &options)?;
    status.warn_skipped(0, None);
    tokens_output.map(|output| bitext.write_tokens(output)).transpose()?;
    let count = links.write(links_output)?;
    let pairs = counted(bitext.pairs(), "sentence pair");
    status.close(format_args!("Found {} in {pairs}", counted(count, "link")), 0, None);
    Ok(())
}
