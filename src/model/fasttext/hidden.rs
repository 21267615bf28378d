//! The sum of each record's rows, whose mean is fastText's hidden vector.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};

use super::FastText;
use super::cache::{IS_END, IS_LABEL, TokenCache};
use super::hash;
use super::tokens::{Tokens, is_separator};
use crate::vector::simd::SimdLevel;
use crate::vector::slices::{Lists, range_of, ranges};

/// Text is worked on in blocks of about this size: several whole records, or a part of a long one.
/// So where a record is cut depends on that record alone.
const BLOCK_BYTES: usize = 16 << 10;

/// The parts of one record's text, each ending with a separator, as the text must.
pub fn blocks(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let least = BLOCK_BYTES.min(text.len().checked_sub(1)?);
        let more = text[least..].iter().position(|&byte| is_separator(byte))?;
        text.split_off(..=least + more)
    })
}

/// One thread's buffers.
#[derive(Default)]
pub struct Hidden {
    pub tokens: Tokens,
    pub cache: TokenCache,
    /// Where the records of a block end, in bytes and in tokens.
    byte_ends: Vec<u32>,
    token_ends: Vec<u32>,
    /// The hashes of a record's tokens in this block, after the last few from the block before.
    hashes: Vec<u32>,
    ngrams: Vec<u64>,
    /// By record of the block: the rows of its word n-grams.
    ngram_rows: Lists<u32>,
    /// The sum of a part of a record.
    part: Vec<f32>,
    /// By record: the sum of its rows, and how many they are.
    pub sums: Vec<f32>,
    pub counts: Vec<u64>,
}

impl Hidden {
    /// Fills `sums` and `counts` for a run of the records of `text`.
    pub fn add_up(
        &mut self,
        simd: SimdLevel,
        model: &FastText,
        (text, ends): (&[u8], &[u32]),
        run: Range<usize>,
    ) {
        self.sums.clear();
        self.sums.resize(run.len() * model.width, 0.0);
        self.counts.clear();
        self.counts.resize(run.len(), 0);
        let mut record = run.start;
        while record < run.end {
            let (own, at) = (range_of(ends, record), record - run.start);
            let ends = &ends[record..run.end];
            let whole =
                &ends[..ends.partition_point(|&end| end as usize - own.start <= BLOCK_BYTES)];
            self.byte_ends.clear();
            if let Some(&end) = whole.last() {
                self.byte_ends.extend(whole.iter().map(|&end| end - own.start as u32));
                self.add_block(simd, model, &text[own.start..end as usize], at, true);
            } else {
                let mut blocks = blocks(&text[own]).peekable();
                while let Some(block) = blocks.next() {
                    self.byte_ends = vec![block.len() as u32];
                    if self.add_block(simd, model, block, at, blocks.peek().is_none()) {
                        break;
                    }
                }
            }
            record += whole.len().max(1);
        }
    }

    /// Finds a block's tokens and their sums.
    pub fn resolve(&mut self, simd: SimdLevel, model: &FastText, block: &[u8]) {
        dispatch!(simd.level, simd => self.tokens.split(simd, block));
        dispatch!(simd.level, simd => self.cache.resolve(simd, model, &self.tokens));
    }

    /// Adds a block to the sums, from record `first` on. Says whether its last record has ended.
    fn add_block(
        &mut self,
        simd: SimdLevel,
        model: &FastText,
        block: &[u8],
        first: usize,
        is_whole: bool,
    ) -> bool {
        self.resolve(simd, model, block);
        dispatch!(simd.level, simd => self.add_resolved(simd, model, first, is_whole))
    }

    #[inline(always)]
    fn add_resolved(
        &mut self,
        _: impl Simd,
        model: &FastText,
        first: usize,
        is_whole: bool,
    ) -> bool {
        self.tokens.counts_before(&self.byte_ends, &mut self.token_ends);
        let (width, last, mut has_ended) = (model.width, self.tokens.keys().len() - 1, is_whole);
        self.ngram_rows.clear();
        self.part.resize(width, 0.0);
        for record in 0..self.token_ends.len() {
            let (mut own, carried) = (range_of(&self.token_ends, record), self.hashes.len());
            has_ended = is_whole;
            let count = loop {
                match self.read_facts(own.clone()) {
                    Some(count) => break count,
                    None => has_ended |= self.drop_labels_and_rest(&mut own),
                }
                self.hashes.truncate(carried);
            };
            self.counts[first + record] += count;

            let slots = &self.cache.slots[..=last];
            self.part.fill(0.0);
            for part in [own, last..last + usize::from(has_ended)] {
                self.cache.sums().add(slots, part, &mut self.part);
            }
            add_to(&mut self.sums[(first + record) * width..], &self.part);
            if has_ended {
                self.counts[first + record] += u64::from(model.knows_end);
                self.hashes.push(self.cache.facts[slots[last] as usize].hash);
            }
            self.push_ngrams(model, carried);
            let kept = if has_ended { 0 } else { model.settings.word_ngrams.saturating_sub(1) };
            self.hashes.drain(..self.hashes.len().saturating_sub(kept));
        }
        // These rows are added last, so that there has been time to fetch them.
        for (record, part) in
            (first..).zip(ranges(&self.ngram_rows.ends)).filter(|(_, part)| !part.is_empty())
        {
            self.counts[record] += part.len() as u64;
            self.part.fill(0.0);
            model.rows.table().add(&self.ngram_rows.items, part, &mut self.part);
            add_to(&mut self.sums[record * width..], &self.part);
        }
        has_ended
    }

    /// Appends the tokens' hashes, and counts their rows, unless one of them is a label or `END`.
    #[inline(always)]
    fn read_facts(&mut self, tokens: Range<usize>) -> Option<u64> {
        let (facts, mut count, mut most) = (&self.cache.facts[..], 0, 0);
        self.hashes.extend(self.cache.slots[tokens].iter().map(|&slot| {
            let facts = facts[slot as usize];
            (count, most) = (count + u64::from(facts.rows), most.max(facts.rows));
            facts.hash
        }));
        (most < IS_END).then_some(count)
    }

    /// fastText leaves labels out, and stops at an `END` in the text. Says whether there was one.
    #[cold]
    fn drop_labels_and_rest(&mut self, tokens: &mut Range<usize>) -> bool {
        let TokenCache { slots, facts, .. } = &mut self.cache;
        for at in std::mem::replace(tokens, tokens.start..tokens.start) {
            match facts[slots[at] as usize].rows {
                IS_END => return true,
                IS_LABEL => {}
                _ => (slots[tokens.end], tokens.end) = (slots[at], tokens.end + 1),
            }
        }
        false
    }

    /// Lists the rows of the word n-grams that end after the first `carried` hashes.
    #[inline(always)]
    fn push_ngrams(&mut self, model: &FastText, carried: usize) {
        for len in 2..=model.settings.word_ngrams.min(self.hashes.len()) {
            if len == 2 {
                self.ngrams.clear();
                self.ngrams.extend(self.hashes.iter().map(|&token| hash::extend(0, token)));
            }
            self.ngrams.pop();
            for (ngram, &token) in self.ngrams.iter_mut().zip(&self.hashes[len - 1..]) {
                *ngram = hash::extend(*ngram, token);
            }
            let new = &self.ngrams[carried.saturating_sub(len - 1)..];
            model.buckets.push_rows(new, &mut self.ngram_rows.items);
        }
        self.ngram_rows.close();
        let rows = self.ngram_rows.get(self.ngram_rows.len() - 1);
        model.rows.table().prefetch(rows, model.width);
    }
}

#[inline(always)]
fn add_to(sum: &mut [f32], part: &[f32]) {
    sum.iter_mut().zip(part).for_each(|(sum, part)| *sum += part);
}
