//! The regression's examples: for each sampled record, the terms of its labels and their rivals.

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::leave_one_out::{LeaveOneOut, is_even, log_shrinkage};
use super::terms::{GroupTerms, TERMS};
use crate::learn::Fitting;
use crate::learn::counts::SampleRecord;
use crate::learn::held_out::Candidate;
use crate::model::counts::{class_cells, row_records};
use crate::vector::math::{add_scaled, dot, exp, ln};
use crate::vector::simd::SimdLevel;

/// With more classes than this, a record's label meets a sample of its rivals, of about this size.
pub const RIVALS: usize = 20;
/// Records in one unit of parallel work. It is fixed, so that sums do not depend on the threads.
const RUN: usize = 128;

/// About how many known windows an unknown word has.
const WORD_WINDOWS: usize = 5;
/// What one word counts in the fit beside a whole record. Its loss is far larger.
const WORD_IMPORTANCE: f32 = 0.15;

/// How much of a record an example has.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Whole,
    /// One known token, or a word's worth of the group of unknown words' windows.
    OneWord {
        spelling: usize,
    },
}

/// Some records' candidates, one after another.
#[derive(Default)]
pub struct Examples {
    /// By candidate: its terms, centred on the record's mean.
    pub terms: Vec<f32>,
    /// By candidate: what its score gains for the unsampled rivals that it stands for.
    pub offsets: Vec<f32>,
    /// By candidate: its share of the record's labels.
    pub truths: Vec<f32>,
    /// By candidate, with no score yet.
    pub candidates: Vec<Candidate>,
    /// By record.
    pub ends: Vec<u32>,
    /// By record: how much it counts in the fit.
    pub importances: Vec<f32>,
    /// The answers to the records that are no examples, as one candidate each.
    pub left_out: Vec<Candidate>,
}

/// Each class's chance of being kept as a rival: higher for those that `scores` favours.
fn inclusion_chances(scores: &[f32], chances: &mut Vec<f32>) {
    chances.clear();
    if scores.len() <= RIVALS {
        return chances.resize(scores.len(), 1.0);
    }
    // The fitted scores may rank differently, so the odds are flattened by the scores' spread.
    let best = scores.iter().copied().fold(f32::MIN, f32::max);
    let mean = scores.iter().sum::<f32>() / scores.len() as f32;
    let sharpness = (12.0 / (best - mean).max(1e-3)).min(0.8);
    chances.extend(scores.iter().map(|score| exp((score - best) * sharpness)));
    let mut scale = 1.0;
    for _ in 0..8 {
        scale *= RIVALS as f32 / chances.iter().map(|odds| (odds * scale).min(1.0)).sum::<f32>();
    }
    chances.iter_mut().for_each(|odds| *odds = (*odds * scale).clamp(1e-6, 1.0));
}

impl Examples {
    /// Adds a record. A sampled rival stands for one over its chance of its like.
    #[inline(always)]
    fn push(&mut self, (at, record): (usize, &SampleRecord), terms: &[f32], chances: &[f32]) {
        let width = terms.len() / chances.len();
        let labels = class_cells(&record.row);
        let total: u64 = labels.iter().map(|cell| cell.count()).sum();
        let mut labels = labels.iter().peekable();
        let start = self.terms.len();
        // One draw, from the record's hash, steps evenly through the chances.
        let mut draw = (record.hash % 1024) as f32 / 1024.0;
        for (class, (terms, &chance)) in terms.chunks(width).zip(chances).enumerate() {
            let truth = labels.next_if(|cell| cell.class() == class);
            draw += chance;
            if draw >= 1.0 || truth.is_some() {
                self.terms.extend_from_slice(terms);
                let weight = if truth.is_some() { 1.0 } else { 1.0 / chance };
                self.offsets.push(ln(weight));
                self.candidates.push(Candidate {
                    record: at as u32,
                    class: class as u16,
                    score: 0.0,
                    truth: record.share_of(class),
                    weight,
                });
                self.truths.push(truth.map_or(0.0, |cell| cell.count() as f32 / total as f32));
            }
            draw -= f32::from(draw >= 1.0);
        }
        let kept = &mut self.terms[start..];
        let mut mean = vec![0.0; width];
        let share = width as f32 / kept.len() as f32;
        kept.chunks(width).for_each(|terms| add_scaled(&mut mean, share, terms));
        kept.chunks_mut(width).for_each(|terms| add_scaled(terms, -1.0, &mean));
        self.ends.push(self.truths.len() as u32);
    }
}

/// How much each record counts in a fit: its weight with its copies', beside the usual record's.
/// There is a limit, so that one line repeated a million times does not decide everything.
pub fn importances(records: &[SampleRecord]) -> Vec<f32> {
    const MOST: f32 = 100.0;
    let weights: Vec<f32> = records.iter().map(|record| row_records(&record.row) as f32).collect();
    let mut sorted = weights.clone();
    sorted.sort_unstable_by(f32::total_cmp);
    let median = sorted.get(sorted.len() / 2).copied().unwrap_or(1.0);
    let limited = weights.iter().map(|weight| weight.min(MOST * median));
    let mean = (limited.clone().map(f64::from).sum::<f64>() / weights.len() as f64) as f32;
    limited.map(|weight| weight / mean).collect()
}

/// The examples of the first so many distinct records, in runs. `guess` has a coefficient for each
/// term and picks rivals. The last `twins` groups repeat those from the second on, less rare features.
pub fn examples<'a>(
    fitting: &Fitting<'a>,
    (groups, twins): (&[GroupTerms<'a>], usize),
    first: usize,
    guess: &[f32],
    extent: Extent,
) -> Vec<Examples> {
    let Fitting { counts, .. } = *fitting;
    let (classes, width) = (counts.labels().len(), guess.len());
    let first_twin = groups.len() - twins;
    let distinct = &fitting.distinct[..first];
    let importances =
        importances(&fitting.records[..distinct.last().map_or(0, |&at| at as usize + 1)]);
    let log_sizes = crate::learn::log_sizes(counts.labels());
    let shrinks = fitting.prior.has_tiny_classes;
    let run = |run: &[u32]| {
        dispatch!(SimdLevel::current().level, _ => {
            let mut examples = Examples::default();
            let (mut held_out, mut terms) = (LeaveOneOut::new(classes, shrinks), vec![0.0; classes * width]);
            let (mut scores, mut chances) = (vec![0.0; classes], Vec::new());
            for (at, record) in run.iter().map(|&at| (at as usize, &fitting.records[at as usize])) {
                for (terms, &log_size) in terms.chunks_mut(width).zip(&log_sizes) {
                    terms[groups.len() * TERMS] = log_size;
                }
                for &own in class_cells(&record.row).iter().filter(|_| shrinks && !is_even(counts)) {
                    terms[own.class() * width + groups.len() * TERMS] +=
                        log_shrinkage(counts, own).unwrap_or(0.0);
                }
                let (mut known, mut known_tokens) = (false, 0);
                for (index, group) in groups[..first_twin].iter().enumerate() {
                    let mut write = |held_out: &LeaveOneOut, slot: usize, known: u32| {
                        let by_class = terms.chunks_mut(width).map(|it| &mut it[slot * TERMS..]);
                        held_out.write(group, (record, known), by_class);
                    };
                    held_out.start(group, (at, record));
                    if let Extent::OneWord { spelling } = extent {
                        let has_unknown = !groups[spelling].sampled.of_record.get(at).is_empty();
                        let (kept, most) = if has_unknown && at % 2 == 0 { (spelling, WORD_WINDOWS) } else { (0, 1) };
                        held_out.keep(if index == kept { most } else { 0 }, record.hash);
                    }
                    // The sums over frequent features are on the way to those over all.
                    let twin = (1..=twins).contains(&index).then(|| first_twin + index - 1);
                    let is_frequent = |records| twin.is_none_or(|it| groups[it].selection.is_enough(records));
                    held_out.add_features(group, is_frequent);
                    if let Some(twin) = twin {
                        write(&held_out, twin, held_out.known);
                        held_out.add_features(group, |records| !is_frequent(records));
                    }
                    known |= held_out.known > 0;
                    known_tokens = if index == 0 { held_out.known } else { known_tokens };
                    write(&held_out, index, if group.is_folded { known_tokens } else { held_out.known });
                }
                // A record that holds all of its label's examples could never be got right.
                let learnable = class_cells(&record.row)
                    .iter()
                    .any(|cell| cell.count() < counts.labels()[cell.class()].count());
                if known && learnable {
                    for (score, terms) in scores.iter_mut().zip(terms.chunks(width)) {
                        *score = dot(terms, guess);
                    }
                    inclusion_chances(&scores, &mut chances);
                    examples.push((at, record), &terms, &chances);
                    let share = if extent == Extent::Whole { 1.0 } else { WORD_IMPORTANCE };
                    examples.importances.push(share * importances[at]);
                } else {
                    let truth = if learnable { record.share_of(0) } else { 0.0 };
                    examples.left_out.push(Candidate { record: at as u32, class: 0, score: 0.0, truth, weight: 1.0 });
                }
            }
            examples
        })
    };
    distinct.par_chunks(RUN).map(run).collect()
}
