//! From a passage to the contexts of its words.

use std::ops::Range;

use super::context::{Context, Extras, form_key, translated_key};
use super::corpus::Passage;
use super::syntax::words_within;
use crate::Result;
use crate::features::{Tokens, first_char};
use crate::record::Batch;
use crate::vector::simd::SimdLevel;

/// How far the wide context of a marked word reaches. It bounds the work on an endless passage.
const FURTHEST: usize = 1000;

/// The tokens of one text at a time.
pub struct Tokenised {
    batch: Batch,
    pub tokens: Tokens,
}

impl Default for Tokenised {
    fn default() -> Self {
        Self { batch: Batch::default(), tokens: Tokens::with_spans() }
    }
}

impl Tokenised {
    /// The keys of the tokens of `text`.
    pub fn load(&mut self, text: &str) -> Result<&[u64]> {
        self.batch.hold(text)?;
        self.tokens.scan(SimdLevel::current(), &self.batch);
        Ok(self.tokens.keys())
    }

    /// The tokens that some bytes of the text touch.
    pub fn within(&self, span: &Range<usize>) -> Range<usize> {
        let first_with = |holds: &dyn Fn(Range<usize>) -> bool| {
            let (mut low, mut high) = (0, self.tokens.keys().len());
            while low < high {
                let middle = low.midpoint(high);
                (low, high) = if holds(self.tokens.span(middle)) {
                    (low, middle)
                } else {
                    (middle + 1, high)
                };
            }
            low
        };
        let first = first_with(&|token| token.end > span.start);
        first..if span.is_empty() { first } else { first_with(&|token| token.start >= span.end) }
    }
}

/// Whether a token is a word, and not a number or a sign.
pub fn is_word(token: &[u8]) -> bool {
    first_char(token).is_alphabetic()
}

/// One passage at a time, made ready to give the contexts of its words.
#[derive(Default)]
pub struct Describer {
    pub text: Tokenised,
    stems: Vec<u64>,
    satellites: Vec<u64>,
    translations: Vec<u64>,
}

impl Describer {
    pub fn load(&mut self, passage: &Passage) -> Result<()> {
        self.translations.clear();
        for translation in &passage.translations {
            self.text.load(&translation.text)?;
            let tokens = &self.text.tokens;
            let words = (0..tokens.keys().len()).filter(|&token| is_word(tokens.text(token)));
            self.translations
                .extend(words.map(|it| translated_key(&translation.language, tokens.keys()[it])));
        }
        self.text.load(&passage.text)?;
        self.text.tokens.stems(&mut self.stems);
        self.satellites.clear();
        for span in &passage.satellites {
            self.satellites.push(form_key(&self.text.tokens.keys()[self.text.within(span)]));
        }
        Ok(())
    }

    /// The context of the word at `span` in the loaded passage, unless there is no word there.
    pub fn context<'a>(&'a self, passage: &'a Passage, span: &Range<usize>) -> Option<Context<'a>> {
        let head = Some(self.text.within(span)).filter(|head| !head.is_empty())?;
        let (words, own) = (&passage.words, words_within(&passage.words, span));
        let word = own.clone().find(|&at| words[at].head.is_none_or(|head| !own.contains(&head)));
        let Tokenised { batch, tokens } = &self.text;
        let extras = Extras {
            words,
            word,
            satellites: &self.satellites,
            translations: &self.translations,
            expansion: &passage.expansion,
        };
        Some(Context {
            tokens,
            stems: &self.stems,
            text: batch.text(),
            passage: 0..tokens.keys().len(),
            head,
            reach: FURTHEST,
            extras,
        })
    }
}
