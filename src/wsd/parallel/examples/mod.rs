//! Training examples from a parallel text: a word's sense is its aligned translation.

mod heads;
mod lemmas;
mod xml;

use rustc_hash::FxHashMap;

pub use xml::write_lexical_sample;

use super::align::Links;
use super::aligned::{AlignedPair, find_in_pairs};
use super::bitext::{Bitext, Splitter, Vocabulary};
use super::translate::{TranslationOptions, language};
use crate::features::normalise;
use crate::wsd::corpus::{Corpus, Passage, Target};
use crate::{Error, Input, Result, RunOptions, Stage};
use heads::{Head, Heads};
use lemmas::{Forms, Lemmas};

/// Finds examples of some words in parallel texts.
pub struct ExampleFinder {
    heads: Heads,
    language: String,
    lemmas: Option<Lemmas>,
    translations: TranslationOptions,
    keeps_rare_labels: bool,
}

/// The examples of some words.
#[derive(Debug)]
#[non_exhaustive]
pub struct Examples {
    /// A passage for each occurrence that has a translation, in the order of the text.
    pub corpus: Corpus,
    /// The occurrences that have none.
    pub untranslated: u64,
    /// The occurrences that were left out because their translation is rare.
    pub rare: u64,
    /// The words that have no example.
    pub missing: Vec<String>,
}

struct Occurrence {
    line: u64,
    text: String,
    head: Head,
    /// The translation's number in the target's vocabulary.
    word: Option<u32>,
    translation: String,
    is_lemma: bool,
}

/// Aligners now and then link a noun to the article beside its translation. Such a word is common
/// in the whole text, and hardly ever stands for this item.
fn drop_function_words(found: &mut Vec<Occurrence>, vocabulary: &Vocabulary) {
    const COMMON: u64 = 500;
    const HARDLY_EVER: u64 = 20;
    let tokens: u64 = vocabulary.counts.iter().sum();
    let mut uses = FxHashMap::<_, u64>::default();
    found.iter().for_each(|it| *uses.entry((it.head.item, it.word)).or_default() += 1);
    found.retain(|it| {
        let count = it.word.map_or(0, |word| vocabulary.counts[word as usize]);
        count * COMMON < tokens || uses[&(it.head.item, it.word)] * HARDLY_EVER >= count
    });
}

/// A long text gives a word scores of labels that are loose translations or wrong links, and the
/// SBFC rule favours such small classes. This keeps a word's commonest labels, and any other that
/// has a fair share of its examples.
fn drop_rare_labels(found: &mut Vec<Occurrence>, items: usize) {
    const ALWAYS_KEPT: usize = 10;
    const FAIR_SHARE: u64 = 100;
    let mut counts = vec![FxHashMap::<String, u64>::default(); items];
    for Occurrence { head, translation, .. } in &*found {
        *counts[head.item].entry(translation.clone()).or_default() += 1;
    }
    let least = |counts: &FxHashMap<String, u64>| {
        let mut sizes: Vec<u64> = counts.values().copied().collect();
        sizes.sort_unstable();
        let last_kept = sizes.iter().nth_back(ALWAYS_KEPT - 1).copied().unwrap_or(0);
        last_kept.min(sizes.iter().sum::<u64>().div_ceil(FAIR_SHARE))
    };
    let least: Vec<u64> = counts.iter().map(least).collect();
    found.retain(|it| counts[it.head.item][&it.translation] >= least[it.head.item]);
}

impl ExampleFinder {
    /// For `words` such as `coach`, `run.v` or `child/children`, and a target language such as `fr`.
    pub fn new(words: &[String], target_language: &str) -> Result<Self> {
        let language = language(target_language).map_err(Error::Options)?;
        let translations = TranslationOptions::default();
        Ok(Self {
            heads: Heads::new(words)?,
            language,
            lemmas: None,
            translations,
            keeps_rare_labels: false,
        })
    }

    /// Takes the target language's lemmas from lines of a form, a tab and a lemma, or from CoNLL-U.
    pub fn with_lemmas(self, lemmas: &Input, run: &RunOptions) -> Result<Self> {
        Ok(Self { lemmas: Some(Lemmas::read(lemmas, run)?), ..self })
    }

    /// Gives each example its sentence in further languages. Files go line by line with the source.
    /// The target language is left out, because it holds the answer.
    pub fn with_translations(self, mut translations: TranslationOptions) -> Result<Self> {
        translations.remove(&self.language);
        translations.languages()?;
        translations.inputs().iter().try_for_each(|input| input.stored_len().map(drop))?;
        Ok(Self { translations, ..self })
    }

    /// Whether to keep the labels that have under 1% of a word's examples and are not among its ten
    /// commonest. By default they go.
    pub fn with_rare_labels(self, keeps_rare_labels: bool) -> Self {
        Self { keeps_rare_labels, ..self }
    }

    fn in_pair(
        &self,
        vocabulary: &Vocabulary,
        pair: &AlignedPair,
        splitter: &mut Splitter,
        out: &mut Vec<Option<Occurrence>>,
    ) {
        for head in self.heads.find(&pair.source, splitter) {
            out.push(pair.translation(&head.span, splitter).map(|translated| {
                let listed = self.lemmas.as_ref().map(|lemmas| lemmas.of(translated.word));
                let lemma = translated.lemma.or(listed);
                Occurrence {
                    line: pair.line,
                    text: pair.source.text.into(),
                    head,
                    translation: lemma.unwrap_or(translated.word).into(),
                    is_lemma: lemma.is_some(),
                    word: vocabulary.find(translated.word),
                }
            }));
        }
    }

    /// Labels each occurrence of the words with the lemma of the word that is linked to it.
    pub fn find(&self, bitext: &Bitext, links: &Links, run: &RunOptions) -> Result<Examples> {
        let (mut found, mut all, vocabulary) = (Vec::new(), 0, &bitext.sides[1].vocabulary);
        run.in_pool(Stage::Features, || {
            let find = |pair: &AlignedPair, splitter: &mut _, out: &mut _| {
                self.in_pair(vocabulary, pair, splitter, out)
            };
            find_in_pairs(bitext, links, find, |more| {
                all += more.len();
                found.extend(more.into_iter().flatten());
            })
        })?;
        drop_function_words(&mut found, vocabulary);
        let items = &self.heads.items;
        if found.is_empty() {
            return Err(Error::Data(format!(
                "{} has no translated occurrence of {}. Check the words, and which text is the source",
                bitext.sides[0].name,
                items.join(", ")
            )));
        }

        let mut forms: Vec<Forms> = items.iter().map(|_| Forms::default()).collect();
        found.iter().for_each(|it| forms[it.head.item].add(&it.translation, it.head.is_inflected));
        let are_lemmas = found.iter().any(|it| it.is_lemma);
        let labels: Vec<_> =
            forms.iter().map(if are_lemmas { Forms::spellings } else { Forms::grouped }).collect();
        let missing = items.iter().zip(&labels).filter(|(_, labels)| labels.is_empty());
        let missing = missing.map(|(item, _)| item.clone()).collect();

        for Occurrence { head, translation, .. } in &mut found {
            *translation = labels[head.item][&*normalise(translation)].into();
        }
        let translated = found.len();
        if !self.keeps_rare_labels {
            drop_rare_labels(&mut found, items.len());
        }

        let lines: Vec<u64> = found.iter().map(|it| it.line).collect();
        let passage = |Occurrence { line, text, head, translation, .. }: Occurrence| {
            let (item, span) = (items[head.item].clone(), head.span);
            let senses = vec![translation];
            let target = Target { id: format!("{item}.{line}.{}", span.start), item, span, senses };
            Passage { text, targets: vec![target], ..Passage::default() }
        };
        let mut passages: Vec<Passage> = found.into_iter().map(passage).collect();
        self.translations.add_to_some(&mut passages, &lines, bitext.pairs(), run)?;
        let (untranslated, rare) =
            ((all - translated) as u64, (translated - passages.len()) as u64);
        let target_language = Some(self.language.clone());
        let corpus = Corpus { passages, target_language, ..Corpus::default() };
        Ok(Examples { corpus, untranslated, rare, missing })
    }
}
