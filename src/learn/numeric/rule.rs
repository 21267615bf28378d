//! The count rule: a feature's weight is a mix of estimates of its records' mean target.
//!
//! With `n` its records and `s` the sum of their targets, `s / (n + a)` is that mean, shrunk toward
//! zero by `a` imagined records. Least squares finds the mix of such terms that best predicts each
//! sampled record from the counts of all the others.

use rayon::prelude::*;

use super::least_squares::LeastSquares;
use super::moments::{Moments, Problem, Standardised, Tables};

const TERMS: usize = 10;
const STEM_TERMS: usize = 6;
/// Records in one unit of parallel work, and the most that the mix is fitted on.
const RUN: usize = 256;
const MOST_RECORDS: usize = 30_000;

/// Where the fit starts, and stays with few records. These are about the means of fits on sst5,
/// EmoBank and imdb.
const USUAL_TOKENS: [f64; TERMS] = [0.3, 0.05, 0.0, 0.0, 0.35, 0.45, 0.35, 0.4, 0.0, 0.0];
const USUAL_OTHERS: [f64; TERMS] = [0.15, 0.0, 0.05, 0.0, 0.15, 0.0, 0.4, 0.2, 0.0, 0.0];
const USUAL_STEMS: [f64; STEM_TERMS] = [0.1, 0.1, 0.0, 0.05, 0.0, 0.0];

#[inline]
fn terms(Standardised { records, sum }: Standardised) -> [f32; TERMS] {
    let mean = |imagined: f32| sum / (records + imagined);
    // Most features say nothing, so these favour large means, and those that chance cannot explain.
    let (rare, common, z_squared) = (mean(2.0), mean(20.0), sum * sum / (records + 1.0));
    let significance = z_squared / (z_squared + 6.0);
    [
        mean(1.0),
        2.5 * mean(6.0),
        6.0 * mean(40.0),
        17.0 * mean(300.0),
        rare * rare.abs(),
        rare * significance,
        common * common.abs(),
        common * significance,
        // A record's length, and its number of rare features, may say something too.
        0.1,
        1.0 / (records + 1.0),
    ]
}

/// The terms of a stem of a word that has so many records. A rare word needs its stem more.
#[inline]
fn stem_terms(word_records: f32, Standardised { records, sum }: Standardised) -> [f32; STEM_TERMS] {
    let [a, b, c] =
        [sum / (records + 2.0), 4.0 * sum / (records + 20.0), 14.0 * sum / (records + 200.0)];
    let rarity = 3.0 / (word_records + 3.0);
    [a, rarity * a, b, rarity * b, c, rarity * c]
}

#[inline]
fn add<const N: usize>(sums: &mut [f32; N], terms: [f32; N]) {
    *sums = std::array::from_fn(|at| sums[at] + terms[at]);
}

fn dot(terms: &[f32], coefficients: &[f32]) -> f32 {
    terms.iter().zip(coefficients).map(|(term, coefficient)| term * coefficient).sum()
}

/// Works out records' terms against the counts of all the others.
struct HeldOut<'a> {
    problem: &'a Problem<'a>,
    tables: &'a Tables,
    /// By stem: what the record and its near copies have added to it.
    own_stems: Vec<Moments>,
}

impl<'a> HeldOut<'a> {
    fn new(problem: &'a Problem, tables: &'a Tables) -> Self {
        Self { problem, tables, own_stems: vec![Moments::default(); tables.stems.len()] }
    }

    /// Those of the stems, and then each group's. `None` if no feature would be known.
    fn terms(&mut self, record: usize) -> Option<Vec<f32>> {
        let Self { problem, tables, ref mut own_stems } = *self;
        let (mut all, mut is_known) = (Vec::new(), false);
        if let Some(stems) = &problem.stems {
            for (word, withheld) in problem.withheld(0, record) {
                stems.of_words(&[word]).for_each(|stem| own_stems[stem] += withheld);
            }
        }
        for (group, table) in tables.features[..problem.selections.len()].iter().enumerate() {
            let (mut sums, mut stem_sums, mut known) = ([0.0; TERMS], [0.0; STEM_TERMS], 0);
            for (feature, withheld) in problem.withheld(group, record) {
                let left = table[feature as usize] - withheld;
                if !problem.keeps(group, left) {
                    continue;
                }
                let left = problem.standardised(left);
                add(&mut sums, terms(left));
                known += 1;
                let Some(stems) = problem.stems.as_ref().filter(|_| group == 0) else { continue };
                for stem in stems.of_words(&[feature]) {
                    let stem = problem.standardised(tables.stems[stem] - own_stems[stem]);
                    add(&mut stem_sums, stem_terms(left.records, stem));
                }
            }
            let norm = 1.0 / (known.max(1) as f32).sqrt();
            all.extend(stem_sums.iter().filter(|_| group == 0).chain(&sums).map(|sum| sum * norm));
            is_known |= known > 0;
        }
        let stems = problem.stems.iter().flat_map(|it| it.of_words(problem.features(0, record)));
        stems.for_each(|stem| own_stems[stem] = Moments::default());
        is_known.then_some(all)
    }
}

/// Maps the held-out terms of each of some records.
fn map_terms<T: Send>(
    problem: &Problem,
    tables: &Tables,
    records: &[usize],
    map: impl Fn(Vec<f32>) -> T + Sync,
) -> Vec<Option<T>> {
    let of_record = |held_out: &mut HeldOut, &record: &usize| held_out.terms(record).map(&map);
    let records = records.par_iter().with_min_len(RUN);
    records.map_init(|| HeldOut::new(problem, tables), of_record).collect()
}

pub struct Rule {
    /// One for each term.
    coefficients: Vec<f32>,
    /// The records that it was fitted on, and the sum of its squared errors on them.
    pub records: usize,
    pub squared_error: f64,
}

impl Rule {
    pub fn fit(problem: &Problem, tables: &Tables) -> Self {
        let others = (1..problem.selections.len()).flat_map(|_| USUAL_OTHERS);
        // The last term is a constant, which the stacking finds again.
        let usual: Vec<f64> =
            USUAL_STEMS.into_iter().chain(USUAL_TOKENS).chain(others).chain([0.0]).collect();
        let records = Vec::from_iter(problem.distinct().take(MOST_RECORDS));
        let widen = |terms: Vec<f32>| Vec::from_iter(terms.into_iter().chain([1.0]).map(f64::from));
        let all_terms = map_terms(problem, tables, &records, widen);
        let examples = records.iter().zip(&all_terms).map(|(&record, terms)| {
            (terms, f64::from(problem.targets[record]), f64::from(problem.importances[record]))
        });
        let mut sums = LeastSquares::new(usual.len());
        for (terms, target, weight) in examples.clone() {
            terms.iter().for_each(|terms| sums.add(terms, target, weight));
        }
        let coefficients = sums.solve(&usual);
        let errors = examples.map(|(terms, target, weight)| {
            let score: f64 = terms.iter().flatten().zip(&coefficients).map(|(a, b)| a * b).sum();
            weight * (target - score) * (target - score)
        });
        Self {
            records: records.len(),
            squared_error: errors.sum::<f64>().max(1e-9),
            coefficients: coefficients.into_iter().map(|it| it as f32).collect(),
        }
    }

    /// The score of each of some records, which `tables` have counted, were it taken out of them.
    pub fn held_out(
        &self,
        problem: &Problem,
        tables: &Tables,
        records: &[usize],
    ) -> Vec<Option<f32>> {
        map_terms(problem, tables, records, |terms| dot(&terms, &self.coefficients))
    }

    pub fn weight(&self, group: usize, feature: Standardised) -> f32 {
        dot(&terms(feature), &self.coefficients[STEM_TERMS + group * TERMS..])
    }

    /// What a word's weight gains from its stems.
    pub fn stem_weight(
        &self,
        problem: &Problem,
        word: Moments,
        stems: impl Iterator<Item = Moments>,
    ) -> f32 {
        let records = problem.standardised(word).records;
        stems
            .map(|stem| dot(&stem_terms(records, problem.standardised(stem)), &self.coefficients))
            .sum()
    }
}
