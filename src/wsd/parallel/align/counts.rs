//! What a pass over the text expects. Counts are integers, so no sum depends on the threads.

use std::sync::Mutex;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::hmm::Jumps;
use super::language::Word;
use super::pair_table::{PairTable, Row};
use super::{Aligner, Link};

const SHARDS: usize = 64;
/// Jumps are counted in units of one over this.
const JUMP_UNIT: f32 = 65536.0;

/// A source word and a target word.
type Pair = [u32; 2];

pub struct Counts {
    /// The source word's stem picks the shard, so that a shard holds whole rows of both tables.
    shards: Vec<Mutex<FxHashMap<Pair, u64>>>,
    jumps: Mutex<[Vec<[u64; 16]>; 2]>,
}

/// A block's counts, before they join the rest.
pub struct BlockCounts {
    shards: Vec<Vec<(Pair, u16)>>,
    pub jumps: [Vec<Jumps>; 2],
}

impl BlockCounts {
    pub fn new(aligner: &Aligner) -> Self {
        let jumps = aligner.languages.each_ref().map(|it| vec![Jumps::default(); it.jumps.len()]);
        Self { shards: vec![Vec::new(); SHARDS], jumps }
    }

    pub fn add_links(&mut self, aligner: &Aligner, [source, target]: [&[u32]; 2], links: &[Link]) {
        for link in links {
            let pair = [source[usize::from(link.source)], target[usize::from(link.target)]];
            let stem = aligner.languages[0].words[pair[0] as usize].stem;
            self.shards[stem as usize % SHARDS].push((pair, link.weight));
        }
    }
}

/// Sums over a word's pairs, in the units of a link's weight.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    links: u64,
    /// With no pair counting for more than one link.
    kinds: u64,
}

impl Totals {
    fn add(&mut self, other: Self) {
        self.links += other.links;
        self.kinds += other.kinds;
    }

    pub fn links(&self) -> f64 {
        self.links as f64 / f64::from(Link::UNIT)
    }

    pub fn kinds(&self) -> f64 {
        self.kinds as f64 / f64::from(Link::UNIT)
    }
}

/// A shard's rows, and its part of each language's totals.
#[derive(Default)]
struct Built {
    table: PairTable,
    /// A source word, its row and its stem's.
    rows: Vec<(u32, [Row; 2])>,
    totals: [FxHashMap<u32, Totals>; 2],
}

impl Counts {
    pub fn new(aligner: &Aligner) -> Self {
        let jumps = aligner.languages.each_ref().map(|it| vec![[0; 16]; it.jumps.len()]);
        Self { shards: (0..SHARDS).map(|_| Mutex::default()).collect(), jumps: jumps.into() }
    }

    /// Moves a block's counts here. Blocks start at different shards, so that few have to wait.
    pub fn take(&self, block: usize, counts: &mut BlockCounts) {
        for shard in (0..SHARDS).map(|shard| (shard + 23 * block) % SHARDS) {
            let mut totals = self.shards[shard].lock().expect("no holder panics");
            for (pair, weight) in counts.shards[shard].drain(..) {
                *totals.entry(pair).or_default() += u64::from(weight);
            }
        }
        let mut totals = self.jumps.lock().expect("no holder panics");
        let jumps = counts.jumps.iter_mut().flatten().flatten();
        for (total, count) in totals.iter_mut().flatten().flatten().zip(jumps) {
            *total += (std::mem::take(count) * JUMP_UNIT) as u64;
        }
    }

    /// Replaces the aligner's pairs and jumps, and returns each word's totals.
    pub fn apply(self, aligner: &mut Aligner) -> [Vec<Totals>; 2] {
        let jumps = self.jumps.into_inner().expect("no holder panics");
        for (language, counts) in aligner.languages.iter_mut().zip(jumps) {
            let counts = counts.iter().map(|class| class.map(|count| count as f32 / JUMP_UNIT));
            language.set_jumps(&counts.collect::<Vec<_>>());
        }
        aligner.pairs = PairTable::default();
        let words = aligner.languages.each_ref().map(|language| &language.words[..]);
        let shards =
            self.shards.into_par_iter().map(|it| it.into_inner().expect("no holder panics"));
        let built: Vec<Built> = shards.map(|pairs| build(pairs, words)).collect();

        let mut totals = words.map(|words| vec![Totals::default(); words.len()]);
        aligner.rows = vec![Default::default(); words[0].len()];
        aligner.pairs.buckets.reserve(built.iter().map(|shard| shard.table.buckets.len()).sum());
        let mut stem_rows = FxHashMap::default();
        for shard in built {
            for (word, rows) in shard.rows {
                let [own, of_stem] = rows.map(|row| row.after(aligner.pairs.buckets.len()));
                aligner.rows[word as usize][0] = own;
                stem_rows.insert(words[0][word as usize].stem, of_stem);
            }
            aligner.pairs.buckets.extend(shard.table.buckets);
            for (totals, part) in totals.iter_mut().zip(shard.totals) {
                part.into_iter().for_each(|(word, part)| totals[word as usize].add(part));
            }
        }
        for (rows, word) in aligner.rows.iter_mut().zip(words[0]) {
            rows[1] = stem_rows.get(&word.stem).copied().unwrap_or_default();
        }
        totals
    }
}

fn build(pairs: FxHashMap<Pair, u64>, [sources, targets]: [&[Word]; 2]) -> Built {
    let with_stem = |(pair, count): (Pair, u64)| (sources[pair[0] as usize].stem, pair, count);
    let mut pairs: Vec<_> = pairs.into_iter().map(with_stem).collect();
    pairs.sort_unstable_by_key(|&(stem, pair, _)| u64::from(stem) << 32 | u64::from(pair[0]));
    let in_links = |count: u64| count as f32 / Link::UNIT;
    let (mut built, mut row) = (Built::default(), Vec::new());
    for of_stem in pairs.chunk_by(|a, b| a.0 == b.0) {
        let mut by_stem = FxHashMap::<u32, u64>::default();
        for &(_, pair, count) in of_stem {
            *by_stem.entry(targets[pair[1] as usize].stem).or_default() += count;
            let part = Totals { links: count, kinds: count.min(Link::UNIT as u64) };
            for (totals, word) in built.totals.iter_mut().zip(pair) {
                totals.entry(word).or_default().add(part);
            }
        }
        row.clear();
        row.extend(by_stem.into_iter().map(|(stem, count)| (stem, in_links(count))));
        let stem_row = built.table.push(&mut row);
        for of_word in of_stem.chunk_by(|a, b| a.1[0] == b.1[0]) {
            let word = of_word[0].1[0];
            row.clear();
            row.extend(of_word.iter().map(|&(_, pair, count)| (pair[1], in_links(count))));
            built.rows.push((word, [built.table.push(&mut row), stem_row]));
        }
    }
    built
}
