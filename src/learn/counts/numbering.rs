//! Turns the sample's keys into feature numbers, with one visit to each block.

use rayon::prelude::*;

use super::block::{Block, KeyIndex};
use super::sample::SampleRecord;
use super::shard::{SHARDS, shard_of};
use crate::features::Instance;
use crate::model::counts::Cell;
use crate::vector::slices::{Lists, bounds};

/// A run of records ends once it has this many features.
const RUN_FEATURES: usize = 1 << 17;

/// Some sampled records, with their keys sorted by block.
struct Run {
    /// Without their features.
    records: Vec<SampleRecord<usize>>,
    keys: Lists<u64>,
    /// By key: its record.
    owners: Vec<u32>,
}

impl Run {
    fn new(records: Vec<SampleRecord<Lists<u64>>>, blocks: usize) -> Self {
        let each_key = |each: &mut dyn FnMut(u32, usize, &[u64])| {
            for (record, owner) in records.iter().zip(0..) {
                for (group, keys) in record.features.iter().enumerate() {
                    each(owner, group * SHARDS, keys);
                }
            }
        };
        let mut lens = vec![0; blocks];
        each_key(&mut |_, first, keys| {
            keys.iter().for_each(|&key| lens[first + shard_of(key)] += 1)
        });
        let mut next = bounds(0, lens);
        let (mut items, mut owners) = (vec![0; next[blocks]], vec![0; next[blocks]]);
        each_key(&mut |owner, first, keys| {
            for &key in keys {
                let at = &mut next[first + shard_of(key)];
                (items[*at], owners[*at]) = (key, owner);
                *at += 1;
            }
        });
        let ends = next[..blocks].iter().map(|&end| end as u32).collect();
        let strip = |SampleRecord::<Lists<u64>> { hash, features, row }| SampleRecord {
            hash,
            features: features.items.len(),
            row,
        };
        Self {
            records: records.into_iter().map(strip).collect(),
            keys: Lists { items, ends },
            owners,
        }
    }
}

/// A sample whose keys wait for their blocks.
pub struct Numbering(Vec<Run>);

impl Numbering {
    pub fn new(records: Vec<SampleRecord<Lists<u64>>>, blocks: usize) -> Self {
        let (mut runs, mut features) = (Vec::<Vec<_>>::new(), RUN_FEATURES);
        for record in records {
            if features >= RUN_FEATURES {
                runs.push(Vec::new());
                features = 0;
            }
            features += record.features.items.len();
            runs.last_mut().expect("there is one").push(record);
        }
        Self(runs.into_par_iter().map(|records| Run::new(records, blocks)).collect())
    }

    /// By run: the positions in a block of the keys that belong to it.
    pub fn look_up(&self, at: usize, block: &Block) -> Lists<u32> {
        let (index, mut positions) = (KeyIndex::new(block), Lists::default());
        positions.items.reserve_exact(self.0.iter().map(|run| run.keys.get(at).len()).sum());
        for run in &self.0 {
            positions.items.extend(run.keys.get(at).iter().map(|&key| index.position(key)));
            positions.close();
        }
        positions
    }

    /// The records, given what `look_up` found in each block and its first feature's number.
    pub fn finish(
        self,
        positions: &[Lists<u32>],
        first_ids: &[u32],
        relabel: impl Fn(Cell) -> Cell + Sync,
    ) -> Vec<SampleRecord> {
        let number = |(at, run): (usize, Run)| {
            let mut ids: Vec<Vec<u32>> =
                run.records.iter().map(|record| Vec::with_capacity(record.features)).collect();
            let mut owners = run.owners.iter();
            for (positions, first) in positions.iter().zip(first_ids) {
                for (position, &owner) in positions.get(at).iter().zip(&mut owners) {
                    ids[owner as usize].push(first + position);
                }
            }
            run.records.into_iter().zip(ids).map(|(SampleRecord { hash, row, .. }, ids)| {
                let mut row: Vec<_> = row.into_iter().map(&relabel).collect();
                row.sort_unstable();
                SampleRecord { hash, features: instance(ids), row }
            })
        };
        self.0.into_par_iter().enumerate().flat_map_iter(number).collect()
    }
}

pub fn instance(mut ids: Vec<u32>) -> Instance {
    ids.sort_unstable();
    ids.dedup();
    Instance::from_sorted_iter(ids).expect("the numbers rise")
}
