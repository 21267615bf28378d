//! The output of `predict`: one line of labels for each record.

use std::num::NonZeroUsize;

use super::number::push_score;
use crate::model::Model;
use crate::model::Scores;
use crate::{Error, Result};

/// What a line of predictions holds.
#[derive(Clone, Copy, Debug, Default)]
pub struct PredictOptions {
    /// The most labels on a line. By default there is one, or a multi-label model's set.
    pub k: Option<NonZeroUsize>,
    /// Only labels with at least this probability are printed.
    pub threshold: Option<f64>,
    /// Whether each label is followed by its score.
    pub scores: bool,
    /// Whether each label is followed by its log-odds, in place of its score.
    pub logits: bool,
}

/// Lines up to this long are copied at a fixed size, which takes no call and no branch.
const SHORT_LINE: usize = 32;

/// Formats lines for one model.
pub struct LineWriter<'m> {
    model: &'m Model,
    options: PredictOptions,
    labels: Vec<String>,
    /// By class, when a line is just the best label and all are short: that line, and its length.
    /// The last is the empty line of a record with no label.
    whole_lines: Option<Vec<([u8; SHORT_LINE], usize)>>,
}

/// A label as text that cannot break the line or the column that it is printed in.
pub fn escape_label(name: &str) -> String {
    name.replace('\t', "\\t").replace('\n', "\\n").replace('\r', "\\r")
}

impl<'m> LineWriter<'m> {
    pub fn new(model: &'m Model, options: PredictOptions) -> Result<Self> {
        if let Some(threshold) = options.threshold {
            model.check_threshold(threshold)?;
        }
        if options.logits {
            model.check_probabilities("--logits needs probabilities")?;
        }
        if model.is_numeric() && options.k.is_some() {
            let problem = "-k counts labels, and this model predicts a number";
            return Err(Error::Options(problem.into()));
        }
        let labels: Vec<_> = model.labels().iter().map(|label| escape_label(&label.name)).collect();
        let whole_line = |label: &str| {
            let mut line = [b'\n'; SHORT_LINE];
            line[..SHORT_LINE - 1].get_mut(..label.len())?.copy_from_slice(label.as_bytes());
            Some((line, label.len() + 1))
        };
        let is_multi_label = model.cut().is_some();
        let plain = !is_multi_label
            && options.k.is_none_or(|k| k.get() == 1)
            && options.threshold.is_none()
            && !options.scores
            && !options.logits;
        let whole_lines = labels.iter().map(String::as_str).chain([""]).map(whole_line);
        let whole_lines =
            whole_lines.collect::<Option<_>>().filter(|_| plain && !model.is_numeric());
        Ok(Self { model, options, labels, whole_lines })
    }

    /// About how long a line can be.
    pub fn line_bytes(&self) -> usize {
        let PredictOptions { k, threshold, scores, logits } = self.options;
        let unlimited =
            if threshold.is_some() && self.model.cut().is_some() { usize::MAX } else { 1 };
        let labels = self.labels.iter().take(k.map_or(unlimited, NonZeroUsize::get));
        labels.map(|label| label.len() + if scores || logits { 10 } else { 1 }).sum()
    }

    /// Appends a record's line. `classes` is scratch.
    #[inline(always)]
    pub fn push(&self, scores: &Scores, classes: &mut Vec<usize>, out: &mut Vec<u8>) {
        let Some(lines) = &self.whole_lines else { return self.push_in_full(scores, classes, out) };
        let (line, len) = &lines[scores.answer().unwrap_or(self.labels.len())];
        let end = out.len() + len;
        out.extend_from_slice(line);
        out.truncate(end);
    }

    fn push_in_full(&self, scores: &Scores, classes: &mut Vec<usize>, out: &mut Vec<u8>) {
        if let Some(value) = scores.value().filter(|_| scores.is_known()) {
            push_score(out, value);
            return out.push(b'\n');
        }
        self.options.choose(self.model, scores, classes);
        for (place, &class) in classes.iter().enumerate() {
            if place > 0 {
                out.push(b'\t');
            }
            out.extend_from_slice(self.labels[class].as_bytes());
            if self.options.scores || self.options.logits {
                out.push(b'\t');
                push_score(out, self.options.score(scores, class));
            }
        }
        out.push(b'\n');
    }
}

impl PredictOptions {
    /// A class's score as it is written: its log-odds if they are asked for.
    #[inline]
    pub fn score(&self, scores: &Scores, class: usize) -> f64 {
        if self.logits { scores.log_odds(class) } else { scores.score(class) }
    }

    /// Fills `classes` with those that a record gets from its `scores` by `model`, the best first.
    #[doc(hidden)]
    pub fn choose(&self, model: &Model, scores: &Scores, classes: &mut Vec<usize>) {
        match (self.k, self.threshold) {
            _ if !scores.has_scores() => classes.clear(),
            (Some(k), _) => scores.top(k.get(), classes),
            (None, Some(least)) if model.cut().is_some() => scores.at_least(least, classes),
            (None, _) => scores.labels(classes),
        }
        if let Some(least) = self.threshold {
            let passes = |&&class: &&usize| scores.score(class) >= least;
            classes.truncate(classes.iter().take_while(passes).count());
        }
    }
}

impl Model {
    /// Refuses a model whose scores are not probabilities. `need` starts the message.
    pub fn check_probabilities(&self, need: &str) -> Result<()> {
        if self.is_numeric() {
            return Err(Error::Options(format!("{need}, and this model predicts a number")));
        }
        if !self.method().gives_probabilities() {
            return Err(Error::Options(format!(
                "{need}, and the scores of `{}` are not. Train with --method tuned",
                self.method()
            )));
        }
        Ok(())
    }

    /// Refuses a threshold that is not a probability, or scores that are not.
    pub fn check_threshold(&self, threshold: f64) -> Result<()> {
        self.check_probabilities("a threshold is a probability")?;
        if !(0.0..=1.0).contains(&threshold) {
            return Err(Error::Options(format!(
                "a threshold is from 0 to 1, and {threshold} is not"
            )));
        }
        Ok(())
    }
}
