//! What `tag` asks of each model, and the answers for a batch in flat arrays.

use super::link::sigmoid;
use super::{Model, Scores};
use crate::vector::slices::Lists;

/// Which classes are listed in order of their scores.
#[derive(Clone, Copy, PartialEq)]
pub enum Ranking {
    None,
    /// This many.
    Top(usize),
    /// Those with at least this score, and the best one in any case.
    AtLeast(f64),
}

/// A model under the name that it tags records with, and which scores are wanted besides the best.
pub struct Tagger<'m> {
    pub name: &'m str,
    pub model: &'m Model,
    /// Classes whose scores are worked out. The first `shown` of them are also written.
    pub tracked: Vec<usize>,
    pub shown: usize,
    pub ranking: Ranking,
    /// Whether log-odds are written in place of probabilities.
    pub logits: bool,
    /// Whether each line or paragraph is labelled too.
    pub has_spans: bool,
    /// Whether a rule compares log-odds.
    pub compares_log_odds: bool,
}

impl<'m> Tagger<'m> {
    /// The summary counts tracked scores only if there are this few, as each costs a lookup.
    const MOST_COUNTED: usize = 16;

    pub fn new(name: &'m str, model: &'m Model) -> Self {
        Self {
            name,
            model,
            tracked: Vec::new(),
            shown: 0,
            ranking: Ranking::None,
            logits: false,
            has_spans: false,
            compares_log_odds: false,
        }
    }

    /// The place of a class in `tracked`, where it is added if need be.
    pub fn track(&mut self, class: usize) -> usize {
        self.tracked.iter().position(|&tracked| tracked == class).unwrap_or_else(|| {
            self.tracked.push(class);
            self.tracked.len() - 1
        })
    }

    pub fn label(&self, class: usize) -> &'m str {
        &self.model.labels()[class].name
    }

    /// The names of the labels whose scores are written.
    pub fn shown_labels(&self) -> impl Iterator<Item = &str> {
        self.tracked[..self.shown].iter().map(|&class| self.label(class))
    }

    /// How many of the best labels are written, if `-k` asks for a list.
    pub fn top(&self) -> Option<usize> {
        if let Ranking::Top(k) = self.ranking { Some(k) } else { None }
    }

    /// The places in `tracked` whose scores the summary counts.
    pub fn counted(&self) -> std::ops::Range<usize> {
        let len = self.tracked.len();
        (if len <= Self::MOST_COUNTED { 0 } else { self.shown })..len
    }
}

/// One score on both of its scales.
#[derive(Clone, Copy, Debug)]
pub struct Score {
    /// A probability, a raw score or a numeric model's number.
    pub plain: f64,
    /// Zero if nothing needs it.
    pub log_odds: f64,
}

impl Score {
    pub fn from_log_odds(log_odds: f64) -> Self {
        Self { plain: sigmoid(log_odds), log_odds }
    }

    #[inline]
    pub fn on_scale(self, log_odds: bool) -> f64 {
        if log_odds { self.log_odds } else { self.plain }
    }
}

/// What one model says of one record or span.
#[derive(Clone, Copy)]
pub struct Prediction<'a> {
    results: &'a BatchResults,
    index: usize,
    best: &'a Best,
}

impl<'a> Prediction<'a> {
    /// Whether the model knew any of its features.
    #[inline]
    pub fn is_known(self) -> bool {
        self.best.is_known
    }

    /// Its label and that label's score, if it gets one. A number counts as a label's score.
    #[inline]
    pub fn answer(self) -> Option<(usize, Score)> {
        Some((self.best.class? as usize, self.best.score))
    }

    #[inline]
    pub fn class(self) -> Option<usize> {
        self.answer().map(|(class, _)| class)
    }

    /// The score of its label, or its number, as it is written.
    #[inline]
    pub fn score(self) -> Option<f64> {
        self.answer().map(|(_, score)| score.on_scale(self.results.logits))
    }

    /// The score of a tracked class. With no evidence there is none.
    #[inline]
    pub fn tracked_score(self, place: usize) -> Option<Score> {
        let BatchResults { tracked, stride, .. } = self.results;
        (self.best.is_known || self.best.class.is_some())
            .then(|| tracked[self.index * stride + place])
    }

    /// The same as it is written.
    #[inline]
    pub fn tracked(self, place: usize) -> Option<f64> {
        self.tracked_score(place).map(|score| score.on_scale(self.results.logits))
    }

    /// The scores of all tracked classes, as they are written.
    #[inline]
    pub fn all_tracked(self) -> impl ExactSizeIterator<Item = Option<f64>> {
        (0..self.results.stride).map(move |place| self.tracked(place))
    }

    /// The classes of the tagger's ranking with their written scores, the best first.
    #[inline]
    pub fn ranked(self) -> &'a [(usize, f64)] {
        let ranked = &self.results.ranked;
        if ranked.len() == 0 { &[] } else { ranked.get(self.index) }
    }
}

#[derive(Clone, Copy)]
struct Best {
    class: Option<u32>,
    is_known: bool,
    score: Score,
}

/// What one model says of a batch.
pub struct BatchResults {
    best: Vec<Best>,
    tracked: Vec<Score>,
    stride: usize,
    /// Has no lists if the tagger has no ranking.
    ranked: Lists<(usize, f64)>,
    classes: Vec<usize>,
    logits: bool,
    /// Whether the best score needs log-odds, and from which place on the tracked ones do.
    log_odds: (bool, usize),
}

impl BatchResults {
    /// `is_counted` says whether the results go into a summary, which needs their log-odds.
    pub fn new(tagger: &Tagger, is_counted: bool) -> Self {
        let is_probability =
            tagger.model.method().gives_probabilities() && !tagger.model.is_numeric();
        let log_odds = match is_counted && is_probability {
            _ if tagger.logits || tagger.compares_log_odds => (true, 0),
            true => (true, tagger.counted().start),
            false => (false, usize::MAX),
        };
        Self {
            best: Vec::new(),
            tracked: Vec::new(),
            stride: tagger.tracked.len(),
            ranked: Lists::default(),
            classes: Vec::new(),
            logits: tagger.logits,
            log_odds,
        }
    }

    #[inline]
    pub fn of(&self, index: usize) -> Prediction<'_> {
        Prediction { results: self, index, best: &self.best[index] }
    }

    pub fn clear(&mut self) {
        self.best.clear();
        self.tracked.clear();
        self.ranked.clear();
    }

    /// Adds the next record's result.
    #[inline]
    pub fn push(&mut self, tagger: &Tagger, scores: &Scores) {
        let score = |class, with_log_odds: bool| Score {
            plain: scores.score(class),
            log_odds: if with_log_odds { scores.log_odds(class) } else { 0.0 },
        };
        let (best_needs, first_needed) = self.log_odds;
        self.best.push(Best {
            class: scores.answer().map(|class| class as u32),
            is_known: scores.is_known(),
            score: match scores.value() {
                Some(plain) => Score { plain, log_odds: 0.0 },
                None => score(scores.best(), best_needs),
            },
        });
        let tracked = tagger.tracked.iter().enumerate();
        self.tracked.extend(tracked.map(|(place, &class)| score(class, place >= first_needed)));
        if tagger.ranking != Ranking::None {
            self.push_ranked(tagger.ranking, scores);
        }
    }

    fn push_ranked(&mut self, ranking: Ranking, scores: &Scores) {
        let classes = &mut self.classes;
        match ranking {
            Ranking::Top(k) if scores.has_scores() => scores.top(k, classes),
            Ranking::AtLeast(least) if scores.has_scores() => {
                scores.at_least(least, classes);
                if classes.is_empty() {
                    classes.push(scores.best());
                }
            }
            _ => classes.clear(),
        }
        let written =
            |class| if self.logits { scores.log_odds(class) } else { scores.score(class) };
        self.ranked.items.extend(classes.iter().map(|&class| (class, written(class))));
        self.ranked.close();
    }

    /// Adds a copy of a result of the same tagger.
    #[inline]
    pub fn push_copy(&mut self, from: Prediction) {
        self.best.push(*from.best);
        self.tracked.extend(&from.results.tracked[from.index * self.stride..][..self.stride]);
        if from.results.ranked.len() > 0 {
            self.ranked.push(from.ranked());
        }
    }
}
