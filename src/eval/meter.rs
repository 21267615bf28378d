//! Integer tallies of a model's answers. They add up in any order, and ratios are taken last.

use rustc_hash::FxHashMap;

use super::metrics::{LabelMetrics, Metrics};
use crate::{Error, MAX_LABELS, Model, Result, Scores};

/// Equal-width bins of the best label's probability.
const BINS: usize = 15;
/// Probabilities are summed in fixed point, with this as one.
const UNIT: f64 = (1u64 << 32) as f64;

#[derive(Clone, Copy, Default)]
struct Tally {
    truths: u64,
    predictions: u64,
    hits: u64,
}

#[derive(Clone, Copy, Default)]
struct Bin {
    records: u64,
    hits: u64,
    confidence: u128,
}

/// One thread's tallies.
pub struct Meter<'m> {
    model: &'m Model,
    /// The model's labels, and after them any others that the records have.
    classes: FxHashMap<String, usize>,
    tallies: Vec<Tally>,
    bins: [Bin; BINS],
    truths: Vec<usize>,
    pub unknown: u64,
}

impl<'m> Meter<'m> {
    pub fn new(model: &'m Model) -> Self {
        Self {
            model,
            classes: model.labels().iter().map(|label| label.name.clone()).zip(0..).collect(),
            tallies: vec![Tally::default(); model.labels().len()],
            bins: [Bin::default(); BINS],
            truths: Vec::new(),
            unknown: 0,
        }
    }

    fn class(&mut self, name: &str) -> usize {
        self.classes.get(name).copied().unwrap_or_else(|| {
            self.classes.insert(name.to_owned(), self.tallies.len());
            self.tallies.push(Tally::default());
            self.tallies.len() - 1
        })
    }

    /// Tallies a record, unless it has no label.
    pub fn add<'a>(&mut self, labels: impl Iterator<Item = &'a str>, scores: &Scores) {
        self.truths.clear();
        for name in labels {
            let class = self.class(name);
            self.truths.push(class);
        }
        if self.truths.is_empty() {
            return;
        }
        self.truths.sort_unstable();
        self.truths.dedup();
        self.truths.iter().for_each(|&class| self.tallies[class].truths += 1);
        let hit = u64::from(self.truths.contains(&scores.best()));
        self.tallies[scores.best()].predictions += 1;
        self.tallies[scores.best()].hits += hit;
        self.unknown += u64::from(!scores.is_known());

        let confidence = scores.score(scores.best()).min(1.0);
        let bin = &mut self.bins[((confidence * BINS as f64) as usize).min(BINS - 1)];
        bin.records += 1;
        bin.hits += hit;
        bin.confidence += u128::from((confidence * UNIT) as u64);
    }

    /// Refuses input whose labels would make the tallies grow without end.
    pub fn check_limits(&self) -> Result<()> {
        if self.tallies.len() - self.model.labels().len() > MAX_LABELS {
            return Err(Error::Data(format!(
                "the input has more than {MAX_LABELS} labels that the model lacks"
            )));
        }
        Ok(())
    }

    pub fn plus(mut self, other: Self) -> Self {
        for (name, &class) in &other.classes {
            let (own, more) = (self.class(name), other.tallies[class]);
            self.tallies[own].truths += more.truths;
            self.tallies[own].predictions += more.predictions;
            self.tallies[own].hits += more.hits;
        }
        for (bin, more) in self.bins.iter_mut().zip(other.bins) {
            bin.records += more.records;
            bin.hits += more.hits;
            bin.confidence += more.confidence;
        }
        self.unknown += other.unknown;
        self
    }

    pub fn metrics(&self) -> Metrics {
        let ratio = |part: u64, whole: u64| (whole > 0).then(|| part as f64 / whole as f64);
        let label = |(name, &class): (&String, &usize)| {
            let Tally { truths, predictions, hits } = self.tallies[class];
            let metrics = LabelMetrics {
                records: truths,
                precision: ratio(hits, predictions),
                recall: ratio(hits, truths),
                f1: ratio(2 * hits, truths + predictions),
            };
            (name.clone(), metrics)
        };
        let labels: std::collections::BTreeMap<_, _> = self.classes.iter().map(label).collect();
        let f1s: Vec<f64> = labels.values().filter_map(|label| label.f1).collect();
        let records = self.bins.iter().map(|bin| bin.records).sum();
        let gap = |bin: &Bin| (bin.confidence as f64 / UNIT - bin.hits as f64).abs();
        let ece = self.bins.iter().map(gap).sum::<f64>() / records as f64;
        Metrics {
            records,
            accuracy: self.bins.iter().map(|bin| bin.hits).sum::<u64>() as f64 / records as f64,
            macro_f1: f1s.iter().sum::<f64>() / f1s.len() as f64,
            ece: self.model.method().gives_probabilities().then_some(ece),
            new_label_records: self.tallies[self.model.labels().len()..]
                .iter()
                .map(|tally| tally.truths)
                .sum(),
            labels,
        }
    }
}
