//! A token's rows always have the same sum, so each thread keeps the sums of the tokens it has met.
//!
//! A sum has the same bits whenever it is worked out, so what the cache holds cannot show in a result.

use bytemuck::{Pod, Zeroable};
use fearless_simd::Simd;

use super::FastText;
use super::dictionary::{LABEL, UNKNOWN};
use super::hash::{self, FNV_START, Unhashed};
use super::rows::{LINE, Table};
use super::subwords::Subwords;
use super::tokens::{END, LABEL_PREFIX, Tokens};
use crate::vector::simd::prefetch;
use crate::vector::slices::scratch;

/// An entry of the index has a slot's number in these low bits, under the rest of its token's key.
const SLOT_BITS: u32 = 20;
const SLOT_MASK: u64 = (1 << SLOT_BITS) - 1;

/// The cache is emptied when it reaches either of these.
const MOST_TOKENS: usize = 1 << 18;
const MOST_BYTES: usize = 32 << 20;

/// What is known of a token, beside its sum.
#[derive(Clone, Copy, Default)]
pub struct Facts {
    /// fastText's hash, if the model has word n-grams.
    pub hash: u32,
    /// How many rows are in its sum, or `IS_END` or `IS_LABEL`.
    pub rows: u32,
}

pub const IS_END: u32 = u32::MAX - 1;
pub const IS_LABEL: u32 = u32::MAX;

#[repr(C, align(64))]
#[derive(Clone, Copy, Pod, Zeroable)]
struct CacheLine([f32; LINE]);

#[derive(Default)]
pub struct TokenCache {
    /// Direct-mapped. A token that loses its entry gets a new slot when it is next met.
    index: Vec<u64>,
    /// By slot. Slots are given out in order, so common tokens lie together near the start.
    pub facts: Vec<Facts>,
    sums: Vec<CacheLine>,
    /// By token of the last block: its slot.
    pub slots: Vec<u32>,
    /// The tokens of the last block that were not in the cache, and their keys.
    missed: Vec<u32>,
    missed_keys: Vec<u64>,
    /// Those of them that are in the dictionary: their slots, and their rows.
    word_slots: Vec<u32>,
    word_rows: Vec<u32>,
    unhashed: Vec<Unhashed>,
    subwords: Subwords,
}

impl TokenCache {
    /// Each slot's sum.
    #[inline(always)]
    pub fn sums(&self) -> Table<'_> {
        Table::Floats(bytemuck::cast_slice(&self.sums))
    }

    /// Makes room for so many more tokens. The index starts small, for the sake of short jobs.
    fn make_room(&mut self, tokens: usize, width: usize) {
        let most = MOST_TOKENS.min(MOST_BYTES / (4 * width));
        if self.facts.len() + tokens > most {
            self.index.fill(0);
            self.facts.clear();
            self.sums.clear();
        }
        self.index.resize(self.index.len().max(1), 0);
        // Doubling puts each entry in both of the places where its key can now be looked for.
        while self.index.len() < (4 * (self.facts.len() + tokens)).min(most) {
            self.index.extend_from_within(..);
        }
    }

    /// Gives each token a slot that holds its sum. Those of earlier blocks may be lost.
    #[inline(always)]
    pub fn resolve<S: Simd>(&mut self, simd: S, model: &FastText, tokens: &Tokens) {
        self.make_room(tokens.keys().len(), model.width);
        let first = self.facts.len();
        let missed = self.look_up(tokens.keys(), model.width);
        self.facts.resize(first + missed, Facts::default());
        self.sums.resize((self.facts.len() * model.width).div_ceil(LINE), CacheLine::zeroed());
        self.missed_keys.clear();
        self.missed_keys.extend(self.missed[..missed].iter().map(|&at| tokens.keys()[at as usize]));

        let dictionary = model.words.table();
        self.missed_keys.iter().for_each(|&key| dictionary.prefetch(key));

        let Self { facts, word_slots, word_rows, unhashed, subwords, .. } = self;
        let (text, missed) = (tokens.text(), &self.missed[..missed]);
        // The hashes come first, while the dictionary is being fetched.
        if model.settings.word_ngrams > 1 {
            unhashed.extend(missed.iter().zip(first as u32..).map(|(&token, owner)| {
                let span = tokens.span(token as usize);
                Unhashed { start: span.start as u32, end: span.end as u32, hash: FNV_START, owner }
            }));
            hash::fnv_all(simd, text, unhashed, |slot, hash| facts[slot as usize].hash = hash);
        }

        let (word_slots, word_rows) =
            (scratch(word_slots, missed.len()), scratch(word_rows, missed.len()));
        let (has_subwords, end_key, mut words) = (model.settings.has_subwords(), hash::key(END), 0);
        for ((&token, &key), slot) in missed.iter().zip(&self.missed_keys).zip(first..) {
            let (span, value) = (tokens.span(token as usize), dictionary.find(key));
            let is_word = (value != UNKNOWN) & (value != LABEL);
            (word_slots[words], word_rows[words]) = (slot as u32, value.wrapping_sub(1));
            words += usize::from(is_word);
            facts[slot].rows = is_word.into();
            if key == end_key {
                facts[slot].rows = IS_END;
            } else if value == LABEL
                || text[span.start..].starts_with(LABEL_PREFIX.as_bytes()) && !is_word
            {
                facts[slot].rows = IS_LABEL;
            } else if has_subwords {
                subwords.push(slot as u32, text, span);
            }
        }

        let (table, width) = (model.rows.table(), model.width);
        let sums: &mut [f32] = bytemuck::cast_slice_mut(&mut self.sums);
        table.prefetch(&word_rows[..words], width);
        for (at, &slot) in word_slots[..words].iter().enumerate() {
            table.add(&word_rows[..words], at..at + 1, &mut sums[slot as usize * width..][..width]);
        }
        subwords.drain(
            simd,
            model,
            #[inline(always)]
            |slot, rows, part| {
                facts[slot as usize].rows += part.len() as u32;
                table.add(rows, part, &mut sums[slot as usize * width..][..width]);
            },
        );
    }

    /// Fills `slots`, giving new ones to the tokens that are missing. Returns how many those are.
    #[inline(always)]
    fn look_up(&mut self, keys: &[u64], width: usize) -> usize {
        const AHEAD: usize = 64;
        let (index, first, mut count) = (&mut self.index[..], self.facts.len(), 0);
        let (slots, missed) =
            (scratch(&mut self.slots, keys.len()), scratch(&mut self.missed, keys.len()));
        let last = index.len().checked_sub(1).expect("room was made");
        let (facts, sums) = (&self.facts[..], bytemuck::cast_slice::<_, f32>(&self.sums));
        keys.iter().take(AHEAD).for_each(|&key| prefetch(index, key as usize & last));
        for (at, (&key, slot)) in keys.iter().zip(slots).enumerate() {
            if let Some(&later) = keys.get(at + AHEAD) {
                prefetch(index, later as usize & last);
            }
            // The top bit tells an entry from an empty one.
            let (entry, tag) = (&mut index[key as usize & last], key & !SLOT_MASK | 1 << 63);
            let (held, new) = (*entry ^ tag, (first + count) as u64);
            let is_missing = held > SLOT_MASK;
            let found = std::hint::select_unpredictable(is_missing, new, held);
            (*entry, *slot, missed[count]) = (tag | found, found as u32, at as u32);
            count += usize::from(is_missing);
            prefetch(facts, found as usize);
            prefetch(sums, found as usize * width);
        }
        count
    }
}
