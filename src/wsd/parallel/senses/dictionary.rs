//! What an induced model knows: the senses of each translation pair, and the clues to a sense among
//! the other words of a translated sentence.
//!
//! It needs no aligner. A noun's translation is the word that goes with it most closely in the
//! training text, and stands at about the same place in its sentence.

use bytemuck::{Pod, Zeroable};

use super::count::Foreign;
use super::em::Pair;
use super::glosses::{Clue, Glosses, keep_distinct, overlap};
use super::tag::Weighed;
use super::{InducedModel, WordNet, start};
use crate::container::{Array, Sections, require};
use crate::vector::math::exp;
use crate::vector::slices::{Lists, bounds, range_of};
use crate::wsd::parallel::aligned::longest_word;
use crate::wsd::parallel::bitext::{Splitter, Splitting};
use crate::wsd::{Passage, Target};

/// A foreign word stands for this many of the English words that it translates.
const MEANINGS: usize = 3;
/// An association falls by `e` to this power from one end of a sentence to the other.
const DISTORTION: f32 = 4.0;
/// A weaker one is taken for chance.
const LEAST_ASSOCIATION: f32 = 1e-3;
/// How far a noun's translation is looked for, in words. It bounds the work on an endless passage.
const FURTHEST: usize = 500;
/// A sense's weight is multiplied by a power of its overlap with the sentence, plus a constant.
const BASE_OVERLAP: f64 = 0.5;
const OVERLAP_POWER: f64 = 1.3;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct StoredPair {
    /// The foreign word, and the place of the noun's first sense.
    key: [u32; 2],
    /// `P(f | e) · P(e | f)`
    association: f32,
    /// Where the probabilities of its senses start.
    shares: u32,
}

/// Lists of clues, in two sections.
struct ClueLists {
    clues: Array<Clue>,
    ends: Array<u32>,
}

impl ClueLists {
    fn store(name: &str, lists: Lists<Clue>, sections: &mut Sections) {
        sections.push(format_args!("{name} clues"), lists.items);
        sections.push(format_args!("{name} ends"), lists.ends);
    }

    fn open(name: &str, len: usize, sections: &Sections) -> Result<Self, String> {
        let (clues, ends) = (
            Array::new(sections, &format!("{name} clues"))?,
            Array::<u32>::new(sections, &format!("{name} ends"))?,
        );
        let is_whole = ends.len() == len
            && ends.is_sorted()
            && ends.last().is_none_or(|&end| end as usize == clues.len());
        require(is_whole, "its clues do not fit its words").map(|()| Self { clues, ends })
    }

    fn get(&self, list: usize) -> &[Clue] {
        &self.clues[range_of(&self.ends, list)]
    }
}

pub struct Dictionary {
    /// By sense: its probability, whatever the translation.
    usual: Array<f32>,
    pairs: Array<StoredPair>,
    shares: Array<f32>,
    /// By sense, and by foreign word.
    signatures: ClueLists,
    meanings: ClueLists,
}

fn normalised(weights: impl IntoIterator<Item = f64>) -> impl Iterator<Item = f32> {
    let weights = Vec::from_iter(weights);
    let total: f64 = weights.iter().sum();
    weights.into_iter().map(move |weight| (weight / total) as f32)
}

/// Adds its sections. `weights` has one for each sense of each pair.
pub fn store(
    (wordnet, glosses): (&WordNet, &Glosses),
    words: &[&Foreign],
    (pairs, weights): (&[Pair], &[Vec<f64>]),
    sections: &mut Sections,
) {
    let (mut meanings, mut is_meant) = (Lists::default(), roaring::RoaringBitmap::new());
    for word in words {
        let mut stems = Vec::from_iter(&word.stems);
        stems.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        for (&stem, &count) in stems.into_iter().take(MEANINGS) {
            let weight = (count as f32 / word.links as f32).sqrt() * glosses.rarity(stem);
            meanings.items.push(Clue { stem, weight });
            is_meant.insert(stem);
        }
        meanings.close();
    }
    let (mut usual, mut signatures) = (Vec::new(), Lists::default());
    for (at, item) in wordnet.items.iter().enumerate() {
        // Before its translations are added, a noun counts as seen once with its prior.
        usual.extend(normalised(start::prior(wordnet, at).take(item.stored_senses())));
        for sense in 0..item.stored_senses() {
            let clues = glosses.signatures[at].get(sense).into_iter().flatten();
            signatures.items.extend(clues.filter(|clue| is_meant.contains(clue.stem)));
            signatures.close();
        }
    }
    let firsts = bounds(0, wordnet.items.iter().map(|item| item.stored_senses()));
    let mut counts = vec![1.0; wordnet.items.len()];
    pairs.iter().for_each(|pair| counts[pair.word as usize] += pair.count as f32);
    let (mut stored, mut shares) = (Vec::new(), Vec::new());
    for (pair, weights) in pairs.iter().zip(weights) {
        let (first, start, count) = (firsts[pair.word as usize], shares.len(), pair.count as f32);
        shares.extend(normalised(weights.iter().copied()));
        usual[first..]
            .iter_mut()
            .zip(&shares[start..])
            .for_each(|(sum, share)| *sum += count * share);
        let links = words[pair.translation as usize].links as f32 + 1.0;
        let association = count / counts[pair.word as usize] * count / links;
        stored.push(StoredPair {
            key: [pair.translation, first as u32],
            association,
            shares: start as u32,
        });
    }
    for (&[first, end], count) in firsts.array_windows().zip(counts) {
        usual[first..end].iter_mut().for_each(|sum| *sum /= count);
    }
    sections.push("usual senses", usual);
    sections.push("noun pairs", stored);
    sections.push("pair senses", shares);
    ClueLists::store("sense", signatures, sections);
    ClueLists::store("foreign", meanings, sections);
}

/// A sentence's known words, each with its place from 0 to 1. A word with hyphens is one of them,
/// and so are its parts.
fn known_words(model: &InducedModel, text: &str, splitter: &mut Splitter) -> Vec<(f32, u32)> {
    let (spans, mut words) = (splitter.split(text, Splitting::Tokens).to_vec(), Vec::new());
    // A word of a script without spaces is several tokens too.
    const MOST_TOKENS: usize = 5;
    for run in spans.chunk_by(|a, b| a.end == b.start) {
        for (at, first) in run.iter().enumerate() {
            let texts = run[at..].iter().take(MOST_TOKENS).map(|last| &text[first.start..last.end]);
            let known = texts
                .filter(|&text| longest_word(text, splitter) == Some(text))
                .filter_map(|it| model.foreign(it));
            words.extend(known.map(|word| (first.start as f32 / text.len() as f32, word)));
        }
    }
    words
}

impl Dictionary {
    pub fn open(sections: &Sections, senses: usize, foreign_words: usize) -> Result<Self, String> {
        let usual = Array::new(sections, "usual senses")?;
        require(usual.len() == senses, "its senses and their shares differ in number")?;
        Ok(Self {
            usual,
            pairs: Array::new(sections, "noun pairs")?,
            shares: Array::new(sections, "pair senses")?,
            signatures: ClueLists::open("sense", senses, sections)?,
            meanings: ClueLists::open("foreign", foreign_words, sections)?,
        })
    }

    /// The pair of a noun at some place and the likeliest of some words.
    fn translation(&self, (noun, place): (u32, f32), words: &[(f32, u32)]) -> Option<&StoredPair> {
        let scored = words.iter().filter_map(|&(own, word)| {
            let pair =
                &self.pairs[self.pairs.binary_search_by_key(&[word, noun], |it| it.key).ok()?];
            Some((pair.association * exp(-DISTORTION * (own - place).abs()), pair))
        });
        scored
            .filter(|it| it.0 > LEAST_ASSOCIATION)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|it| it.1)
    }

    /// The senses of each marked word that the model has.
    pub fn weigh(
        &self,
        model: &InducedModel,
        passage: &Passage,
        splitter: &mut Splitter,
    ) -> Vec<Option<Weighed>> {
        let sentences = Vec::from_iter(
            passage.translations.iter().map(|it| known_words(model, &it.text, splitter)),
        );
        let weigh = |target: &Target| {
            let (senses, place) = (
                model.senses(&target.item)?.1,
                target.span.start as f32 / passage.text.len() as f32,
            );
            let (mut shares, mut context) = (Vec::new(), Vec::new());
            for words in &sentences {
                let middle = words.partition_point(|word| word.0 < place);
                let words =
                    &words[middle.saturating_sub(FURTHEST)..words.len().min(middle + FURTHEST)];
                let pair = self.translation((senses.start as u32, place), words);
                shares.extend(
                    pair.and_then(|it| self.shares.get(it.shares as usize..)?.get(..senses.len())),
                );
                let others = words.iter().filter(|word| pair.is_none_or(|it| it.key[0] != word.1));
                context.extend(others.flat_map(|word| self.meanings.get(word.1 as usize)));
            }
            keep_distinct(&mut context);
            let is_translated = !shares.is_empty();
            shares.extend((!is_translated).then(|| &self.usual[senses.clone()]));
            // Translations into several languages are far from independent, so they are averaged.
            let weight = |(at, sense): (usize, usize)| {
                let share: f32 = shares.iter().map(|shares| shares[at]).sum();
                let fit = f64::from(overlap(self.signatures.get(sense), &context));
                f64::from(share) * libm::pow(BASE_OVERLAP + fit, OVERLAP_POWER)
            };
            Some(Weighed {
                weights: senses.clone().enumerate().map(weight).collect(),
                is_translated,
            })
        };
        passage.targets.iter().map(weigh).collect()
    }
}
