//! What can be asked of training.

use serde::{Deserialize, Serialize};

use super::groups::ContextGroup::{self, *};
use super::wordnet::FirstSenses;
use crate::Method;

/// Which features describe a word's context.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumMessage,
    strum::EnumString,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FeatureSet {
    /// Neighbours, collocations and topic, with whatever parses, translations or collection there is
    #[default]
    Default,
    /// The Maryland system's: three words on each side, and every word of the context
    Umd,
    /// umd, and the word's dependency relations
    UmdGram,
    /// umd, and the content words of similar documents
    UmdDocexp,
    /// The SBFC paper's: forms, lemmas, parts of speech and chunks within three words, and translations
    Paper,
}

impl FeatureSet {
    /// Its groups. Those that the training data lacks are left out of a model.
    pub(crate) fn groups(self) -> &'static [ContextGroup] {
        match self {
            Self::Default => &ContextGroup::ALL,
            Self::Umd => &[Places, Wide],
            Self::UmdGram => &[Places, Wide, Relations],
            Self::UmdDocexp => &[Places, Wide, Expansion],
            Self::Paper => &[Places, Tags, Translations],
        }
    }
}

/// How to train a [`SenseModel`](super::SenseModel).
#[derive(Clone, Copy, Default)]
pub struct SenseOptions<'a> {
    /// The rule that turns each word's instances into a classifier.
    pub method: Method,
    /// The features.
    pub features: FeatureSet,
    /// Answers for the words that the training data lacks.
    pub first_senses: Option<&'a FirstSenses>,
    /// Word vectors to learn from, under `tuned`. The model does not need them afterwards.
    pub vectors: Option<&'a crate::WordVectors>,
}
