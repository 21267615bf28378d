//! The mean of the probabilities of a record's pieces.
//!
//! Each piece counts by its size, and what it is not trusted with goes to the prior. The mean is
//! turned back into logits, so that it is read as any other result is.

use fearless_simd::prelude::*;

use super::Classes;
use super::engine::best_of;
use super::link::Link;
use super::scores::{Scores, Values};
use crate::vector::math::{exp, ln, sum_exp};
use crate::vector::slices::scratch;

/// `exp` goes no lower than e^-80, so sums cannot rank records whose every piece has its best class
/// this far ahead of the others.
const FAR_AHEAD: f32 = 60.0;

/// One record's sums. They are doubles, since a record may have a million pieces.
pub struct Mixture {
    /// By class: the weighted sum of its probabilities.
    sums: Vec<f64>,
    /// For a multi-label model, the same of one minus each, which keeps high log-odds exact.
    complements: Vec<f64>,
    /// The logarithms of `sums`, while every piece has its best class far ahead.
    log_sums: Vec<f32>,
    has_close_piece: bool,
    size: f64,
    trusted: f64,
    /// The result.
    logits: Vec<f32>,
    link: Link,
    best: usize,
    is_known: bool,
}

impl Default for Mixture {
    fn default() -> Self {
        Self {
            sums: Vec::new(),
            complements: Vec::new(),
            log_sums: Vec::new(),
            has_close_piece: false,
            size: 0.0,
            trusted: 0.0,
            logits: Vec::new(),
            link: Link::Softmax,
            best: 0,
            is_known: false,
        }
    }
}

impl Mixture {
    /// Adds a piece of some size. Its `trust` is 0 if the model knows nothing in it.
    #[inline(always)]
    pub fn add(&mut self, link: Link, logits: &[f32], best: usize, size: f64, trust: f32) {
        let weight = size * f64::from(trust);
        self.size += size;
        self.trusted += weight;
        let (sums, top) = (scratch(&mut self.sums, logits.len()), logits[best]);
        let total = sum_exp(logits, top);
        let Link::PerLabel { relative, slope, offset, .. } = link else {
            let scale = weight / f64::from(total);
            for (sum, &logit) in sums.iter_mut().zip(logits) {
                *sum += f64::from(exp(logit - top)) * scale;
            }
            self.has_close_piece = self.has_close_piece
                || trust < 1.0
                || total > 1.0
                || logits.iter().filter(|&&logit| logit > top - FAR_AHEAD).count() > 1;
            if !self.has_close_piece && size > 0.0 {
                self.add_logarithms(logits, ln(size as f32) - top);
            }
            return;
        };
        let complements = scratch(&mut self.complements, logits.len());
        for ((sum, complement), &logit) in sums.iter_mut().zip(complements).zip(logits) {
            let share = exp(logit - top) / total;
            let log_odds = ln(share.max(1e-30) / (1.0 - share).max(1e-6));
            let evidence = if relative { log_odds } else { logit };
            let against = exp((-(slope * evidence + offset)).min(80.0));
            let probability = 1.0 / (1.0 + against);
            *sum += f64::from(probability) * weight;
            *complement += f64::from(against * probability) * weight;
        }
    }

    #[cold]
    fn add_logarithms(&mut self, logits: &[f32], shift: f32) {
        self.log_sums.resize(logits.len(), f32::NEG_INFINITY);
        for (sum, &logit) in self.log_sums.iter_mut().zip(logits) {
            let (larger, smaller) = (sum.max(logit + shift), sum.min(logit + shift));
            *sum = larger + ln(1.0 + exp(smaller - larger));
        }
    }

    /// Ends the record, whose result `scores` then gives.
    #[inline(always)]
    pub fn finish<S: Simd>(&mut self, simd: S, classes: &Classes, prior: &[f64]) {
        let size = std::mem::take(&mut self.size).max(f64::MIN_POSITIVE);
        let trusted = std::mem::take(&mut self.trusted);
        let (scale, doubted) = (1.0 / size, 1.0 - trusted / size);
        let log_mean = {
            #[inline(always)]
            |sum: f64, prior: f64| ln(((sum * scale + doubted * prior) as f32).max(1e-37))
        };
        self.logits.clear();
        self.logits.extend(self.sums.iter().zip(prior).map(|(&sum, &prior)| log_mean(sum, prior)));
        if !std::mem::take(&mut self.has_close_piece) {
            for (logit, sum) in self.logits.iter_mut().zip(&self.log_sums) {
                *logit = if *logit < -FAR_AHEAD { sum - ln(size as f32) } else { *logit };
            }
        }
        self.log_sums.clear();
        self.link = classes.link;
        if let Link::PerLabel { relative, slope, offset, .. } = &mut self.link {
            (*relative, *slope, *offset) = (false, 1.0, 0.0);
            for ((logit, &sum), prior) in self.logits.iter_mut().zip(&self.complements).zip(prior) {
                *logit -= log_mean(sum, 1.0 - prior);
            }
        }
        self.logits.resize(self.sums.len(), f32::NEG_INFINITY);
        (self.best, self.is_known) = (best_of(simd, &self.logits), trusted > 0.0);
        self.sums.fill(0.0);
        self.complements.fill(0.0);
    }

    #[inline]
    pub fn scores<'a>(&'a self, classes: &'a Classes) -> Scores<'a> {
        Scores::new(classes, Values::Logits(&self.logits), self.best, self.is_known)
            .with_link(&self.link)
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::vector::simd::SimdLevel;
    use crate::{Input, RunOptions, TrainOptions};

    #[test]
    fn log_odds_go_on_past_the_floor_of_exp() {
        let records = [Input::bytes("__label__a rain\n__label__b goal\n")];
        let model = crate::train(&records, &TrainOptions::default(), &RunOptions::default());
        let (classes, mut mixture) = (model.unwrap().model.classes, Mixture::default());
        for lead in [30.0, 70.0, 100.0, 5.0, 400.0] {
            // The second piece adds next to nothing for the other class, and has 3/4 of the size.
            mixture.add(Link::Softmax, &[2.0 + lead, 2.0], 0, 10.0, 1.0);
            mixture.add(Link::Softmax, &[lead + 50.0, 0.0], 0, 30.0, 1.0);
            dispatch!(SimdLevel::current().level, simd => mixture.finish(simd, &classes, &[0.5; 2]));
            let found = mixture.scores(&classes).log_odds(0);
            assert!((found - f64::from(lead) - 4f64.ln()).abs() < 0.01, "{found} for {lead}");
        }
    }
}
