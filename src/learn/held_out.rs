//! Scores of training records that a fit did not see, and what is learned from them: an estimate
//! of accuracy and, for multi-label data, each label's own probability and a cut.

use crate::model::link::{Link, log_odds, sigmoid};
use crate::vector::slices::Lists;

/// One class of one held-out record.
#[derive(Clone, Copy)]
pub struct Candidate {
    /// The position of its record among the sampled ones, under `tuned`.
    pub record: u32,
    pub class: u16,
    pub score: f32,
    /// The share of the record's copies that have this label.
    pub truth: f32,
    /// How many classes it stands for, where rivals are sampled or lumped together.
    pub weight: f32,
}

impl Candidate {
    /// In place of a class: all that are not among a record's other candidates.
    pub const OTHERS: u16 = u16::MAX;
}

/// The candidates of each held-out record, in class order.
pub type HeldOutScores = Lists<Candidate>;

/// The share of records whose best label is right, with `shift` added to each class's score.
pub fn accuracy(held_out: &HeldOutScores, shift: impl Fn(usize) -> f32) -> Option<f64> {
    let score = |candidate: &Candidate| candidate.score + shift(candidate.class.into());
    let hit = |record: &[Candidate]| {
        record
            .iter()
            .rev()
            .filter(|candidate| candidate.class != Candidate::OTHERS)
            .max_by(|a, b| score(a).total_cmp(&score(b)))
            .map_or(0.0, |best| best.truth)
    };
    (held_out.len() > 0)
        .then(|| held_out.iter().map(hit).map(f64::from).sum::<f64>() / held_out.len() as f64)
}

/// The softmax of `scale` times a record's scores.
fn softmax(record: &[Candidate], scale: f64) -> Vec<f64> {
    let best = record.iter().map(|candidate| candidate.score).fold(f32::MIN, f32::max);
    let odds: Vec<f64> = record
        .iter()
        .map(|candidate| crate::vector::math::exp((candidate.score - best) * scale as f32).into())
        .collect();
    let total: f64 =
        odds.iter().zip(record).map(|(odds, candidate)| odds * f64::from(candidate.weight)).sum();
    odds.into_iter().map(|odds| odds / total).collect()
}

/// The factor that makes the softmax of the scores a calibrated probability. A few records cannot
/// tell, so it is drawn toward `usual`.
pub fn temperature(held_out: &HeldOutScores, usual: f64) -> f64 {
    // The loss is convex in the factor, so its slope has one zero.
    let slope = |scale: f64| {
        let of_record = |record: &[Candidate]| {
            let truths: f64 = record.iter().map(|candidate| f64::from(candidate.truth)).sum();
            let term = |(share, candidate): (f64, &Candidate)| {
                (share * f64::from(candidate.weight) - f64::from(candidate.truth) / truths)
                    * f64::from(candidate.score)
            };
            softmax(record, scale).into_iter().zip(record).map(term).sum::<f64>()
        };
        held_out.iter().map(of_record).sum::<f64>() + 10.0 * libm::log(scale / usual) / scale
    };
    let (mut low, mut high) = (usual / 16.0, usual * 16.0);
    for _ in 0..10 {
        let middle = (low * high).sqrt();
        *if slope(middle) > 0.0 { &mut high } else { &mut low } = middle;
    }
    (low * high).sqrt()
}

/// Evidence is gathered in bins this wide, so that fitting costs the same for any number of labels.
const BIN: f64 = 1.0 / 64.0;

/// Fits each label's own probability by logistic regression, starting from and drawn toward
/// `usual_slope`, and chooses the cut that gives the best F1.
///
/// The class of `negatives` is a rival of the labels and not one of them. Where there is one, a
/// record need not get its best label.
pub fn per_label(
    held_out: &HeldOutScores,
    relative: bool,
    usual_slope: f64,
    negatives: Option<u16>,
) -> Link {
    // By evidence: all candidates, the true ones, and both again without each record's best.
    let mut bins = std::collections::BTreeMap::<i32, [f64; 4]>::new();
    for record in held_out.iter() {
        let shares = softmax(record, 1.0);
        let best = (0..record.len()).rev().max_by(|&a, &b| shares[a].total_cmp(&shares[b]));
        for (at, candidate) in record.iter().enumerate().filter(|it| Some(it.1.class) != negatives)
        {
            let evidence = if relative { log_odds(shares[at]) } else { candidate.score.into() };
            let (all, truth, other) = (
                f64::from(candidate.weight),
                f64::from(candidate.truth),
                f64::from(best != Some(at) || negatives.is_some()),
            );
            let bin = bins.entry((evidence / BIN).round() as i32).or_default();
            bin.iter_mut()
                .zip([all, truth, all * other, truth * other])
                .for_each(|(sum, more)| *sum += more);
        }
    }

    // One curve cannot fit both the plausible labels and the vast rest, and the former matter.
    let sum = |at: usize| bins.values().map(|bin| bin[at]).sum::<f64>();
    let mut room = 3.0 * sum(1);
    let plausible: Vec<_> = bins
        .iter()
        .rev()
        .take_while(|(_, bin)| {
            room -= bin[0];
            room + bin[0] > 0.0
        })
        .collect();
    const RIDGE: f64 = 2.0;
    let (mut slope, mut offset) = (usual_slope, 0.0);
    for _ in 0..60 {
        let [mut by_slope, mut by_offset, mut xx, mut x1, mut ones] =
            [RIDGE * (slope - usual_slope), RIDGE * offset, RIDGE, 0.0, RIDGE];
        for &(&bin, &[all, truth, ..]) in &plausible {
            let x = f64::from(bin) * BIN;
            let p = sigmoid(slope * x + offset);
            let (error, curve) = (all * p - truth, all * p * (1.0 - p));
            (by_slope, by_offset) = (by_slope + error * x, by_offset + error);
            (xx, x1, ones) = (xx + curve * x * x, x1 + curve * x, ones + curve);
        }
        let determinant = xx * ones - x1 * x1;
        let step = [
            (ones * by_slope - x1 * by_offset) / determinant,
            (xx * by_offset - x1 * by_slope) / determinant,
        ];
        // Short steps cannot overshoot, and the slope stays positive so that ranking is unchanged.
        let damping = (0.25 * slope / step[0].abs()).min(0.5 / step[1].abs()).min(1.0);
        (slope, offset) = (slope - damping * step[0], offset - damping * step[1]);
    }

    // Every record gets its best label. Lower the cut, and see what each step adds to that.
    let (truths, mut given, mut hits) = (sum(1), sum(0) - sum(2), sum(1) - sum(3));
    let mut best = (2.0 * hits / (given + truths).max(1e-9), 0.5);
    for (&bin, &[.., all, truth]) in bins.iter().rev() {
        (given, hits) = (given + all, hits + truth);
        if 2.0 * hits / (given + truths) > best.0 {
            best = (
                2.0 * hits / (given + truths),
                sigmoid(slope * (f64::from(bin) - 0.5) * BIN + offset),
            );
        }
    }
    Link::PerLabel {
        relative,
        slope: slope as f32,
        offset: offset as f32,
        cut: ((best.1.clamp(0.05, 0.5) * 100.0).floor() / 100.0) as f32,
        allows_none: negatives.is_some(),
    }
}
