//! One record's result.

use std::cell::Cell;

use crate::learn::held_out::{Link, log_odds, sigmoid};
use crate::math::{exp, sum_exp};
use crate::model::Model;
use crate::simd::SimdLevel;

#[derive(Clone, Copy)]
pub(super) enum Values<'a> {
    /// Their softmax is the probabilities.
    Logits(&'a [f32]),
    Raw(&'a [f64]),
}

/// A record's score for every class. A class is a position in [`Model::labels`](crate::Model::labels).
pub struct Scores<'a> {
    model: &'a Model,
    values: Values<'a>,
    best: usize,
    known: bool,
    /// The softmax's denominator, once it has been needed.
    total: Cell<Option<f32>>,
}

impl<'a> Scores<'a> {
    #[inline]
    pub(super) fn new(model: &'a Model, values: Values<'a>, best: usize, known: bool) -> Self {
        Self { model, values, best, known, total: Cell::new(None) }
    }

    /// The best class. Ties go to the larger class, and then to the first name.
    #[inline]
    pub fn best(&self) -> usize {
        self.best
    }

    /// The name of the best class.
    pub fn label(&self) -> &'a str {
        &self.model.labels()[self.best].name
    }

    /// Whether the model knew any of the record's features. If not, the scores are the prior.
    #[inline]
    pub fn is_known(&self) -> bool {
        self.known
    }

    /// A class's probability or, under the paper's rules, its raw score.
    #[inline]
    pub fn score(&self, class: usize) -> f64 {
        match (self.values, self.model.link()) {
            (Values::Raw(scores), _) => scores[class],
            (Values::Logits(logits), Link::Softmax) => self.softmax(logits, class),
            (Values::Logits(_), _) if !self.known => {
                self.model.labels()[class].weight() / self.model.weight()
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

    #[inline]
    fn softmax(&self, logits: &[f32], class: usize) -> f64 {
        let top = logits[self.best];
        let total = self.total.get().unwrap_or_else(
            || fearless_simd::dispatch!(SimdLevel::current().level, _ => sum_exp(logits, top)),
        );
        self.total.set(Some(total));
        (exp(logits[class] - top) / total).into()
    }

    /// Fills `classes` with the record's labels: the best and, for a multi-label model, the others
    /// that reach its [cut](Model::cut), the best first.
    pub fn labels(&self, classes: &mut Vec<usize>) {
        match self.model.cut().filter(|_| self.known) {
            Some(cut) => self.at_least(cut, classes),
            None => classes.clear(),
        }
        if classes.is_empty() {
            classes.push(self.best);
        }
    }

    /// Fills `classes` with those that have at least this score, the best first.
    pub fn at_least(&self, least: f64, classes: &mut Vec<usize>) {
        // Few reach it, and scores fall with rank, so only the first few are worked out.
        for k in [4, 16, usize::MAX] {
            self.top(k, classes);
            classes.truncate(classes.partition_point(|&class| self.score(class) >= least));
            if classes.len() < k {
                return;
            }
        }
    }

    /// Fills `classes` with the `k` best, the best first.
    pub fn top(&self, k: usize, classes: &mut Vec<usize>) {
        classes.clear();
        match self.values {
            _ if k <= 1 => classes.extend((k == 1).then_some(self.best)),
            Values::Logits(logits) => rank(&logits[..self.model.labels().len()], k, classes),
            Values::Raw(scores) => rank(scores, k, classes),
        }
    }
}

fn rank<T: Copy + PartialOrd + Into<f64>>(values: &[T], k: usize, classes: &mut Vec<usize>) {
    // Inserting in order is quickest while few are wanted, since most classes fail one test.
    if k > 16 {
        classes.extend(0..values.len());
        classes.sort_by(|&a, &b| values[b].into().total_cmp(&values[a].into()));
        return classes.truncate(k);
    }
    for (class, &value) in values.iter().enumerate() {
        if classes.len() < k || value > values[classes[k - 1]] {
            classes.truncate(k - 1);
            let place = classes.iter().take_while(|&&better| values[better] >= value).count();
            classes.insert(place, class);
        }
    }
}
