//! Feature weights: the gain ratio of each column or, where there are none, of each feature.

use super::trie::Feature;
use crate::FeatureKind;
use crate::learn::Fitting;
use crate::learn::rows::Row;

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

    fn add_row(&mut self, row: &Row) {
        let counts = || row.cells.iter().map(|cell| cell.count() as f64);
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

/// The kept features, the weightiest first, and by group and feature each one's place among them.
pub fn weigh(fitting: &Fitting) -> (Vec<Feature>, Vec<Vec<Option<u32>>>) {
    let sizes: Vec<f64> =
        fitting.counts.labels().iter().map(|label| label.records as f64).collect();
    let (total, by_label) =
        (sizes.iter().sum::<f64>(), sizes.iter().copied().map(n_log_n).sum::<f64>());
    let binary = |row: &Row| {
        let (mut split, mut absent) = (Split::default(), (total, by_label));
        split.add_row(row);
        for (size, count) in row.cells.iter().map(|cell| (sizes[cell.class()], cell.count() as f64))
        {
            absent = (absent.0 - count, absent.1 - n_log_n(size) + n_log_n(size - count));
        }
        split.add_part(absent.0, absent.1);
        split.gain_ratio(total, by_label)
    };

    // Each kept feature's weight, what it shares its rank with, and its group and position.
    let (mut all, mut places) = (Vec::new(), Vec::new());
    for (group, statistics) in fitting.groups.iter().enumerate() {
        let (table, kept) = (&statistics.table, statistics.select(fitting.selection).1);
        let row_of = |feature: usize| table.row_of[feature] as usize;
        let features = (0..table.row_of.len()).filter(|&feature| kept[row_of(feature)].is_some());
        if fitting.counts.settings().kind == FeatureKind::Columns {
            let names = fitting.counts.blocks(group).iter().flat_map(|block| block.names.iter());
            let column =
                |name: &[u8]| String::from_utf8_lossy(name).split('=').next()?.parse().ok();
            let mut splits = vec![Split::default(); fitting.counts.settings().columns as usize + 1];
            let columns: Vec<usize> = names
                .map(|name| column(name).filter(|&at| at < splits.len()).unwrap_or(0))
                .collect();
            columns.iter().enumerate().for_each(|(feature, &column)| {
                splits[column].add_row(&table.rows[row_of(feature)])
            });
            all.extend(features.map(|feature| {
                (
                    splits[columns[feature]].gain_ratio(total, by_label),
                    columns[feature],
                    group,
                    feature,
                )
            }));
        } else {
            let (weights, first): (Vec<u32>, _) =
                (table.rows.iter().map(binary).collect(), fitting.counts.ids(group).start as usize);
            all.extend(
                features.map(|feature| (weights[row_of(feature)], first + feature, group, feature)),
            );
        }
        places.push(vec![None; table.row_of.len()]);
    }
    all.sort_unstable_by(|a, b| b.cmp(a));
    let mut features = Vec::new();
    for (same, rank) in all.chunk_by(|a, b| a.1 == b.1).zip(0..) {
        for &(weight, _, group, feature) in same {
            places[group][feature] = Some(features.len() as u32);
            features.push(Feature { rank, weight });
        }
    }
    (features, places)
}
