//! Counts of a few records whose keys are at hand. There may be thousands of such tables.

use std::collections::BTreeMap;

use super::block::Block;
use super::labels::LabelTable;
use super::numbering::instance;
use super::sample::{Sample, SampleRecord, content_hash};
use super::shard::Slot;
use super::{Counts, first_ids};
use crate::Result;
use crate::features::FeatureSettings;
use crate::model::counts::{Cell, ONE, add_cell, record_row};
use crate::spill::Budget;
use crate::vector::slices::Lists;

/// A labelled record whose features are known.
pub struct KeyedRecord<'a> {
    pub labels: Vec<&'a str>,
    /// The distinct keys of each group.
    pub keys: Lists<u64>,
}

impl Counts {
    /// Counts the records that have labels. The sample is all of them, and no feature is named.
    /// Each group is one block, so these counts can be fitted but not stored or added.
    pub(crate) fn of_records(settings: FeatureSettings, records: &[KeyedRecord]) -> Result<Self> {
        let (mut labels, mut rows, mut row) = (LabelTable::default(), Lists::default(), Vec::new());
        for record in records {
            record_row(record.labels.iter().map(|name| labels.id(name)), ONE, &mut row)?;
            labels.add_record(&row)?;
            rows.push(&row);
        }
        let (labels, totals, ids) = labels.finish();
        rows.items.iter_mut().for_each(|cell| *cell = cell.relabelled(&ids));
        let labelled = || records.iter().zip(rows.iter()).filter(|(_, row)| !row.is_empty());

        let block = |group: usize| {
            let mut slots = Vec::new();
            for (record, row) in labelled() {
                for &cell in row {
                    slots.extend(record.keys.get(group).iter().map(|&key| Slot { key, cell }));
                }
            }
            slots.sort_unstable();
            let sum = |same: &[Slot]| Slot {
                key: same[0].key,
                cell: Cell::new(same[0].cell.label(), same.iter().map(|it| it.cell.count()).sum()),
            };
            let same = |a: &Slot, b: &Slot| (a.key, a.cell.label()) == (b.key, b.cell.label());
            Block::of_sorted(&slots.chunk_by(same).map(sum).collect::<Vec<_>>())
        };
        let blocks: Vec<Block> = (0..settings.groups().count()).map(block).collect();
        let first_ids = first_ids(blocks.iter().map(|block| block.keys.len()))?;

        let mut sample = BTreeMap::new();
        for (record, row) in labelled().filter(|(record, _)| !record.keys.items.is_empty()) {
            let hash = content_hash(record.keys.iter());
            let sampled = sample.entry(hash).or_insert_with(|| {
                let mut ids = Vec::new();
                for ((keys, block), first) in record.keys.iter().zip(&blocks).zip(&first_ids) {
                    let position = |key| block.keys.partition_point(|other| other < key) as u32;
                    ids.extend(keys.iter().map(|key| first + position(key)));
                }
                SampleRecord { hash, features: instance(ids), row: Vec::new() }
            });
            row.iter().for_each(|&cell| add_cell(&mut sampled.row, cell));
        }
        let sample =
            Sample { records: sample.into_values().collect(), ceiling: u64::MAX, is_whole: true };
        let budget = Budget::new(Some(u64::MAX));
        let blocks = blocks.into_iter().map(|block| budget.keep(block)).collect::<Result<_>>()?;
        Ok(Self {
            settings,
            is_fixed: true,
            labels,
            totals,
            lengths: Default::default(),
            blocks,
            first_ids,
            sample,
            budget,
        })
    }
}
