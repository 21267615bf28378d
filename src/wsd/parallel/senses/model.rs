//! The stored model: WordNet's senses, what EM expects of each, and the aligner.

use std::fmt::{Display, Write};
use std::path::{Path, PathBuf};

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;

use super::WordNet;
use super::em::Estimate;
use crate::container::{Array, INDUCED, Sections, damaged};
use crate::input::stored::{is_of_kind, read_sections};
use crate::output::stored::write_pieces;
use crate::wsd::parallel::align::{KeptAligner, text_section};
use crate::{Error, Input, Output, Result};

/// A smaller expected count of a translation is not worth keeping.
const LEAST_COUNT: f64 = 1e-4;

/// One sense of one word, with the expected counts of its synset and of the word in that.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Sense {
    pub synset: u32,
    pub synset_count: f32,
    pub word_count: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct TranslationCount {
    /// The foreign word and the synset.
    key: [u32; 2],
    count: f32,
}

/// Gives English nouns their WordNet senses, from the translations of their sentences.
pub struct InducedModel {
    sections: Sections,
    /// Each item's sense keys, between spaces, and the place of the first in `senses`.
    items: FxHashMap<Box<str>, (Box<str>, usize)>,
    senses: Array<Sense>,
    translations: FxHashMap<Box<str>, u32>,
    translation_counts: Array<TranslationCount>,
    pub(super) aligner: KeptAligner,
}

/// All but the aligner's.
pub fn sections<'a>(
    wordnet: &WordNet,
    translations: impl Iterator<Item = &'a String>,
    estimate: &Estimate,
) -> Sections {
    let (mut items, mut senses) = (String::new(), Vec::new());
    for (item, word) in wordnet.items.iter().zip(0..) {
        let is_noun = item.name.ends_with(".n");
        let keys = &item.keys[..if is_noun { item.keys.len() } else { 1 }];
        writeln!(items, "{} {}", item.name, keys.join(" ")).expect("a string takes any text");
        senses.extend(item.synsets[..keys.len()].iter().map(|&synset| {
            let count =
                |count: Option<&f64>| count.filter(|_| is_noun).map_or(0.0, |&it| it as f32);
            let synset_count = count(estimate.synsets.get(&synset));
            Sense { synset, synset_count, word_count: count(estimate.words.get(&[word, synset])) }
        }));
    }
    let counts = estimate.translations.iter().filter(|(_, count)| **count >= LEAST_COUNT);
    let counts = counts.map(|(&key, &count)| TranslationCount { key, count: count as f32 });
    let translations: String = translations.flat_map(|word| [word, "\n"]).collect();
    let mut sections = Sections::default();
    sections.push("items", items.into_bytes());
    sections.push("senses", senses);
    sections.push("foreign words", translations.into_bytes());
    sections.push("foreign counts", counts.collect::<Vec<_>>());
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
                items.insert(item.into(), (keys.into(), place));
                place += keys.split(' ').count();
            }
            let senses = Array::new(&sections, "senses")?;
            if senses.len() != place {
                return Err("its senses and their counts differ in number".into());
            }
            let translations = text_section(&sections, "foreign words")?.lines().map(Into::into);
            Ok(Self {
                items,
                senses,
                translations: translations.zip(0..).collect(),
                translation_counts: Array::new(&sections, "foreign counts")?,
                aligner: KeptAligner::open(&sections)?,
                sections: sections.clone(),
            })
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

    /// An item's sense keys in WordNet's order. Only a noun has more than its first.
    pub(super) fn senses(&self, item: &str) -> Vec<(&str, &Sense)> {
        let Some((keys, place)) = self.items.get(item) else { return Vec::new() };
        keys.split(' ').zip(&self.senses[*place..]).collect()
    }

    /// How often a synset is expected to have given a foreign word.
    pub(super) fn translation_count(&self, word: &str, synset: u32) -> f32 {
        let counts = &self.translation_counts;
        let find = |&word: &u32| counts.binary_search_by_key(&[word, synset], |it| it.key).ok();
        self.translations.get(word).and_then(find).map_or(0.0, |at| counts[at].count)
    }
}
