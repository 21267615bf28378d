//! Tokens to each record's distinct feature keys, group by group.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};

use super::bits::Mask;
use super::chars::CharWindows;
use super::distinct::{Distinct, PADDING};
use super::hash::sequence_key;
use super::settings::{FeatureKind, FeatureSettings, Group};
use super::tokens::Tokens;
use crate::input::Batch;
use crate::simd::SimdLevel;
use crate::slices::{Lists, range_of, ranges, scratch};
use crate::timing::{Stage, within};

/// One group's distinct keys for a batch, record after record.
#[derive(Default)]
pub struct GroupKeys {
    keys: Vec<u64>,
    ends: Vec<u32>,
    /// Which of the group's keys were not repeats.
    firsts: Mask,
    /// The same as positions, once names have been asked for.
    origins: Vec<u32>,
}

impl GroupKeys {
    /// The keys of all records.
    pub fn all(&self) -> &[u64] {
        &self.keys[..self.ends.last().map_or(0, |&end| end as usize)]
    }

    /// For each record, how many keys there are up to its end.
    pub fn ends(&self) -> &[u32] {
        &self.ends
    }

    /// Where one record's keys are in `all`.
    pub fn range(&self, record: usize) -> Range<usize> {
        range_of(&self.ends, record)
    }

    /// The keys of one record.
    pub fn of(&self, record: usize) -> &[u64] {
        &self.keys[self.range(record)]
    }

    /// Takes keys that are distinct already, and leaves its old buffers in their place.
    pub(super) fn swap(&mut self, records: &mut Lists<u64>) {
        std::mem::swap(&mut self.keys, &mut records.items);
        std::mem::swap(&mut self.ends, &mut records.ends);
    }

    #[inline(always)]
    pub(super) fn fill<S: Simd>(
        &mut self,
        simd: S,
        distinct: &mut Distinct,
        keys: &[u64],
        ends: &[u32],
        ignored: usize,
    ) {
        distinct.mark(simd, keys, ends, ignored, &mut self.firsts);
        self.firsts.ranks(ends, &mut self.ends);
        self.firsts.select(simd, keys, &mut self.keys);
    }

    fn find_origins(&mut self, simd: SimdLevel) {
        dispatch!(simd.level, simd => self.firsts.positions(simd, &mut self.origins));
    }
}

/// Turns batches of records into feature keys. Each worker owns one and reuses it.
pub struct Extractor {
    simd: SimdLevel,
    settings: FeatureSettings,
    tokens: Tokens,
    distinct: Distinct,
    groups: Vec<GroupKeys>,
    /// The keys of a group before repeats are dropped.
    repeated: Vec<u64>,
    windows: CharWindows,
    /// How many character n-grams there are up to the end of each distinct token, and each record.
    token_windows: Vec<u32>,
    record_windows: Vec<u32>,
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
            token_windows: Vec::new(),
            record_windows: Vec::new(),
        }
    }

    /// Finds the features of a batch.
    pub fn extract(&mut self, batch: &Batch) -> &[GroupKeys] {
        within(Stage::Features, || self.fill_groups(batch));
        &self.groups
    }

    fn fill_groups(&mut self, batch: &Batch) {
        if let Some(given) = batch.given() {
            for (group, ids) in self.groups.iter_mut().zip(&given.ids) {
                group.keys.clear();
                group.keys.extend(ids.items.iter().map(|&id| given.keys[id as usize]));
                group.ends.clone_from(&ids.ends);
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
                    self.list_windows(len.into());
                    (&self.repeated[..], &self.record_windows[..], 0)
                }
                // These keys come from a marked word, which a record does not have.
                Group::Context(_) => (self.tokens.padded_keys(), self.tokens.record_ends(), 0),
            };
            let (out, distinct) = (&mut self.groups[index], &mut self.distinct);
            dispatch!(self.simd.level, simd => out.fill(simd, distinct, keys, ends, ignored.into()));
        }
    }

    /// Finds the features of a batch, and gets ready to `name` them.
    pub fn extract_named(&mut self, batch: &Batch) {
        self.extract(batch);
        self.groups.iter_mut().for_each(|group| group.find_origins(self.simd));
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
            let word = self.token_windows.partition_point(|&end| end as usize <= origin);
            let window = origin - range_of(&self.token_windows, word).start;
            let mut windows = CharWindows::default();
            windows.load(self.tokens.text(self.groups[0].origins[word] as usize));
            out.extend_from_slice(windows.text(window, self.settings.chars.into()));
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

    /// Lists the character n-grams of each record's distinct tokens.
    fn list_windows(&mut self, len: usize) {
        self.groups[0].find_origins(self.simd);
        self.repeated.clear();
        self.token_windows.clear();
        self.record_windows.clear();
        for record in ranges(&self.groups[0].ends) {
            for &token in &self.groups[0].origins[record] {
                self.windows.load(self.tokens.text(token as usize));
                self.windows.push_keys(len, &mut self.repeated);
                self.token_windows.push(self.repeated.len() as u32);
            }
            self.record_windows.push(self.repeated.len() as u32);
        }
        self.repeated.extend([0; PADDING]);
    }
}
