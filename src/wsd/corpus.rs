//! Text with marked words, whatever format it came in.

use std::ops::Range;

/// One marked occurrence of an ambiguous word.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Target {
    /// The word whose classifier it belongs to: a lemma and its part of speech, as in `bank.n`.
    pub item: String,
    /// Its name in keys and answers.
    pub id: String,
    /// Its bytes in the passage's text.
    pub span: Range<usize>,
    /// Its right senses, where they are known.
    pub senses: Vec<String>,
}

/// A passage's sentence in another language.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Translation {
    /// A code such as `es`. A word is a feature together with its language.
    pub language: String,
    /// The sentence.
    pub text: String,
}

/// The context of a lexical sample's instance, or a sentence of an all-words corpus.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Passage {
    /// The text, on one line and without markup.
    pub text: String,
    /// The marked words, in order.
    pub targets: Vec<Target>,
    /// Translations, whose content words are features.
    pub translations: Vec<Translation>,
}
