//! The links of one sentence pair: the product of what the two directions believe.
//!
//! With `n` for the expected links of words, `m` for those of their stems, and `k` for a word's
//! number of distinct translations,
//!
//! ```text
//! P(f | e) = (n(e,f) + k(e) · k(f) / Σ k + WORD_PRIOR · share(f) · P(stem f | stem e))
//!            / (n(e) + k(e) + WORD_PRIOR)
//! P(F | E) = (m(E,F) + STEM_PRIOR / stems) / (m(E) + STEM_PRIOR)
//! ```
//!
//! and likewise the other way, from the same counts. A token's own links from the last pass are
//! left out of them, so a rare word cannot vouch for itself. A translation that is used once then
//! rests on the term in `k`, which is how Witten-Bell and Kneser-Ney smoothing expect new ones.

use fearless_simd::{dispatch, prelude::*};

use super::grid::{Grid, LANES};
use super::hmm::{Jumps, Lattice};
use super::language::START_CLASS;
use super::{Aligner, Link};
use crate::vector::simd::{SimdLevel, set_bits};

const WORD_PRIOR: f32 = 10.0;
const STEM_PRIOR: f32 = 2.0;
/// Nowhere counts as much as one more place in the other sentence, which is taken to have at least
/// this many. Otherwise it would win every word of a short sentence in a small text.
const LEAST_PLACES: usize = 20;
/// Added to `m` where the two stems are spelt alike.
const SAME_STEM: f32 = 1.0;

/// What a pass takes into account.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    Words,
    WordsAndOrder,
}

/// Scratch for one sentence: what the model says of its tokens.
#[derive(Default)]
struct Tokens {
    words: Vec<u32>,
    stems: Vec<u32>,
    classes: Vec<u32>,
    /// The links that the last pass gave each.
    own_links: Vec<f32>,
    /// By state, the factors in `P(f | e)` of `n`, of `k(f) / Σ k`, of `share · m` and of `share`.
    factors: Grid,
    /// `n` and `m` for each token, by the other sentence's state.
    counts: [Grid; 2],
}

/// Scratch for aligning sentence pairs.
#[derive(Default)]
pub struct Workspace {
    tokens: [Tokens; 2],
    /// By the side whose words are observed.
    lattices: [Lattice; 2],
    pub links: Vec<Link>,
}

impl Workspace {
    /// Sets `links` to all that are worth counting, in order. `earlier` are this pair's links that
    /// the aligner's counts include. Expected jumps are added to any `jumps`.
    pub fn align(
        &mut self,
        aligner: &Aligner,
        pair: [&[u32]; 2],
        earlier: &[Link],
        evidence: Evidence,
        mut jumps: Option<&mut [Vec<Jumps>; 2]>,
    ) {
        dispatch!(SimdLevel::current().level, simd => {
            self.look_up(simd, aligner, pair);
            self.leave_out(earlier);
            for observed in 0..2 {
                let given = 1 - observed;
                self.weigh(simd, aligner, observed);
                let (lattice, tokens) = (&mut self.lattices[observed], &self.tokens[given]);
                match evidence {
                    Evidence::Words => lattice.link_by_words(),
                    Evidence::WordsAndOrder => {
                        let known = &aligner.languages[given].jumps;
                        let counts = jumps.as_mut().map(|jumps| &mut jumps[given][..]);
                        lattice.link_in_order(simd, &tokens.classes, known, counts);
                    }
                }
            }
            self.agree(simd, evidence);
        });
    }

    #[inline(always)]
    fn look_up<S: Simd>(&mut self, simd: S, aligner: &Aligner, pair: [&[u32]; 2]) {
        for (side, tokens) in self.tokens.iter_mut().enumerate() {
            let known =
                pair[side].iter().map(|&word| &aligner.languages[side].words[word as usize]);
            pair[side].clone_into(&mut tokens.words);
            tokens.stems.clear();
            tokens.stems.extend(known.clone().map(|word| word.stem));
            tokens.classes.clear();
            tokens.classes.extend([START_CLASS].into_iter().chain(known.map(|word| word.class)));
            tokens.own_links.clear();
            tokens.own_links.resize(pair[side].len(), 0.0);
            for counts in &mut tokens.counts {
                counts.reset(pair[side].len(), pair[1 - side].len() + 2);
            }
        }
        let [source, target] = &mut self.tokens;
        for (at, (&word, &stem)) in source.words.iter().zip(&source.stems).enumerate() {
            let [own_row, stem_row] = aligner.rows[word as usize];
            let [words, stems] = &mut source.counts;
            let (words, stems) = (&mut words.row_mut(at)[1..], &mut stems.row_mut(at)[1..]);
            aligner.pairs.find_all(simd, own_row, &target.words, words);
            aligner.pairs.find_all(simd, stem_row, &target.stems, stems);
            for (count, &other) in stems.iter_mut().zip(&target.stems) {
                *count += if other == stem { SAME_STEM } else { 0.0 };
            }
            target.counts[0].set_column(at + 1, &words[..target.words.len()]);
            target.counts[1].set_column(at + 1, &stems[..target.words.len()]);
        }
    }

    #[inline(always)]
    fn leave_out(&mut self, earlier: &[Link]) {
        for link in earlier {
            let (places, weight) = (link.places(), f32::from(link.weight) / Link::UNIT);
            for (side, tokens) in self.tokens.iter_mut().enumerate() {
                tokens.own_links[places[side]] += weight;
                for counts in &mut tokens.counts {
                    let count = &mut counts.row_mut(places[side])[places[1 - side] + 1];
                    *count = (*count - weight).max(0.0);
                }
            }
        }
    }

    /// Fills a lattice with the probability of each observed word given each of the others.
    #[inline(always)]
    fn weigh<S: Simd>(&mut self, simd: S, aligner: &Aligner, observed: usize) {
        let (language, other) = (&aligner.languages[observed], &aligner.languages[1 - observed]);
        let given = &mut self.tokens[1 - observed];
        given.factors.reset(4, given.words.len() + 2);
        for (at, (&word, own)) in given.words.iter().zip(&given.own_links).enumerate() {
            let word = &other.words[word as usize];
            let of_word = 1.0 / ((word.links - own).max(0.0) + word.kinds + WORD_PRIOR);
            let of_stem = of_word * WORD_PRIOR / ((word.stem_links - own).max(0.0) + STEM_PRIOR);
            let of_any = of_stem * STEM_PRIOR / language.stems.max(1) as f32;
            given.factors.set_column(at + 1, &[of_word, of_word * word.kinds, of_stem, of_any]);
        }

        let (tokens, given) = (&self.tokens[observed], &self.tokens[1 - observed]);
        let lattice = &mut self.lattices[observed];
        let [of_word, of_new, of_stem, of_any] = [0, 1, 2, 3].map(|row| given.factors.chunks(row));
        lattice.reset(tokens.words.len(), given.words.len());
        for (at, &word) in tokens.words.iter().enumerate() {
            let word = &language.words[word as usize];
            lattice.unlinked.push(word.unlinked / given.words.len().max(LEAST_PLACES) as f32);
            let counts = tokens.counts[0].chunks(at).iter().zip(tokens.counts[1].chunks(at));
            let factors = of_word.iter().zip(of_new).zip(of_stem.iter().zip(of_any));
            for (((n, m), ((of_word, of_new), (of_stem, of_any))), cells) in
                counts.zip(factors).zip(lattice.cells.chunks_mut(at))
            {
                let by_stem = m.load(simd) * of_stem.load(simd) + of_any.load(simd);
                let by_word =
                    n.load(simd) * of_word.load(simd) + of_new.load(simd) * word.kinds_share;
                cells.store(by_word + by_stem * word.share);
            }
        }
    }

    #[inline(always)]
    fn agree<S: Simd>(&mut self, simd: S, evidence: Evidence) {
        let least = if evidence == Evidence::Words { 1.0 / 256.0 } else { 1.0 / 64.0 };
        let [forward, backward] = &self.lattices;
        self.links.clear();
        for source in 0..self.tokens[0].words.len() {
            let row = forward.cells.row(source);
            for (chunk, cells) in forward.cells.chunks(source).iter().enumerate() {
                for lane in set_bits(cells.load(simd).simd_ge(least).to_bitmask()) {
                    let target = chunk * LANES + lane - 1;
                    let both = row[target + 1] * backward.cells.row(target)[source + 1];
                    // Without order, both directions are so unsure that the product would vanish.
                    let both = if evidence == Evidence::Words { both.sqrt() } else { both };
                    if both >= least {
                        self.links.push(Link::new([source, target], both));
                    }
                }
            }
        }
    }
}
