//! What the links of a text say of each foreign word.

use std::collections::BTreeMap;

use super::WordNet;
use super::glosses::{Clue, Glosses, keep_distinct, overlap};
use crate::Result;
use crate::features::normalise;
use crate::vector::math::ln;
use crate::wsd::parallel::align::Links;
use crate::wsd::parallel::aligned::{AlignedPair, find_in_pairs};
use crate::wsd::parallel::bitext::{Bitext, Splitter};

/// A word of more than one sentence in this many tells nothing of a context.
const COMMON: f32 = 7.0;

/// The occurrences of a noun with one translation.
#[derive(Default)]
pub struct Occurrences {
    pub count: u64,
    /// By sense: the sum of its signature's overlaps with their sentences.
    pub overlaps: Vec<f32>,
}

/// A foreign word.
#[derive(Default)]
pub struct Foreign {
    /// How many English words it was linked to.
    pub links: u64,
    /// Those that can be nouns, by item.
    pub nouns: BTreeMap<u32, Occurrences>,
    /// Those that are in glosses, by stem.
    pub stems: BTreeMap<u32, u64>,
}

/// An English word and its translation.
struct Link {
    translation: String,
    stem: Option<u32>,
    noun: Option<(u32, Vec<f32>)>,
}

fn links_of(
    (wordnet, glosses, bitext): (&WordNet, &Glosses, &Bitext),
    pair: &AlignedPair,
    splitter: &mut Splitter,
    out: &mut Vec<Link>,
) {
    let (first, vocabulary, mut context) = (out.len(), &bitext.sides[0].vocabulary, Vec::new());
    for (at, span) in pair.source.spans.iter().enumerate() {
        let note = pair.source.notes.get(at);
        let lemma = note.map(|note| note.lemma).filter(|lemma| !lemma.is_empty());
        let form = pair.source.text[span.clone()].trim_matches(|c: char| c.is_ascii_punctuation());
        let word = normalise(lemma.unwrap_or(form));
        let stem = glosses.stem_of(&word);
        context.extend(stem.map(|stem| {
            let count = vocabulary.find(form).map_or(1, |it| vocabulary.counts[it as usize]);
            Clue { stem, weight: ln(bitext.pairs() as f32 / count.max(1) as f32 / COMMON).max(0.0) }
        }));
        // Every token that can be a noun is taken for one. CoNLL-U tells which really are.
        let noun = wordnet.noun(&word).filter(|_| note.is_none_or(|it| ".n".ends_with(it.suffix)));
        out.extend(pair.translation(span, splitter).map(|translated| Link {
            translation: normalise(translated.word),
            stem,
            noun: noun.map(|noun| (noun, Vec::new())),
        }));
    }
    keep_distinct(&mut context);
    for (noun, overlaps) in out[first..].iter_mut().filter_map(|link| link.noun.as_mut()) {
        overlaps.extend(glosses.signatures[*noun as usize].iter().map(|it| overlap(it, &context)));
    }
}

/// The foreign words in lower case.
pub fn count(
    bitext: &Bitext,
    links: &Links,
    wordnet: &WordNet,
    glosses: &Glosses,
) -> Result<BTreeMap<String, Foreign>> {
    let mut words = BTreeMap::<String, Foreign>::new();
    let find = |pair: &AlignedPair, splitter: &mut _, out: &mut _| {
        links_of((wordnet, glosses, bitext), pair, splitter, out)
    };
    find_in_pairs(bitext, links, find, |found| {
        for Link { translation, stem, noun } in found {
            let word = words.entry(translation).or_default();
            word.links += 1;
            stem.into_iter().for_each(|stem| *word.stems.entry(stem).or_default() += 1);
            if let Some((noun, overlaps)) = noun {
                let own = word.nouns.entry(noun).or_default();
                own.count += 1;
                own.overlaps.resize(wordnet.items[noun as usize].synsets.len(), 0.0);
                own.overlaps.iter_mut().zip(overlaps).for_each(|(sum, more)| *sum += more);
            }
        }
    })?;
    words.retain(|_, word| !word.nouns.is_empty() || !word.stems.is_empty());
    Ok(words)
}
