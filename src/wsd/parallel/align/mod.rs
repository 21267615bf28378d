//! Word alignment: a hidden Markov model in each direction, trained to agree (Liang, Taskar and
//! Klein 2006).
//!
//! The first passes, which consider nearly every pair of words that meet, read only a sample of
//! bounded size. By the time the whole text is read, few pairs are likely enough to be kept.

mod counts;
mod grid;
mod hmm;
mod language;
mod links;
mod pair_table;
mod sentence;
mod stored;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

pub(super) use language::unaccented;
pub(super) use links::Link;
pub use links::Links;
pub(super) use sentence::Workspace;
pub(super) use stored::{KeptAligner, text_section};

use super::bitext::{Bitext, Spool, is_usable};
use crate::vector::slices::Lists;
use crate::{Progress, Result, RunOptions, Stage};
use counts::{BlockCounts, Counts};
use language::{Language, Stems};
use pair_table::{PairTable, Row};
use sentence::Evidence;

/// About how many pairs of tokens the first passes read.
const SAMPLE_CELLS: u64 = 4 << 20;
/// Jumps have few parameters, and are counted in a sample of about this size.
const JUMP_CELLS: u64 = 32 << 20;
/// Each later sample is this many times the one before.
const GROWTH: u64 = 4;
const WORD_PASSES: usize = 4;
const WHOLE_PASSES: usize = 3;

/// What has been learnt of two languages' words and their order.
#[derive(Clone)]
pub struct Aligner {
    languages: [Language; 2],
    /// For each source word, its row of `pairs` and its stem's.
    rows: Vec<[Row; 2]>,
    pairs: PairTable,
}

/// One reading of every `stride`-th sentence pair.
#[derive(Clone, Copy)]
struct Pass {
    evidence: Evidence,
    stride: u64,
}

/// Each pass reads all the pairs that the one before it did.
fn passes(cells: u64) -> Vec<Pass> {
    let first = cells.div_ceil(SAMPLE_CELLS).next_power_of_two();
    let growing = std::iter::successors(Some(first), |stride| Some(stride / GROWTH));
    let in_order = [first].into_iter().chain(growing.take_while(|&stride| stride > 1));
    let in_order = in_order.chain([1; WHOLE_PASSES]);
    let mut passes = vec![Pass { evidence: Evidence::Words, stride: first }; WORD_PASSES];
    passes.extend(in_order.map(|stride| Pass { evidence: Evidence::WordsAndOrder, stride }));
    passes
}

impl Aligner {
    /// Learns from a text, and returns its links too.
    pub fn train(bitext: &Bitext, run: &RunOptions) -> Result<(Self, Links)> {
        run.report(Progress::Fitting);
        let mut stems = Stems::default();
        let languages = bitext.sides.each_ref().map(|it| Language::new(&it.vocabulary, &mut stems));
        let mut aligner = Self { languages, rows: Vec::new(), pairs: PairTable::default() };
        run.in_pool(Stage::Fit, || {
            aligner.learn(Counts::new(&aligner), bitext, 1);
            let mut links = Spool::new()?;
            for pass in passes(bitext.cells) {
                let counts;
                (counts, links) = aligner.expect(bitext, pass, &links)?;
                aligner.learn(counts, bitext, pass.stride);
            }
            Ok((aligner, Links::learnt(links, bitext)))
        })
    }

    fn learn(&mut self, counts: Counts, bitext: &Bitext, stride: u64) {
        let totals = counts.apply(self);
        for ((language, side), totals) in self.languages.iter_mut().zip(&bitext.sides).zip(totals) {
            language.set_totals(&totals, &side.vocabulary.counts, 1.0 / stride as f64);
        }
    }

    /// The expectation step. `earlier` has the links behind the present counts.
    fn expect(
        &self,
        bitext: &Bitext,
        Pass { evidence, stride }: Pass,
        earlier: &Spool<Link>,
    ) -> Result<(Counts, Spool<Link>)> {
        let (counts, found) = (Counts::new(self), Spool::new()?);
        let jump_stride = bitext.cells.div_ceil(JUMP_CELLS).next_power_of_two();
        let scratch = || (Workspace::default(), BlockCounts::new(self));
        (0..bitext.blocks()).into_par_iter().try_for_each_init(scratch, |(work, new), block| {
            let (words, earlier) = (bitext.words(block)?, earlier.get(block)?);
            let (mut earlier, mut links) = (earlier.iter(), Lists::default());
            for (number, pair) in (words.first..).zip(words.pairs()) {
                let earlier = earlier.next().unwrap_or_default();
                if number % stride == 0 && is_usable(pair) {
                    let jumps = (number % jump_stride == 0).then_some(&mut new.jumps);
                    work.align(self, pair, earlier, evidence, jumps);
                    new.add_links(self, pair, &work.links);
                    links.items.extend_from_slice(&work.links);
                }
                links.close();
            }
            counts.take(block, new);
            found.put(block, &links)
        })?;
        Ok((counts, found))
    }
}
