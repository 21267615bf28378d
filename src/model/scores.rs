//! One record's result.

use std::cell::Cell;

use fearless_simd::{dispatch, f32x8, prelude::*};

use crate::model::Classes;
use crate::model::link::{Link, log_odds, sigmoid};
use crate::vector::math::{exp, ln, sum_exp};
use crate::vector::simd::{SimdLevel, set_bits};

#[derive(Clone, Copy)]
pub(super) enum Values<'a> {
    /// Their softmax is the probabilities.
    Logits(&'a [f32]),
    Raw(&'a [f64]),
}

/// A record's score for every class. A class is a position in [`Model::labels`](crate::Model::labels).
pub struct Scores<'a> {
    classes: &'a Classes,
    link: &'a Link,
    values: Values<'a>,
    best: usize,
    known: bool,
    /// The softmax's denominator, once it has been needed.
    total: Cell<Option<f32>>,
}

impl<'a> Scores<'a> {
    /// Stands for infinite log-odds, which a model with one label would give.
    pub const MAX_LOG_ODDS: f64 = 1e6;

    #[inline]
    pub(super) fn new(classes: &'a Classes, values: Values<'a>, best: usize, known: bool) -> Self {
        Self { classes, link: &classes.link, values, best, known, total: Cell::new(None) }
    }

    /// For logits that have another link than the model's own.
    #[inline]
    pub(super) fn with_link(self, link: &'a Link) -> Self {
        Self { link, ..self }
    }

    /// The logits, padded with some that cannot win, if the scores are probabilities.
    #[inline]
    pub(super) fn logits(&self) -> Option<&'a [f32]> {
        if let Values::Logits(logits) = self.values { Some(logits) } else { None }
    }

    /// A class's logit, less their mean where only differences matter.
    pub(super) fn centred(&self, class: usize) -> Option<f64> {
        let logits = self.logits()?;
        Some(if self.link.is_relative() {
            self.classes.centred(logits, class)
        } else {
            logits[class].into()
        })
    }

    /// The class that the record is labelled with, which is the [best](Self::best) one.
    ///
    /// There is none if the model knows nothing in the record, except under the SBFC rules and
    /// `baseline`. Nor is there if the model learned from records without labels, and no label
    /// reaches its [cut](crate::Model::cut).
    #[inline]
    pub fn answer(&self) -> Option<usize> {
        let has_label = match (self.values, *self.link) {
            (_, Link::PerLabel { allows_none: true, .. }) if self.known => {
                self.classes.cut().is_some_and(|cut| self.score(self.best()) >= cut)
            }
            _ => self.has_scores() && self.best < self.classes.named(),
        };
        has_label.then(|| self.best())
    }

    /// The class with the highest score, even if the record gets no label. Ties go to the larger
    /// class, and then to the first name.
    #[inline]
    pub fn best(&self) -> usize {
        if self.best < self.classes.named() { self.best } else { self.best_named() }
    }

    /// The class with the highest score, which can be that of negative examples.
    #[inline]
    pub(super) fn winner(&self) -> usize {
        self.best
    }

    /// The runner-up, where the class of negative examples has won.
    #[inline(never)]
    fn best_named(&self) -> usize {
        let value = |&class: &usize| match self.values {
            Values::Logits(logits) => logits[class].into(),
            Values::Raw(scores) => scores[class],
        };
        (0..self.classes.named()).rev().max_by(|a, b| value(a).total_cmp(&value(b))).unwrap_or(0)
    }

    /// The name of the [answer](Self::answer). It is empty if the record gets no label.
    pub fn label(&self) -> &'a str {
        self.answer().map_or("", |class| &self.classes.labels[class].name)
    }

    /// Whether the model knew any of the record's features. If not, the scores are the prior.
    #[inline]
    pub fn is_known(&self) -> bool {
        self.known
    }

    /// A numeric model's number, and `None` from any other model. If the record
    /// [is not known](Self::is_known), it is the mean of the training targets.
    #[inline]
    pub fn value(&self) -> Option<f64> {
        self.classes.target.map(|target| target.value(self.score(super::Target::HIGH)))
    }

    /// Whether the scores say something of the record, and are not just the prior.
    #[inline]
    pub fn has_scores(&self) -> bool {
        self.known || matches!(self.values, Values::Raw(_))
    }

    /// A class's probability or, under the paper's rules, its raw score.
    #[inline]
    pub fn score(&self, class: usize) -> f64 {
        match (self.values, *self.link) {
            (Values::Raw(scores), _) => scores[class],
            (Values::Logits(logits), Link::Softmax) => self.softmax(logits, class),
            (Values::Logits(_), _) if !self.known => {
                self.classes.labels[class].weight() / self.classes.weight
            }
            (Values::Logits(logits), Link::PerLabel { relative, slope, offset, .. }) => {
                let evidence = if relative {
                    log_odds(self.softmax(logits, class))
                } else {
                    logits[class].into()
                };
                sigmoid(f64::from(slope) * evidence + f64::from(offset))
            }
        }
    }

    /// The natural logarithm of a class's odds, `ln(p / (1 - p))`.
    ///
    /// It is worked out from the logits, so it keeps apart records whose probabilities round to 0
    /// or to 1. Under the SBFC rules, `p` is the class's share of the raw scores.
    #[inline]
    pub fn log_odds(&self, class: usize) -> f64 {
        const LIMIT: f64 = Scores::MAX_LOG_ODDS;
        let exact = match (self.values, *self.link) {
            (Values::Logits(logits), Link::Softmax) => self.softmax_log_odds(logits, class),
            (Values::Logits(logits), Link::PerLabel { relative, slope, offset, .. })
                if self.known =>
            {
                let evidence = if relative {
                    self.softmax_log_odds(logits, class)
                } else {
                    logits[class].into()
                };
                f64::from(slope) * evidence.clamp(-LIMIT, LIMIT) + f64::from(offset)
            }
            (Values::Logits(_), _) => log_odds(self.score(class)),
            (Values::Raw(scores), _) => {
                log_odds(scores[class] / scores.iter().sum::<f64>().max(f64::MIN_POSITIVE))
            }
        };
        exact.clamp(-LIMIT, LIMIT)
    }

    /// A class's logit, less the log-sum-exp of all the others.
    #[inline]
    fn softmax_log_odds(&self, logits: &[f32], class: usize) -> f64 {
        let (own, best) = (logits[class], logits[self.best]);
        let (shift, others) = match self.classes.labels.len() {
            1 => return f64::INFINITY,
            2 => return f64::from(own) - f64::from(logits[1 - class]),
            // Unless the class has nearly all of the total, taking it away loses few digits.
            _ if class != self.best || self.total(logits) > 1.125 => {
                (best, self.total(logits) - exp(own - best))
            }
            _ => {
                let (before, after) = (&logits[..class], &logits[class + 1..]);
                let rest = |shift| sum_exp(before, shift) + sum_exp(after, shift);
                match rest(best) {
                    sum @ 1e-20.. => (best, sum),
                    // Near the floor of `exp`, the sum has to be taken relative to the runner-up.
                    _ => {
                        let second = before.iter().chain(after).copied().fold(f32::MIN, f32::max);
                        (second, rest(second))
                    }
                }
            }
        };
        f64::from(own) - f64::from(shift) - f64::from(ln(others))
    }

    #[inline]
    fn softmax(&self, logits: &[f32], class: usize) -> f64 {
        (exp(logits[class] - logits[self.best]) / self.total(logits)).into()
    }

    /// The softmax's denominator, when the best class's odds are 1.
    #[inline]
    fn total(&self, logits: &[f32]) -> f32 {
        let total = self.total.get().unwrap_or_else(|| sum_exp(logits, logits[self.best]));
        self.total.set(Some(total));
        total
    }

    /// A logit that every class with at least this probability reaches.
    fn least_logit(&self, logits: &[f32], least: f64) -> f32 {
        /// For rounding, and for the limits that keep log-odds finite.
        const SLACK: f32 = 0.01;
        let (least, mut log_share) = (least.clamp(1e-30, 0.999) as f32, None);
        if let Link::PerLabel { relative, slope, offset, .. } = *self.link {
            let evidence = (ln(least / (1.0 - least)) - offset) / slope;
            if !relative {
                return evidence - SLACK;
            }
            log_share = Some(-ln(1.0 + exp(-evidence.max(-80.0))));
        }
        match log_share.unwrap_or_else(|| ln(least)) {
            ..-60.0 => f32::MIN,
            log_share => logits[self.best] + ln(self.total(logits)) + log_share - SLACK,
        }
    }

    /// Fills `classes` with the record's labels: its answer and, for a multi-label model, the others
    /// that reach its [cut](crate::Model::cut), the best first.
    pub fn labels(&self, classes: &mut Vec<usize>) {
        match self.classes.cut().filter(|_| self.known) {
            Some(cut) => self.at_least(cut, classes),
            None => classes.clear(),
        }
        if classes.is_empty() {
            classes.extend(self.answer());
        }
    }

    /// Fills `classes` with those that have at least this score, the best first.
    pub fn at_least(&self, least: f64, classes: &mut Vec<usize>) {
        match self.values {
            Values::Logits(logits) if self.known && least > 1e-20 => {
                let floor = self.least_logit(logits, least);
                let logits = &logits[..self.classes.named()];
                classes.clear();
                dispatch!(SimdLevel::current().level, simd => find_at_least(simd, logits, floor, classes));
                classes.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));
            }
            _ => self.top(usize::MAX, classes),
        }
        while classes.pop_if(|class| self.score(*class) < least).is_some() {}
    }

    /// Fills `classes` with the `k` best, the best first.
    pub fn top(&self, k: usize, classes: &mut Vec<usize>) {
        classes.clear();
        match self.values {
            _ if k <= 1 => classes.extend((k == 1).then(|| self.best())),
            Values::Logits(logits) => rank(&logits[..self.classes.named()], k, classes),
            Values::Raw(scores) => rank(&scores[..self.classes.named()], k, classes),
        }
    }
}

/// Appends the positions of the values that reach `floor`, which few do.
#[inline(always)]
fn find_at_least<S: Simd>(simd: S, values: &[f32], floor: f32, found: &mut Vec<usize>) {
    for (run, values) in values.chunks(64).enumerate() {
        let ((vectors, rest), mut bits) = (values.as_chunks::<8>(), 0);
        for (at, vector) in vectors.iter().enumerate() {
            bits |= f32x8::from_slice(simd, vector).simd_ge(floor).to_bitmask() << (8 * at);
        }
        for (&value, at) in rest.iter().zip(8 * vectors.len()..) {
            bits |= u64::from(value >= floor) << at;
        }
        found.extend(set_bits(bits).map(|at| 64 * run + at));
    }
}

fn rank<T: Copy + PartialOrd + Into<f64>>(values: &[T], k: usize, classes: &mut Vec<usize>) {
    // Inserting in order is quickest while few are wanted, since most classes fail one test.
    if k > 16 {
        classes.extend(0..values.len());
        classes.sort_by(|&a, &b| values[b].into().total_cmp(&values[a].into()));
        return classes.truncate(k);
    }
    for (run, first) in values.chunks(16).zip((0..).step_by(16)) {
        if let Some(&last) = classes.get(k - 1)
            && !run.iter().fold(false, |any, &value| any | (value > values[last]))
        {
            continue;
        }
        for (&value, class) in run.iter().zip(first..) {
            if classes.len() < k || value > values[classes[k - 1]] {
                classes.truncate(k - 1);
                let place = classes.iter().take_while(|&&better| values[better] >= value).count();
                classes.insert(place, class);
            }
        }
    }
}
