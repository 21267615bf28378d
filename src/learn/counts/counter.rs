//! Counts records from many threads into shared shards.
//!
//! A thread sorts a batch's features by shard and then visits each shard once. The table is held
//! once however many threads there are, and there is nothing to merge at the end.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::cell::{Cell, SURPLUS, class_cells};
use super::labels::LabelTable;
use super::sample::{Sample, SampleLimits, SampleRecord, Sampler};
use super::shard::{Block, KeyIndex, SHARDS, Shard, Slot, shard_of};
use super::{Counts, NAMED_RECORDS};
use crate::features::{Extractor, FeatureSettings, Instance};
use crate::input::Batch;
use crate::simd::SimdLevel;
use crate::slices::{Lists, ranges};
use crate::{Error, Method, Result};

/// What the counts are for. It makes no difference to the model.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// They may be added to others later, so they keep every name and the whole sample.
    Store,
    /// They are fitted at once, and keep only what that needs.
    Fit,
    /// Likewise, by a method that needs every record.
    FitRecords(Method),
}

/// The table while it is counted.
pub struct Counter {
    settings: FeatureSettings,
    purpose: Purpose,
    name_at: u64,
    labels: Mutex<LabelTable>,
    records: AtomicU64,
    shards: Vec<Mutex<Shard>>,
    sampler: Sampler,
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
    pub fn new(settings: FeatureSettings, purpose: Purpose) -> Self {
        let (name_at, limits) = match purpose {
            Purpose::Store => (1, SampleLimits::STORED),
            Purpose::Fit => (NAMED_RECORDS, SampleLimits::FITTED),
            // A feature's name tells which column it is of.
            Purpose::FitRecords(Method::Knn) if settings.columns > 0 => (1, SampleLimits::ALL),
            Purpose::FitRecords(_) => (NAMED_RECORDS, SampleLimits::ALL),
        };
        Self {
            settings,
            purpose,
            name_at,
            labels: Mutex::default(),
            records: AtomicU64::new(0),
            shards: (0..settings.groups().count() * SHARDS).map(|_| Mutex::default()).collect(),
            sampler: Sampler::new(limits),
        }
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
        let CountWorker { extractor, rows, pending, .. } = worker;
        extractor.extract_named(batch);
        let groups = extractor.groups();

        for (record, row) in rows.iter().enumerate().filter(|(_, row)| !row.is_empty()) {
            let keys = groups.iter().map(|group| group.of(record));
            if let Some(hash) = self.sampler.content_hash(keys.clone()) {
                self.sampler.offer(hash, row, || keys.collect());
            }
        }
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
                        shard.add(counts, self.name_at, name);
                        counts.clear();
                        positions.clear();
                    }
                }
            }
        }
        Ok(())
    }

    fn count_labels(&self, worker: &mut CountWorker, batch: &Batch) -> Result<()> {
        worker.rows.clear();
        let (mut row, mut labelled) = (Vec::new(), 0);
        for record in 0..batch.len() {
            row.clear();
            for name in batch.labels(record) {
                let id = match worker.label_ids.get(name) {
                    Some(&id) => id,
                    None => {
                        let id = lock(&self.labels).id(name)?;
                        *worker.label_ids.entry(name.to_owned()).or_insert(id)
                    }
                };
                row.push(Cell::new(id, 1));
            }
            row.sort_unstable();
            row.dedup();
            if row.len() > 1 {
                row.push(Cell::new(SURPLUS, row.len() as u64 - 1));
            }
            labelled += u64::from(!row.is_empty());
            worker.rows.push(&row);
        }
        self.records.fetch_add(labelled, Ordering::Relaxed);
        let mut labels = lock(&self.labels);
        worker
            .rows
            .iter()
            .flat_map(class_cells)
            .for_each(|cell| labels.add_records(cell.label(), 1));
        Ok(())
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
        let add_label = |label: &super::Label| {
            let mut labels = lock(&self.labels);
            labels.id(&label.name).inspect(|&id| labels.add_records(id, label.records))
        };
        let ids = counts.labels.iter().map(add_label).collect::<Result<Vec<_>>>()?;
        if self.records.fetch_add(counts.records, Ordering::Relaxed) + counts.records
            > Cell::MAX_COUNT
        {
            return Err(Error::Data(format!("there are more than {} records", Cell::MAX_COUNT)));
        }

        counts.blocks.par_iter().zip(&self.shards).for_each(|(block, shard)| {
            let cells = block
                .keys
                .iter()
                .zip(block.rows.iter())
                .flat_map(|(&key, row)| row.iter().map(move |&cell| (key, cell)));
            let slots: Vec<_> =
                cells.map(|(key, cell)| Slot { key, cell: cell.relabelled(&ids) }).collect();
            let (mut feature, mut named) = (0, 0);
            lock(shard).add(&slots, self.name_at, |position, out| {
                feature += block.rows.ends[feature..]
                    .iter()
                    .take_while(|&&end| end as usize <= position)
                    .count();
                named +=
                    block.named[named..].iter().take_while(|&&at| (at as usize) < feature).count();
                if block.named.get(named) == Some(&(feature as u32)) {
                    out.extend_from_slice(block.names.get(named));
                }
            });
        });
        self.sampler.lower_ceiling(counts.sample.ceiling);
        for record in &counts.sample.records {
            let row: Vec<_> = record.row.iter().map(|cell| cell.relabelled(&ids)).collect();
            self.sampler.offer(record.hash, &row, || counts.keys_of(&record.features));
        }
        Ok(())
    }

    /// Puts labels and features in an order that depends only on what was counted.
    pub fn finish(self) -> Result<Counts> {
        let (labels, ids) = self.labels.into_inner().expect("no worker panicked").finish();
        let sort =
            |shard: Mutex<Shard>| shard.into_inner().expect("no worker panicked").into_block(&ids);
        let blocks: Vec<Block> = self.shards.into_par_iter().map(sort).collect();
        let first_ids = super::first_ids(&blocks)?;

        let indexes: Vec<_> = blocks.par_iter().map(KeyIndex::new).collect();
        let is_whole = self.sampler.is_whole();
        let (records, ceiling) = self.sampler.finish();
        let number = |SampleRecord::<Lists<u64>> { hash, features, row }| {
            let mut numbers = Vec::with_capacity(features.items.len());
            for (group, keys) in features.iter().enumerate() {
                // Each pass overlaps its own cache misses.
                let (block, start) = (|key| group * SHARDS + shard_of(key), numbers.len());
                keys.iter().for_each(|&key| indexes[block(key)].prefetch(key));
                numbers.extend(keys.iter().map(|&key| indexes[block(key)].near(key)));
                for (number, &key) in numbers[start..].iter_mut().zip(keys) {
                    *number = first_ids[block(key)] + indexes[block(key)].position(key, *number);
                }
            }
            numbers.sort_unstable();
            numbers.dedup();
            let features = Instance::from_sorted_iter(numbers).expect("the numbers rise");
            let mut row: Vec<_> = row.iter().map(|cell| cell.relabelled(&ids)).collect();
            row.sort_unstable();
            SampleRecord { hash, features, row }
        };
        let sample =
            Sample { records: records.into_par_iter().map(number).collect(), ceiling, is_whole };
        let records = self.records.into_inner();
        Ok(Counts { settings: self.settings, labels, records, blocks, first_ids, sample })
    }
}
