//! What the aligner knows of one language's words, apart from their translations.

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::counts::Totals;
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
const LEAST_UNLINKED: f64 = 0.02;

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
    /// About how many distinct translations it has, and its share of all words' sum of those.
    pub kinds: f32,
    pub kinds_share: f32,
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

    /// Takes each word's totals in a `part` of the text, whose whole has these word `counts`.
    pub fn set_totals(&mut self, totals: &[Totals], counts: &[u64], part: f64) {
        let mut by_stem = FxHashMap::<u32, f64>::default();
        for (word, totals) in self.words.iter().zip(totals) {
            *by_stem.entry(word.stem).or_default() += totals.links();
        }
        let tokens = counts.iter().sum::<u64>().max(1) as f64;
        let usual = totals.iter().map(Totals::links).sum::<f64>() / (tokens * part);
        let without_link = |(count, totals): (&u64, &Totals)| {
            let linked =
                (totals.links() + LINK_PRIOR * usual) / (*count as f64 * part + LINK_PRIOR);
            *count as f64 * (1.0 - linked).max(LEAST_UNLINKED)
        };
        // An unknown word is taken to occur once.
        let unlinked: Vec<f64> = counts.iter().chain(&[1]).zip(totals).map(without_link).collect();
        let all_unlinked: f64 = unlinked.iter().sum();
        let all_kinds: f64 = totals.iter().map(|totals| totals.kinds() + 1.0).sum();
        for ((word, totals), unlinked) in self.words.iter_mut().zip(totals).zip(unlinked) {
            word.links = totals.links() as f32;
            word.stem_links = by_stem[&word.stem] as f32;
            word.kinds = totals.kinds() as f32;
            word.kinds_share = ((totals.kinds() + 1.0) / all_kinds) as f32;
            word.unlinked = (unlinked / all_unlinked) as f32;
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
