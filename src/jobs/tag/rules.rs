//! Keep and drop rules, and names such as `lang.eng` that pick a model's label.

use std::cmp::Ordering;

use crate::model::{BatchResults, Tagger};
use crate::output::number::rounded;
use crate::{Error, Result};

enum Test {
    /// A tracked score, or the best one, stands in one of these orders to the bound.
    Score { tracked: Option<usize>, orders: &'static [Ordering], bound: f64 },
    /// The best class is, or is not, this one.
    Best { class: usize, is: bool },
}

/// Tests of which any may hold, each with its tagger.
pub struct Rule(Vec<(usize, Test)>);

fn class_of(tagger: &Tagger, label: &str) -> Option<usize> {
    let label = label.strip_prefix("__label__").unwrap_or(label);
    tagger.model.labels().iter().position(|known| known.name == label)
}

fn unknown_label(taggers: &[Tagger], subject: &str) -> Error {
    let labels = |tagger: &Tagger| {
        let names: Vec<_> = tagger.model.labels().iter().map(|label| label.name.clone()).collect();
        format!("{} has {}", tagger.name, crate::input::fields::listed(&names))
    };
    let known: Vec<_> = taggers.iter().map(labels).collect();
    Error::Options(format!(
        "{subject:?} is not a label of a model. Write NAME.LABEL, where {}",
        known.join("; and ")
    ))
}

/// The tagger and class that `NAME.LABEL` stands for. With one model, `LABEL` is enough.
pub fn find_label(taggers: &[Tagger], subject: &str) -> Result<(usize, usize)> {
    let named = taggers.iter().enumerate().find_map(|(index, tagger)| {
        Some((index, class_of(tagger, subject.strip_prefix(tagger.name)?.strip_prefix('.')?)?))
    });
    let bare = || Some((0, class_of(&taggers[0], subject).filter(|_| taggers.len() == 1)?));
    named.or_else(bare).ok_or_else(|| unknown_label(taggers, subject))
}

fn parse_test(taggers: &mut [Tagger], text: &str) -> Result<(usize, Test)> {
    for (index, tagger) in taggers.iter().enumerate() {
        let rest = text.strip_prefix(tagger.name).map_or("", str::trim_start);
        for (operator, is) in [("==", true), ("=", true), ("!=", false)] {
            if let Some(label) = rest.strip_prefix(operator).map(str::trim) {
                return Ok((
                    index,
                    Test::Best {
                        class: class_of(tagger, label)
                            .ok_or_else(|| unknown_label(taggers, label))?,
                        is,
                    },
                ));
            }
        }
    }
    let Some(at) = text.rfind(['<', '>']) else {
        return Err(Error::Options(format!(
            "the rule {text:?} has no comparison. Put it in quotes, as in '{text}>=0.5': unquoted, the shell takes > for a redirection"
        )));
    };
    let (subject, comparison) = (text[..at].trim(), &text[at..]);
    let (orders, bound): (&[_], _) = match comparison.as_bytes() {
        [b'>', b'=', ..] => (&[Ordering::Greater, Ordering::Equal], &comparison[2..]),
        [b'<', b'=', ..] => (&[Ordering::Less, Ordering::Equal], &comparison[2..]),
        [b'>', ..] => (&[Ordering::Greater], &comparison[1..]),
        _ => (&[Ordering::Less], &comparison[1..]),
    };
    let bound = bound
        .trim()
        .parse()
        .map_err(|_| Error::Options(format!("the rule {text:?} does not end with a number")))?;
    let best = taggers
        .iter()
        .position(|tagger| subject.strip_suffix(".score").unwrap_or(subject) == tagger.name);
    let (index, tracked) = match (find_label(taggers, subject), best) {
        (Ok((index, class)), _) => (index, Some(taggers[index].track(class))),
        (Err(_), Some(index)) => (index, None),
        (Err(error), None) => return Err(error),
    };
    taggers[index].model.check_threshold(bound)?;
    Ok((index, Test::Score { tracked, orders, bound }))
}

impl Rule {
    /// Reads a rule, and has the taggers track the scores that it needs.
    pub fn parse(taggers: &mut [Tagger], text: &str) -> Result<Self> {
        // A label can have "or" in it, so the rule is first tried whole.
        let whole = parse_test(taggers, text.trim()).map(|test| vec![test]);
        let split = |_| text.split(" or ").map(|test| parse_test(taggers, test.trim())).collect();
        whole.or_else(split).map(Self)
    }

    /// Whether a record meets it. A model that knew none of its features has no say.
    #[inline]
    pub fn holds(&self, results: &[BatchResults], record: usize) -> bool {
        self.0.iter().any(|(tagger, test)| {
            let prediction = results[*tagger].of(record);
            prediction.known
                && match *test {
                    Test::Best { class, is } => (prediction.class() == Some(class)) == is,
                    Test::Score { tracked, orders, bound } => {
                        // The score as it is written, so that the output never contradicts a rule.
                        let score = tracked.map_or(prediction.score(), |at| prediction.tracked(at));
                        score.is_some_and(|it| orders.contains(&rounded(it).total_cmp(&bound)))
                    }
                }
        })
    }

    /// The tagger and class of which it demands the best place or a probability over a half.
    fn demands(&self, taggers: &[Tagger]) -> Option<(usize, usize)> {
        match self.0[..] {
            [(tagger, Test::Best { class, is: true })] => Some((tagger, class)),
            [
                (
                    tagger,
                    Test::Score { tracked: Some(place), orders: [Ordering::Greater, ..], bound },
                ),
            ] if bound >= 0.5 && taggers[tagger].model.cut().is_none() => {
                Some((tagger, taggers[tagger].tracked[place]))
            }
            _ => None,
        }
    }
}

/// Refuses keep rules that would silently keep nothing, because they were meant as alternatives.
pub fn check_compatible(taggers: &[Tagger], keep: &[Rule]) -> Result<()> {
    let demands: Vec<_> = keep.iter().filter_map(|rule| rule.demands(taggers)).collect();
    if demands.iter().any(|one| demands.iter().any(|other| one.0 == other.0 && one.1 != other.1)) {
        return Err(Error::Options(
            "a record must meet every --keep, and none can meet these. To keep either label, write one rule: 'A>=0.5 or B>=0.5'".into(),
        ));
    }
    Ok(())
}
