//! The words that describe each synset, for Lesk's method: a sense fits a context that has the words
//! of its gloss, or of the glosses around it (Banerjee and Pedersen 2003).

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::WordNet;
use crate::vector::math::ln;

/// Words count as one if their lemmas share this many first letters.
const STEM_LETTERS: usize = 6;
/// What the words and the gloss of a related synset count for, beside a synset's own.
const RELATED_WORDS: f32 = 0.6;
const RELATED_GLOSS: f32 = 0.3;
/// A word of more than one gloss in this many tells nothing.
const COMMON: f32 = 20.0;
/// A synset with hundreds of hyponyms keeps its weightiest words.
const MOST_STEMS: usize = 128;

/// A stem, by number, and what it counts for.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Clue {
    pub stem: u32,
    pub weight: f32,
}

/// The dot product of a signature and a context.
pub fn overlap(signature: &[Clue], context: &[Clue]) -> f32 {
    let shared = |clue: &Clue| {
        let at = signature.binary_search_by_key(&clue.stem, |it| it.stem).ok()?;
        Some(signature[at].weight * clue.weight)
    };
    context.iter().filter_map(shared).sum()
}

/// Puts clues in the order of their stems, and keeps the weightiest of each.
pub fn keep_distinct(clues: &mut Vec<Clue>) {
    clues.sort_unstable_by(|a, b| a.stem.cmp(&b.stem).then(b.weight.total_cmp(&a.weight)));
    clues.dedup_by_key(|clue| clue.stem);
}

pub struct Glosses<'a> {
    wordnet: &'a WordNet,
    stems: FxHashMap<&'a str, u32>,
    /// By stem: its inverse frequency in the glosses.
    rarities: Vec<f32>,
    /// By item and sense, for the nouns that have several. Each has length 1, and lacks the noun.
    pub signatures: Vec<Vec<Vec<Clue>>>,
}

fn stem<'a>(wordnet: &'a WordNet, word: &'a str) -> &'a str {
    let lemma = wordnet.noun(word).map_or(word, |noun| wordnet.items[noun as usize].lemma());
    &lemma[..lemma.floor_char_boundary(STEM_LETTERS)]
}

impl<'a> Glosses<'a> {
    pub fn new(wordnet: &'a WordNet) -> Self {
        let (mut stems, mut of_word, mut frequencies) =
            (FxHashMap::default(), FxHashMap::default(), Vec::new());
        let mut numbered = |text: &'a str| {
            let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
            let mut numbers = Vec::from_iter(words.map(|word| {
                *of_word.entry(word).or_insert_with(|| {
                    let next = stems.len() as u32;
                    *stems.entry(stem(wordnet, word)).or_insert(next)
                })
            }));
            numbers.sort_unstable();
            numbers.dedup();
            numbers
        };
        let texts = wordnet
            .synsets
            .iter()
            .map(|(offset, it)| (offset, [&it.words, &it.gloss].map(|it| numbered(it))));
        let texts: FxHashMap<_, _> = texts.collect();
        frequencies.resize(stems.len(), 0.0);
        texts
            .values()
            .flat_map(|[_, gloss]| gloss)
            .for_each(|&stem| frequencies[stem as usize] += 1.0);
        let rarity =
            |glosses: f32| ln(texts.len().max(1) as f32 / (glosses + 20.0) / COMMON).max(0.0);
        let rarities = frequencies.into_iter().map(rarity).collect();
        let glosses = Self { wordnet, stems, rarities, signatures: Vec::new() };

        let signature = |own: Option<u32>, offset: &u32| {
            let related = wordnet.synsets.get(offset).into_iter().flat_map(|it| &it.related);
            let around = related.map(|other| (other, [RELATED_WORDS, RELATED_GLOSS]));
            let mut clues = Vec::new();
            for (synset, weights) in around.chain([(offset, [1.0; 2])]) {
                for (stems, weight) in texts.get(synset).into_iter().flatten().zip(weights) {
                    let clue = |&stem: &u32| Clue {
                        stem,
                        weight: weight * glosses.rarities[stem as usize],
                    };
                    clues.extend(
                        stems.iter().map(clue).filter(|it| it.weight > 0.0 && Some(it.stem) != own),
                    );
                }
            }
            keep_distinct(&mut clues);
            clues.sort_by(|a, b| b.weight.total_cmp(&a.weight));
            clues.truncate(MOST_STEMS);
            let length = clues.iter().map(|clue| clue.weight * clue.weight).sum::<f32>().sqrt();
            clues.iter_mut().for_each(|clue| clue.weight /= length);
            keep_distinct(&mut clues);
            clues
        };
        let signatures = wordnet.items.par_iter().map(|item| {
            let (own, is_open) =
                (glosses.stem_of(item.lemma()), item.is_noun() && item.synsets.len() > 1);
            item.synsets.iter().filter(|_| is_open).map(|offset| signature(own, offset)).collect()
        });
        Self { signatures: signatures.collect(), ..glosses }
    }

    /// The stem of a word in lower case, if it can tell senses apart.
    pub fn stem_of(&self, word: &str) -> Option<u32> {
        let number = self.stems.get(stem(self.wordnet, word)).copied();
        number.filter(|&stem| self.rarity(stem) > 0.0)
    }

    pub fn rarity(&self, stem: u32) -> f32 {
        self.rarities[stem as usize]
    }
}
