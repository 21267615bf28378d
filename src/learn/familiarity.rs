//! What text is like the training records: how long they are, and how much of each is known.

use super::Fitting;
use crate::model::counts::row_records;
use crate::model::coverage::{CoverageCurve, Letters};
use crate::model::weights::Weights;
use crate::{Method, Result};

/// A piece is as long as this share of the training records, or shorter.
const PIECE_QUANTILE: f64 = 0.95;
/// Shorter pieces would have too few words to be judged by.
const LEAST_PIECE_TOKENS: u32 = 32;

/// Doubt starts below the coverage of this share of the held-out records, and not before coverage
/// has fallen to `MOST_OF_USUAL` of the median, since text from elsewhere always has less.
const DOUBTED_SHARE: f64 = 0.05;
const MOST_OF_USUAL: f32 = 0.55;
/// Doubt is complete at this share of the coverage at which it starts.
const LOW_OF_HIGH: f32 = 0.45;
const HELD_OUT_RECORDS: usize = 10_000;

/// The first of some rising values up to which they have this share of the weight.
fn quantile<T>(mut values: impl Iterator<Item = (T, u64)> + Clone, share: f64) -> Option<T> {
    let mut rest = share * values.clone().map(|(_, weight)| weight as f64).sum::<f64>();
    let reaches = |(_, weight): &(T, u64)| {
        rest -= *weight as f64;
        rest <= 0.0
    };
    values.find(reaches).map(|(value, _)| value)
}

/// The coverage of sampled records, each held out, with their weights. The least comes first.
fn held_out_coverages(fitting: &Fitting) -> Result<Vec<(f32, u64)>> {
    let (counts, statistics, tokens) = (fitting.counts, &fitting.groups[0], &fitting.sampled[0]);
    let (blocks, bounds) = (counts.blocks(0), counts.block_bounds(0));
    let keys =
        tokens.members.gather(counts.budget(), blocks, &bounds, |block, at| block.keys[at])?;
    let mut coverages = Vec::new();
    for &at in fitting.distinct.iter().take(HELD_OUT_RECORDS) {
        let record = &fitting.records[at as usize];
        let (mut letters, copies) = (Letters::default(), row_records(&record.row));
        for token in tokens.held_out(at as usize, record) {
            let is_known = fitting.selection.keeps_held_out(statistics, tokens, &token);
            letters.add(keys[token.number as usize], is_known);
        }
        coverages.push((letters.coverage(), copies));
    }
    coverages.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(coverages)
}

/// Gives a model the length of its pieces and its coverage curve, if its method has them.
pub(super) fn learn(fitting: &Fitting, mut weights: Weights) -> Result<Weights> {
    let has_both = matches!(weights.method, Method::Tuned | Method::Svm | Method::Nb);
    if !has_both || !weights.settings.counts_letters() {
        return Ok(weights);
    }
    let length = quantile(fitting.counts.lengths().bins(), PIECE_QUANTILE);
    weights.settings.piece_tokens = length.unwrap_or(0).max(LEAST_PIECE_TOKENS);

    let coverages = held_out_coverages(fitting)?;
    let at = |share| quantile(coverages.iter().copied(), share).unwrap_or(0.0);
    let (usual, is_balanced) = (at(0.5), fitting.options.balance);
    let high = at(DOUBTED_SHARE).min(usual * MOST_OF_USUAL);
    weights.coverage = Some(CoverageCurve { usual, high, low: high * LOW_OF_HIGH, is_balanced });
    Ok(weights)
}
