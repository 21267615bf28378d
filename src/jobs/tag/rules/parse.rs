//! Reads a rule.
//!
//! ```text
//! rule = all { "or" all }      all = term { "and" term }      term = "(" rule ")" | test
//! ```
//!
//! A label may hold spaces, brackets, operators and the words `and` and `or`. So of the places
//! where a test could end, the last one that makes it a test on a model is taken.

use std::cmp::Ordering::{Equal, Greater, Less};
use std::ops::Range;

use super::names::{class_of, label_named, unknown_label};
use super::{Condition, Measure, Orders, Percentile, Rule, RuleField};
use crate::model::Tagger;
use crate::output::number::rounded;
use crate::{Error, Result};

/// Longer operators come before their prefixes.
const OPERATORS: [(&str, Orders); 7] = [
    (">=", &[Greater, Equal]),
    ("<=", &[Less, Equal]),
    (">", &[Greater]),
    ("<", &[Less]),
    ("==", &[Equal]),
    ("=", &[Equal]),
    ("!=", &[Less, Greater]),
];

const MAX_DEPTH: usize = 32;

/// A test cut at an operator.
struct Comparison<'a> {
    subject: &'a str,
    operator: &'static str,
    orders: Orders,
    value: &'a str,
}

impl<'a> Comparison<'a> {
    fn at(test: &'a str, at: usize) -> Option<Self> {
        let (subject, rest) = test.split_at(at);
        let (operator, orders) = OPERATORS.into_iter().find(|it| rest.starts_with(it.0))?;
        Some(Self {
            subject: subject.trim(),
            operator,
            orders,
            value: rest[operator.len()..].trim(),
        })
    }

    fn is_ordering(&self) -> bool {
        self.operator.starts_with(['<', '>'])
    }
}

enum Bound {
    Number(f64),
    Percentile(f64),
}

fn bound(text: &str) -> Option<Bound> {
    let number = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite());
    match text.strip_prefix(['p', 'P']) {
        Some(percent) => {
            number(percent).filter(|it| (0.0..=100.0).contains(it)).map(Bound::Percentile)
        }
        None => number(text).map(Bound::Number),
    }
}

fn unquoted(text: &str) -> Option<&str> {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
}

/// The length of `word` and the white space before it, if `text` starts with that connective.
fn connective(text: &str, word: &str) -> Option<usize> {
    let start = text.len() - text.trim_start().len();
    let (found, after) = text[start..].split_at_checked(word.len())?;
    let is_whole = start > 0 && after.chars().next().is_none_or(|c| c.is_whitespace() || c == '(');
    (is_whole && found.eq_ignore_ascii_case(word)).then_some(start + word.len())
}

pub struct Parser<'a, 'm> {
    text: &'a str,
    at: usize,
    depth: usize,
    taggers: &'a mut [Tagger<'m>],
    fields: &'a mut Vec<RuleField>,
    percentiles: Vec<Percentile>,
}

impl<'a, 'm> Parser<'a, 'm> {
    pub fn rule(
        text: &'a str,
        taggers: &'a mut [Tagger<'m>],
        fields: &'a mut Vec<RuleField>,
    ) -> Result<Rule> {
        let mut parser = Self { text, at: 0, depth: 0, taggers, fields, percentiles: Vec::new() };
        let condition = parser.any()?;
        match parser.rest().trim() {
            "" => Ok(Rule { condition, percentiles: parser.percentiles }),
            rest => Err(parser.error(&format!("needs `and` or `or` before {rest:?}"))),
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn error(&self, problem: &str) -> Error {
        Error::Options(format!("the rule {:?} {problem}", self.text))
    }

    fn list(
        &mut self,
        word: &str,
        part: fn(&mut Self) -> Result<Condition>,
        join: fn(Vec<Condition>) -> Condition,
    ) -> Result<Condition> {
        let mut parts = vec![part(self)?];
        while let Some(len) = connective(self.rest(), word) {
            self.at += len;
            parts.push(part(self)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { join(parts) })
    }

    fn any(&mut self) -> Result<Condition> {
        self.list("or", |parser| parser.list("and", Self::term, Condition::All), Condition::Any)
    }

    /// Where the test that starts here could end, in rising order.
    fn possible_ends(&self) -> Vec<usize> {
        let is_end = |&at: &usize| {
            let (before, after) = self.text.split_at(at);
            let closes = self.depth > 0 && after.trim_start().starts_with(')');
            let goes_on = ["and", "or"].iter().any(|word| connective(after, word).is_some());
            (closes || goes_on) && !before.ends_with(char::is_whitespace)
        };
        let inner = self.rest().char_indices().skip(1).map(|(at, _)| self.at + at);
        inner.filter(is_end).chain([self.text.trim_end().len().max(self.at)]).collect()
    }

    fn term(&mut self) -> Result<Condition> {
        self.at = self.text.len() - self.rest().trim_start().len();
        let (ends, mut problem) = (self.possible_ends(), None);
        for &end in ends.iter().rev() {
            match self.model_test(self.at..end) {
                Ok(Some(condition)) => {
                    self.at = end;
                    return Ok(condition);
                }
                Ok(None) => {}
                Err(error) => problem = Some(error),
            }
        }
        if self.rest().starts_with('(') {
            return self.group();
        }
        // A quoted value runs to its closing quote, whatever words it holds.
        let is_whole = |&&end: &&usize| {
            let value = self.field_comparison(self.at..end).map_or("", |it| it.value);
            !value.starts_with(['"', '\'']) || unquoted(value).is_some()
        };
        let end = *ends.iter().find(is_whole).ok_or_else(|| self.error("has an unclosed quote"))?;
        let subject = self.field_comparison(self.at..end).map(|it| it.subject);
        if let Some(error) = problem.filter(|_| subject.is_none_or(|it| self.is_about_model(it))) {
            return Err(error);
        }
        let condition = self.field_test(self.at..end)?;
        self.at = end;
        Ok(condition)
    }

    fn group(&mut self) -> Result<Condition> {
        if self.depth == MAX_DEPTH {
            return Err(self.error(&format!("nests deeper than the limit of {MAX_DEPTH}")));
        }
        (self.at, self.depth) = (self.at + 1, self.depth + 1);
        let condition = self.any()?;
        let rest = self.rest().trim_start().strip_prefix(')');
        let rest = rest.ok_or_else(|| self.error("has an unclosed bracket"))?;
        (self.at, self.depth) = (self.text.len() - rest.len(), self.depth - 1);
        Ok(condition)
    }

    /// Whether a subject is one that no field can have without a dot before it.
    fn is_about_model(&self, subject: &str) -> bool {
        let is_under = |tagger: &Tagger| {
            subject.strip_prefix(tagger.name).is_some_and(|it| it.is_empty() || it.starts_with('.'))
        };
        subject.starts_with("logit(")
            || self.taggers.iter().any(is_under)
            || label_named(self.taggers, subject).is_some()
    }

    /// The tagger that a subject names as a whole, with or without one of `members`.
    fn tagger_named(&self, subject: &str, members: &[&str]) -> Option<usize> {
        self.taggers.iter().position(|tagger| {
            subject
                .strip_prefix(tagger.name)
                .is_some_and(|it| it.is_empty() || members.contains(&it))
        })
    }

    /// `None` if the text is not about a model at all.
    fn model_test(&mut self, within: Range<usize>) -> Result<Option<Condition>> {
        let test = &self.text[within.clone()];
        let mut problem = None;
        for (at, _) in test.match_indices(['<', '>', '=', '!']) {
            let Some(comparison) = Comparison::at(test, at) else { continue };
            let outcome = match self.tagger_named(comparison.subject, &[".label"]) {
                _ if comparison.is_ordering() => self.score_test(&comparison, within.clone()),
                Some(tagger) => self.label_test(tagger, &comparison).map(Some),
                None => Ok(None),
            };
            match outcome {
                Ok(None) => {}
                Err(error) => problem = problem.or(Some(error)),
                found => return found,
            }
        }
        problem.map_or(Ok(None), Err)
    }

    fn label_test(&self, tagger: usize, comparison: &Comparison) -> Result<Condition> {
        let (label, own) = (comparison.value, &self.taggers[tagger]);
        let class = class_of(own, label).or_else(|| class_of(own, unquoted(label)?));
        if class.is_none() && label != "null" {
            return Err(unknown_label(self.taggers, label));
        }
        Ok(Condition::Label { tagger, class, is: comparison.orders == [Equal] })
    }

    fn score_test(
        &mut self,
        comparison: &Comparison,
        within: Range<usize>,
    ) -> Result<Option<Condition>> {
        let find = |subject: &str| {
            let label = label_named(self.taggers, subject).map(|(at, class)| (at, Some(class)));
            label.or_else(|| Some((self.tagger_named(subject, &[".score", ".value"])?, None)))
        };
        let inner = comparison.subject.strip_prefix("logit(").and_then(|it| it.strip_suffix(')'));
        let (subject, says_logit) = match inner.map(str::trim) {
            Some(inner) if find(comparison.subject).is_none() => (inner, true),
            _ => (comparison.subject, false),
        };
        let Some((tagger, class)) = find(subject) else {
            return if says_logit { Err(unknown_label(self.taggers, subject)) } else { Ok(None) };
        };
        let Tagger { model, logits, .. } = self.taggers[tagger];
        let bound = bound(comparison.value).ok_or_else(|| {
            self.error("does not compare with a number, or a percentile such as p90")
        })?;
        let as_log_odds = format!("logit({subject}){}", comparison.operator);

        let (log_odds, bound) = match bound {
            _ if model.is_numeric() && says_logit => {
                return Err(self.error("asks for the log-odds of a number. Leave out logit()"));
            }
            _ if model.is_numeric() => (false, bound),
            Bound::Number(number) if !says_logit => {
                model.check_probabilities("a threshold is a probability")?;
                // Beside --logits, 0 and 1 are far likelier to be meant as log-odds.
                if !(0.0..=1.0).contains(&number) || logits && number.fract() == 0.0 {
                    return Err(self.error(&format!(
                        "compares a probability, which is from 0 to 1. For log-odds, write '{as_log_odds}{number}'"
                    )));
                }
                // Probabilities are written with six decimals, so a finer bound needs log-odds.
                if rounded(number) == number {
                    (false, bound)
                } else {
                    (true, Bound::Number(libm::log(number) - libm::log1p(-number)))
                }
            }
            _ => model
                .check_probabilities("this rule needs probabilities")
                .map(|()| (true, bound))?,
        };
        let own = &mut self.taggers[tagger];
        own.compares_log_odds |= log_odds;
        let measure = Measure::Score { tagger, tracked: class.map(|it| own.track(it)), log_odds };
        let opening =
            if log_odds { as_log_odds } else { format!("{subject}{}", comparison.operator) };
        Ok(Some(self.number_test(measure, comparison.orders, bound, within, opening)))
    }

    fn number_test(
        &mut self,
        measure: Measure,
        orders: Orders,
        bound: Bound,
        within: Range<usize>,
        opening: String,
    ) -> Condition {
        let bound = match bound {
            Bound::Number(number) => number,
            Bound::Percentile(percent) => {
                self.percentiles.push(Percentile { measure, percent, orders, within, opening });
                f64::NAN
            }
        };
        Condition::Number { measure, orders, bound }
    }

    /// A field's name holds no operator, so the test is cut at the first.
    fn field_comparison(&self, within: Range<usize>) -> Option<Comparison<'a>> {
        let test = &self.text[within];
        Comparison::at(test, test.find(['<', '>', '=', '!'])?)
    }

    fn field_test(&mut self, within: Range<usize>) -> Result<Condition> {
        let Some(comparison) = self.field_comparison(within.clone()) else {
            return Err(self.error(&format!(
                "has no comparison. Put it in quotes, as in '{}>=0.5': unquoted, the shell takes > for a redirection",
                &self.text[within]
            )));
        };
        let Comparison { subject, operator, orders, value } = comparison;
        if self.is_about_model(subject) {
            let is_score = label_named(self.taggers, subject).is_some()
                || self.tagger_named(subject, &[".score", ".value"]).is_some();
            return Err(if is_score {
                self.error(&format!(
                    "needs <, <=, > or >= for a score. A field is written .{subject}"
                ))
            } else {
                unknown_label(self.taggers, subject)
            });
        }
        if matches!(subject, "" | ".") || value.is_empty() || value.starts_with(['<', '>', '=']) {
            return Err(self.error("is not a name, then <, <=, >, >=, == or !=, then a value"));
        }
        let field = RuleField::add(self.fields, subject, self.taggers);
        if let Some(text) = unquoted(value) {
            return Ok(Condition::Text { field, orders, text: text.into() });
        }
        let is_date = value.starts_with(|c: char| c.is_ascii_digit()) && value.contains('-');
        match bound(value) {
            Some(bound) if comparison.is_ordering() => {
                let opening = format!("{subject}{operator}");
                Ok(self.number_test(Measure::Field(field), orders, bound, within, opening))
            }
            _ if comparison.is_ordering() && !is_date => Err(self.error(
                "does not compare with a number, a date or a percentile such as p90. Put text in quotes",
            )),
            _ if value == "null" => Ok(Condition::Null { field, is: orders == [Equal] }),
            // Otherwise a mistyped connective would make one long value that nothing equals.
            _ if value.contains(char::is_whitespace) && value.contains(['<', '>', '=']) => {
                Err(self.error(&format!("needs `and` or `or` in {value:?}, or quotes around it")))
            }
            _ => Ok(Condition::Text { field, orders, text: value.into() }),
        }
    }
}
