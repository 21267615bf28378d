//! The stored sense model: every word's classifier in one mapped file.
//!
//! A classifier is a whole model file of the engine's, and is opened when its word is first met.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use bytemuck::{Pod, Zeroable};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::groups::ContextGroup;
use super::options::FeatureSet;
use crate::container::{Array, MODEL, SENSES, Sections, damaged};
use crate::features::{FeatureKind, FeatureSettings};
use crate::input::stored::{is_of_kind, read_sections};
use crate::model::table::Bucket;
use crate::output::stored::write_pieces;
use crate::spill::{Area, Budget, Spillable};
use crate::{Error, Input, Method, Model, Output, Result};

/// Classifiers start on cache lines.
const ALIGNMENT: usize = 64;

/// What a sense model is, and what it was trained on.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct About {
    /// The rule of its classifiers.
    pub method: Method,
    /// Its features.
    pub features: FeatureSet,
    /// The words that it was trained on.
    pub words: usize,
    /// Their instances.
    pub instances: usize,
    /// The further words that get WordNet's first sense.
    pub first_senses: usize,
    /// The share of the instances that were got right when held out, if the method tells.
    pub held_out_accuracy: Option<f32>,
    /// The languages of the translations that are features.
    pub languages: Vec<String>,
    /// The language of the senses, where they are translations.
    pub target_language: Option<String>,
    /// What word vectors gave it, if it was trained with any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vectors: Option<crate::VectorUse>,
    /// A bit for each group of features that it has.
    pub(crate) groups: u8,
    /// How far the wide context reaches in running text, in tokens on each side.
    pub(crate) reach: u16,
}

impl About {
    pub(crate) fn settings(&self) -> FeatureSettings {
        FeatureSettings::verbatim(FeatureKind::Context(self.groups), 0)
    }

    /// The features that tell apart the items that share a form: its neighbours do that.
    pub(crate) fn chooser_settings() -> FeatureSettings {
        FeatureSettings::verbatim(FeatureKind::Context(ContextGroup::Places.bit()), 0)
    }

    /// The place of a group among those that it has.
    pub(crate) fn position(&self, group: ContextGroup) -> Option<usize> {
        self.has(group).then(|| (self.groups & (group.bit() - 1)).count_ones() as usize)
    }

    pub(crate) fn has(&self, group: ContextGroup) -> bool {
        self.groups & group.bit() != 0
    }
}

/// How a word gets its answer.
pub(crate) enum Rule {
    /// The one sense that it is given, and that sense's score.
    Fixed(String, f32),
    Classifier(Box<Model>),
}

/// A rule that has yet to be laid out in a file.
pub(crate) enum NewRule {
    Fixed(String, f32),
    /// A classifier's file.
    Classifier(Spillable<Vec<u8>>, usize),
}

impl NewRule {
    pub fn of(model: &Model, budget: &Budget) -> Result<Self> {
        let bytes = model.sections().pieces(MODEL).concat();
        let len = bytes.len();
        Ok(Self::Classifier(budget.keep(bytes)?, len))
    }
}

/// A word's place in the sections `names` and `rules`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Entry {
    rule: u64,
    rule_len: u64,
    name: u64,
    name_len: u32,
    /// The score of a fixed sense. It is 0 for a classifier.
    score: f32,
}

/// A word whose rule has been opened.
pub(crate) struct Opened {
    pub item: String,
    pub rule: Rule,
    /// For a form that several items share: the word of each of the classifier's labels.
    pub choices: Vec<u32>,
}

/// A classifier for each of some words. It is read-only, and any number of threads can share it.
pub struct SenseModel {
    name: String,
    about: About,
    sections: Sections,
    /// The items in the order of their names, and then the forms that several of them share.
    entries: Array<Entry>,
    names: Bytes,
    rules: Bytes,
    pub(crate) forms: Array<Bucket>,
    opened: Vec<OnceLock<Result<Box<Opened>, String>>>,
}

fn part(bytes: &[u8], start: u64, len: u64) -> Option<&[u8]> {
    bytes.get(usize::try_from(start).ok()?..)?.get(..usize::try_from(len).ok()?)
}

impl SenseModel {
    /// Whether a file holds a sense model, whole or damaged.
    #[doc(hidden)]
    pub fn is_at(path: &Path) -> bool {
        is_of_kind(path, SENSES)
    }

    /// Lays out `words`, which are in the order of the entries.
    pub(crate) fn new(
        about: &About,
        words: Vec<(&str, NewRule)>,
        forms: Area,
        budget: &Budget,
    ) -> Result<Self> {
        let (mut entries, mut names, mut ends) = (Vec::new(), Vec::new(), vec![0usize]);
        for (item, rule) in &words {
            let end = ends[entries.len()];
            let (start, len, score) = match rule {
                NewRule::Fixed(sense, score) => (end, sense.len(), *score),
                NewRule::Classifier(_, len) => (end.next_multiple_of(ALIGNMENT), *len, 0.0),
            };
            let (name, name_len) = (names.len() as u64, item.len() as u32);
            entries.push(Entry { rule: start as u64, rule_len: len as u64, name, name_len, score });
            names.extend_from_slice(item.as_bytes());
            ends.push(start + len);
        }
        let mut rules = Area::new::<u8>(budget, ends[entries.len()].next_multiple_of(ALIGNMENT))?;
        rules.fill(&ends, 0, |word, room: &mut [u8]| {
            match &words[word].1 {
                NewRule::Fixed(sense, _) => room.copy_from_slice(sense.as_bytes()),
                NewRule::Classifier(bytes, len) => {
                    let padding = room.len() - len;
                    room[padding..].copy_from_slice(&bytes.get()?);
                }
            }
            Ok(())
        })?;
        let mut sections = Sections::default();
        sections.push("header", serde_json::to_vec(about).expect("the header is plain data"));
        sections.push("entries", entries);
        sections.push("names", names);
        sections.push_area("forms", forms);
        sections.push_area("rules", rules);
        Self::from_sections("the sense model".into(), sections)
    }

    /// Maps a sense model's file and verifies all of its checksums.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self> {
        let input = Input::Path(path.into());
        Self::from_sections(input.to_string(), read_sections(&input, SENSES)?)
    }

    fn from_sections(name: String, sections: Sections) -> Result<Self> {
        let checked = || -> Result<Self, String> {
            let about: About =
                serde_json::from_slice(sections.get("header")?).map_err(|it| it.to_string())?;
            let (entries, forms) =
                (Array::<Entry>::new(&sections, "entries")?, Array::new(&sections, "forms")?);
            if forms.is_empty() || about.words.saturating_add(about.first_senses) > entries.len() {
                return Err("a table has a wrong size".into());
            }
            Ok(Self {
                name: name.clone(),
                opened: entries.iter().map(|_| OnceLock::new()).collect(),
                names: sections.get("names")?.clone(),
                rules: sections.get("rules")?.clone(),
                sections: sections.clone(),
                about,
                entries,
                forms,
            })
        };
        checked().map_err(|detail| Error::file(&name, damaged(SENSES, detail)))
    }

    /// Writes the model's file, which appears whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write(Output::file(path, &[])?)
    }

    /// Writes the model to `output` and finishes it.
    pub fn write(&self, output: Output) -> Result<()> {
        write_pieces(self.sections.pieces(SENSES), output)
    }

    /// What it is, and what it was trained on.
    pub fn about(&self) -> &About {
        &self.about
    }

    /// The length of its file.
    pub fn file_len(&self) -> usize {
        self.sections.file_len()
    }

    /// How many of its words are items. The rest are forms that several items share.
    pub(crate) fn items(&self) -> usize {
        self.about.words + self.about.first_senses
    }

    fn name_of(&self, entry: &Entry) -> &[u8] {
        part(&self.names, entry.name, entry.name_len.into()).unwrap_or_default()
    }

    /// The number of an item's word.
    pub(crate) fn find(&self, item: &str) -> Option<u32> {
        let found = self.entries[..self.items()]
            .binary_search_by(|entry| self.name_of(entry).cmp(item.as_bytes()));
        found.ok().map(|word| word as u32)
    }

    fn open_word(&self, word: usize) -> Result<Box<Opened>, String> {
        let (entry, is_item) = (&self.entries[word], word < self.items());
        let bytes = part(&self.rules, entry.rule, entry.rule_len).ok_or("a word has no rule")?;
        let (item, mut choices) = (String::from_utf8_lossy(self.name_of(entry)).into(), Vec::new());
        if is_item && entry.score > 0.0 {
            let rule = Rule::Fixed(String::from_utf8_lossy(bytes).into(), entry.score);
            return Ok(Opened { item, rule, choices }.into());
        }
        let model = Model::from_file(&self.rules.slice_ref(bytes))?;
        if model.settings()
            != if is_item { self.about.settings() } else { About::chooser_settings() }
        {
            return Err("a classifier has other features than the rest".into());
        }
        if !is_item {
            let words = model.labels().iter().map(|label| self.find(&label.name));
            choices = words.collect::<Option<_>>().ok_or("a form has an unknown word")?;
        }
        Ok(Opened { item, rule: Rule::Classifier(model.into()), choices }.into())
    }

    /// A word's rule.
    #[inline]
    pub(crate) fn word(&self, word: u32) -> Result<&Opened> {
        let damage = |detail: &str| Error::file(&self.name, damaged(SENSES, detail));
        let slot = self.opened.get(word as usize).ok_or_else(|| damage("a form has no word"))?;
        slot.get_or_init(|| self.open_word(word as usize))
            .as_deref()
            .map_err(|detail| damage(detail))
    }
}
