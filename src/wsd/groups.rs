//! The groups of features that a word's context has.

use crate::features::{FeatureSettings, Group};

/// A part of an ambiguous word's context. Stored models know each by its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContextGroup {
    /// The word's form, and its neighbours by their places.
    Places,
    /// Sequences of the word and its neighbours.
    Collocations,
    /// The words within a few places.
    Near,
    /// Every word of the context.
    Wide,
    /// Lemmas, parts of speech and chunks, by their places.
    Tags,
    /// The word's dependency relations.
    Relations,
    /// The content words of translations.
    Translations,
    /// The content words of similar documents.
    Expansion,
}

impl ContextGroup {
    pub const ALL: [Self; 8] = [
        Self::Places,
        Self::Collocations,
        Self::Near,
        Self::Wide,
        Self::Tags,
        Self::Relations,
        Self::Translations,
        Self::Expansion,
    ];

    pub fn bit(self) -> u8 {
        1 << self as u8
    }

    /// The groups that these settings have, in the order of a model's tables.
    pub fn of(settings: FeatureSettings) -> impl Iterator<Item = Self> {
        settings.groups().filter_map(|group| match group {
            Group::Given(number) => Some(Self::ALL[usize::from(number)]),
            _ => None,
        })
    }
}
