//! Senseval's measures, as its official scorer has them.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::corpus::{Corpus, Place};
use super::read::Source;
use super::read::key::{Fit, Key, fields};
use crate::error::excerpt;
use crate::{Error, Input, Result, RunOptions};

/// How close to the key an answer has to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Grain {
    /// It is one of the key's senses.
    #[default]
    Fine,
    /// It is under the same top sense as one of them.
    Coarse,
    /// A subsense of a key's sense is right, and a sense above one earns its share.
    Mixed,
}

/// Which senses are parts of others.
#[derive(Default)]
pub struct SenseMap {
    /// By sense: those above it, the nearest first, each with how many ways it divides.
    above: FxHashMap<String, Vec<(f64, String)>>,
}

impl SenseMap {
    /// Reads lines of `sense [n parent [n grandparent ...]]`.
    pub fn read(input: &Input, run: &RunOptions) -> Result<Self> {
        let ((text, file), mut map) = (Source::open(input, run)?.text()?, Self::default());
        for (line, fields) in fields(&text) {
            let step = |pair: &[&str]| {
                let ways = pair[0].parse::<u32>().ok().filter(|&ways| ways > 0)?;
                Some((f64::from(ways), (*pair.get(1)?).to_owned()))
            };
            let above =
                fields[1..].chunks(2).map(step).collect::<Option<_>>().ok_or_else(|| {
                    let problem =
                        "a sense map's line is a sense, and then pairs of a count and a parent";
                    Place { line, ..file.clone() }.error(problem)
                })?;
            map.above.entry(fields[0].into()).or_insert(above);
        }
        Ok(map)
    }

    fn top<'a>(&'a self, sense: &'a str) -> &'a str {
        self.above.get(sense).and_then(|above| above.last()).map_or(sense, |(_, top)| top)
    }

    /// The share of `upper` that `lower` is, or 0 if it is no part of it.
    fn share(&self, upper: &str, lower: &str) -> f64 {
        let mut share = 1.0;
        for (ways, sense) in self.above.get(lower).into_iter().flatten() {
            share /= ways;
            if sense == upper {
                return share;
            }
        }
        0.0
    }

    fn credit(&self, grain: Grain, answer: &str, key: &[String]) -> f64 {
        let against = |right: &String| match grain {
            _ if right == answer => 1.0,
            Grain::Coarse if self.top(right) == self.top(answer) => 1.0,
            Grain::Mixed if self.share(right, answer) > 0.0 => 1.0,
            Grain::Mixed => self.share(answer, right),
            _ => 0.0,
        };
        key.iter().map(against).sum::<f64>().min(1.0)
    }
}

/// How good some answers are. Ratios run from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// The credit, over the weight of the answers.
    pub precision: f64,
    /// The credit, over the key's instances.
    pub recall: f64,
    /// The weight of the answers, over the key's instances.
    pub attempted: f64,
    /// The harmonic mean of precision and recall.
    pub f1: f64,
    /// The credit.
    pub correct: f64,
    /// How many instances the key has.
    pub instances: usize,
    /// Answers that did not count, because the key lacks their instance or it had one already.
    pub ignored: usize,
}

/// An answer's senses and their weights, which sum to at most 1.
fn weighted<'a>(senses: &[&'a str]) -> Vec<(&'a str, f64)> {
    let split = |&field: &&'a str| {
        let weight = |text: &str| text.parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0);
        let parts = field.rsplit_once('/').and_then(|(sense, text)| Some((sense, weight(text)?)));
        parts.map_or((field, None), |(sense, weight)| (sense, Some(weight)))
    };
    let senses: Vec<_> = senses.iter().map(split).collect();
    let total = senses.iter().map(|&(_, weight)| weight).sum::<Option<f64>>();
    let share = |weight: Option<f64>| match weight.zip(total) {
        Some((weight, total)) => weight / total.max(1.0),
        None => 1.0 / senses.len() as f64,
    };
    senses.iter().map(|&(sense, weight)| (sense, share(weight))).collect()
}

/// Reads keys. A corpus that holds its answers is a key too.
fn read_key(inputs: &[Input], run: &RunOptions) -> Result<Key> {
    let (mut key, mut corpus) = (Key::default(), Corpus::default());
    for input in inputs {
        Source::open(input, run)?.read(run, &mut corpus, &mut key)?;
    }
    for (passage, target) in corpus.targets().filter(|(_, target)| !target.senses.is_empty()) {
        let item = if passage.is_all_words { "" } else { &target.item };
        key.add(item, &target.id, target.senses.clone());
    }
    // Answers spell a space in a name as an underscore.
    for sense in key.entries.iter_mut().flat_map(|entry| &mut entry.senses) {
        *sense = sense.replace(' ', "_");
    }
    key.entries.iter_mut().for_each(|entry| entry.senses.sort());
    key.entries.iter_mut().for_each(|entry| entry.senses.dedup());
    Ok(key)
}

/// Scores lines of `item instance sense[/weight]...`, or of `instance sense[/weight]...` for an
/// all-words key. The grains other than the fine one need a map.
pub fn score(
    answers: &Input,
    keys: &[Input],
    grain: Grain,
    map: Option<&SenseMap>,
    run: &RunOptions,
) -> Result<Score> {
    if grain != Grain::Fine && map.is_none() {
        return Err(Error::Options("the coarse and mixed measures need --sensemap FILE".into()));
    }
    let (key, no_map) = (read_key(keys, run)?, SenseMap::default());
    let first = key.entries.first().ok_or_else(|| Error::Data("the key gives no senses".into()))?;
    let (text, file) = Source::open(answers, run)?.text()?;
    let mut is_answered = vec![false; key.entries.len()];
    let (mut correct, mut weight, mut ignored, mut fit) = (0.0, 0.0, 0, Fit::default());
    for (_, fields) in fields(&text) {
        let with_item = || Some((key.find(fields[0], fields.get(1)?)?, &fields[2..]));
        let bare = || Some((key.find("", fields[0])?, &fields[1..]));
        let found = with_item().or_else(bare);
        if let Some((at, senses)) = found {
            fit.add(&key.entries[at], senses.first().and_then(|it| Some(it.split_once('%')?.0)));
        }
        match found {
            Some((_, [])) => {}
            Some((at, senses)) if !std::mem::replace(&mut is_answered[at], true) => {
                for (sense, share) in weighted(senses) {
                    let right = &key.entries[at].senses;
                    correct += share * map.unwrap_or(&no_map).credit(grain, sense, right);
                    weight += share;
                }
            }
            _ => ignored += 1,
        }
    }
    if !fit.is_good() {
        let problem = match fields(&text).next() {
            None => "it has no answers".into(),
            Some((_, fields)) => format!(
                "the key is for another task. The answers start with {}, and the key with {}",
                excerpt(&fields.join(" ")),
                excerpt(format!("{} {} {}", first.item, first.id, first.senses[0]).trim())
            ),
        };
        return Err(Error::file(&file.file, problem));
    }
    let (instances, all) = (key.entries.len(), key.entries.len() as f64);
    Ok(Score {
        precision: if weight > 0.0 { correct / weight } else { 0.0 },
        recall: correct / all,
        attempted: weight / all,
        f1: 2.0 * correct / (weight + all),
        correct,
        instances,
        ignored,
    })
}
