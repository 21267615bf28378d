//! The tuning sample: the records whose feature sets have the lowest hashes.
//!
//! It is the longest run of hashes, from the lowest up, that fits the limits. That run does not
//! depend on the order of the records, and the samples of two inputs merge into that of both.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::features::{Instance, hash};
use crate::model::counts::{Cell, add_cell, row_records};
use crate::vector::slices::Lists;

/// How large a sample may be.
#[derive(Clone, Copy, PartialEq)]
pub struct SampleLimits {
    records: usize,
    /// For the sum of the records' `cost`s.
    cost: usize,
    /// A record of more features is never sampled, as it could crowd out all the others.
    largest: usize,
}

impl SampleLimits {
    /// No sample, but every record that has a feature.
    pub const ALL: Self = Self { records: usize::MAX, cost: usize::MAX, largest: usize::MAX };
    /// About 120,000 short texts, or 6,000 pages.
    pub const USUAL: Self = Self { records: 150_000, cost: 4_500_000, largest: 1 << 16 };
}

/// What a record of this many features takes of the sample. A feature of a long record teaches
/// less than one of a short record, so it is charged up to 2¼ times as much.
fn cost(features: usize) -> usize {
    features + features * features.min(80) / 64
}

/// The hash of a feature set, given each group's keys in any order.
pub fn content_hash<'a>(groups: impl Iterator<Item = &'a [u64]>) -> u64 {
    let scrambled = groups
        .zip(0..)
        .flat_map(|(keys, group)| keys.iter().map(move |&key| hash::scramble(key, group)));
    scrambled.fold(0, u64::wrapping_add)
}

/// A distinct feature set, and all the records that had it.
pub struct SampleRecord<F = Instance> {
    pub hash: u64,
    pub features: F,
    /// What those records added to the row of each of the features.
    pub row: Vec<Cell>,
}

impl SampleRecord {
    /// The count of the records with this feature set that had this class.
    pub fn copies_with(&self, class: usize) -> u64 {
        self.row.iter().find(|cell| cell.class() == class).map_or(0, |cell| cell.count())
    }

    /// The share of them that had it.
    pub fn share_of(&self, class: usize) -> f32 {
        self.copies_with(class) as f32 / row_records(&self.row) as f32
    }
}

/// A finished sample, in hash order.
pub struct Sample {
    pub records: Vec<SampleRecord>,
    /// The lowest hash that was left out for lack of room.
    pub ceiling: u64,
    /// Whether it is every record, which a stored one never is.
    pub is_whole: bool,
}

impl Sample {
    /// The sample that tighter limits would have given.
    pub fn within(&self, limits: SampleLimits) -> &[SampleRecord] {
        let mut spent = 0;
        let fits = |record: &&SampleRecord| {
            spent += cost(record.features.len() as usize);
            spent <= limits.cost
        };
        &self.records[..self.records.iter().take(limits.records).take_while(fits).count()]
    }
}

#[derive(Default)]
struct Kept {
    records: BTreeMap<u64, SampleRecord<Lists<u64>>>,
    cost: usize,
}

/// A sample while it is drawn. Features have no numbers yet, so it holds their keys by group.
pub struct Sampler {
    limits: SampleLimits,
    /// Changed only under the lock, and read without it to turn most records away.
    ceiling: AtomicU64,
    kept: Mutex<Kept>,
}

impl Sampler {
    pub fn new(limits: SampleLimits) -> Self {
        Self { limits, ceiling: u64::MAX.into(), kept: Mutex::default() }
    }

    /// Whether a record of this many features may be sampled.
    pub fn admits(&self, features: usize) -> bool {
        (1..=self.limits.largest).contains(&features)
    }

    /// About what its records take, here and while they are fitted.
    pub fn bytes(&self) -> usize {
        let kept = self.kept.lock().expect("no worker panicked");
        8 * kept.cost + 400 * kept.records.len()
    }

    pub fn is_whole(&self) -> bool {
        self.limits == SampleLimits::ALL
    }

    fn wants(&self, hash: u64) -> bool {
        hash < self.ceiling.load(Ordering::Relaxed)
    }

    /// The records of another sample that may get into this one.
    pub fn wanted_of<'a>(&self, other: &'a Sample) -> &'a [SampleRecord] {
        &other.records[..other.records.partition_point(|record| self.wants(record.hash))]
    }

    pub fn offer(&self, hash: u64, row: &[Cell], features: impl FnOnce() -> Lists<u64>) {
        if !self.wants(hash) {
            return;
        }
        let features = features();
        let kept = &mut *self.kept.lock().expect("no worker panicked");
        let record = kept.records.entry(hash).or_insert_with(|| {
            kept.cost += cost(features.items.len());
            SampleRecord { hash, features, row: Vec::new() }
        });
        row.iter().for_each(|&cell| add_cell(&mut record.row, cell));
        self.trim(kept);
    }

    /// Takes on another sample's ceiling, above which that sample has gaps.
    pub fn lower_ceiling(&self, ceiling: u64) {
        let kept = &mut *self.kept.lock().expect("no worker panicked");
        self.ceiling.fetch_min(ceiling, Ordering::Relaxed);
        self.trim(kept);
    }

    fn trim(&self, kept: &mut Kept) {
        while let Some((&last, record)) = kept.records.last_key_value()
            && (kept.records.len() > self.limits.records
                || kept.cost > self.limits.cost
                || !self.wants(last))
        {
            kept.cost -= cost(record.features.items.len());
            kept.records.pop_last();
            self.ceiling.fetch_min(last, Ordering::Relaxed);
        }
    }

    /// The records in hash order, and the ceiling.
    pub fn finish(self) -> (Vec<SampleRecord<Lists<u64>>>, u64) {
        let kept = self.kept.into_inner().expect("no worker panicked");
        (kept.records.into_values().collect(), self.ceiling.into_inner())
    }
}
