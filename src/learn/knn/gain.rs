//! Feature weights: the gain ratio of each column or, where there are none, of each feature.

use crate::learn::Fitting;
use crate::model::counts::Cell;
use crate::model::neighbours::trie::Feature;
use crate::{FeatureKind, Result};

/// A gain ratio of one, in fixed point.
const UNIT: f64 = (1u64 << 30) as f64;

fn n_log_n(count: f64) -> f64 {
    if count > 0.0 { count * libm::log(count) } else { 0.0 }
}

/// What a split of the records into parts says about their labels. Entropies are kept multiplied
/// by the number of records, so that parts just add up.
#[derive(Clone, Copy, Default)]
struct Split {
    /// Of the labels within each part.
    within: f64,
    /// `Σ n ln n` over the parts' sizes.
    sizes: f64,
}

impl Split {
    fn add_part(&mut self, size: f64, by_label: f64) {
        self.within += n_log_n(size) - by_label;
        self.sizes += n_log_n(size);
    }

    fn add_row(&mut self, cells: &[Cell]) {
        let counts = || cells.iter().map(|cell| cell.amount());
        self.add_part(counts().sum(), counts().map(n_log_n).sum());
    }

    fn gain_ratio(self, total: f64, by_label: f64) -> u32 {
        let (gain, information) =
            (n_log_n(total) - by_label - self.within, n_log_n(total) - self.sizes);
        // Never zero, so that only a copy of a record is at no distance from it.
        (if information > 1e-6 { (gain / information).clamp(0.0, 1.0) * UNIT } else { 0.0 } as u32)
            .max(1)
    }
}

/// By feature of a table of columns: which column it is of, as its name says.
fn columns(fitting: &Fitting) -> Result<Vec<usize>> {
    let (last, mut columns) = (fitting.counts.settings().columns as usize, Vec::new());
    let column = |name: &[u8]| String::from_utf8_lossy(name).split('=').next()?.parse().ok();
    for block in fitting.counts.blocks(0) {
        let of_name = |name| column(name).filter(|&at| at <= last).unwrap_or(0);
        columns.extend(block.get()?.names.iter().map(of_name));
    }
    Ok(columns)
}

type Places = Vec<Vec<Option<u32>>>;

/// The kept features, the weightiest first, and by group and feature each one's place among them.
pub fn weigh(fitting: &Fitting) -> Result<(Vec<Feature>, Places)> {
    let sizes: Vec<f64> = fitting.counts.labels().iter().map(|label| label.weight()).collect();
    let (total, by_label) =
        (sizes.iter().sum::<f64>(), sizes.iter().copied().map(n_log_n).sum::<f64>());
    let binary = |cells: &[Cell]| {
        let (mut split, mut absent) = (Split::default(), (total, by_label));
        split.add_row(cells);
        for (size, count) in cells.iter().map(|cell| (sizes[cell.class()], cell.amount())) {
            absent = (absent.0 - count, absent.1 - n_log_n(size) + n_log_n(size - count));
        }
        split.add_part(absent.0, absent.1);
        split.gain_ratio(total, by_label)
    };

    // Each kept feature's weight, what it shares its rank with, and its group and position.
    let (mut all, mut places) = (Vec::new(), Vec::new());
    for (group, (statistics, sampled)) in fitting.groups.iter().zip(fitting.sampled).enumerate() {
        let row_of = &sampled.row_of;
        let is_kept = |&feature: &usize| {
            fitting.selection.keeps(statistics, sampled.sums[row_of[feature] as usize])
        };
        let features = (0..row_of.len()).filter(is_kept);
        if fitting.counts.settings().kind == FeatureKind::Columns {
            let columns = columns(fitting)?;
            let mut splits = vec![Split::default(); fitting.counts.settings().columns as usize + 1];
            for (&column, &row) in columns.iter().zip(row_of) {
                splits[column].add_row(sampled.cells(row).0);
            }
            all.extend(features.map(|feature| {
                let column = columns[feature];
                (splits[column].gain_ratio(total, by_label), column, group, feature)
            }));
        } else {
            let weights: Vec<u32> = sampled.rows.iter().map(|(row, _)| binary(row.cells)).collect();
            let first = fitting.counts.ids(group).start as usize;
            all.extend(features.map(|feature| {
                (weights[row_of[feature] as usize], first + feature, group, feature)
            }));
        }
        places.push(vec![None; row_of.len()]);
    }
    all.sort_unstable_by(|a, b| b.cmp(a));
    let mut features = Vec::new();
    for (same, rank) in all.chunk_by(|a, b| a.1 == b.1).zip(0..) {
        for &(weight, _, group, feature) in same {
            places[group][feature] = Some(features.len() as u32);
            features.push(Feature { rank, weight });
        }
    }
    Ok((features, places))
}
