//! How each score is spread over a corpus, with examples: what the report is made from.

use super::examples::{Example, PER_BAND, Series};
use super::scale::Scale;
use super::tally::{Bin, ModelTally};
use crate::model::{Score, Tagger};

/// One score over all the records or spans that have it.
#[derive(Clone, Debug)]
pub struct Distribution {
    pub model: String,
    /// `None` for the best label's score, or for a number.
    pub label: Option<String>,
    pub of_spans: bool,
    pub scale: Scale,
    /// The records or spans that were scored, with those that got no score.
    pub total: u64,
    /// The lowest score of each step that occurred, and how often it did, in rising order.
    pub bins: Vec<(Score, u64)>,
    /// In a random order.
    examples: Vec<Example>,
}

impl Distribution {
    /// The number that scores are ranked and cut by: for probabilities, the log-odds.
    pub fn rank(&self, score: Score) -> f64 {
        score.on_scale(self.scale == Scale::Probability)
    }

    pub fn count(&self, is_wanted: impl Fn(Score) -> bool) -> u64 {
        self.bins.iter().filter(|bin| is_wanted(bin.0)).map(|bin| bin.1).sum()
    }

    /// The start of the step that holds a percentile.
    pub fn percentile(&self, percent: f64) -> Option<f64> {
        let (wanted, mut passed) = (self.count(|_| true) as f64 * percent / 100.0, 0);
        let bin = self.bins.iter().find(|bin| {
            passed += bin.1;
            passed as f64 > wanted
        });
        bin.or(self.bins.last()).map(|bin| self.rank(bin.0))
    }

    /// A few of those whose step's rank is in `band`, the highest first.
    pub fn examples(&self, band: std::ops::Range<f64>) -> Vec<&Example> {
        let is_in =
            |it: &&Example| band.contains(&self.rank(self.scale.floor(self.scale.step(it.score))));
        let mut found: Vec<_> = self.examples.iter().filter(is_in).take(PER_BAND).collect();
        found.sort_by(|a, b| self.rank(b.score).total_cmp(&self.rank(a.score)));
        found
    }

    /// Those of the labels that options name and, besides, of both labels of a model with two, or
    /// else of the best score.
    pub fn all(tagger: &Tagger, tally: &ModelTally, of_spans: bool) -> Vec<Self> {
        let (model, scale) = (tagger.model, Scale::of(tagger.model));
        let [best, tracked] = [&tally.best, &tally.tracked].map(|it| Vec::<Bin>::from(it.clone()));
        let total = best.iter().map(|bin| bin.2).sum::<u64>() + tally.unlabelled;
        let new =
            |class: Option<usize>, bins: Vec<(Score, u64)>, mut examples: Vec<(u64, Example)>| {
                examples.sort_by_key(|(hash, _)| *hash);
                let mut own = Self {
                    model: tagger.name.into(),
                    label: class.map(|class| tagger.label(class).into()),
                    of_spans,
                    scale,
                    total,
                    bins: Vec::new(),
                    examples: examples.into_iter().map(|(_, example)| example).collect(),
                };
                let mut bins = bins;
                bins.sort_by(|a, b| own.rank(a.0).total_cmp(&own.rank(b.0)));
                own.bins = bins;
                own
            };
        let of_tracked = |place: usize| {
            let bins = tracked.iter().filter(|bin| bin.0 as usize == place);
            let examples = tally.examples.of(|series| series == Series::Tracked(place));
            new(
                Some(tagger.tracked[place]),
                bins.map(|bin| (scale.floor(bin.1), bin.2)).collect(),
                examples.map(|(_, hash, example)| (hash, example)).collect(),
            )
        };
        // Of two labels that exclude each other, one's log-odds are minus the other's.
        let of_best = |class: Option<usize>| {
            let is_other = |best: usize| class.is_some_and(|class| class != best);
            let bin = |&(best, step, count): &Bin| {
                let floor = if is_other(best as usize) {
                    scale.mirrored_floor(step)
                } else {
                    scale.floor(step)
                };
                (floor, count)
            };
            let example = |(series, hash, mut example): (Series, u64, Example)| {
                if matches!(series, Series::Best(best) if is_other(best)) {
                    example.score = Score::from_log_odds(-example.score.log_odds);
                }
                (hash, example)
            };
            let examples = tally.examples.of(|series| matches!(series, Series::Best(_)));
            new(class, best.iter().map(bin).collect(), examples.map(example).collect())
        };

        let mut all: Vec<_> = tagger.counted().map(of_tracked).collect();
        let is_pair =
            scale == Scale::Probability && model.labels().len() == 2 && model.cut().is_none();
        if !is_pair {
            all.push(of_best(None));
        } else if all.is_empty() {
            all.extend([0, 1].map(|class| of_best(Some(class))));
        }
        all
    }
}
