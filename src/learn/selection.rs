//! Which features a model keeps, and the lists of them that it is written from.

use super::counts::Subset;
use super::rows::{Row, RowRun};
use super::sampled::{HeldOutFeature, Sampled};
use super::statistics::{GroupStatistics, RowSums};
use crate::Result;
use crate::model::counts::{amount, row_records};
use crate::model::weights::{FeatureRun, Features};
use crate::spill::arrays::Encode;
use crate::spill::{Spillable, working_bytes};

/// Blocks are joined into runs of about this many features or more.
const RUN_FEATURES: usize = 1 << 15;
/// In a model that is cut to a size, one feature in this many can have a name.
const NAMED_SHARE: u64 = 64;

/// Which features a model keeps.
#[derive(Clone, Copy)]
pub struct Selection {
    pub min_count: u64,
    least_usefulness: f32,
    least_named_usefulness: f32,
}

impl Selection {
    /// The features of at least `min_count` records: all of them, or at most so many of the most useful.
    pub fn new(groups: &[&GroupStatistics], min_count: u64, most: Option<u64>) -> Result<Self> {
        let all = Self { min_count, least_usefulness: 0.0, least_named_usefulness: 0.0 };
        let Some(most) = most else { return Ok(all) };
        let mut rows = Vec::new();
        for group in groups {
            let rate = |_, part: &RowRun| {
                let rows = part.iter().map(|(row, features)| (group.sums(row), features));
                let kept = rows.filter(|&(sums, _)| all.keeps(group, sums));
                Ok(Vec::from_iter(kept.map(|(sums, uses)| (group.usefulness(sums), uses as u32))))
            };
            rows.extend(
                group.counts.budget().map_pieces(&group.table.parts, rate)?.into_iter().flatten(),
            );
        }
        rows.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let least_for = |mut room: u64| {
            let overflows = |row: &&(f32, u32)| {
                room.checked_sub(row.1.into()).map(|left| room = left).is_none()
            };
            rows.iter().find(overflows).map_or(0.0, |row| row.0.next_up())
        };
        let (least_usefulness, least_named_usefulness) =
            (least_for(most), least_for(most / NAMED_SHARE));
        Ok(Self { min_count, least_usefulness, least_named_usefulness })
    }

    /// The same for a group with another least count.
    pub fn with_min_count(self, min_count: u64) -> Self {
        Self { min_count, ..self }
    }

    /// Whether records of this weight are enough. By default any are, however light.
    #[inline(always)]
    pub fn is_enough(self, records: f64) -> bool {
        records > 0.0 && (self.min_count <= 1 || records >= self.min_count as f64)
    }

    #[inline(always)]
    pub fn keeps(self, group: &GroupStatistics, sums: RowSums) -> bool {
        self.is_enough(sums.records)
            && (self.least_usefulness == 0.0 || group.usefulness(sums) >= self.least_usefulness)
    }

    /// Whether a feature would be kept had its record not been counted.
    #[inline(always)]
    pub fn keeps_held_out(
        self,
        group: &GroupStatistics,
        sampled: &Sampled,
        feature: &HeldOutFeature,
    ) -> bool {
        let sums = sampled.sums[feature.row as usize];
        self.is_enough(sums.records - amount(row_records(feature.withheld)))
            && (self.least_usefulness == 0.0
                || self.keeps(
                    group,
                    group.without(sums, sampled.cells(feature.row).0, feature.withheld),
                ))
    }

    /// Offers each selected row, with its number and its features, to `add`, which says whether it
    /// has put it in the run. Returns the runs, and the rows that are in them.
    pub fn map_rows<T: Encode + Default>(
        self,
        group: &GroupStatistics,
        add: impl Fn(&mut T, u32, (Row, RowSums), u64) -> bool + Sync,
    ) -> Result<(Vec<Spillable<T>>, Subset)> {
        let (table, budget) = (&group.table, group.counts.budget());
        let done = budget.map_pieces(&table.parts, |at, part| {
            let (mut run, mut kept) = (T::default(), Vec::new());
            for ((row, features), number) in part.iter().zip(table.part_bounds[at]..) {
                let sums = group.sums(row);
                if self.keeps(group, sums) && add(&mut run, number, (row, sums), features) {
                    kept.push(number);
                }
            }
            Ok((budget.keep(run)?, kept))
        })?;
        let (runs, kept): (_, Vec<_>) = done.into_iter().unzip();
        Ok((runs, Subset::new(table.len(), kept.into_iter().flatten())))
    }

    /// The features that a model keeps, with the names that it may show. Given a feature's position
    /// and its row, `stored_row` says which of the model's rows it gets, if any.
    pub fn features(
        self,
        group: &GroupStatistics,
        stored_row: impl Fn(u32, u32) -> Option<u32> + Sync,
    ) -> Result<Features> {
        let GroupStatistics { counts, index, ref table, .. } = *group;
        let (blocks, firsts, budget) =
            (counts.blocks(index), counts.block_bounds(index), counts.budget());
        let runs = (counts.ids(index).len() / RUN_FEATURES).next_power_of_two().min(blocks.len());
        let is_named = |row: Row| {
            row.cells.iter().any(|cell| cell.count() >= counts.named_count())
                && (self.least_named_usefulness == 0.0
                    || group.usefulness(group.sums(row)) >= self.least_named_usefulness)
        };
        let done = budget.map(runs, working_bytes(blocks), |run| {
            let (mut out, each) = (FeatureRun::default(), blocks.len() / runs);
            for at in run * each..(run + 1) * each {
                let (block, rows) = (blocks[at].get()?, table.row_of[at].get()?);
                let stored =
                    |feature: usize| stored_row(firsts[at] + feature as u32, rows[feature]);
                out.keys.reserve(block.keys.len());
                for (feature, &key) in block.keys.iter().enumerate() {
                    if let Some(row) = stored(feature) {
                        out.keys.push(key);
                        out.rows.push(row);
                    }
                }
                for (feature, name) in
                    block.named.iter().map(|&it| it as usize).zip(block.names.iter())
                {
                    if !name.is_empty()
                        && stored(feature).is_some()
                        && is_named(Row::new(block.rows.get(feature)))
                    {
                        out.named.push(block.keys[feature]);
                        out.names.push(name);
                    }
                }
            }
            Ok((out.keys.len(), budget.keep(out)?))
        })?;
        let (lens, runs): (Vec<usize>, _) = done.into_iter().unzip();
        Ok(Features { len: lens.iter().sum(), runs })
    }
}
