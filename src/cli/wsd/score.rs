//! `sbfc wsd score`

use std::path::PathBuf;

use crate::wsd::parallel::semeval::Measure as SemEval;
use crate::wsd::{Grain, SenseMap};
use crate::{Input, Result, RunOptions};

use super::parallel::semeval;
use crate::cli::status::{counted, print, print_json, say};

/// Score answers against keys, by the official measures
#[derive(clap::Args)]
pub struct Args {
    /// The answers, or - for stdin
    answers: PathBuf,
    /// Keys, or corpora that hold their answers
    #[arg(value_name = "KEY", required = true)]
    keys: Vec<PathBuf>,
    /// Which senses are parts of others, for the coarse and mixed measures
    #[arg(long, value_name = "FILE")]
    sensemap: Option<PathBuf>,
    /// How close to the key an answer has to be
    #[arg(long, value_enum, default_value_t)]
    measure: Measure,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The text encoding of the files, such as latin1 [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Measure {
    /// The answer is one of the key's senses
    #[default]
    Fine,
    /// It is under the same top sense as one of them
    Coarse,
    /// A subsense of a key's sense is right, and a sense above one earns its share
    Mixed,
    /// For translations: the first answer is among the gold ones
    Accuracy,
    /// For translations: SemEval's best, the answers' mean share of the annotators' votes
    Best,
    /// For translations: SemEval's out of five, the share that five answers have together
    Oof,
}

pub fn run(args: Args) -> Result<()> {
    let mut options = RunOptions::default();
    options.read.encoding = args.encoding;
    let answers = Input::from_argument(args.answers);
    let keys: Vec<_> = args.keys.iter().map(Input::from_argument).collect();
    let translations = |measure| semeval::run(&answers, &keys, measure, args.json, &options);
    let grain = match args.measure {
        Measure::Fine => Grain::Fine,
        Measure::Coarse => Grain::Coarse,
        Measure::Mixed => Grain::Mixed,
        Measure::Accuracy => return translations(SemEval::Accuracy),
        Measure::Best => return translations(SemEval::Best),
        Measure::Oof => return translations(SemEval::OutOfFive),
    };
    let map = args.sensemap.map(|path| SenseMap::read(&Input::Path(path), &options)).transpose()?;
    let score = crate::wsd::score(&answers, &keys, grain, map.as_ref(), &options)?;
    if score.ignored > 0 {
        let ignored = counted(score.ignored as u64, "answer");
        say(format_args!(
            "sbfc: ignored {ignored} for instances that the key lacks or that were answered before"
        ));
    }
    if args.json {
        return print_json(&score);
    }
    let ratios = [
        ("precision", score.precision),
        ("recall", score.recall),
        ("F1", score.f1),
        ("attempted", score.attempted),
    ];
    let lines = ratios.map(|(name, ratio)| format!("{name:10} {:5.1}%\n", 100.0 * ratio)).concat();
    print(format_args!(
        "{lines}{:.2} right of {}",
        score.correct,
        counted(score.instances as u64, "instance")
    ))
}
