//! Scores records with one model, whether their features come as keys or as a bitmap.

use std::ops::Range;

use fearless_simd::{dispatch, f32x8, prelude::*};

use super::counts::kernel::{self as exact, ExactSums};
use super::linear::Active;
use super::linear::kernel::{self as linear, Totals};
use super::linear::wide::WideScratch;
use super::scores::{Scores, Values};
use crate::features::{GroupKeys, Instance};
use crate::model::neighbours::trie::{Search, Trie};
use crate::model::{GroupRows, Model, table};
use crate::run::timing::{Stage, within};
use crate::vector::simd::SimdLevel;
use crate::vector::slices::{Lists, range_of, scratch};

/// Records are scored in runs whose scores fill about this many floats, to stay in cache.
const RUN_FLOATS: usize = 2048;
const PADDING: usize = table::PADDING + linear::PADDING + exact::PADDING;

/// A model and the scratch to score with it. Each thread has its own.
pub struct Scorer<'m> {
    pub model: &'m Model,
    simd: SimdLevel,
    /// By group: the rows of each record's features. `items` may be longer than its last end.
    active: Vec<Lists<u32>>,
    wide: WideScratch,
    logits: Vec<f32>,
    known: Vec<u32>,
    best: Vec<u32>,
    exact: ExactSums,
    raw: Vec<f64>,
    search: Search,
}

/// The position of the first largest value.
#[inline(always)]
fn best_of<S: Simd>(simd: S, values: &[f32]) -> usize {
    let (vectors, _) = values.as_chunks::<8>();
    let Some((first, rest)) = vectors.split_first() else {
        let better = |best: usize, at: usize| {
            std::hint::select_unpredictable(values[at] > values[best], at, best)
        };
        return (1..values.len()).fold(0, better);
    };
    let mut largest = f32x8::from_slice(simd, first);
    for vector in rest {
        largest = largest.max(f32x8::from_slice(simd, vector));
    }
    let largest = largest.reduce_max();
    // Where the best class is cannot be predicted, so 64 are searched between branches.
    for (run, vectors) in vectors.chunks(8).enumerate() {
        let mut found = 0;
        for (at, vector) in vectors.iter().enumerate() {
            found |= f32x8::from_slice(simd, vector).simd_eq(largest).to_bitmask() << (8 * at);
        }
        if found != 0 {
            return run * 64 + found.trailing_zeros() as usize;
        }
    }
    0
}

impl<'m> Scorer<'m> {
    pub fn new(model: &'m Model, simd: SimdLevel) -> Self {
        Self {
            model,
            simd,
            active: vec![Lists::default(); model.groups.len()],
            wide: WideScratch::default(),
            logits: Vec::new(),
            known: Vec::new(),
            best: Vec::new(),
            exact: ExactSums::default(),
            raw: Vec::new(),
            search: Search::default(),
        }
    }

    /// Goes on to score with another model, keeping the scratch.
    pub fn switch(&mut self, model: &'m Model) {
        self.model = model;
        if self.active.len() < model.groups.len() {
            self.active.resize_with(model.groups.len(), Lists::default);
        }
    }

    /// Takes a batch's features as the records to score.
    pub fn load_keys<'k>(&mut self, features: impl Iterator<Item = &'k GroupKeys>) {
        for ((group, keys), active) in self.model.groups.iter().zip(features).zip(&mut self.active)
        {
            keys.ends().clone_into(&mut active.ends);
            let (buckets, keys) = (&group.table[..], keys.all());
            let rows = scratch(&mut active.items, keys.len() + PADDING);
            dispatch!(self.simd.level, simd => table::find_rows(simd, buckets, keys, rows));
        }
    }

    /// Takes one instance as the record to score.
    pub fn load_instance(&mut self, instance: &Instance) {
        for (group, active) in self.model.groups.iter().zip(&mut self.active) {
            let (buckets, first) = (&group.table[..], group.first_id);
            let ids = instance.range(first..first + (buckets.len() * table::LANES) as u32);
            active.clear();
            active.items.extend(ids.map(|id| table::row_of(buckets, (id - first) as usize)));
            active.close();
            active.items.extend([table::NO_ROW; PADDING]);
        }
    }

    /// The known features of one record of a batch.
    pub fn instance(&self, features: &[GroupKeys], record: usize) -> Instance {
        let mut ids = Vec::new();
        for (group, keys) in self.model.groups.iter().zip(features) {
            for &key in keys.of(record) {
                let id =
                    dispatch!(self.simd.level, simd => table::number_of(simd, &group.table, key));
                ids.extend(id.map(|id| group.first_id + id as u32));
            }
        }
        ids.sort_unstable();
        ids.into_iter().collect()
    }

    /// Calls `each` with the number and the scores of every record of a batch, in order.
    #[inline]
    pub fn score_batch<'k>(
        &mut self,
        records: usize,
        features: impl Iterator<Item = &'k GroupKeys>,
        mut each: impl FnMut(usize, &Scores),
    ) {
        within(Stage::Score, || {
            self.load_keys(features);
            let run_len = self.run_len();
            for first in (0..records).step_by(run_len) {
                let run = first..records.min(first + run_len);
                self.score_run(run.clone());
                for record in run {
                    each(record, &self.scores(record - first));
                }
            }
        });
    }

    /// The rows of a group's loaded keys.
    pub fn rows(&self, group: usize) -> &[u32] {
        &self.active[group].items
    }

    /// The scores of the first loaded record.
    pub fn first(&mut self) -> Scores<'_> {
        self.score_run(0..1);
        self.scores(0)
    }

    fn run_len(&self) -> usize {
        if self.model.method().is_linear() { RUN_FLOATS.div_ceil(self.model.bias.len()) } else { 1 }
    }

    /// The scores of a record of the last run.
    #[inline]
    fn scores(&self, at: usize) -> Scores<'_> {
        let width = self.model.bias.len();
        let values = if self.model.method().gives_probabilities() {
            Values::Logits(&self.logits[at * width..(at + 1) * width])
        } else {
            Values::Raw(&self.raw)
        };
        let known = self.known[at] > 0 || self.model.groups.is_empty();
        Scores::new(self.model, values, self.best[at] as usize, known)
    }

    fn score_run(&mut self, run: Range<usize>) {
        self.known.clear();
        self.known.resize(run.len(), 0);
        self.best.resize(run.len(), 0);
        if self.model.method().is_linear() {
            return dispatch!(self.simd.level, simd => self.score_linear(simd, run));
        }
        if let Some(trie) = self.model.trie() {
            return self.score_neighbours(trie, run.start);
        }
        self.exact.start(self.model.labels().len());
        for (group, active) in self.model.groups.iter().zip(&self.active) {
            if let GroupRows::Counts(cells) = &group.rows {
                let range = range_of(&active.ends, run.start);
                dispatch!(self.simd.level, _ => self.exact.add(cells, &active.items, range));
            }
        }
        self.known[0] = self.exact.known;
        let bias =
            if self.model.method().gives_probabilities() { &self.model.bias[..] } else { &[] };
        let best = self.exact.finish(self.model.exact_rule(), bias, &mut self.raw);
        self.best[0] = best as u32;
        if !bias.is_empty() {
            self.logits.clear();
            self.logits.extend(self.raw.iter().map(|score| (score - self.raw[best]) as f32));
            self.logits.resize(bias.len(), f32::NEG_INFINITY);
        }
    }

    /// A class's probability is its share of the votes.
    fn score_neighbours(&mut self, trie: Trie, record: usize) {
        self.search.query.clear();
        self.search.query.extend(
            self.active[..self.model.groups.len()]
                .iter()
                .flat_map(|active| active.get(record))
                .filter_map(|row| row.checked_sub(1)),
        );
        self.known[0] = self.search.query.len() as u32;
        self.logits.clone_from(&self.model.prior);
        self.best[0] = 0;
        if self.known[0] > 0 {
            self.best[0] = self.search.classify(trie, self.model.labels().len(), 0) as u32;
            for (logit, &votes) in self.logits.iter_mut().zip(&self.search.votes) {
                *logit = if votes == 0 { -100.0 } else { crate::vector::math::ln(votes as f32) };
            }
        }
    }

    #[inline(always)]
    fn score_linear<S: Simd>(&mut self, simd: S, run: Range<usize>) {
        let (model, width) = (self.model, self.model.bias.len());
        let logits = scratch(&mut self.logits, run.len() * width);
        // Doubling the filled part takes a few long copies in place of one short copy a record.
        logits[..width].copy_from_slice(&model.bias);
        let mut filled = width;
        while filled < logits.len() {
            let more = filled.min(logits.len() - filled);
            logits.copy_within(..more, filled);
            filled += more;
        }
        for (group, active) in model.groups.iter().zip(&self.active) {
            if let GroupRows::Linear(rows) = &group.rows {
                let start = range_of(&active.ends, run.start).start;
                let active = Active { rows: &active.items, start, ends: &active.ends[run.clone()] };
                let out = Totals { scores: logits, known: &mut self.known };
                linear::add_group(self.simd, rows, &mut self.wide, active, out);
            }
        }
        for ((logits, &known), best) in
            logits.chunks_mut(width).zip(&self.known).zip(&mut self.best)
        {
            if known == 0 {
                logits.copy_from_slice(&model.prior);
            }
            *best = best_of(simd, logits) as u32;
        }
    }
}
