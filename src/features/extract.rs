//! Tokens to each record's distinct feature keys, group by group.

use std::ops::Range;

use fearless_simd::dispatch;

use super::chars::CharWindows;
use super::distinct::Distinct;
use super::hash::sequence_key;
use super::settings::{FeatureSettings, Group};
use super::tokens::Tokens;
use crate::input::Batch;
use crate::simd::SimdLevel;
use crate::slices::{range_of, ranges, scratch};

/// One group's distinct keys for a batch, record after record.
#[derive(Default)]
pub struct GroupKeys {
    keys: Vec<u64>,
    ends: Vec<u32>,
    /// Where in the batch each key was first seen, if names are wanted.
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

    #[inline(always)]
    fn push_record<const NAMED: bool>(
        &mut self,
        distinct: &mut Distinct,
        first_origin: usize,
        keys: impl ExactSizeIterator<Item = u64>,
    ) {
        let start = self.ends.last().map_or(0, |&end| end as usize);
        let room = start + keys.len();
        let out = &mut scratch(&mut self.keys, room)[start..];
        let count = if NAMED {
            let origins = &mut scratch(&mut self.origins, room)[start..];
            distinct.filter(keys, out, |to, from| origins[to] = (first_origin + from) as u32)
        } else {
            distinct.filter(keys, out, |_, _| {})
        };
        self.ends.push((start + count) as u32);
    }
}

/// Turns batches of records into feature keys. Each worker owns one and reuses it.
pub struct Extractor {
    simd: SimdLevel,
    settings: FeatureSettings,
    named: bool,
    tokens: Tokens,
    distinct: Distinct,
    groups: Vec<GroupKeys>,
    /// The keys of a group before repeats are dropped.
    repeated: Vec<u64>,
    windows: CharWindows,
    /// For each distinct token, how many character n-grams there are up to its end.
    window_ends: Vec<u32>,
}

impl Extractor {
    /// An extractor that can `name` its features if `named` is set.
    pub fn new(settings: FeatureSettings, named: bool, simd: SimdLevel) -> Self {
        Self {
            simd,
            settings,
            named,
            tokens: Tokens::default(),
            distinct: Distinct::default(),
            groups: settings.groups().map(|_| GroupKeys::default()).collect(),
            repeated: Vec::new(),
            windows: CharWindows::default(),
            window_ends: Vec::new(),
        }
    }

    /// Finds the features of a batch.
    pub fn extract(&mut self, batch: &Batch) -> &[GroupKeys] {
        self.tokens.scan(self.simd, batch.text(), batch.text_ends());
        for (index, group) in self.settings.groups().enumerate() {
            self.groups[index].ends.clear();
            match (group, self.named) {
                (Group::Chars(len), _) => self.char_grams(index, len.into()),
                (Group::Tokens(len), true) => self.sequences::<true>(len.into()),
                (Group::Tokens(len), false) => {
                    dispatch!(self.simd.level, _ => self.sequences::<false>(len.into()));
                }
            }
        }
        &self.groups
    }

    /// The features of the last batch.
    pub fn groups(&self) -> &[GroupKeys] {
        &self.groups
    }

    /// Appends the text of the key at `position` in a group's `all`.
    pub fn name(&self, group: usize, position: usize, out: &mut Vec<u8>) {
        let origin = self.groups[group].origins[position] as usize;
        if group < self.settings.ngrams.into() {
            out.extend_from_slice(self.tokens.text(origin));
            for token in origin + 1..=origin + group {
                out.push(b' ');
                out.extend_from_slice(self.tokens.text(token));
            }
        } else {
            let word = self.window_ends.partition_point(|&end| end as usize <= origin);
            let window = origin - range_of(&self.window_ends, word).start;
            let mut windows = CharWindows::default();
            windows.load(self.tokens.text(self.groups[0].origins[word] as usize));
            out.extend_from_slice(windows.text(window, self.settings.chars.into()));
        }
    }

    /// Must run for each length in rising order, as it extends the last length's sequences.
    #[inline(always)]
    fn sequences<const NAMED: bool>(&mut self, len: usize) {
        if len == 1 && !NAMED && self.settings.chars > 0 {
            // Character n-grams are read off the distinct tokens' text.
            return self.sequences_from::<true>(len);
        }
        if len == 3 {
            self.repeated.clear();
            self.repeated.extend_from_slice(self.tokens.keys());
        }
        if len >= 3 {
            let lasts = self.tokens.keys().iter().skip(len - 2);
            self.repeated
                .iter_mut()
                .zip(lasts)
                .for_each(|(key, &last)| *key = sequence_key(*key, last));
        }
        self.sequences_from::<NAMED>(len);
    }

    #[inline(always)]
    fn sequences_from<const NAMED: bool>(&mut self, len: usize) {
        let (tokens, out) = (self.tokens.keys(), &mut self.groups[len - 1]);
        let heads = if len >= 3 { &self.repeated[..] } else { tokens };
        for record in self.tokens.records() {
            let first = record.start;
            if len == 1 {
                out.push_record::<NAMED>(&mut self.distinct, first, tokens[record].iter().copied());
            } else {
                let lasts = tokens[record].get(len - 1..).unwrap_or(&[]);
                let keys = heads[first..].iter().zip(lasts).map(|(&a, &b)| sequence_key(a, b));
                out.push_record::<NAMED>(&mut self.distinct, first, keys);
            }
        }
    }

    fn char_grams(&mut self, group: usize, len: usize) {
        let [words, out] = self.groups.get_disjoint_mut([0, group]).expect("tokens come first");
        self.window_ends.clear();
        let mut earlier = 0;
        for record in ranges(&words.ends) {
            self.repeated.clear();
            for &token in &words.origins[record] {
                self.windows.load(self.tokens.text(token as usize));
                self.repeated.extend(self.windows.keys(len));
                self.window_ends.push((earlier + self.repeated.len()) as u32);
            }
            out.push_record::<true>(&mut self.distinct, earlier, self.repeated.iter().copied());
            earlier += self.repeated.len();
        }
    }
}
