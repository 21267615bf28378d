//! The features of a context that stand for single words, and so can get weights from word vectors.

use super::context::Template;
use super::corpus::Passage;
use super::describe::Tokenised;
use super::groups::ContextGroup;
use super::model::About;
use super::options::FeatureSet;
use super::syntax::name_key;
use crate::features::Tokens;
use crate::learn::vectors::slots::{Entries, MAX_SLOTS, Slot};
use crate::{Result, WordVectors};

/// The features that vectors add to a whole model, and the most words of one slot of one classifier.
const MOST_FEATURES: u64 = 3_000_000;
const MOST_WORDS: u64 = 8000;
/// So few would be the function words, which training has seen anyway.
const FEWEST_WORDS: u64 = 500;

/// Common words' vectors, by each kind of key that a word has in a context.
pub struct ContextVectors {
    words: Entries,
    tokens: Vec<u64>,
    lemmas: Vec<u64>,
    stems: (Vec<u64>, Entries),
}

impl ContextVectors {
    pub fn new(vectors: &WordVectors, passages: &[&Passage]) -> Result<Self> {
        let mut text = Tokenised::default();
        let (words, entries) = Entries::of_corpus(vectors, Tokens::with_spans(), |each| {
            passages.iter().try_for_each(|passage| text.load(&passage.text).map(&mut *each))
        })?;
        let (mut tokens, mut stems, mut stem) = (Vec::new(), Vec::new(), Vec::new());
        for word in &words {
            tokens.extend(text.load(word)?);
            text.tokens.stems(&mut stem);
            stems.extend(&stem);
        }
        let lemmas = words.iter().map(|word| name_key(word)).collect();
        Ok(Self { stems: entries.merged(&stems), words: entries, tokens, lemmas })
    }

    /// The slots of a model's features.
    pub fn slots(&self, about: &About) -> Vec<Slot<'_>> {
        use ContextGroup::{Near, Places, Relations, Wide};
        let is_default = about.features == FeatureSet::Default;
        let (stems, tokens, lemmas) = (
            (&self.stems.0, &self.stems.1),
            (&self.tokens, &self.words),
            (&self.lemmas, &self.words),
        );
        let mut all =
            vec![(Wide, if is_default { stems } else { tokens }, None), (Near, stems, None)];
        all.extend([0, 1].map(|side| (Near, stems, Some((Template::Side, side)))));
        all.extend(is_default.then_some((Relations, lemmas, Some((Template::Linked, 0)))));
        all.extend([1, -1].map(|place| (Places, tokens, Some((Template::Form, place)))));
        let slots = all.into_iter().filter_map(|(group, (keys, entries), template)| {
            let key =
                |&key: &u64| template.map_or(key, |(template, place)| template.key(place, [key]));
            Some(Slot::new(about.position(group)?, entries, keys.iter().map(key).collect()))
        });
        slots.take(MAX_SLOTS).collect()
    }
}

/// How many common words each slot adds to the classifier of a word that has so many of all the
/// instances.
pub fn common_words(instances: u64, all: u64, slots: usize) -> u32 {
    let words = (MOST_FEATURES * instances / (all * slots as u64).max(1)).min(MOST_WORDS);
    if words < FEWEST_WORDS { 0 } else { words as u32 }
}
