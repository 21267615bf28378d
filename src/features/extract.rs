//! Tokens to each record's distinct feature keys, group by group.

use std::ops::Range;

use fearless_simd::dispatch;

use super::chars::CharWindows;
use super::distinct::Distinct;
use super::hash::sequence_key;
use super::parts::SeenKeys;
use super::pieces::Pieces;
use super::settings::{FeatureSettings, Group};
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

    /// The same, and at least eight more that mean nothing, if an `Extractor` found them.
    pub fn padded(&self) -> &[u64] {
        &self.keys.items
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
    /// Whether nothing has been done yet for the batch that was started.
    is_new: bool,
    /// Whether its records have been joined since its groups were filled.
    is_joined: bool,
    is_named: bool,
    tokens: Tokens,
    pieces: Pieces,
    /// The pieces that another model would have, to be compared with those.
    other_pieces: Pieces,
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
            is_new: true,
            is_joined: false,
            is_named: false,
            tokens: Tokens::new(settings.rules()),
            pieces: Pieces::default(),
            other_pieces: Pieces::default(),
            distinct: Distinct::default(),
            groups: settings.groups().map(|_| GroupKeys::default()).collect(),
            repeated: Vec::new(),
            windows: CharWindows::default(),
        }
    }

    /// Finds the features of a batch's whole records.
    #[cfg(test)]
    pub fn extract(&mut self, batch: &Batch) -> &[GroupKeys] {
        self.start(false);
        self.extract_pieces(batch, 0);
        &self.groups
    }

    /// Finds the features of a batch's whole records, and gets ready to `name` them.
    pub fn extract_named(&mut self, batch: &Batch) {
        self.start(true);
        self.extract_pieces(batch, 0);
    }

    /// Goes on to another batch, whose features can be named if `is_named`.
    pub fn start(&mut self, is_named: bool) {
        (self.is_new, self.is_named) = (true, is_named);
    }

    /// Goes on to a batch with the same tokens, whose records are runs of this one's, joined by white
    /// space. `ends` says how many there are up to each run's end.
    pub fn join_records(&mut self, ends: &[u32]) {
        self.is_new |= self.tokens.has_lone_url;
        if !self.is_new {
            self.tokens.join_records(ends);
            self.is_joined = true;
        }
    }

    /// Goes on to another part of the same batch.
    pub fn restart(&mut self) {
        self.is_new = true;
    }

    /// Finds the features of each piece of the batch that was started. Several models may ask for
    /// one batch, and work is repeated only if their pieces differ.
    pub fn extract_pieces(&mut self, batch: &Batch, piece_tokens: u32) {
        within(Stage::Features, || {
            let is_new = std::mem::take(&mut self.is_new);
            if let Some(given) = batch.given() {
                self.pieces = Pieces::default();
                for (group, ids) in self.groups.iter_mut().zip(&given.ids) {
                    group.keys.items.clear();
                    group.keys.items.extend(ids.items.iter().map(|&id| given.keys[id as usize]));
                    group.keys.items.extend([0; 8]);
                    group.keys.ends.clone_from(&ids.ends);
                }
                return;
            }
            if is_new {
                self.tokens.scan(self.simd, batch);
            }
            let Self { other_pieces, tokens, .. } = self;
            dispatch!(self.simd.level, _ => other_pieces.cut(tokens, piece_tokens as usize));
            if std::mem::take(&mut self.is_joined) || is_new || self.other_pieces != self.pieces {
                std::mem::swap(&mut self.pieces, &mut self.other_pieces);
                self.fill_groups();
            }
        });
    }

    fn fill_groups(&mut self) {
        for (index, group) in self.settings.groups().enumerate() {
            if let Group::Tokens(len @ 2..) = group {
                dispatch!(self.simd.level, _ => self.extend_sequences(len.into()));
            }
            let ends =
                if self.pieces.any() { &self.pieces.ends } else { self.tokens.record_ends() };
            let (keys, ends, ignored) = match group {
                // A record has no keys of a group that its caller works out, so these match none.
                Group::Tokens(..2) | Group::Given(_) => (self.tokens.padded_keys(), ends, 0),
                Group::Tokens(len) => (&self.repeated[..], ends, len - 1),
                Group::Chars(len) => {
                    let distinct = (&self.groups[0].origins[..], self.groups[0].ends());
                    let (keys, ends) =
                        self.windows.list(self.simd, &self.tokens, distinct, len.into());
                    (keys, ends, 0)
                }
            };
            // Character n-grams and spellings are taken from the text of the distinct tokens.
            let FeatureSettings { chars, spelling, .. } = self.settings;
            let is_named = self.is_named || index == 0 && (chars > 0 || spelling);
            let records = (keys, ends, ignored.into());
            self.groups[index].fill(self.simd, &mut self.distinct, records, is_named);
        }
    }

    /// For a part of one long record, extracted with names: keeps only the keys that are new.
    pub fn drop_seen(&mut self, seen: &mut SeenKeys) {
        for (index, GroupKeys { keys, origins }) in self.groups.iter_mut().enumerate() {
            let mut kept = 0;
            for at in 0..keys.ends[0] as usize {
                (keys.items[kept], origins[kept]) = (keys.items[at], origins[at]);
                kept += usize::from(seen.insert(index, keys.items[at]));
            }
            keys.ends[0] = kept as u32;
        }
    }

    /// The pieces that the groups' lists belong to.
    #[inline]
    pub fn pieces(&self) -> &Pieces {
        &self.pieces
    }

    /// Where a piece is among the batch's tokens. The batch must have been text.
    #[inline]
    pub fn tokens_of(&self, piece: usize) -> Range<usize> {
        let ends = if self.pieces.any() { &self.pieces.ends } else { self.tokens.record_ends() };
        range_of(ends, piece)
    }

    /// The tokens of the last batch, if it was text.
    pub fn tokens(&self) -> &Tokens {
        &self.tokens
    }

    /// How many tokens a record of the last batch has, repeats included.
    pub fn length(&self, batch: &Batch, record: usize) -> u32 {
        match batch.given() {
            Some(given) => given.lengths.get(record).copied().unwrap_or(0),
            None => range_of(self.tokens.record_ends(), record).len() as u32,
        }
    }

    /// The groups of a model whose sequences of tokens may be shorter than this extractor's.
    #[inline]
    pub fn groups_up_to(&self, ngrams: u8) -> impl Iterator<Item = &GroupKeys> {
        let unwanted = usize::from(ngrams)..self.settings.ngrams.max(ngrams).into();
        let rest = self.groups.get(unwanted.end..).unwrap_or_default();
        self.groups.iter().take(unwanted.start).chain(rest)
    }

    /// The features of the last batch.
    pub fn groups(&self) -> &[GroupKeys] {
        &self.groups
    }

    /// Whether the features of the last batch can be named.
    pub fn is_named(&self) -> bool {
        self.is_named
    }

    /// The text of the token at `position` in the first group, under settings with `spelling`.
    #[inline]
    pub fn token(&self, position: usize) -> &[u8] {
        self.tokens.text(self.groups[0].origins[position] as usize)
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
