//! Looks features up, whether they come as keys or as a bitmap, and runs the model's engine.

use std::ops::Range;

use fearless_simd::dispatch;

use super::engine::{Predictions, Records, Scratch, Terms};
use super::scores::{Scores, Values};
use super::{Model, counts, linear, table};
use crate::features::{GroupKeys, Instance};
use crate::record::Batch;
use crate::run::timing::{Stage, within};
use crate::vector::simd::SimdLevel;
use crate::vector::slices::{Lists, scratch};

const PADDING: usize = table::PADDING + linear::PADDING + counts::PADDING;

/// A model and the scratch to score with it. Each thread has its own.
pub struct Scorer<'m> {
    pub model: &'m Model,
    pub simd: SimdLevel,
    /// By group: the rows of each record's features. `items` may be longer than its last end.
    active: Vec<Lists<u32>>,
    scratch: Scratch,
    predictions: Predictions,
}

impl<'m> Scorer<'m> {
    pub fn new(model: &'m Model, simd: SimdLevel) -> Self {
        let active = vec![Lists::default(); model.tables.len()];
        Self {
            model,
            simd,
            active,
            scratch: Scratch::default(),
            predictions: Predictions::default(),
        }
    }

    /// Goes on to score with another model, keeping the scratch.
    pub fn switch(&mut self, model: &'m Model) {
        self.model = model;
        if self.active.len() < model.tables.len() {
            self.active.resize_with(model.tables.len(), Lists::default);
        }
    }

    /// Takes a batch's features as the records to score.
    pub fn load_keys<'k>(&mut self, features: impl Iterator<Item = &'k GroupKeys>) {
        for (group, keys) in features.take(self.model.tables.len()).enumerate() {
            self.load_group(group, keys);
        }
    }

    /// The same for one group.
    pub fn load_group(&mut self, group: usize, keys: &GroupKeys) {
        let (buckets, active) = (&self.model.tables[group].buckets[..], &mut self.active[group]);
        keys.ends().clone_into(&mut active.ends);
        let rows = scratch(&mut active.items, keys.all().len() + PADDING);
        dispatch!(self.simd.level, simd => table::find_rows(simd, buckets, keys.all(), rows));
    }

    /// Takes one instance as the record to score.
    pub fn load_instance(&mut self, instance: &Instance) {
        for (group, active) in self.model.tables.iter().zip(&mut self.active) {
            let (buckets, first) = (&group.buckets[..], group.first_id);
            let ids = instance.range(first..first + (buckets.len() * table::LANES) as u32);
            active.clear();
            active.items.extend(ids.map(|id| table::row_of(buckets, (id - first) as usize)));
            active.close();
            active.items.extend([table::NO_ROW; PADDING]);
        }
    }

    /// Takes one record's rows, by group, as the record to score.
    pub fn load_rows(&mut self, rows: Vec<Lists<u32>>) {
        self.active = rows;
        for active in &mut self.active {
            active.close();
            active.items.extend([table::NO_ROW; PADDING]);
        }
    }

    /// By group: the rows of each loaded record's features, and padding.
    #[inline]
    pub fn rows(&self) -> &[Lists<u32>] {
        &self.active[..self.model.tables.len()]
    }

    /// The known features of one record of a batch.
    pub fn instance<'k>(
        &self,
        features: impl Iterator<Item = &'k GroupKeys>,
        record: usize,
    ) -> Instance {
        let mut ids = Vec::new();
        for (group, keys) in self.model.tables.iter().zip(features) {
            for &key in keys.of(record) {
                let id =
                    dispatch!(self.simd.level, simd => table::number_of(simd, &group.buckets, key));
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
        (records, text): (usize, Option<&Batch>),
        features: impl Iterator<Item = &'k GroupKeys>,
        mut each: impl FnMut(usize, &Scores),
    ) {
        within(Stage::Score, || {
            self.load_keys(features);
            let run_len = self.model.engine.run_len();
            for first in (0..records).step_by(run_len) {
                let run = first..records.min(first + run_len);
                self.score_run(text, run.clone());
                for record in run {
                    each(record, &self.scores(record - first));
                }
            }
        });
    }

    /// The terms of a class's score for a loaded record.
    pub fn explain(&mut self, text: &Batch, record: usize, class: usize) -> Option<Terms> {
        let rows = &self.active[..self.model.tables.len()];
        let records = Records { simd: self.simd, text: Some(text), rows };
        self.model.engine.explain(records, record, class, &mut self.scratch)
    }

    /// Whether the model knew anything in a record of the last run.
    #[inline]
    pub fn is_known(&self, at: usize) -> bool {
        self.predictions.known[at] > 0
    }

    /// The scores of a record of the last run.
    #[inline]
    pub fn scores(&self, at: usize) -> Scores<'_> {
        let Predictions { logits, width, raw, known, best } = &self.predictions;
        let values = if self.model.method().gives_probabilities() {
            Values::Logits(&logits[at * width..(at + 1) * width])
        } else {
            Values::Raw(raw)
        };
        Scores::new(&self.model.classes, values, best[at] as usize, known[at] > 0)
    }

    /// Scores some of the loaded records, no more than the engine's `run_len`.
    pub fn score_run(&mut self, text: Option<&Batch>, run: Range<usize>) {
        let out = &mut self.predictions;
        out.start(run.len());
        let records =
            Records { simd: self.simd, text, rows: &self.active[..self.model.tables.len()] };
        self.model.engine.score(records, run, &mut self.scratch, out);
    }
}
