//! Counts records from many threads into shared shards.
//!
//! A thread sorts a batch's features by shard and then visits each shard once. The table is held
//! once however many threads there are, and there is nothing to merge at the end.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::labels::LabelTable;
use super::lengths::Lengths;
use super::numbering::Numbering;
use super::record_rows::RecordRow;
use super::runs::{Runs, Spilling};
use super::sample::{Sample, SampleLimits, Sampler, content_hash};
use super::shard::{SHARDS, Slot, shard_of};
use super::targets::TargetRange;
use super::{Counts, NAMED_RECORDS};
use crate::features::parts::{Part, SeenKeys, for_each_part, has_parts};
use crate::features::{Extractor, FeatureKind, FeatureSettings};
use crate::model::counts::{Cell, ONE, row_records};
use crate::record::Batch;
use crate::spill::Budget;
use crate::vector::simd::SimdLevel;
use crate::vector::slices::{Lists, ranges};
use crate::{Error, Method, Result};

/// What the counts are for. It makes no difference to the model.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// They may be added to others later, so they keep every name.
    Store,
    /// They are fitted at once, and keep only what that needs.
    Fit,
    /// Likewise, by a method that needs every record.
    FitRecords(Method),
    /// They are derived from other counts, and keep no name.
    Unnamed,
}

/// The table while it is counted.
pub struct Counter {
    settings: FeatureSettings,
    purpose: Purpose,
    /// Whether records have numeric targets in place of labels.
    pub is_numeric: bool,
    is_fixed: AtomicBool,
    labels: Mutex<LabelTable>,
    spilling: Spilling,
    shards: Vec<Mutex<Runs>>,
    sampler: Sampler,
    lengths: Mutex<Lengths>,
}

/// One thread's scratch.
pub struct CountWorker {
    extractor: Extractor,
    label_ids: FxHashMap<String, u16>,
    /// What each record of the batch adds to the rows of its features.
    rows: Lists<Cell>,
    /// By shard: the counts to add, and where each one's feature is in the batch.
    pending: Vec<(Vec<Slot>, Vec<u32>)>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no worker panicked")
}

impl Counter {
    pub fn new(settings: FeatureSettings, purpose: Purpose, budget: Budget) -> Self {
        let limits = match purpose {
            Purpose::FitRecords(_) => SampleLimits::ALL,
            _ => SampleLimits::USUAL,
        };
        let name_at = |group| match purpose {
            Purpose::Store => 1,
            Purpose::Unnamed => u64::MAX / 2,
            // Spellings are counted from the text of every token.
            Purpose::Fit if group == 0 && settings.kind == FeatureKind::Text => 1,
            // A feature's name tells which column it is of.
            Purpose::FitRecords(Method::Knn) if settings.columns > 0 => 1,
            Purpose::Fit | Purpose::FitRecords(_) => NAMED_RECORDS * ONE,
        };
        let shards = settings.groups().count() * SHARDS;
        Self {
            settings,
            purpose,
            is_numeric: false,
            is_fixed: AtomicBool::new(false),
            labels: Mutex::default(),
            spilling: Spilling::new(budget, shards),
            shards: (0..shards).map(|at| Mutex::new(Runs::new(name_at(at / SHARDS)))).collect(),
            sampler: Sampler::new(limits),
            lengths: Mutex::default(),
        }
    }

    /// Notes that the features were asked for, so that fitting keeps to them.
    pub fn fix_features(&self) {
        self.is_fixed.store(true, Ordering::Relaxed);
    }

    pub fn budget(&self) -> &Budget {
        &self.spilling.budget
    }

    pub fn worker(&self) -> CountWorker {
        CountWorker {
            extractor: Extractor::new(self.settings, SimdLevel::current()),
            label_ids: FxHashMap::default(),
            rows: Lists::default(),
            pending: vec![Default::default(); SHARDS],
        }
    }

    /// Counts the records that have labels.
    pub fn add_batch(&self, worker: &mut CountWorker, batch: &Batch) -> Result<()> {
        self.count_labels(worker, batch)?;
        if !has_parts(batch) {
            return self.add_whole(worker, batch);
        }
        let (rows, mut so_far, mut outcome) = (worker.rows.clone(), Default::default(), Ok(()));
        for_each_part(batch, self.settings, |part| {
            worker.rows = rows.iter().skip(part.first).take(part.batch.len()).collect();
            if outcome.is_ok() && part.is_partial {
                outcome = self.add_part(worker, part, &mut so_far);
            } else if outcome.is_ok() {
                outcome = self.add_whole(worker, part.batch);
            }
        });
        outcome
    }

    fn add_whole(&self, worker: &mut CountWorker, batch: &Batch) -> Result<()> {
        let CountWorker { extractor, rows, .. } = worker;
        extractor.extract_named(batch);
        let groups = extractor.groups();
        for (record, row) in rows.iter().enumerate().filter(|(_, row)| !row.is_empty()) {
            let keys = groups.iter().map(|group| group.of(record));
            if self.sampler.admits(keys.clone().map(<[u64]>::len).sum()) {
                self.sampler.offer(content_hash(keys.clone()), row, || keys.collect());
            }
        }
        let length = |(record, row)| (extractor.length(batch, record), row_records(row));
        let mut lengths = Lengths::default();
        lengths.add(rows.iter().enumerate().map(length));
        lock(&self.lengths).add(lengths.bins());
        self.add_features(worker, batch)
    }

    /// Counts what is new in a part of a long record. `so_far` has its keys and its tokens.
    fn add_part(
        &self,
        worker: &mut CountWorker,
        part: Part,
        so_far: &mut (SeenKeys, u32),
    ) -> Result<()> {
        let CountWorker { extractor, rows, .. } = worker;
        extractor.extract_named(part.batch);
        extractor.drop_seen(&mut so_far.0);
        so_far.1 += extractor.length(part.batch, 0);
        if part.is_last {
            let ((seen, tokens), row) = (std::mem::take(so_far), rows.get(0));
            lock(&self.lengths).add([(tokens, row_records(row))].into_iter());
            if !row.is_empty() && self.sampler.admits(seen.len()) {
                let keys = seen.to_lists(extractor.groups().len());
                self.sampler.offer(content_hash(keys.iter()), row, || keys);
            }
        }
        self.add_features(worker, part.batch)
    }

    /// Adds the features that the worker has extracted from a batch.
    fn add_features(&self, worker: &mut CountWorker, batch: &Batch) -> Result<()> {
        let CountWorker { extractor, rows, pending, .. } = worker;
        let groups = extractor.groups();
        if let Purpose::FitRecords(method) = self.purpose
            && self.sampler.bytes() > self.spilling.budget.limit()
        {
            return Err(Error::Data(format!(
                "`{method}` holds every record in memory, and these need more than {} MB. Raise --max-memory, or use --method tuned",
                self.spilling.budget.limit() / 1_000_000
            )));
        }
        // A failure waits for the end, as this worker may be given another batch before the run stops.
        let mut outcome = Ok(());
        for ((group, keys), shards) in groups.iter().enumerate().zip(self.shards.chunks(SHARDS)) {
            for (row, positions) in rows.iter().zip(ranges(keys.ends())) {
                for &cell in row {
                    for (&key, position) in
                        keys.all()[positions.clone()].iter().zip(positions.clone())
                    {
                        let (counts, positions) = &mut pending[shard_of(key)];
                        counts.push(Slot { key, cell });
                        positions.push(position as u32);
                    }
                }
            }
            // Busy shards are left for a second round, so that threads do not queue behind one.
            for wait in [false, true] {
                for ((counts, positions), shard) in pending.iter_mut().zip(shards) {
                    if !counts.is_empty()
                        && let Some(mut shard) =
                            if wait { Some(lock(shard)) } else { shard.try_lock().ok() }
                    {
                        let name = |at, out: &mut _| {
                            extractor.name(batch, group, positions[at] as usize, out)
                        };
                        let added = shard.add(&self.spilling, counts, name);
                        counts.clear();
                        positions.clear();
                        outcome = outcome.and(added);
                    }
                }
            }
        }
        outcome
    }

    fn count_labels(&self, worker: &mut CountWorker, batch: &Batch) -> Result<()> {
        let CountWorker { label_ids, rows, .. } = worker;
        let mut id = |name: &str| match label_ids.get(name) {
            Some(&id) => Ok(id),
            None => {
                lock(&self.labels).id(name).map(|id| *label_ids.entry(name.into()).or_insert(id))
            }
        };
        rows.clear();
        let (mut row, mut targets) = (RecordRow::default(), None);
        for record in 0..batch.len() {
            let target = row.fill((batch, record), self.is_numeric, &mut id)?;
            targets = TargetRange::join(targets, target.map(TargetRange::of));
            rows.push(&row.cells);
        }
        let mut labels = lock(&self.labels);
        labels.add_targets(targets);
        rows.iter().try_for_each(|row| labels.add_record(row))
    }

    /// Adds the labels and totals of finished counts, and returns the labels' numbers here.
    pub(super) fn add_labels(&self, counts: &Counts) -> Result<Vec<u16>> {
        lock(&self.labels).add_counted(&counts.labels, counts.totals)
    }

    /// Adds counts of nameless features to one shard.
    pub(super) fn add_slots(&self, shard: usize, slots: &[Slot]) -> Result<()> {
        lock(&self.shards[shard]).add(&self.spilling, slots, |_, _| ())
    }

    /// Adds finished counts.
    pub fn add_counts(&self, counts: &Counts) -> Result<()> {
        if let Purpose::FitRecords(method) = self.purpose {
            return Err(method.refuse_counts());
        }
        if counts.settings != self.settings {
            return Err(Error::Data(format!(
                "these counts were made with {}, and cannot be added to counts with {}",
                counts.settings, self.settings
            )));
        }
        if counts.is_numeric() != self.is_numeric && counts.records() > 0 {
            return Err(Error::Data(
                "counts of numeric targets and counts of labels cannot be added. Give --target-field for all of the records, or for none".into(),
            ));
        }
        self.is_fixed.fetch_or(counts.is_fixed, Ordering::Relaxed);
        let ids = self.add_labels(counts)?;
        let relabel = |cell: Cell| cell.relabelled(&ids);
        self.spilling.budget.map_pieces(&counts.blocks, |at, block| {
            let (slots, name) = block.slots(relabel);
            lock(&self.shards[at]).add(&self.spilling, &slots, name)
        })?;
        lock(&self.lengths).add(counts.lengths.bins());
        self.sampler.lower_ceiling(counts.sample.ceiling);
        let records = self.sampler.wanted_of(&counts.sample);
        let keys = counts.keys_of(records)?;
        for (at, record) in records.iter().enumerate() {
            let row: Vec<_> = record.row.iter().copied().map(relabel).collect();
            self.sampler
                .offer(record.hash, &row, || keys.iter().map(|group| group.get(at)).collect());
        }
        Ok(())
    }

    /// Puts labels and features in an order that depends only on what was counted.
    pub fn finish(self) -> Result<Counts> {
        let Self { settings, is_fixed, labels, spilling, shards, sampler, lengths, .. } = self;
        let lengths = lengths.into_inner().expect("no worker panicked");
        let (labels, totals, ids) = labels.into_inner().expect("no worker panicked").finish();
        let relabel = |cell: Cell| cell.relabelled(&ids);
        if shards.iter().any(|shard| lock(shard).has_spilled()) {
            // Adding up the runs needs the room.
            shards.par_iter().try_for_each(|shard| lock(shard).spill(&spilling))?;
        }
        let is_whole = sampler.is_whole();
        let (records, ceiling) = sampler.finish();
        let numbering = Numbering::new(records, shards.len());

        let budget = spilling.budget.clone();
        let largest = shards.iter().map(|shard| lock(shard).bytes()).max().unwrap_or(0);
        let done = budget.map(shards.len(), 3 * largest, |at| {
            let block = lock(&shards[at]).take().into_block(relabel)?;
            Ok((block.keys.len(), numbering.look_up(at, &block), budget.keep(block)?))
        })?;
        let (lens, positions, blocks): (Vec<_>, Vec<_>, _) = done.into_iter().collect();
        let first_ids = super::first_ids(lens)?;
        let records = numbering.finish(&positions, &first_ids, relabel);
        let sample = Sample { records, ceiling, is_whole };
        Ok(Counts {
            settings,
            is_fixed: is_fixed.into_inner(),
            labels,
            totals,
            lengths,
            blocks,
            first_ids,
            sample,
            budget,
        })
    }
}

#[cfg(test)]
impl Counts {
    /// Counts lines that each have one label and then a text.
    pub(crate) fn of_lines(lines: &[u8], purpose: Purpose) -> Self {
        let counter = Counter::new(FeatureSettings::default(), purpose, Budget::new(None));
        let (mut worker, mut batch) = (counter.worker(), Batch::default());
        for (line, number) in String::from_utf8_lossy(lines).lines().zip(1..) {
            let (label, text) = line.split_once(' ').unwrap_or((line, ""));
            batch.add_label(label);
            batch.add_text(text);
            batch.end_record(number, &[]);
        }
        counter.add_batch(&mut worker, &batch).unwrap();
        counter.finish().unwrap()
    }
}
