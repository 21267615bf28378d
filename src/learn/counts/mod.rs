//! The count table: for each feature and label, how many records had both.
//!
//! Counts are integers, and everything is ordered by key or name, so the same records give the
//! same table in any order and however they are divided.

mod block;
mod counter;
mod file;
mod fingerprint;
mod keyed;
mod labels;
mod lengths;
mod numbering;
mod record_rows;
mod runs;
mod sample;
mod shard;
mod spelling;
mod subset;
mod targets;

use std::ops::Range;

pub(crate) use block::Block;
pub(crate) use counter::{CountWorker, Counter, Purpose};
pub(crate) use keyed::KeyedRecord;
pub(crate) use sample::{SampleLimits, SampleRecord};
pub(crate) use spelling::{WindowCounts, word_shares};
pub(crate) use subset::{SampledFeatures, Subset};

use self::labels::Totals;
use self::lengths::Lengths;
use self::sample::Sample;
use crate::features::FeatureSettings;
use crate::model::Label;
use crate::model::counts::{ONE, amount};
use crate::spill::{Budget, Spillable};
use crate::vector::slices::{Lists, bounds};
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
    /// Whether the features were asked for, so that fitting must not choose others.
    is_fixed: bool,
    labels: Vec<Label>,
    totals: Totals,
    lengths: Lengths,
    /// The same number for each group, of equal ranges of keys. Features are numbered through them.
    blocks: Vec<Spillable<Block>>,
    /// The number of each block's first feature, and then the number of features.
    first_ids: Vec<u32>,
    sample: Sample,
    budget: Budget,
}

fn first_ids(lens: impl IntoIterator<Item = usize>) -> Result<Vec<u32>> {
    let ids = bounds(0, lens);
    if ids[ids.len() - 1] > MAX_FEATURES {
        return Err(Error::Data(format!(
            "there are more than {MAX_FEATURES} features. Lower --ngrams"
        )));
    }
    Ok(ids.into_iter().map(|id| id as u32).collect())
}

impl Counts {
    /// The settings that the features were made with.
    pub fn settings(&self) -> FeatureSettings {
        self.settings
    }

    /// The labels, the most frequent first. One with an empty name stands for negative examples.
    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    /// How many records were counted.
    pub fn records(&self) -> u64 {
        self.totals.records
    }

    /// How many distinct features they had.
    pub fn features(&self) -> usize {
        self.first_ids[self.blocks.len()] as usize
    }

    /// The counts of both sets of records.
    pub fn plus(&self, other: &Self) -> Result<Self> {
        let mut counter = Counter::new(self.settings, Purpose::Store, self.budget.clone());
        counter.is_numeric = self.is_numeric() || other.is_numeric();
        counter.add_counts(self)?;
        counter.add_counts(other)?;
        counter.finish()
    }

    /// The sum of the records' weights.
    pub(crate) fn weight(&self) -> f64 {
        amount(self.totals.weight)
    }

    /// Whether any record has more than one label's worth of labels.
    pub(crate) fn has_several_labels(&self) -> bool {
        self.labels.iter().map(Label::count).sum::<u64>() > self.totals.weight
    }

    /// The least count that is sure to come from enough records for a feature to be named.
    pub(crate) fn named_count(&self) -> u64 {
        NAMED_RECORDS * self.totals.heaviest.max(ONE)
    }

    pub(crate) fn lengths(&self) -> &Lengths {
        &self.lengths
    }

    pub(crate) fn budget(&self) -> &Budget {
        &self.budget
    }

    fn block_range(&self, group: usize) -> Range<usize> {
        let each = self.blocks.len() / self.settings.groups().count();
        group * each..(group + 1) * each
    }

    pub(crate) fn blocks(&self, group: usize) -> &[Spillable<Block>] {
        &self.blocks[self.block_range(group)]
    }

    /// The position in its group of the first feature of each of its blocks, and then their number.
    pub(crate) fn block_bounds(&self, group: usize) -> Vec<u32> {
        let Range { start, end } = self.block_range(group);
        self.first_ids[start..=end].iter().map(|id| id - self.first_ids[start]).collect()
    }

    /// The numbers of a group's features.
    pub(crate) fn ids(&self, group: usize) -> Range<u32> {
        let blocks = self.block_range(group);
        self.first_ids[blocks.start]..self.first_ids[blocks.end]
    }

    pub(crate) fn is_fixed(&self) -> bool {
        self.is_fixed
    }

    /// Whether some of the sample's first records are all that was counted.
    pub(crate) fn are_all(&self, records: &[SampleRecord]) -> bool {
        self.sample.ceiling == u64::MAX && records.len() == self.sample.records.len()
    }

    pub(crate) fn has_every_record(&self) -> bool {
        self.sample.is_whole
    }

    pub(crate) fn sample(&self, limits: SampleLimits) -> &[SampleRecord] {
        self.sample.within(limits)
    }

    /// By group: the keys of some sampled records.
    fn keys_of(&self, records: &[SampleRecord]) -> Result<Vec<Lists<u64>>> {
        let of_group = |group| {
            let SampledFeatures { members, of_record } = SampledFeatures::new(self, group, records);
            let (blocks, bounds) = (self.blocks(group), self.block_bounds(group));
            let keys = members.gather(&self.budget, blocks, &bounds, |block, at| block.keys[at])?;
            let items = of_record.items.iter().map(|&feature| keys[feature as usize]).collect();
            Ok(Lists { items, ends: of_record.ends })
        };
        (0..self.settings.groups().count()).map(of_group).collect()
    }
}
