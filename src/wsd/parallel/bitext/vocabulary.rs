//! One language's distinct words, numbered by first sight.

use rustc_hash::FxHashMap;

use crate::features::normalise;

#[derive(Clone, Default)]
pub struct Vocabulary {
    /// In lower case and NFC.
    pub words: Vec<String>,
    pub counts: Vec<u64>,
    /// Holds other spellings too, so that each is normalised once.
    numbers: FxHashMap<Box<str>, u32>,
}

impl Vocabulary {
    /// Counts an occurrence of a word, and returns its number.
    pub fn add(&mut self, spelling: &str) -> u32 {
        let number = self.numbers.get(spelling).copied().unwrap_or_else(|| self.admit(spelling));
        self.counts[number as usize] += 1;
        number
    }

    fn admit(&mut self, spelling: &str) -> u32 {
        let word = normalise(spelling);
        let number = *self.numbers.entry(word.as_str().into()).or_insert_with(|| {
            self.words.push(word);
            self.counts.push(0);
            self.words.len() as u32 - 1
        });
        self.numbers.insert(spelling.into(), number);
        number
    }

    pub fn find(&self, spelling: &str) -> Option<u32> {
        self.numbers.get(spelling).or_else(|| self.numbers.get(&*normalise(spelling))).copied()
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }
}
