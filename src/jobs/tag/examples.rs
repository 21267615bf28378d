//! A few records from each step of each score, for the report.
//!
//! Each step keeps the records with the least hashes. So the least of any range of steps are a
//! uniform sample of that range's distinct texts, whatever the order in which they were read.

use rustc_hash::FxHashMap;

use super::scale::Scale;
use crate::jobs::reservoir::Reservoir;
use crate::model::{Prediction, Score, Tagger};

/// As many as a band of the report shows.
pub const PER_BAND: usize = 3;
const EXCERPT_CHARACTERS: usize = 400;

/// Which of a model's scores a record is an example of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Series {
    /// Of a model with two labels, each has its own. Otherwise the class is 0.
    Best(usize),
    Tracked(usize),
}

#[derive(Clone, Debug)]
pub struct Example {
    pub label: Option<String>,
    pub score: Score,
    pub excerpt: String,
}

#[derive(Clone, Default)]
pub struct Examples(FxHashMap<(Series, u32), Reservoir<Example>>);

fn excerpt<'a>(text: impl Iterator<Item = &'a str>) -> String {
    let mut characters = text.flat_map(str::chars).skip_while(|c| c.is_whitespace());
    let mut excerpt: String = characters.by_ref().take(EXCERPT_CHARACTERS).collect();
    excerpt.extend(characters.next().map(|_| '…'));
    excerpt
}

impl Examples {
    /// `text` gives the pieces of the text that was scored, and `hash` is that of its record or span.
    pub fn offer<'a, T: Iterator<Item = &'a str>>(
        &mut self,
        (tagger, scale): (&Tagger, Scale),
        prediction: Prediction,
        hash: u64,
        text: impl Fn() -> T,
    ) {
        let is_pair = tagger.model.labels().len() == 2;
        let best =
            prediction.answer().map(|it| (Series::Best(if is_pair { it.0 } else { 0 }), it.1));
        let tracked = |place| Some((Series::Tracked(place), prediction.tracked_score(place)?));
        for (series, score) in best.into_iter().chain(tagger.counted().filter_map(tracked)) {
            let kept = self.0.entry((series, scale.rank(scale.step(score))));
            kept.or_insert_with(|| Reservoir::new(PER_BAND)).offer(hash, || {
                let class = prediction.class().filter(|_| !tagger.model.is_numeric());
                let label = class.map(|class| tagger.label(class).into());
                Example { label, score, excerpt: excerpt(text()) }
            });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, other: Self) {
        for (step, more) in other.0 {
            let kept = self.0.entry(step).or_insert_with(|| Reservoir::new(PER_BAND));
            more.into_items().for_each(|(hash, example)| kept.offer(hash, || example));
        }
    }

    /// Those of the series that `is_wanted` picks, each with its series and hash, in no order.
    pub fn of(
        &self,
        is_wanted: impl Fn(Series) -> bool,
    ) -> impl Iterator<Item = (Series, u64, Example)> {
        let wanted = self.0.iter().filter(move |((series, _), _)| is_wanted(*series));
        wanted.flat_map(|(&(series, _), kept)| {
            kept.clone().into_items().map(move |(hash, example)| (series, hash, example))
        })
    }
}
