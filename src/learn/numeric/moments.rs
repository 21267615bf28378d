//! What the counts say of each feature: how many records have it, and the sum of their targets.

use std::ops::{AddAssign, Sub};

use super::stems::Stems;
use crate::Result;
use crate::learn::Fitting;
use crate::learn::rows::Row;
use crate::learn::selection::Selection;
use crate::learn::tuned::importances;
use crate::model::Target;
use crate::model::counts::{Cell, amount, row_records};

/// Of some records, in a cell's units: their weight, and the part of it that is `high`.
#[derive(Clone, Copy, Default)]
pub struct Moments {
    pub weight: u64,
    high: u64,
}

impl Moments {
    pub fn of(row: &[Cell]) -> Self {
        let high = row.iter().find(|cell| cell.class() == Target::HIGH);
        Self { weight: row_records(row), high: high.map_or(0, |cell| cell.count()) }
    }
}

impl AddAssign for Moments {
    fn add_assign(&mut self, other: Self) {
        self.weight = self.weight.saturating_add(other.weight);
        self.high = self.high.saturating_add(other.high);
    }
}

impl Sub for Moments {
    type Output = Self;

    /// Each row has been rounded by itself, so what is left is kept within its bounds.
    #[inline]
    fn sub(self, other: Self) -> Self {
        let weight = self.weight.saturating_sub(other.weight);
        Self { weight, high: self.high.saturating_sub(other.high).min(weight) }
    }
}

/// The same as a number of records of the mean weight, and a sum of standardised targets.
#[derive(Clone, Copy)]
pub struct Standardised {
    pub records: f32,
    pub sum: f32,
}

/// The sampled records and their targets.
pub struct Problem<'a> {
    pub fitting: &'a Fitting<'a>,
    /// Of the share of `high` in a record.
    pub mean: f64,
    pub deviation: f64,
    /// One over the mean weight of a record, in a cell's units.
    per_record: f64,
    /// By record: it and its copies.
    pub own: Vec<Moments>,
    /// By record, standardised.
    pub targets: Vec<f32>,
    pub importances: Vec<f32>,
    /// For each group that is used: which of its features are.
    pub selections: Vec<Selection>,
    /// Unless the features are not text.
    pub stems: Option<Stems>,
}

impl<'a> Problem<'a> {
    pub fn new(fitting: &'a Fitting<'a>) -> Result<Self> {
        let Fitting { counts, records, .. } = *fitting;
        let mean = counts.labels()[Target::HIGH].weight() / counts.weight();
        let groups = if fitting.wanted.pairs == Some(false) { 1 } else { fitting.groups.len() };
        let own: Vec<_> = records.iter().map(|record| Moments::of(&record.row)).collect();
        let importances = importances(records);
        let centred = || own.iter().map(|own| own.high as f64 / own.weight as f64 - mean);
        let squares = centred().zip(&importances).map(|(it, &weight)| f64::from(weight) * it * it);
        let deviation = (squares.sum::<f64>() / own.len().max(1) as f64).sqrt().max(1e-3);
        Ok(Self {
            targets: centred().map(|it| (it / deviation) as f32).collect(),
            per_record: amount(1) * counts.records() as f64 / counts.weight(),
            stems: Stems::new(fitting)?,
            selections: vec![fitting.selection; groups],
            fitting,
            mean,
            deviation,
            own,
            importances,
        })
    }

    /// A record's share of `high`.
    pub fn share(&self, record: usize) -> f64 {
        self.own[record].high as f64 / self.own[record].weight as f64
    }

    #[inline]
    pub fn standardised(&self, Moments { weight, high }: Moments) -> Standardised {
        let [weight, high] = [weight, high].map(|it| it.cast_signed() as f64 * self.per_record);
        let sum = (high - weight * self.mean) as f32 / self.deviation as f32;
        Standardised { records: weight as f32, sum }
    }

    /// A record's features in a group, by their ranks in the sample.
    #[inline]
    pub fn features(&self, group: usize, record: usize) -> &'a [u32] {
        self.fitting.sampled[group].of_record.get(record)
    }

    /// The same, each with what leaves its counts when the record and its near copies are held out.
    #[inline]
    pub fn withheld(&self, group: usize, record: usize) -> impl Iterator<Item = (u32, Moments)> {
        let features = self.fitting.sampled[group].held_out(record, &self.fitting.records[record]);
        features.map(|feature| (feature.number, Moments::of(feature.withheld)))
    }

    /// The records to learn from: one of each family of near copies.
    pub fn distinct(&self) -> impl Iterator<Item = usize> {
        self.fitting.distinct.iter().map(|&record| record as usize)
    }

    /// Whether the model would keep a feature with these moments.
    #[inline]
    pub fn keeps(&self, group: usize, Moments { weight, high }: Moments) -> bool {
        let (Fitting { groups, is_compact, .. }, selection) =
            (*self.fitting, self.selections[group]);
        let cells = [Cell::new(0, weight - high), Cell::new(1, high)];
        selection.is_enough(amount(weight))
            && (!is_compact
                || selection.keeps(&groups[group], groups[group].sums(Row::new(&cells))))
    }
}

/// The moments of the sample's features and stems.
#[derive(Clone)]
pub struct Tables {
    /// By group and rank.
    pub features: Vec<Vec<Moments>>,
    pub stems: Vec<Moments>,
}

impl Tables {
    pub fn new(problem: &Problem) -> Self {
        let features = problem.fitting.sampled.iter().map(|sampled| {
            sampled.row_of.iter().map(|&row| Moments::of(sampled.cells(row).0)).collect()
        });
        let stems = problem.stems.as_ref().map(|stems| stems.moments.clone());
        Self { features: features.collect(), stems: stems.unwrap_or_default() }
    }

    /// What they would be, had some sampled records not been counted.
    pub fn without(&self, problem: &Problem, records: &[usize]) -> Self {
        let mut left = self.clone();
        for &record in records {
            let take = |moments: &mut Moments| *moments = *moments - problem.own[record];
            for (group, table) in left.features.iter_mut().enumerate() {
                problem
                    .features(group, record)
                    .iter()
                    .for_each(|&at| take(&mut table[at as usize]));
            }
            if let Some(stems) = &problem.stems {
                stems
                    .of_words(problem.features(0, record))
                    .for_each(|at| take(&mut left.stems[at]));
            }
        }
        left
    }
}
