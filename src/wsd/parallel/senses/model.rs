//! The stored model: WordNet's senses, the foreign words, and what was learnt of them.

use std::fmt::{Display, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::WordNet;
use super::dictionary::Dictionary;
use super::version_1::Version1;
use crate::container::{INDUCED, Sections, damaged};
use crate::input::stored::{is_of_kind, read_sections};
use crate::output::stored::write_pieces;
use crate::wsd::parallel::align::text_section;
use crate::{Error, Input, Output, Result};

/// Gives English nouns their WordNet senses, from the translations of their sentences.
pub struct InducedModel {
    sections: Sections,
    /// Each item's sense keys, between spaces, and their places among all senses.
    items: FxHashMap<Box<str>, (Box<str>, Range<usize>)>,
    translations: FxHashMap<Box<str>, u32>,
    pub(super) learnt: Learnt,
}

pub(super) enum Learnt {
    Dictionary(Box<Dictionary>),
    Version1(Box<Version1>),
}

/// The sections that name the senses and the foreign words.
pub fn inventory<'a>(
    wordnet: &WordNet,
    translations: impl Iterator<Item = &'a String>,
) -> Sections {
    let mut items = String::new();
    for item in &wordnet.items {
        let keys = &item.keys[..item.stored_senses()];
        writeln!(items, "{} {}", item.name, keys.join(" ")).expect("a string takes any text");
    }
    let translations: String = translations.flat_map(|word| [word, "\n"]).collect();
    let mut sections = Sections::default();
    sections.push("items", items.into_bytes());
    sections.push("foreign words", translations.into_bytes());
    sections
}

impl InducedModel {
    /// Whether a file holds this kind of model, whole or damaged.
    #[doc(hidden)]
    pub fn is_at(path: &Path) -> bool {
        is_of_kind(path, INDUCED)
    }

    /// Reads a model's file and verifies all of its checksums.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self> {
        let input = Input::Path(path.into());
        Self::from_sections(&input, read_sections(&input, INDUCED)?)
    }

    pub(super) fn from_sections(name: impl Display, sections: Sections) -> Result<Self> {
        let checked = || -> Result<Self, String> {
            let (mut items, mut place) = (FxHashMap::default(), 0);
            for line in text_section(&sections, "items")?.lines() {
                let (item, keys) = line.split_once(' ').ok_or("a word has no sense")?;
                let first = place;
                place += keys.split(' ').count();
                items.insert(item.into(), (keys.into(), first..place));
            }
            let translations = text_section(&sections, "foreign words")?.lines();
            let learnt = match sections.get("foreign counts") {
                Ok(_) => Learnt::Version1(Version1::open(&sections, place)?.into()),
                Err(_) => Learnt::Dictionary(
                    Dictionary::open(&sections, place, translations.clone().count())?.into(),
                ),
            };
            let translations = translations.map(Into::into).zip(0..).collect();
            Ok(Self { items, translations, learnt, sections: sections.clone() })
        };
        checked().map_err(|detail| Error::file(name, damaged(INDUCED, detail)))
    }

    /// Writes the model to `output` and finishes it.
    pub fn write(&self, output: Output) -> Result<()> {
        write_pieces(self.sections.pieces(INDUCED), output)
    }

    /// How many words it has senses for.
    pub fn words(&self) -> usize {
        self.items.len()
    }

    /// How many foreign words it has seen as their translations.
    pub fn translations(&self) -> usize {
        self.translations.len()
    }

    /// An item's sense keys in WordNet's order, and their places among all senses.
    pub(super) fn senses(&self, item: &str) -> Option<(&str, Range<usize>)> {
        self.items.get(item).map(|(keys, places)| (&keys[..], places.clone()))
    }

    /// The number of a foreign word, in any letter case.
    pub(super) fn foreign(&self, word: &str) -> Option<u32> {
        self.translations.get(&*crate::features::normalise(word)).copied()
    }
}
