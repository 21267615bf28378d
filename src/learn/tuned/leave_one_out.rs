//! A sampled record's terms, computed against the counts of all the other records.

use super::terms::{CellValues, FACTORS, GroupTerms, RowScales, TERMS, VALUES};
use crate::learn::counts::{Counts, SampleRecord};
use crate::learn::sampled::HeldOutFeature;
use crate::model::counts::{Cell, amount, class_cells, row_records};
use crate::vector::math::ln;

/// One class's sums: each factor times the four cell values, and then each factor alone.
type ClassSums = [CellValues; FACTORS + 1];

/// What a class loses with a record.
#[derive(Clone, Copy, Default)]
struct Shrinkage {
    mass: f64,
    /// What is added to the logarithms of its mass and of its size.
    logs: [f32; 2],
}

/// What is added to the logarithm of a class's size when a record leaves it, unless it is all of it.
pub fn log_shrinkage(counts: &Counts, own: Cell) -> Option<f32> {
    let size = counts.labels()[own.class()].count();
    (own.count() < size).then(|| ln(((size - own.count()) as f64 / size as f64) as f32))
}

/// Whether all classes have one size. The class-wide terms then stay whole, since the smallest
/// class would always be the held-out record's.
pub fn is_even(counts: &Counts) -> bool {
    let labels = counts.labels();
    labels[0].count() == labels[labels.len() - 1].count()
}

/// Scratch for one group of one record.
pub struct LeaveOneOut<'a> {
    /// How many features have been added.
    pub known: u32,
    sums: Vec<ClassSums>,
    factor_sums: [f32; FACTORS],
    features: Vec<HeldOutFeature<'a>>,
    /// The cells that the record is part of: where each is in its row, what is left of it, and its values.
    own: Vec<(usize, Cell, CellValues)>,
    shrinks: bool,
    /// For each class of the record: how much it shrinks without it.
    shrinkages: Vec<Shrinkage>,
}

#[inline(always)]
fn add(sums: &mut ClassSums, multipliers: &ClassSums, values: &CellValues) {
    let values = [*values, *values, *values, [1.0; 4]];
    let (multipliers, values) = (multipliers.as_flattened(), values.as_flattened());
    for (at, sum) in sums.as_flattened_mut().iter_mut().enumerate() {
        *sum += multipliers[at] * values[at];
    }
}

impl<'a> LeaveOneOut<'a> {
    /// `shrinks` says whether a record also leaves its class's size and mass.
    pub fn new(classes: usize, shrinks: bool) -> Self {
        Self {
            sums: vec![ClassSums::default(); classes],
            known: 0,
            factor_sums: [0.0; FACTORS],
            features: Vec::new(),
            own: Vec::new(),
            shrinks,
            shrinkages: Vec::new(),
        }
    }

    /// Starts on a group of a record.
    #[inline(always)]
    pub fn start(&mut self, group: &GroupTerms<'a>, (index, record): (usize, &'a SampleRecord)) {
        let GroupTerms { statistics, sampled, .. } = *group;
        self.sums.fill(ClassSums::default());
        (self.known, self.factor_sums) = (0, [0.0; FACTORS]);
        group.known_features((index, record), &mut self.features);
        self.shrinkages.clear();
        for own in class_cells(&record.row) {
            let mass = own.amount() * sampled.of_record.get(index).len() as f64;
            let shrinkage = || {
                let log_size = log_shrinkage(statistics.counts, *own)?;
                let log_mass = ln((1.0 - mass / statistics.masses[own.class()]) as f32);
                Some(Shrinkage { mass, logs: [log_mass, log_size] })
            };
            self.shrinkages.push(self.shrinks.then(shrinkage).flatten().unwrap_or_default());
        }
    }

    /// Keeps only so many of the group's features, from a place that `hash` picks.
    pub fn keep(&mut self, most: usize, hash: u64) {
        let first = (hash >> 16) as usize % self.features.len().max(1);
        self.features.rotate_left(first);
        self.features.truncate(most);
    }

    /// Adds the features for which `is_wanted` holds, given the weight of their other records.
    #[inline(always)]
    pub fn add_features(&mut self, group: &GroupTerms, is_wanted: impl Fn(f64) -> bool) {
        let GroupTerms { statistics, sampled, selection, .. } = *group;
        for &HeldOutFeature { row, withheld, .. } in &self.features {
            let (cells, range) = sampled.cells(row);
            let (mut sums, values) = (sampled.sums[row as usize], &group.values[range]);
            sums.records -= amount(row_records(withheld));
            if !is_wanted(sums.records) {
                continue;
            }
            self.own.clear();
            for (place, own) in class_cells(withheld).iter().enumerate() {
                // Classes shrink only where a record is held out alone, so the places agree.
                let shrinkage = self.shrinkages.get(place).copied().unwrap_or_default();
                if let Ok(at) = cells.binary_search_by_key(&own.label(), |cell| cell.label()) {
                    let left = cells[at].count().saturating_sub(own.count());
                    let balanced = statistics.balanced_without(own.class(), left, shrinkage.mass);
                    statistics.change_to_balanced(
                        &mut sums,
                        own.class(),
                        cells[at].count(),
                        balanced,
                    );
                    let left = Cell::new(own.label(), left);
                    let [a, b, _, d] = group.cell_values(left);
                    self.own.push((at, left, [a, b - shrinkage.logs[1], balanced as f32, d]));
                }
            }
            if !selection.keeps(statistics, sums) {
                continue;
            }
            self.known += 1;
            let RowScales { factors, values: scales } = group.scales(sums);
            let scaled = |factor: f32| scales.map(|scale| scale * factor);
            let [one, purity, rarity] = factors;
            let multipliers =
                [scaled(one), scaled(purity), scaled(rarity), [one, purity, rarity, 0.0]];
            self.factor_sums = std::array::from_fn(|at| self.factor_sums[at] + factors[at]);

            let mut from = 0;
            for &(at, left, own_values) in
                self.own.iter().chain([&(cells.len(), Cell::default(), [0.0; 4])])
            {
                for (cell, values) in cells[from..at].iter().zip(&values[from..at]) {
                    add(&mut self.sums[cell.class()], &multipliers, values);
                }
                if left.count() > 0 {
                    add(&mut self.sums[left.class()], &multipliers, &own_values);
                }
                from = at + 1;
            }
        }
    }

    /// Writes the terms of the features added so far to the front of each class's slice, divided by
    /// the square root of `known`.
    #[inline(always)]
    pub fn write<'t>(
        &self,
        group: &GroupTerms,
        (record, known): (&SampleRecord, u32),
        by_class: impl Iterator<Item = &'t mut [f32]>,
    ) {
        let (norm, factor_sums) = (1.0 / (known.max(1) as f32).sqrt(), self.factor_sums);
        let shrinkages = if is_even(group.statistics.counts) { &[] } else { &self.shrinkages[..] };
        let mut own = class_cells(&record.row).iter().zip(shrinkages).peekable();
        for (class, (sums, terms)) in self.sums.iter().zip(by_class).enumerate() {
            let logs = own.next_if(|own| own.0.class() == class).map_or([0.0; 2], |own| own.1.logs);
            for (factor, terms) in terms[..TERMS].as_chunks_mut::<VALUES>().0.iter_mut().enumerate()
            {
                let [a, b, c, d] = sums[factor];
                let [mass, size] =
                    [0, 1].map(|at| factor_sums[factor] * (group.vectors[at][class] + logs[at]));
                *terms = [sums[FACTORS][factor], a, b, c, d, mass, size].map(|sum| sum * norm);
            }
        }
    }
}
