//! Tokens to each record's distinct feature keys, group by group.

use std::ops::Range;

use fearless_simd::dispatch;

use super::chars::CharWindows;
use super::distinct::Distinct;
use super::hash::sequence_key;
use super::settings::{FeatureKind, FeatureSettings, Group};
use super::tokens::Tokens;
use crate::record::Batch;
use crate::run::timing::{Stage, within};
use crate::vector::simd::SimdLevel;
use crate::vector::slices::{Lists, range_of, scratch};

/// One group's distinct keys for a batch, record after record.
#[derive(Default)]
pub struct GroupKeys {
    /// `items` may be longer than its last end.
    keys: Lists<u64>,
    /// Where each key was before repeats were dropped, if names have been asked for.
    origins: Vec<u32>,
}

impl GroupKeys {
    /// The keys of all records.
    pub fn all(&self) -> &[u64] {
        &self.keys.items[..self.ends().last().map_or(0, |&end| end as usize)]
    }

    /// For each record, how many keys there are up to its end.
    pub fn ends(&self) -> &[u32] {
        &self.keys.ends
    }

    /// Where one record's keys are in `all`.
    pub fn range(&self, record: usize) -> Range<usize> {
        range_of(self.ends(), record)
    }

    /// The keys of one record.
    pub fn of(&self, record: usize) -> &[u64] {
        self.keys.get(record)
    }

    /// Takes keys that are distinct already, and leaves its old buffers in their place.
    pub(super) fn swap(&mut self, records: &mut Lists<u64>) {
        std::mem::swap(&mut self.keys, records);
    }

    /// Takes each record's distinct keys. The records stop at `ends`, and the last `ignored` keys of
    /// each are not its own.
    pub(super) fn fill(
        &mut self,
        simd: SimdLevel,
        distinct: &mut Distinct,
        (keys, ends, ignored): (&[u64], &[u32], usize),
        is_named: bool,
    ) {
        dispatch!(simd.level, simd => distinct.swap_in(simd, keys, ends, ignored));
        dispatch!(simd.level, simd => distinct.keep_firsts(simd, keys, ends, &mut self.keys));
        if let Some(&len) = ends.last().filter(|_| is_named) {
            dispatch!(simd.level, simd => distinct.find_origins(simd, len as usize, &mut self.origins));
        }
    }
}

/// Turns batches of records into feature keys. Each worker owns one and reuses it.
pub struct Extractor {
    simd: SimdLevel,
    settings: FeatureSettings,
    tokens: Tokens,
    distinct: Distinct,
    groups: Vec<GroupKeys>,
    /// The keys of token sequences, before repeats are dropped.
    repeated: Vec<u64>,
    windows: CharWindows,
}

impl Extractor {
    pub fn new(settings: FeatureSettings, simd: SimdLevel) -> Self {
        Self {
            simd,
            settings,
            tokens: Tokens::new(settings.kind != FeatureKind::Text),
            distinct: Distinct::default(),
            groups: settings.groups().map(|_| GroupKeys::default()).collect(),
            repeated: Vec::new(),
            windows: CharWindows::default(),
        }
    }

    /// Finds the features of a batch.
    pub fn extract(&mut self, batch: &Batch) -> &[GroupKeys] {
        within(Stage::Features, || self.fill_groups(batch, false));
        &self.groups
    }

    fn fill_groups(&mut self, batch: &Batch, is_named: bool) {
        if self.groups.is_empty() {
            return;
        }
        if let Some(given) = batch.given() {
            for (group, ids) in self.groups.iter_mut().zip(&given.ids) {
                group.keys.items.clear();
                group.keys.items.extend(ids.items.iter().map(|&id| given.keys[id as usize]));
                group.keys.ends.clone_from(&ids.ends);
            }
            return;
        }
        self.tokens.scan(self.simd, batch);
        for (index, group) in self.settings.groups().enumerate() {
            let (keys, ends, ignored) = match group {
                Group::Tokens(1) => (self.tokens.padded_keys(), self.tokens.record_ends(), 0),
                Group::Tokens(len) => {
                    dispatch!(self.simd.level, _ => self.extend_sequences(len.into()));
                    (&self.repeated[..], self.tokens.record_ends(), len - 1)
                }
                Group::Chars(len) => {
                    let distinct = (&self.groups[0].origins[..], self.groups[0].ends());
                    let (keys, ends) =
                        self.windows.list(self.simd, &self.tokens, distinct, len.into());
                    (keys, ends, 0)
                }
                // These keys come from a marked word, which a record does not have.
                Group::Context(_) => (self.tokens.padded_keys(), self.tokens.record_ends(), 0),
            };
            // Character n-grams are taken from the text of the distinct tokens.
            let is_named = is_named || index == 0 && self.settings.chars > 0;
            let records = (keys, ends, ignored.into());
            self.groups[index].fill(self.simd, &mut self.distinct, records, is_named);
        }
    }

    /// Finds the features of a batch, and gets ready to `name` them.
    pub fn extract_named(&mut self, batch: &Batch) {
        within(Stage::Features, || self.fill_groups(batch, true));
    }

    /// The features of the last batch.
    pub fn groups(&self) -> &[GroupKeys] {
        &self.groups
    }

    /// Appends the text of the key at `position` in a group's `all`.
    pub fn name(&self, batch: &Batch, group: usize, position: usize, out: &mut Vec<u8>) {
        if let Some(given) = batch.given() {
            return out
                .extend_from_slice(given.names.get(given.ids[group].items[position] as usize));
        }
        let origin = self.groups[group].origins[position] as usize;
        if group < self.settings.ngrams.into() {
            out.extend_from_slice(self.tokens.text(origin));
            for token in origin + 1..=origin + group {
                out.push(b' ');
                out.extend_from_slice(self.tokens.text(token));
            }
        } else {
            out.extend_from_slice(self.windows.text(origin));
        }
    }

    /// Makes the sequence that starts at each token one longer, across records too.
    #[inline(always)]
    fn extend_sequences(&mut self, len: usize) {
        let tokens = self.tokens.padded_keys();
        let (sequences, lasts) = (scratch(&mut self.repeated, tokens.len()), &tokens[len - 1..]);
        if len == 2 {
            for ((key, &head), &last) in sequences.iter_mut().zip(tokens).zip(lasts) {
                *key = sequence_key(head, last);
            }
        } else {
            for (key, &last) in sequences.iter_mut().zip(lasts) {
                *key = sequence_key(*key, last);
            }
        }
    }
}
