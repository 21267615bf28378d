//! Word vectors in memory, at a byte for each number, and their words as the tokeniser sees them.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use bytes::Bytes;
use rustc_hash::FxHashMap;

use crate::Result;
use crate::features::Tokens;
use crate::record::Batch;
use crate::spill::{Area, Budget};
use crate::vector::math::LANES;
use crate::vector::simd::SimdLevel;
use crate::vector::slices::Lists;

/// Vectors in one piece of storage.
const RUN: usize = 1 << 13;

/// The vectors of a word2vec, GloVe or fastText file. Only their directions are kept.
pub struct WordVectors {
    dimensions: usize,
    /// In the order of the file.
    words: Vec<Box<str>>,
    /// By word: what its integers are multiplied by to give a vector of length 1.
    scales: Vec<f32>,
    runs: Vec<Bytes>,
}

/// Some vectors, each rounded to integers from -127 to 127.
#[derive(Default)]
pub(super) struct Rounded {
    words: Vec<Box<str>>,
    scales: Vec<f32>,
    values: Vec<i8>,
}

impl Rounded {
    /// Adds a word, unless its vector is all zeros, which stands for having none.
    pub fn push(&mut self, word: &str, vector: &[f32]) {
        let largest = vector.iter().fold(0.0f32, |largest, value| largest.max(value.abs()));
        if !largest.is_normal() {
            return;
        }
        let start = self.values.len();
        let round = |&value: &f32| (value / largest * 127.0 + 0.5f32.copysign(value)) as i8;
        self.values.extend(vector.iter().map(round));
        let squares: i32 = self.values[start..].iter().map(|&it| i32::from(it).pow(2)).sum();
        self.scales.push(1.0 / (squares as f32).sqrt());
        self.words.push(word.into());
    }
}

/// Gathers vectors into runs, which wait on disk if the budget has no room for them.
pub(super) struct Builder {
    vectors: WordVectors,
    pending: Vec<i8>,
    budget: Budget,
}

impl Builder {
    pub fn new(dimensions: usize, budget: Budget) -> Self {
        let (words, scales, runs) = Default::default();
        Self {
            vectors: WordVectors { dimensions, words, scales, runs },
            pending: Vec::new(),
            budget,
        }
    }

    fn store(&mut self, len: usize) -> Result<()> {
        let area = Area::copy_of(&self.budget, bytemuck::cast_slice(&self.pending[..len]))?;
        self.vectors.runs.push(Arc::new(area).view(0..len));
        self.pending.drain(..len);
        Ok(())
    }

    pub fn add(&mut self, Rounded { words, scales, values }: Rounded) -> Result<()> {
        self.vectors.words.extend(words);
        self.vectors.scales.extend(scales);
        self.pending.extend(values);
        while self.pending.len() >= RUN * self.vectors.dimensions {
            self.store(RUN * self.vectors.dimensions)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<WordVectors> {
        self.store(self.pending.len())?;
        Ok(self.vectors)
    }
}

impl WordVectors {
    /// How many words have vectors.
    pub fn words(&self) -> usize {
        self.words.len()
    }

    /// How many numbers each vector has.
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// The length of a vector in working memory: whole lanes, with at least one to spare.
    pub(crate) fn width(&self) -> usize {
        (self.dimensions + 1).next_multiple_of(LANES)
    }

    pub(crate) fn word(&self, word: u32) -> &str {
        &self.words[word as usize]
    }

    /// `sums += factor · vector`, where the word's vector has length 1.
    #[inline(always)]
    pub(crate) fn add_to(&self, sums: &mut [f32], factor: f32, word: u32) {
        let (word, len) = (word as usize, self.dimensions);
        let (values, factor) =
            (&self.runs[word / RUN][word % RUN * len..][..len], factor * self.scales[word]);
        for (sum, &value) in sums.iter_mut().zip(values) {
            *sum += factor * f32::from(value.cast_signed());
        }
    }

    /// The words that are one token each.
    pub(crate) fn vocabulary(&self, mut tokens: Tokens) -> Vocabulary {
        let (mut vocabulary, mut batch) = (Vocabulary::default(), Batch::default());
        let mut is_folded = Vec::new();
        for (words, first) in self.words.chunks(RUN).zip((0..).step_by(RUN)) {
            batch.start(Bytes::new());
            for word in words {
                batch.add_text(word);
                batch.end_record(0, &[]);
            }
            tokens.scan(SimdLevel::current(), &batch);
            let spans = crate::vector::slices::ranges(tokens.record_ends());
            for ((span, text), word) in spans.zip(words).zip(first..).filter(|it| it.0.0.len() == 1)
            {
                let (key, own) =
                    (tokens.keys()[span.start], tokens.text(span.start) == text.as_bytes());
                // Of the spellings that fold to one token, the one in lower case is the most general.
                match vocabulary.numbers.entry(key) {
                    Entry::Vacant(entry) => {
                        entry.insert(vocabulary.keys.len() as u32);
                        vocabulary.keys.push(key);
                        vocabulary.words.push(word);
                        is_folded.push(own);
                    }
                    Entry::Occupied(entry) if own && !is_folded[*entry.get() as usize] => {
                        let number = *entry.get() as usize;
                        (vocabulary.words[number], is_folded[number]) = (word, true);
                    }
                    Entry::Occupied(_) => {}
                }
            }
        }
        vocabulary
    }
}

/// The tokens that have vectors, numbered in the order of the file.
#[derive(Default)]
pub(crate) struct Vocabulary {
    /// By token: its feature key, and the word whose vector it has.
    pub keys: Vec<u64>,
    pub words: Vec<u32>,
    numbers: FxHashMap<u64, u32>,
}

impl Vocabulary {
    #[inline]
    pub fn find(&self, key: u64) -> Option<u32> {
        self.numbers.get(&key).copied()
    }

    /// By token: how many of the lists have it.
    pub fn frequencies(&self, records: &Lists<u32>) -> Vec<u32> {
        let mut frequencies = vec![0; self.keys.len()];
        records.items.iter().for_each(|&token| frequencies[token as usize] += 1);
        frequencies
    }
}
