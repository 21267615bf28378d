//! The rules of `--keep`, `--drop` and `--drop-spans`: tests on scores, labels and fields.

mod fields;
mod names;
mod parse;

use std::cmp::Ordering;
use std::ops::Range;

pub use self::fields::{FieldValues, RuleField};
pub use self::names::find_label;
use self::parse::Parser;
use super::TagOptions;
use crate::model::{BatchResults, Tagger};
use crate::output::number::rounded;
use crate::{Error, Result};

/// The ways in which a value may stand to a bound: `>=` is greater or equal.
type Orders = &'static [Ordering];

/// A number that a record or a span may have.
#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    /// A tracked score, or else the best score or a numeric model's number.
    Score { tagger: usize, tracked: Option<usize>, log_odds: bool },
    /// One of the rules' fields.
    Field(usize),
}

enum Condition {
    Any(Vec<Condition>),
    All(Vec<Condition>),
    /// The label is, or is not, this one. `None` stands for no label.
    Label {
        tagger: usize,
        class: Option<usize>,
        is: bool,
    },
    Number {
        measure: Measure,
        orders: Orders,
        bound: f64,
    },
    /// A field's value stands so to this text.
    Text {
        field: usize,
        orders: Orders,
        text: String,
    },
    /// A field is, or is not, null or missing.
    Null {
        field: usize,
        is: bool,
    },
}

/// A test whose bound is a percentile of the input. It has to be rewritten before it is run.
pub struct Percentile {
    pub measure: Measure,
    pub percent: f64,
    orders: Orders,
    /// Where the test is in its rule.
    pub within: Range<usize>,
    /// The test as it is rewritten, up to the number.
    pub opening: String,
}

impl Percentile {
    pub fn holds(&self, value: f64, bound: f64) -> bool {
        compares(value, self.orders, bound)
    }
}

pub struct Rule {
    condition: Condition,
    pub percentiles: Vec<Percentile>,
}

/// What a rule looks at: a record, or one of its spans.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// By tagger, and where the subject is in each.
    pub results: &'a [BatchResults],
    pub index: usize,
    /// By record. A span has its record's fields.
    pub fields: &'a FieldValues,
    pub record: usize,
}

#[inline]
fn compares(value: f64, orders: Orders, bound: f64) -> bool {
    value.partial_cmp(&bound).is_some_and(|order| orders.contains(&order))
}

impl Measure {
    /// A score is rounded as it is written, so that the output never contradicts a rule. A model
    /// that knew none of the subject's features gives none.
    #[inline]
    pub fn of(self, subject: Subject) -> Option<f64> {
        match self {
            Self::Score { tagger, tracked, log_odds } => {
                let prediction = subject.results[tagger].of(subject.index);
                let score = match tracked {
                    _ if !prediction.is_known() => None,
                    Some(place) => prediction.tracked_score(place),
                    None => prediction.answer().map(|(_, score)| score),
                };
                score.map(|score| rounded(score.on_scale(log_odds)))
            }
            Self::Field(field) => subject.fields.number(subject.record, field),
        }
    }
}

impl Condition {
    fn holds(&self, subject: Subject) -> bool {
        match *self {
            Self::Any(ref parts) => parts.iter().any(|part| part.holds(subject)),
            Self::All(ref parts) => parts.iter().all(|part| part.holds(subject)),
            Self::Label { tagger, class, is } => {
                let prediction = subject.results[tagger].of(subject.index);
                (prediction.is_known() || class.is_none()) && (prediction.class() == class) == is
            }
            Self::Number { measure, orders, bound } => {
                measure.of(subject).is_some_and(|value| compares(value, orders, bound))
            }
            Self::Text { field, orders, ref text } => {
                subject.fields.compares(subject.record, field, orders, text)
            }
            Self::Null { field, is } => subject.fields.is_null(subject.record, field) == is,
        }
    }

    /// Appends each tagger and class of which it demands the best place or a probability over a half.
    fn demands(&self, taggers: &[Tagger], found: &mut Vec<(usize, usize)>) {
        match *self {
            Self::All(ref parts) => parts.iter().for_each(|part| part.demands(taggers, found)),
            Self::Label { tagger, class: Some(class), is: true } => found.push((tagger, class)),
            Self::Number {
                measure: Measure::Score { tagger, tracked: Some(place), log_odds },
                orders: [Ordering::Greater] | [Ordering::Greater, Ordering::Equal],
                bound,
            } if bound >= if log_odds { 0.0 } else { 0.5 }
                && taggers[tagger].model.cut().is_none() =>
            {
                found.push((tagger, taggers[tagger].tracked[place]));
            }
            _ => {}
        }
    }
}

/// All of a job's rules.
#[derive(Default)]
pub struct Rules {
    pub keep: Vec<Rule>,
    pub drop: Vec<Rule>,
    pub drop_spans: Vec<Rule>,
    /// The records' own fields that they test.
    pub fields: Vec<RuleField>,
}

impl Rules {
    /// Reads the rules, and has the taggers work out the scores that they need.
    pub fn parse(taggers: &mut [Tagger], options: &TagOptions) -> Result<Self> {
        let mut fields = Vec::new();
        let mut parse = |texts: &[String]| -> Result<Vec<_>> {
            texts.iter().map(|text| Parser::rule(text, taggers, &mut fields)).collect()
        };
        let (keep, drop) = (parse(&options.keep)?, parse(&options.drop)?);
        let drop_spans = parse(&options.drop_spans)?;

        // Rules that were meant as alternatives would keep nothing, in silence.
        let mut demands = Vec::new();
        keep.iter().for_each(|rule| rule.condition.demands(taggers, &mut demands));
        if demands.iter().any(|a| demands.iter().any(|b| a.0 == b.0 && a.1 != b.1)) {
            return Err(Error::Options(
                "a record must meet every --keep, and none can meet these. To keep either label, write one rule: 'A>=0.5 or B>=0.5'".into(),
            ));
        }
        Ok(Self { keep, drop, drop_spans, fields })
    }

    /// Whether any record can be rejected.
    pub fn filters(&self) -> bool {
        !self.keep.is_empty() || !self.drop.is_empty()
    }

    #[inline]
    pub fn keeps(&self, record: Subject) -> bool {
        self.keep.iter().all(|rule| rule.condition.holds(record))
            && !self.drop.iter().any(|rule| rule.condition.holds(record))
    }

    #[inline]
    pub fn drops_span(&self, span: Subject) -> bool {
        self.drop_spans.iter().any(|rule| rule.condition.holds(span))
    }

    pub fn has_percentiles(&self) -> bool {
        let mut all = self.keep.iter().chain(&self.drop).chain(&self.drop_spans);
        all.any(|rule| !rule.percentiles.is_empty())
    }
}
