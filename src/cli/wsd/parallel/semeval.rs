//! `sbfc wsd score` for translations.

use crate::wsd::parallel::semeval::{Measure, score};
use crate::{Input, Result, RunOptions};

use crate::cli::status::{counted, print, print_json, say};

pub fn run(
    answers: &Input,
    gold: &[Input],
    measure: Measure,
    json: bool,
    run: &RunOptions,
) -> Result<()> {
    let score = score(std::slice::from_ref(answers), gold, measure, run)?;
    if score.unmatched > 0 {
        let ignored = counted(score.unmatched, "answer");
        say(format_args!("sbfc: ignored {ignored} for instances that the gold files do not score"));
    }
    if json {
        return print_json(&score);
    }
    let ratios =
        [("precision", score.precision), ("recall", score.recall), ("attempted", score.attempted)];
    let lines = ratios.map(|(name, ratio)| format!("{name:10} {:6.2}%\n", 100.0 * ratio)).concat();
    let (words, instances) = (counted(score.words, "word"), counted(score.instances, "instance"));
    print(format_args!("{lines}means over {words}, with {instances}"))
}
