//! The SBFC paper's rules, which score straight from the counts, and its baseline.

use super::counts::Counts;
use super::rows::RowTable;
use super::weights::{GroupWeights, Rows, Weights};
use super::{FitOptions, Method};
use crate::slices::Lists;
use crate::{Error, Result};

/// The counts, less the labels that occur once.
pub fn fit(counts: &Counts, options: &FitOptions) -> Result<Weights> {
    // Labels are ordered by size, so the dropped ones are the last.
    let classes = counts.labels().partition_point(|label| label.records > 1);
    if classes == 0 {
        return Err(Error::Data(format!(
            "every label occurs once, and `{}` drops such records. Add records, or use --method {}",
            options.method,
            Method::Tuned
        )));
    }
    let min_count = options.min_count.unwrap_or(1);
    let group = |group| {
        let table = RowTable::new(counts.blocks(group));
        let mut rows = Lists::default();
        for row in table.frequent(min_count) {
            let (kept, dropped) =
                row.cells.split_at(row.cells.partition_point(|cell| cell.class() < classes));
            let kept_records = row.records.saturating_sub(dropped.len() as u64);
            let largest = kept.iter().map(|cell| cell.count()).max().unwrap_or(0);
            rows.push(if kept_records.max(largest) >= min_count { kept } else { &[] });
        }
        let features = table.features(|row| row < rows.len() && !rows.get(row).is_empty());
        GroupWeights { min_count, features, rows: Rows::Counts(rows) }
    };
    Ok(Weights {
        labels: counts.labels()[..classes].to_vec(),
        groups: (0..counts.settings().groups().count()).map(group).collect(),
        bias: Vec::new(),
        ..baseline(counts, options.method)
    })
}

/// No features, so that every record gets the labels' shares of the training records.
pub fn baseline(counts: &Counts, method: Method) -> Weights {
    Weights {
        method,
        settings: counts.settings(),
        labels: counts.labels().to_vec(),
        records: counts.records(),
        bias: super::log_sizes(counts.labels()),
        groups: Vec::new(),
    }
}
