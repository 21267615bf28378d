//! `sbfc wsd contexts`

use std::path::PathBuf;

use crate::Result;
use crate::wsd::Corpus;

use crate::cli::args::{InputArgs, RunArgs, output};
use crate::cli::status::counted;

/// Print each context as a line of plain text, for a parser whose CoNLL-U goes to --parses
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// Write here in place of stdout, compressed if the extension asks for it
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    pub run: RunArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (options, status) = args.run.start();
    let inputs = args.input.inputs()?;
    let output = output(args.output.as_deref(), &inputs)?;
    let corpus = Corpus::read(&inputs, &options)?;
    corpus.write_contexts(output)?;
    status.finish(
        format_args!("Wrote {}", counted(corpus.passages.len() as u64, "context")),
        &corpus.summary,
    );
    Ok(())
}
