//! Text with marked words, whatever format it came in.

use std::ops::Range;
use std::sync::Arc;

use super::groups::ContextGroup;
use super::syntax::{Part, Word};
use crate::record::is_space;
use crate::{Error, Fault, OnError, Output, Result, Summary};

/// One marked occurrence of an ambiguous word.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Target {
    /// The word whose classifier it belongs to: a lemma and its part of speech, as in `bank.n`.
    pub item: String,
    /// Its name in keys and answers.
    pub id: String,
    /// Its bytes in the passage's text. It is empty for a bad instance that was passed over.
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
    /// The other parts of a marked word, such as a phrasal verb's particle.
    pub(crate) satellites: Vec<Range<usize>>,
    /// What a tagger or a parser says of each word, if anything.
    pub(crate) words: Vec<Word>,
    /// The keys of the content words of similar documents.
    pub(crate) expansion: Vec<u64>,
    /// Whether it is from an all-words corpus, and not picked for one word.
    pub(crate) is_all_words: bool,
    pub(crate) place: Place,
}

/// Where something was read.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Place {
    pub file: Arc<str>,
    pub line: u64,
}

/// Passages with marked words, held in memory.
#[derive(Debug, Default)]
pub struct Corpus {
    /// In the order of the input.
    pub passages: Vec<Passage>,
    /// The language of the senses, where they are translations.
    pub target_language: Option<String>,
    /// What reading it found.
    pub summary: Summary,
}

impl Place {
    /// Stops at a bad record here, or counts it as passed over.
    pub fn reject(&self, problem: String, on_error: OnError, summary: &mut Summary) -> Result<()> {
        let (name, fault) = (self.file.to_string(), Fault::Malformed(problem));
        let error = Error::Record { name, line: self.line, fault };
        if on_error == OnError::Stop {
            return Err(error);
        }
        summary.skipped += 1;
        summary.first_skipped.get_or_insert(error);
        Ok(())
    }

    /// A problem that cannot be passed over.
    pub fn error(&self, problem: impl ToString) -> Error {
        Error::file(format_args!("{}:{}", self.file, self.line), problem)
    }
}

/// The runs of `text` between white space and control characters.
pub(crate) fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| is_space(c) || c.is_control()).filter(|piece| !piece.is_empty())
}

/// `text` on one line, with single spaces.
pub(crate) fn tidy(text: &str) -> String {
    pieces(text).collect::<Vec<_>>().join(" ")
}

impl Passage {
    /// Whether it has what a group of features is made of.
    pub(crate) fn has(&self, group: ContextGroup) -> bool {
        match group {
            // Little of an all-words sentence is far, and the wide context has it all.
            ContextGroup::Near => !self.is_all_words,
            ContextGroup::Tags => self.words.iter().any(|word| word.part != Part::Unknown),
            ContextGroup::Relations => self.words.iter().any(|word| word.relation != 0),
            ContextGroup::Translations => !self.translations.is_empty(),
            ContextGroup::Expansion => !self.expansion.is_empty(),
            _ => true,
        }
    }

    /// Appends text after a space, and returns where it went.
    pub(crate) fn push(&mut self, text: &str) -> Range<usize> {
        let mut start = None;
        for piece in pieces(text) {
            if !self.text.is_empty() {
                self.text.push(' ');
            }
            start.get_or_insert(self.text.len());
            self.text.push_str(piece);
        }
        start.unwrap_or(self.text.len())..self.text.len()
    }
}

impl Corpus {
    /// Every marked word, with its passage.
    pub fn targets(&self) -> impl Iterator<Item = (&Passage, &Target)> {
        self.passages.iter().flat_map(|passage| passage.targets.iter().map(move |it| (passage, it)))
    }

    /// Writes each passage on a line, for a parser or a translator, and finishes `output`.
    pub fn write_contexts(&self, output: Output) -> Result<()> {
        output.finish_with(self.passages.iter().flat_map(|it| [&it.text, "\n"]).collect::<String>())
    }
}
