//! Records whose keys are worked out by the caller, and not from their text.

use super::distinct::{Distinct, PADDING};
use super::extract::GroupKeys;
use crate::vector::simd::SimdLevel;
use crate::vector::slices::Lists;

/// Turns lists of keys into what the scorer takes. Each worker owns one and reuses it.
pub struct KeyLists {
    simd: SimdLevel,
    lists: Vec<Lists<u64>>,
    distinct: Distinct,
    groups: Vec<GroupKeys>,
}

impl KeyLists {
    pub fn new(simd: SimdLevel) -> Self {
        Self { simd, lists: Vec::new(), distinct: Distinct::default(), groups: Vec::new() }
    }

    /// For each group, room for a list of each record's keys.
    pub fn start(&mut self, groups: usize) -> &mut [Lists<u64>] {
        self.groups.resize_with(groups, GroupKeys::default);
        self.lists.resize_with(groups, Lists::default);
        self.lists.iter_mut().for_each(Lists::clear);
        &mut self.lists
    }

    /// What was last finished.
    pub fn groups(&self) -> &[GroupKeys] {
        &self.groups
    }

    /// Drops each record's repeats, in the groups that can have any.
    pub fn finish(&mut self, is_distinct: impl Fn(usize) -> bool) -> &[GroupKeys] {
        for (index, (group, list)) in self.groups.iter_mut().zip(&mut self.lists).enumerate() {
            if is_distinct(index) {
                group.swap(list);
            } else {
                list.items.extend([0; PADDING]);
                group.fill(self.simd, &mut self.distinct, (&list.items, &list.ends, 0), false);
            }
        }
        &self.groups
    }
}
