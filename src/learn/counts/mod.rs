//! The count table: for each feature and label, how many records had both.
//!
//! Counts are integers, and everything is ordered by key or name, so the same records give the
//! same table in any order and however they are divided.

mod cell;
mod counter;
mod file;
mod labels;
mod sample;
mod shard;

use std::ops::Range;

pub use cell::MAX_LABELS;
pub(crate) use cell::{Cell, add_cell, class_cells, push_row, row_at, row_records};
pub(crate) use counter::{CountWorker, Counter, Purpose};
pub use labels::Label;
pub(crate) use sample::{SampleLimits, SampleRecord};
pub(crate) use shard::Block;

use self::sample::Sample;
use self::shard::SHARDS;
use crate::features::{FeatureSettings, Instance};
use crate::slices::Lists;
use crate::{Error, Result};

/// A model names a feature only if this many records of one label had it. Rarer features would
/// spell out addresses, keys and whole sentences.
pub(crate) const NAMED_RECORDS: u64 = 5;

/// Features are numbered with 32 bits, in a lookup table that is half empty.
const MAX_FEATURES: usize = 2_000_000_000;

/// Everything that fitting needs to know of some training records. It is training data: it names
/// every feature and holds a sample of the records' feature sets.
pub struct Counts {
    settings: FeatureSettings,
    labels: Vec<Label>,
    records: u64,
    /// `SHARDS` for each group. Features are numbered through them in order.
    blocks: Vec<Block>,
    /// The number of each block's first feature, and then the number of features.
    first_ids: Vec<u32>,
    sample: Sample,
}

fn first_ids(blocks: &[Block]) -> Result<Vec<u32>> {
    if blocks.iter().map(|block| block.keys.len()).sum::<usize>() > MAX_FEATURES {
        return Err(Error::Data(format!(
            "there are more than {MAX_FEATURES} features. Lower --ngrams"
        )));
    }
    let mut ids = vec![0];
    blocks.iter().for_each(|block| ids.push(ids[ids.len() - 1] + block.keys.len() as u32));
    Ok(ids)
}

impl Counts {
    /// The settings that the features were made with.
    pub fn settings(&self) -> FeatureSettings {
        self.settings
    }

    /// The labels, the most frequent first.
    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    /// How many records were counted.
    pub fn records(&self) -> u64 {
        self.records
    }

    /// How many distinct features they had.
    pub fn features(&self) -> usize {
        self.first_ids[self.blocks.len()] as usize
    }

    /// The counts of both sets of records.
    pub fn plus(&self, other: &Self) -> Result<Self> {
        let counter = Counter::new(self.settings, Purpose::Store);
        counter.add_counts(self)?;
        counter.add_counts(other)?;
        counter.finish()
    }

    pub(crate) fn blocks(&self, group: usize) -> &[Block] {
        &self.blocks[group * SHARDS..][..SHARDS]
    }

    /// The numbers of a group's features.
    pub(crate) fn ids(&self, group: usize) -> Range<u32> {
        self.first_ids[group * SHARDS]..self.first_ids[(group + 1) * SHARDS]
    }

    pub(crate) fn has_every_record(&self) -> bool {
        self.sample.is_whole
    }

    pub(crate) fn sample(&self, limits: SampleLimits) -> &[SampleRecord] {
        self.sample.within(limits)
    }

    /// An instance's keys, by group.
    fn keys_of(&self, instance: &Instance) -> Lists<u64> {
        let (mut keys, mut block) = (Lists::default(), 0);
        for group in 0..self.blocks.len() / SHARDS {
            for id in instance.range(self.ids(group)) {
                block +=
                    self.first_ids[block + 1..].iter().take_while(|&&first| first <= id).count();
                keys.items.push(self.blocks[block].keys[(id - self.first_ids[block]) as usize]);
            }
            keys.close();
        }
        keys
    }
}
