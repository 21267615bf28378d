//! What the aligner knows of one language's words, apart from their translations.

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::hmm::{Jumps, first_jumps};
use crate::wsd::parallel::bitext::Vocabulary;

const STEM_CHARS: usize = 4;
/// The most frequent words have jumps of their own. Before them come these two classes.
const CLASSES: usize = 256;
pub const START_CLASS: u32 = 0;
const RARE_CLASS: u32 = 1;
/// A class's jumps are smoothed with this many of the whole language's.
const JUMP_PRIOR: f32 = 100.0;
/// And how often a word has a link, with this many tokens of the usual kind.
const LINK_PRIOR: f64 = 5.0;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Word {
    pub stem: u32,
    /// Which jumps follow it.
    pub class: u32,
    /// Its share of its stem's occurrences.
    pub share: f32,
    /// Its expected links, and its stem's.
    pub links: f32,
    pub stem_links: f32,
    /// Its share of the tokens that have no link.
    pub unlinked: f32,
}

#[derive(Clone)]
pub struct Language {
    /// By number, and then one that stands for all unknown words.
    pub words: Vec<Word>,
    /// By class.
    pub jumps: Vec<Jumps>,
    pub stems: u32,
}

/// A word without the accents of Latin, Greek and Cyrillic letters.
pub fn unaccented(word: &str) -> impl Iterator<Item = char> {
    word.nfd().filter(|c| !('\u{300}'..='\u{36F}').contains(c)).nfc()
}

/// Numbers for the words' first letters. Both languages use it, so that words which start alike
/// in the two, such as names and loans, have the same stem.
#[derive(Default)]
pub struct Stems(FxHashMap<String, u32>);

impl Stems {
    fn number(&mut self, word: &str) -> u32 {
        // Text that is split at spaces can have punctuation on its words.
        let bare = word.trim_matches(|c: char| c.is_ascii_punctuation());
        let stem = unaccented(if bare.is_empty() { word } else { bare }).take(STEM_CHARS);
        let next = self.0.len() as u32;
        *self.0.entry(stem.collect()).or_insert(next)
    }
}

impl Language {
    pub fn new(vocabulary: &Vocabulary, stems: &mut Stems) -> Self {
        let counts = &vocabulary.counts;
        let numbers: Vec<u32> = vocabulary.words.iter().map(|word| stems.number(word)).collect();
        let mut stem_counts = FxHashMap::<u32, u64>::default();
        for (&stem, count) in numbers.iter().zip(counts) {
            *stem_counts.entry(stem).or_default() += count;
        }
        let unknown = Word { stem: u32::MAX, class: RARE_CLASS, share: 1.0, ..Word::zeroed() };
        let known = numbers.iter().zip(counts).map(|(&stem, &count)| Word {
            stem,
            share: count as f32 / stem_counts[&stem] as f32,
            ..unknown
        });
        let mut words: Vec<Word> = known.chain([unknown]).collect();

        let mut ranked: Vec<usize> = (0..counts.len()).collect();
        ranked.sort_by_key(|&word| std::cmp::Reverse(counts[word]));
        for (class, word) in (RARE_CLASS + 1..CLASSES as u32).zip(ranked) {
            words[word].class = class;
        }
        Self { words, jumps: vec![first_jumps(); CLASSES], stems: stem_counts.len() as u32 }
    }

    /// Takes each word's expected `links` in a `part` of the text, which has these word `counts`.
    pub fn set_links(&mut self, links: &[f64], counts: &[u64], part: f64) {
        let mut by_stem = FxHashMap::<u32, f64>::default();
        for (word, links) in self.words.iter().zip(links) {
            *by_stem.entry(word.stem).or_default() += links;
        }
        let tokens = counts.iter().sum::<u64>().max(1) as f64;
        let usual = links.iter().sum::<f64>() / (tokens * part);
        // An unknown word is taken to occur once.
        let seen = counts.iter().map(|&count| count as f64).chain([1.0]).zip(links);
        let without_link = |(count, links): (f64, &f64)| {
            count * (1.0 - (links + LINK_PRIOR * usual) / (count * part + LINK_PRIOR)).max(0.02)
        };
        let unlinked: Vec<f64> = seen.map(without_link).collect();
        let scale = 1.0 / unlinked.iter().sum::<f64>();
        for ((word, &links), unlinked) in self.words.iter_mut().zip(links).zip(unlinked) {
            (word.links, word.stem_links) = (links as f32, by_stem[&word.stem] as f32);
            word.unlinked = (unlinked * scale) as f32;
        }
    }

    /// Takes each class's expected jumps.
    pub fn set_jumps(&mut self, counts: &[Jumps]) {
        let smoothed = |counts: &Jumps, prior: &Jumps| -> Jumps {
            let total = counts.iter().sum::<f32>() + JUMP_PRIOR;
            std::array::from_fn(|jump| {
                ((counts[jump] + JUMP_PRIOR * prior[jump]) / total).max(1e-4)
            })
        };
        let all = std::array::from_fn(|jump| counts.iter().map(|class| class[jump]).sum());
        let usual = smoothed(&all, &first_jumps());
        self.jumps = counts.iter().map(|class| smoothed(class, &usual)).collect();
    }
}
