//! The measures of SemEval's cross-lingual task (Lefever and Hoste 2010), and the SBFC paper's.
//!
//! The official scorer takes one word at a time, and published figures are means over the words.
//! Its quirks are kept, so that figures can be compared with those.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::lines::Lines;
use crate::storage::{self, Stat};
use crate::{Error, Input, Result, RunOptions};

const EXAMPLE: &str = "coach.n.fr 1 :: bus;";

/// How translations are given credit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// Whether the first answer is among the gold translations.
    Accuracy,
    /// The mean, over the answers, of each one's share of the annotators' votes.
    Best,
    /// The sum of those shares over the first five answers.
    OutOfFive,
}

/// A run's result. Ratios run from 0 to 1, and are means over the words.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// Credit for each instance that was answered.
    pub precision: f64,
    /// Credit for each instance.
    pub recall: f64,
    /// The share of the instances that were answered.
    pub attempted: f64,
    /// Words in the gold files.
    pub words: u64,
    /// Their instances.
    pub instances: u64,
    /// Answers to instances that the gold files lack.
    pub unmatched: u64,
}

/// A line of answers or of a gold file.
struct Entry {
    word: String,
    instance: String,
    is_out_of_five: bool,
    items: Vec<String>,
}

impl Entry {
    fn parse(line: &str) -> Result<Self, String> {
        let line = line.to_ascii_lowercase();
        let wrong = || {
            format!("expected a line such as {EXAMPLE:?}, which `wsd tag --answers best` writes")
        };
        let (head, items) = line.split_once("::").ok_or_else(wrong)?;
        let [word, instance] = head.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err(wrong());
        };
        let is_out_of_five = items.starts_with(':');
        // To the official scorer, a space after a semicolon is part of the next translation.
        let items = items[usize::from(is_out_of_five)..].trim().split(';');
        Ok(Self {
            word: word.into(),
            instance: instance.into(),
            is_out_of_five,
            items: items.filter(|item| !item.is_empty()).map(Into::into).collect(),
        })
    }
}

/// An instance's translations with their votes, and what its first answer earned.
struct Gold {
    votes: HashMap<String, u32>,
    credit: Option<f64>,
}

impl Gold {
    /// Nothing, for an instance with too few votes to be scored.
    fn parse(items: &[String]) -> Result<Option<Self>, String> {
        let mut counted = Vec::new();
        // Meant for the mark of proper nouns, but the official scorer matches it anywhere.
        for item in items.iter().filter(|item| !item.contains("pn")) {
            let parts = item.rsplit_once(' ').and_then(|(text, n)| Some((text, n.parse().ok()?)));
            let (text, votes) = parts.ok_or_else(|| {
                format!("{item:?} has no count. Give the answers first, and then the gold files")
            })?;
            counted.push((text.replacen('\'', "", 1), votes));
        }
        let is_usable = !matches!(counted[..], [(_, 1)]) && counted.iter().any(|item| item.1 > 0);
        Ok(is_usable.then(|| Self { votes: counted.into_iter().collect(), credit: None }))
    }

    fn share(&self, answer: &str) -> f64 {
        let spaced = self.votes.iter().filter(|(text, _)| text.replace('-', " ") == answer);
        let votes = self.votes.get(answer).or(spaced.map(|(_, votes)| votes).max());
        let total: f64 = self.votes.values().copied().map(f64::from).sum();
        // The parts of a compound are listed with no votes. They earn one, and add none.
        votes.map_or(0.0, |&votes| f64::from(votes.max(1)) / total.max(1.0))
    }

    fn credit(&self, answers: &[String], measure: Measure) -> f64 {
        let shares = answers.iter().map(|answer| self.share(answer));
        match measure {
            Measure::Accuracy => f64::from(self.share(&answers[0].replacen('\'', "", 1)) > 0.0),
            Measure::Best => shares.sum::<f64>() / answers.len() as f64,
            Measure::OutOfFive => shares.take(5).sum(),
        }
    }
}

type Key = BTreeMap<String, BTreeMap<String, Gold>>;

/// The inputs, with each folder replaced by its files but for those with the extension `unwanted`.
fn files(inputs: &[Input], unwanted: &str) -> Result<Vec<Input>> {
    let mut files = Vec::new();
    for input in inputs {
        let folder = match input {
            Input::Path(path) if input.stat()? == Stat::Folder => path,
            _ => {
                files.push(input.clone());
                continue;
            }
        };
        for (name, stat) in storage::list(folder, |_| false)? {
            let is_hidden = name.as_os_str().as_encoded_bytes().starts_with(b".");
            if stat != Stat::Folder
                && !is_hidden
                && name.extension().is_none_or(|it| it != unwanted)
            {
                files.push(Input::Path(folder.join(name)));
            }
        }
    }
    Ok(files)
}

fn read_key(gold: &[Input], run: &RunOptions) -> Result<Key> {
    let mut key = Key::new();
    for input in gold {
        Lines::open(input, run)?.for_each(|line| {
            let Entry { word, instance, items, .. } = Entry::parse(line)?;
            if let Some(gold) = Gold::parse(&items)? {
                key.entry(word).or_default().insert(instance, gold);
            }
            Ok(())
        })?;
    }
    Ok(key)
}

/// Scores answers such as `coach.n.fr 1 :: bus;` against gold files, usually one for each word.
/// A folder stands for its files, of which `*.best` or `*.oof` are taken as the measure needs.
pub fn score(
    answers: &[Input],
    gold: &[Input],
    measure: Measure,
    run: &RunOptions,
) -> Result<Score> {
    let other = if measure == Measure::OutOfFive { "best" } else { "oof" };
    let mut key = read_key(&files(gold, other)?, run)?;
    let Some(gold_word) = key.keys().next().cloned() else {
        return Err(Error::Data("the gold files have no instance to score".into()));
    };
    let (mut unmatched, mut stray) = (0, None);
    for input in &files(answers, other)? {
        Lines::open(input, run)?.for_each(|line| {
            let Entry { word, instance, is_out_of_five, items } = Entry::parse(line)?;
            match (measure, is_out_of_five) {
                (Measure::Best, true) => Err("these are out-of-five answers. Use --measure oof"),
                (Measure::OutOfFive, false) => Err("these are best answers. Use --measure best"),
                _ => Ok(()),
            }?;
            match key.get_mut(&word).and_then(|instances| instances.get_mut(&instance)) {
                Some(gold) if gold.credit.is_none() && !items.is_empty() => {
                    gold.credit = Some(gold.credit(&items, measure));
                }
                Some(_) => {}
                None => {
                    unmatched += 1;
                    stray.get_or_insert(format!("{word} {instance}"));
                }
            }
            Ok(())
        })?;
    }

    let (mut precision, mut recall, mut attempted) = (0.0, 0.0, 0.0);
    let (mut instances, mut answered_words) = (0, 0);
    for word in key.values() {
        let credits: Vec<f64> = word.values().filter_map(|gold| gold.credit).collect();
        let credit: f64 = credits.iter().sum();
        precision += credit / credits.len().max(1) as f64;
        recall += credit / word.len() as f64;
        attempted += credits.len() as f64 / word.len() as f64;
        instances += word.len() as u64;
        answered_words += usize::from(!credits.is_empty());
    }
    if let (0, Some(stray)) = (answered_words, stray) {
        return Err(Error::Data(format!(
            "no answer is for an instance of the gold files: the answers have \"{stray}\", and the \
             gold files have \"{gold_word}\". Check that they are for the same words and language"
        )));
    }
    Ok(Score {
        precision: precision / answered_words.max(1) as f64,
        recall: recall / key.len() as f64,
        attempted: attempted / key.len() as f64,
        words: key.len() as u64,
        instances,
        unmatched,
    })
}
