//! Integer tallies of a model's answers. They add up in any order, and ratios are taken last.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::curve::CurveMeter;
use super::worst::{Worst, excerpt};
use crate::input::labels::plain_number;
use crate::record::{Batch, NO_LABEL};
use crate::{Error, MAX_LABELS, Model, Result, Scores};

/// Equal-width bins of the best label's probability. Calibration and coverage each join them.
pub(super) const BINS: usize = 60;
/// Probabilities are summed in fixed point, with this as one.
pub(super) const UNIT: f64 = (1u64 << 32) as f64;
/// A true label's place is tallied down to this one.
pub(super) const PLACES: usize = 5;
const MISTAKES: usize = 25;

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub truths: u64,
    pub predictions: u64,
    pub hits: u64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Bin {
    pub records: u64,
    pub hits: u64,
    pub confidence: u128,
}

impl Bin {
    pub fn plus(self, other: &Self) -> Self {
        Self {
            records: self.records + other.records,
            hits: self.hits + other.hits,
            confidence: self.confidence + other.confidence,
        }
    }
}

/// The start of the text, the true labels and the predicted class.
pub(super) type Mistake = (String, Vec<String>, usize);

/// Records give `1.0` as `1`, and a model from elsewhere may have the longer name.
pub(super) fn classes_by_name(model: &Model) -> FxHashMap<Cow<'_, str>, usize> {
    let names = || model.labels().iter().map(|label| &label.name[..]);
    names().map(plain_number).zip(0..).chain(names().map(Cow::from).zip(0..)).collect()
}

/// One thread's tallies.
pub struct Meter<'m> {
    pub(super) model: &'m Model,
    /// The model's labels, and after them any others that the records have.
    pub(super) names: Vec<String>,
    classes: FxHashMap<Cow<'m, str>, usize>,
    pub(super) tallies: Vec<Tally>,
    pub(super) bins: [Bin; BINS],
    /// By place: records whose best-placed true label is there.
    pub(super) places: [u64; PLACES],
    /// By true and predicted class, where the prediction was wrong.
    pub(super) confusions: FxHashMap<(usize, usize), u64>,
    pub(super) mistakes: Worst<Mistake>,
    pub(super) curves: CurveMeter,
    pub unknown: u64,
    truths: Vec<usize>,
    ranked: Vec<usize>,
}

impl<'m> Meter<'m> {
    pub fn new(model: &'m Model) -> Self {
        let names: Vec<_> = model.labels().iter().map(|label| label.name.clone()).collect();
        let curves = if model.method().gives_probabilities() { names.len() } else { 0 };
        Self {
            model,
            classes: classes_by_name(model),
            tallies: vec![Tally::default(); names.len()],
            names,
            bins: [Bin::default(); BINS],
            places: [0; PLACES],
            confusions: FxHashMap::default(),
            mistakes: Worst::new(MISTAKES),
            curves: CurveMeter::new(curves),
            unknown: 0,
            truths: Vec::new(),
            ranked: Vec::new(),
        }
    }

    fn class(&mut self, name: &str) -> usize {
        self.classes.get(name).copied().unwrap_or_else(|| {
            self.classes.insert(name.to_owned().into(), self.names.len());
            self.names.push(name.to_owned());
            self.tallies.push(Tally::default());
            self.names.len() - 1
        })
    }

    /// Tallies a record, unless it is blank or bad. A negative example has no true class.
    pub fn add(&mut self, batch: &Batch, record: usize, scores: &Scores) {
        self.truths.clear();
        for name in batch.labels(record).filter(|&name| name != NO_LABEL) {
            let class = self.class(name);
            self.truths.push(class);
        }
        if batch.labels(record).next().is_none() || batch.is_bad(record) {
            return;
        }
        self.truths.sort_unstable();
        self.truths.dedup();
        self.truths.iter().for_each(|&class| self.tallies[class].truths += 1);
        scores.labels(&mut self.ranked);
        for &class in &self.ranked {
            self.tallies[class].predictions += 1;
            self.tallies[class].hits += u64::from(self.truths.contains(&class));
        }
        self.unknown += u64::from(!scores.is_known());
        if scores.has_scores() {
            self.curves.add(scores, &self.truths);
        }
        if scores.answer().is_none() {
            // No label is given with no confidence, and is right only for a negative example.
            self.bins[0].records += 1;
            self.places[0] += u64::from(self.truths.is_empty());
            return;
        }

        let (is_hit, score) = (self.truths.contains(&scores.best()), scores.score(scores.best()));
        let confidence = score.min(1.0);
        let bin = &mut self.bins[((confidence * BINS as f64) as usize).min(BINS - 1)];
        *bin = bin.plus(&Bin {
            records: 1,
            hits: is_hit.into(),
            confidence: ((confidence * UNIT) as u64).into(),
        });
        if is_hit {
            self.places[0] += 1;
            return;
        }
        scores.top(PLACES, &mut self.ranked);
        self.ranked
            .iter()
            .position(|class| self.truths.contains(class))
            .inspect(|&place| self.places[place] += 1);
        self.truths
            .iter()
            .for_each(|&truth| *self.confusions.entry((truth, scores.best())).or_default() += 1);
        self.mistakes.offer(score, || {
            let labels = batch.labels(record).map(str::to_owned).collect();
            (excerpt(batch.text_of(record)), labels, scores.best())
        });
    }

    /// Refuses input whose labels would make the tallies grow without end.
    pub fn check_limits(&self) -> Result<()> {
        if self.names.len() - self.model.labels().len() > MAX_LABELS {
            return Err(Error::Data(format!(
                "the input has more than {MAX_LABELS} labels that the model lacks"
            )));
        }
        Ok(())
    }

    pub fn plus(mut self, other: Self) -> Self {
        let classes: Vec<usize> = other.names.iter().map(|name| self.class(name)).collect();
        for (&class, more) in classes.iter().zip(other.tallies) {
            self.tallies[class].truths += more.truths;
            self.tallies[class].predictions += more.predictions;
            self.tallies[class].hits += more.hits;
        }
        for ((truth, predicted), count) in other.confusions {
            *self.confusions.entry((classes[truth], predicted)).or_default() += count;
        }
        self.bins.iter_mut().zip(&other.bins).for_each(|(bin, more)| *bin = bin.plus(more));
        self.places.iter_mut().zip(other.places).for_each(|(count, more)| *count += more);
        self.mistakes.add(other.mistakes);
        self.curves.add_meter(other.curves);
        self.unknown += other.unknown;
        self
    }
}
