//! Near copies of sampled records: reposts, quoted replies, the same page with another footer.
//!
//! A near copy that stays in the counts gives a held-out record's label away. Rare features then
//! look reliable, and the fit, the calibration and the estimate are all wrong. So a record is held
//! out with its near copies, whatever their labels.
//!
//! Copies within the sample are found by comparing records that share their rarest features. The
//! others show in the counts: the features that only a record and its copies have share one row.

use rayon::prelude::*;

use super::counts::SampleRecord;
use super::sampled::{Sampled, count_of};
use crate::model::Label;
use crate::model::counts::{Cell, add_cell, amount, class_cells, row_records};
use crate::vector::math::ln;
use crate::vector::slices::{Lists, bounds};

/// Two records are near copies if they share this much of the smaller and of the larger, with
/// features weighted by inverse document frequency so that boilerplate does not count.
const SHARED_OF_SMALLER: f32 = 0.75;
const SHARED_OF_LARGER: f32 = 0.5;
/// A record is compared with those that have two of this many of its rarest shared features.
const PROBES: usize = 6;
/// A feature of more records than this leads to no copy. It is a pattern, and no leak.
const MOST_COPIES: usize = 256;
/// A row is that of unsampled copies if so many more features have it than have rarer ones.
const CLEAR_LEAD: isize = 3;
/// A row with this share of another's records is not rarer: each copy lacks a few features.
const NEARLY: f64 = 0.74;
/// Records in one unit of parallel work.
const RUN: usize = 256;

/// The sample's features of some groups under one numbering, with an inverted index of rare ones.
struct Index<'a> {
    groups: &'a [Sampled],
    firsts: Vec<usize>,
    /// By feature: how many sampled records have it.
    frequencies: Vec<u32>,
    postings: Lists<u32>,
    /// By record: the sum of its features' weights.
    sizes: Vec<f32>,
    /// By frequency: a feature's weight.
    weights: Vec<f32>,
}

impl<'a> Index<'a> {
    fn new(groups: &'a [Sampled], records: usize) -> Self {
        let firsts = bounds(0, groups.iter().map(|group| group.row_of.len()));
        let mut frequencies = vec![0; firsts[groups.len()]];
        for (group, &first) in groups.iter().zip(&firsts) {
            group
                .of_record
                .items
                .iter()
                .for_each(|&feature| frequencies[first + feature as usize] += 1);
        }
        let weights = (0..=records).map(|it| ln((records + 1) as f32 / it.max(1) as f32)).collect();
        let (postings, sizes) = Default::default();
        let index = Self { groups, firsts, frequencies, postings, sizes, weights };
        let rare = (0..records).flat_map(|at| {
            index.features(at).filter(|&it| index.is_rare(it)).map(move |it| (it, at as u32))
        });
        let size = |at| index.features(at).map(|feature| index.weight(feature)).sum();
        let (postings, sizes) = rayon::join(
            || Lists::grouped(index.frequencies.len(), rare),
            || (0..records).into_par_iter().with_min_len(RUN).map(size).collect(),
        );
        Self { postings, sizes, ..index }
    }

    /// A record's features, rising.
    fn features(&self, record: usize) -> impl Iterator<Item = usize> + Clone {
        self.groups.iter().zip(&self.firsts).flat_map(move |(group, first)| {
            group.of_record.get(record).iter().map(move |&feature| first + feature as usize)
        })
    }

    fn is_rare(&self, feature: usize) -> bool {
        (2..=MOST_COPIES).contains(&(self.frequencies[feature] as usize))
    }

    fn weight(&self, feature: usize) -> f32 {
        self.weights[self.frequencies[feature] as usize]
    }

    fn are_copies(&self, a: usize, b: usize) -> bool {
        let (smaller, larger) =
            (self.sizes[a].min(self.sizes[b]), self.sizes[a].max(self.sizes[b]));
        let needed = (SHARED_OF_SMALLER * smaller).max(SHARED_OF_LARGER * larger);
        let of_group = |(group, first): (&Sampled, &usize)| {
            let (own, other) = (group.of_record.get(a), group.of_record.get(b));
            shared(own, other).map(|at| self.weight(first + own[at] as usize)).sum::<f32>()
        };
        smaller >= needed
            && self.groups.iter().zip(&self.firsts).map(of_group).sum::<f32>() >= needed
    }

    /// A record's near copies, rising.
    fn copies<'s>(
        &'s self,
        record: usize,
        (probes, hits): &'s mut (Vec<u64>, Vec<u32>),
    ) -> impl Iterator<Item = u32> {
        probes.clear();
        let rare = self.features(record).filter(|&feature| self.is_rare(feature));
        probes.extend(
            rare.map(|feature| u64::from(self.frequencies[feature]) << 32 | feature as u64),
        );
        if probes.len() > PROBES {
            probes.select_nth_unstable(PROBES);
            probes.truncate(PROBES);
        }
        hits.clear();
        probes.iter().for_each(|&probe| hits.extend(self.postings.get(probe as u32 as usize)));
        hits.sort_unstable();
        let likely = hits.chunk_by(|a, b| a == b).filter(|same| same.len() >= probes.len().min(2));
        let others = likely.map(|same| same[0]).filter(move |&other| other as usize != record);
        others.filter(move |&other| self.are_copies(record, other as usize))
    }
}

/// The positions in `own` of the numbers that are in `other` too. Both rise.
fn shared<'a>(own: &'a [u32], mut other: &'a [u32]) -> impl Iterator<Item = usize> {
    (0..own.len()).filter(move |&at| {
        other = &other[other.iter().take_while(|&&number| number < own[at]).count()..];
        other.first() == Some(&own[at])
    })
}

/// The rows that may be those of a record and its near copies, the most records first. Each comes
/// with its records, as a multiple of the record's own, and its lead over the rarer rows.
fn family_rows(group: &Sampled, at: usize, record: &SampleRecord) -> Vec<(u32, f64, isize)> {
    let own = amount(row_records(&record.row));
    let rows = group.rows_of(at).map(|row| (group.sums[row as usize].records / own, row));
    let mut rows: Vec<_> = rows.filter(|row| row.0 <= MOST_COPIES as f64).collect();
    let unique = rows.iter().filter(|row| row.0 <= 1.0).count();
    if 2 * unique >= rows.len() {
        return Vec::new();
    }
    rows.retain(|row| row.0 > 1.0);
    rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let with_lead = |same: &[(f64, u32)]| {
        let (copies, row) = same[0];
        let rarer = unique + rows.partition_point(|other| other.0 < NEARLY * copies);
        (row, copies, same.len().cast_signed() - rarer.cast_signed())
    };
    rows.chunk_by(|a, b| a.1 == b.1).rev().map(with_lead).filter(|row| row.2 > 0).collect()
}

/// By record: the row that it has together with its near copies, where the counts show any.
fn families<'a>(group: &'a Sampled, records: &[SampleRecord]) -> Vec<Option<&'a [Cell]>> {
    let all = records.par_iter().enumerate().with_min_len(RUN);
    let all: Vec<_> = all.map(|(at, record)| family_rows(group, at, record)).collect();
    let clear = all.iter().filter_map(|rows| rows.iter().find(|row| row.2 >= CLEAR_LEAD));
    let mut sizes: Vec<f64> = clear.map(|row| row.1).collect();
    sizes.sort_unstable_by(f64::total_cmp);
    // Where copies are common, a short record needs less evidence for the usual number of them.
    let usual = if 4 * sizes.len() > records.len() { sizes[sizes.len() / 2] } else { 0.0 };
    let family = |rows: &Vec<(u32, f64, isize)>| {
        let row = rows.iter().find(|row| row.2 >= CLEAR_LEAD || row.1 <= usual)?.0;
        Some(group.rows.cells.get(row as usize))
    };
    all.iter().map(family).collect()
}

/// What a record is held out with.
enum Copies<'a> {
    Sampled(Vec<u32>),
    /// The row of the record and its copies together. Which features they have is not known.
    Counted(&'a [Cell]),
}

impl Copies<'_> {
    /// What they and their record count in a class.
    fn count_with(&self, record: &SampleRecord, class: usize, records: &[SampleRecord]) -> u64 {
        match self {
            Self::Sampled(copies) => {
                let all = copies.iter().map(|&copy| &records[copy as usize]).chain([record]);
                all.map(|record| count_of(&record.row, class)).sum()
            }
            Self::Counted(family) => count_of(family, class),
        }
    }

    /// What leaves the row of each of a record's features. It is empty if there are no copies.
    fn withheld(&self, group: &Sampled, at: usize, records: &[SampleRecord]) -> Lists<Cell> {
        let (own, mut withheld) = (group.of_record.get(at), Lists::default());
        match self {
            Self::Sampled(copies) if copies.is_empty() => {}
            Self::Sampled(copies) => {
                let mut rows = vec![records[at].row.clone(); own.len()];
                for copy in copies.iter().map(|&copy| copy as usize) {
                    for at in shared(own, group.of_record.get(copy)) {
                        records[copy].row.iter().for_each(|&cell| add_cell(&mut rows[at], cell));
                    }
                }
                rows.iter().for_each(|row| withheld.push(row));
            }
            Self::Counted(family) => {
                for row in group.rows_of(at).map(|row| group.rows.cells.get(row as usize)) {
                    let lesser = |cell: &Cell| {
                        let at = row.binary_search_by_key(&cell.label(), |it| it.label()).ok()?;
                        Some(row[at].min(*cell))
                    };
                    withheld.items.extend(family.iter().filter_map(lesser));
                    withheld.close();
                }
            }
        }
        withheld
    }
}

/// How the sampled records are related.
#[derive(Default)]
pub struct NearCopies {
    /// The records that are no near copy of an earlier one with the same labels. To learn from
    /// the others and then be tested on these would be a leak too.
    pub distinct: Vec<u32>,
    /// By record: the first record that a chain of near copies leads to.
    pub roots: Vec<u32>,
}

impl NearCopies {
    /// For records that are held out alone.
    pub fn none(records: usize) -> Self {
        Self { distinct: (0..records as u32).collect(), roots: (0..records as u32).collect() }
    }

    /// Finds near copies by the first `compared` groups, and notes in every group what they
    /// withhold. `is_partial` says whether the counts have records that the sample lacks.
    pub fn find(
        groups: &mut [Sampled],
        compared: usize,
        (records, classes): (&[SampleRecord], &[Label]),
        is_partial: bool,
    ) -> Self {
        let (index, families) = rayon::join(
            || Index::new(&groups[..compared], records.len()),
            || if is_partial { families(&groups[compared - 1], records) } else { Vec::new() },
        );
        let of_record = |scratch: &mut _, (at, record): (usize, &SampleRecord)| {
            let labels = |row| class_cells(row).iter().map(|cell| cell.label());
            let mut copies = Vec::new();
            for copy in index.copies(at, scratch) {
                copies.push(copy);
                if (copy as usize) < at
                    && labels(&records[copy as usize].row).eq(labels(&record.row))
                {
                    return (copies[0], None);
                }
            }
            let first = copies.first().map_or(at as u32, |&first| first.min(at as u32));
            let found = copies.iter().map(|&copy| row_records(&records[copy as usize].row));
            let found = row_records(&record.row) + found.sum::<u64>();
            let copies = match families.get(at) {
                Some(&Some(family)) if row_records(family) > found => Copies::Counted(family),
                _ => Copies::Sampled(copies),
            };
            // Without them its class would have no records, and the fit would learn to avoid it.
            let is_whole_class = |own: &Cell| {
                copies.count_with(record, own.class(), records) >= classes[own.class()].count()
            };
            let is_alone = class_cells(&record.row).iter().all(is_whole_class);
            (first, Some(if is_alone { Copies::Sampled(Vec::new()) } else { copies }))
        };
        let all = records.par_iter().enumerate().with_min_len(RUN);
        let (mut roots, copies): (Vec<u32>, Vec<_>) =
            all.map_init(Default::default, of_record).unzip();
        (0..roots.len()).for_each(|at| roots[at] = roots[roots[at] as usize]);
        let distinct = (0..).zip(&copies).filter_map(|(at, it)| it.as_ref().map(|_| at)).collect();

        let of_group = |group: &Sampled| {
            let withheld = |(at, copies): (usize, &Option<Copies>)| {
                copies.as_ref().map(|it| it.withheld(group, at, records)).unwrap_or_default()
            };
            copies.par_iter().enumerate().with_min_len(RUN).map(withheld).collect()
        };
        let withheld: Vec<Vec<_>> = groups.iter().map(of_group).collect();
        groups.iter_mut().zip(withheld).for_each(|(group, withheld)| group.withheld = withheld);
        Self { distinct, roots }
    }
}
