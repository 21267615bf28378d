//! The sample's words, as character windows.
//!
//! Windows serve twice. Those of unknown words are a group of the model, and are looked up when a
//! record is scored. Those of known words, the subwords, let rare words share evidence with words
//! like them. They are added to the words' own weights, so scoring never sees them.

use rayon::prelude::*;

use super::Fitting;
use super::counts::{SampledFeatures, Subset, word_shares};
use super::sampled::{HeldOutFeature, Sampled, without};
use super::statistics::GroupStatistics;
use crate::Result;
use crate::model::counts::{Cell, add_cell};
use crate::vector::slices::Lists;

/// Records in one unit of parallel work.
const RUN: usize = 256;

/// Subwords give each word a row of its own, and several times the features to fit. They pay where
/// evidence is scarce: in a corpus of up to this many words, or a larger one of short records.
const SMALL_CORPUS: f64 = 200_000.0;
const CORPUS_OF_SHORT_RECORDS: f64 = 1_000_000.0;
const SHORT_RECORD: f64 = 25.0;
/// The most distinct words times labels, so that the rows stay in cache.
const MOST_SUBWORD_WEIGHTS: usize = 4 << 20;
/// Words of more weight than this in all could overflow a window's count.
const MOST_MASS: f64 = 1e11;

/// Whether subwords are worth trying, given the statistics of the tokens.
pub fn suits_subwords(tokens: &GroupStatistics) -> bool {
    let (counts, mass) = (tokens.counts, tokens.masses.iter().sum::<f64>());
    let length = mass / counts.labels().iter().map(|label| label.weight()).sum::<f64>();
    let most = if length <= SHORT_RECORD { CORPUS_OF_SHORT_RECORDS } else { SMALL_CORPUS };
    length * counts.records() as f64 <= most
        && counts.ids(0).len() * counts.labels().len() <= MOST_SUBWORD_WEIGHTS
        && mass <= MOST_MASS
}

/// One record's windows while they are gathered.
#[derive(Default)]
struct Gathered {
    listed: Vec<u32>,
    cells: Vec<(u32, Cell)>,
    row: Vec<Cell>,
}

impl Gathered {
    /// Notes what leaves the rows of a word's windows when the record is held out.
    fn withhold(&mut self, windows: &[u32], row: impl Iterator<Item = Cell>) {
        for cell in row.filter(|cell| cell.count() > 0) {
            self.cells.extend(windows.iter().map(|&window| (window, cell)));
        }
    }

    /// The listed windows, and all that the record withholds from each. It is then empty again.
    fn finish(&mut self) -> (Vec<u32>, Lists<Cell>) {
        self.cells.sort_unstable();
        self.listed.sort_unstable();
        let ends = Vec::with_capacity(self.listed.len());
        let mut withheld = Lists { items: Vec::with_capacity(self.listed.len()), ends };
        let mut rest = &self.cells[..];
        for &window in &self.listed {
            rest = &rest[rest.iter().take_while(|it| it.0 < window).count()..];
            self.row.clear();
            rest.iter()
                .take_while(|it| it.0 == window)
                .for_each(|it| add_cell(&mut self.row, it.1));
            withheld.push(&self.row);
        }
        self.cells.clear();
        (self.listed.drain(..).collect(), withheld)
    }
}

fn is_known(fitting: &Fitting, word: &HeldOutFeature) -> bool {
    fitting.selection.keeps_held_out(&fitting.groups[0], &fitting.sampled[0], word)
}

/// The distinct windows of the words that the model would not know had each record not been counted.
pub fn unknown_words(fitting: &Fitting, spellings: &GroupStatistics) -> Result<Sampled> {
    let (counts, tokens) = (fitting.counts, &fitting.sampled[0]);
    let records = fitting.records.par_iter().enumerate().with_min_len(RUN);
    let unknown: Vec<Vec<_>> = records
        .map(|(at, record)| {
            tokens.held_out(at, record).filter(|it| !is_known(fitting, it)).collect()
        })
        .collect();
    let numbers = unknown.iter().flatten().map(|word| word.number);
    let (needed, vocabulary) =
        (Subset::new(tokens.row_of.len() as u32, numbers), counts.ids(0).len() as u32);
    let positions = tokens.members.within(0..vocabulary).zip(0..);
    let positions = positions.filter_map(|(at, number)| needed.find(number).map(|_| at as u32));
    let (windows, counted) =
        counts.windows_of(&Subset::new(vocabulary, positions), spellings.counts)?;

    let of_record = |gathered: &mut Gathered, words: &Vec<HeldOutFeature>| {
        for word in words {
            let (at, cells) = (needed.rank(word.number) as usize, tokens.cells(word.row).0);
            gathered.listed.extend(windows.get(at));
            // A word that other records have too, but that is not kept, still counts for them.
            let less_left = |share: Cell| {
                let mut left = word_shares(without(cells, word.withheld));
                let left = left.find(|it| it.label() == share.label()).map_or(0, Cell::count);
                Cell::new(share.label(), share.count().saturating_sub(left))
            };
            if at < counted {
                gathered
                    .withhold(windows.get(at), word_shares(cells.iter().copied()).map(less_left));
            }
        }
        gathered.listed.sort_unstable();
        gathered.listed.dedup();
        gathered.finish()
    };
    let (features, withheld): (Vec<_>, _) =
        unknown.par_iter().with_min_len(RUN).map_init(Gathered::default, of_record).unzip();
    let of_record = features.iter().map(Vec::as_slice).collect();
    let features = SampledFeatures::numbered(spellings.counts.features() as u32, of_record);
    Ok(Sampled { withheld, ..Sampled::of_features(spellings, features)? })
}

/// The windows of known words.
pub struct Subwords {
    /// A record has a window once for each of its known words that does. Every window is a member.
    pub sampled: Sampled,
    /// The windows of each word of the counts.
    pub of_word: Lists<u32>,
}

impl Subwords {
    pub fn new(fitting: &Fitting, subwords: &GroupStatistics) -> Result<Self> {
        let (counts, tokens) = (fitting.counts, &fitting.sampled[0]);
        let all = |len: usize| Subset::new(len as u32, 0..len as u32);
        let of_word = counts.windows_of(&all(counts.ids(0).len()), subwords.counts)?.0;
        let positions = Vec::from_iter(tokens.members.within(0..of_word.len() as u32));
        let of_record = |gathered: &mut Gathered, (at, record)| {
            for word in tokens.held_out(at, record) {
                let windows = of_word.get(positions[word.number as usize]);
                gathered.withhold(windows, word.withheld.iter().copied());
                if is_known(fitting, &word) {
                    gathered.listed.extend(windows);
                }
            }
            gathered.finish()
        };
        let records = fitting.records.par_iter().enumerate().with_min_len(RUN);
        let (features, withheld): (Vec<_>, _) =
            records.map_init(Gathered::default, of_record).unzip();
        let of_record = features.iter().map(Vec::as_slice).collect();
        let features = SampledFeatures { members: all(subwords.counts.features()), of_record };
        Ok(Self {
            sampled: Sampled { withheld, ..Sampled::of_features(subwords, features)? },
            of_word,
        })
    }
}
