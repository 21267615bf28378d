//! How far to trust the vectors, by the records that the weights were fitted without.

use super::discriminant::{Discriminant, Points};
use super::stack::{Contender, Mix, Prior, Stack, Terms};
use crate::learn::Fitting;
use crate::learn::held_out::{Candidate, HeldOutScores};
use crate::learn::tuned::importances;
use crate::model::link::sigmoid;
use crate::model::log_sizes;
use crate::vector::math::{exp, ln, sum_exp};

/// Records times classes stay below this in a stack.
const MOST_SCORES: usize = 1 << 20;
/// The vectors are used if they lower the log loss by this much for each of their terms, and this much more for
/// each record. Chance gives the first, and the second is not worth a larger model.
const CHANCE: f64 = 1.5;
const PRICE: f64 = 0.001;

/// The places of the terms. Those of the vectors come last.
pub const WEIGHTS: usize = 0;
pub const SIZES: usize = 1;
pub const VECTORS: usize = 2;

/// The held-out records of a fit.
pub struct HeldOut<'a> {
    fitting: &'a Fitting<'a>,
    /// Those with a choice of classes, and the others, whose answers stay as they are.
    contested: Vec<&'a [Candidate]>,
    rest: Vec<&'a [Candidate]>,
}

impl<'a> HeldOut<'a> {
    /// Of the contested records, it takes those among the `first` sampled ones.
    pub fn new(fitting: &'a Fitting<'a>, scores: &'a HeldOutScores, first: usize) -> Self {
        let most = MOST_SCORES / fitting.counts.labels().len();
        let (mut contested, mut rest): (Vec<_>, Vec<_>) =
            scores.iter().partition(|it| it.len() > 1);
        let all = contested.len().max(1);
        contested.retain(|record| (record[0].record as usize) < first);
        contested.truncate(most);
        rest.truncate(rest.len() * contested.len() / all);
        Self { fitting, contested, rest }
    }

    pub fn is_empty(&self) -> bool {
        self.contested.is_empty()
    }

    /// The position of each contested record among the sampled ones.
    pub fn positions(&self) -> impl Iterator<Item = u32> {
        self.contested.iter().map(|record| record[0].record)
    }

    /// A record's candidates, with one for each of the classes that were lumped together.
    fn candidates(&self, record: &[Candidate], all: &mut Vec<Candidate>) {
        all.clear();
        let [listed @ .., others @ Candidate { class: Candidate::OTHERS, .. }] = record else {
            return all.extend_from_slice(record);
        };
        let (mut listed, sampled) =
            (listed.iter().peekable(), &self.fitting.records[others.record as usize]);
        all.extend((0..self.fitting.counts.labels().len() as u16).map(|class| {
            let other = || Candidate {
                class,
                truth: sampled.share_of(class.into()),
                weight: 1.0,
                ..*others
            };
            listed.next_if(|it| it.class == class).map_or_else(other, |it| *it)
        }));
    }

    /// The variance of numeric targets about their predictions, beside that of a coin's toss. A
    /// number tells more than a label does, so its likelihood is divided by this.
    fn dispersion(&self) -> f32 {
        let (mut errors, mut tosses) = (0.0, 0.0);
        for record in &self.contested {
            let share = sigmoid((record[1].score - record[0].score).into());
            errors += (f64::from(record[1].truth) - share).powi(2);
            tosses += share * (1.0 - share);
        }
        (errors / tosses.max(1e-9)).clamp(0.01, 1.0) as f32
    }

    /// Adds the contested records to a stack, with some further scores for each of their classes.
    /// Returns the candidates that it now has.
    pub fn stack(&self, opinions: &[Vec<f32>], stack: &mut Stack) -> HeldOutScores {
        let labels = self.fitting.counts.labels();
        let (sizes, importances) = (log_sizes(labels), importances(self.fitting.records));
        let dispersion = if self.fitting.counts.is_numeric() { self.dispersion() } else { 1.0 };
        let (mut scores, mut candidates, mut contenders) =
            (HeldOutScores::default(), Vec::new(), Vec::new());
        for (at, record) in self.contested.iter().enumerate() {
            self.candidates(record, &mut candidates);
            let truths = candidates.iter().map(|it| it.truth).sum::<f32>().max(f32::MIN_POSITIVE);
            contenders.clear();
            contenders.extend(candidates.iter().map(|candidate| {
                let (class, mut terms) = (usize::from(candidate.class), Terms::default());
                (terms[WEIGHTS], terms[SIZES]) = (candidate.score, sizes[class]);
                for (term, opinion) in terms[VECTORS..].iter_mut().zip(opinions) {
                    *term = opinion[at * labels.len() + class];
                }
                Contender { terms, offset: ln(candidate.weight), truth: candidate.truth / truths }
            }));
            stack.push(&contenders, importances[record[0].record as usize] / dispersion);
            scores.push(&candidates);
        }
        scores
    }

    /// All the held-out records, given the candidates that are in a stack and their mix.
    pub fn rescored(&self, mut scores: HeldOutScores, stack: &Stack, mix: &Mix) -> HeldOutScores {
        for (candidate, contender) in scores.items.iter_mut().zip(&stack.records().items) {
            candidate.score = mix.score(&contender.terms);
        }
        self.rest.iter().for_each(|record| scores.push(record));
        scores
    }
}

/// The mix with the vectors and what it saves of each record's log loss, if it is clearly better
/// than the one without.
pub fn if_better(stack: &Stack, without: &[Prior], with: &[Prior]) -> Option<(Mix, f32)> {
    let (alone, mix) = (stack.fit(without), stack.fit(with));
    let (gain, records) = (alone.loss - mix.loss, stack.records().len() as f64);
    let chance = CHANCE * (with.len() - without.len()) as f64;
    (gain > chance + PRICE * records).then(|| (mix, (gain / records) as f32))
}

/// By point: how far a discriminant's calibrated, held-out probabilities are from its labels, from
/// 0 to 1.
pub fn errors(points: &Points, discriminant: &Discriminant, importances: &[f32]) -> Vec<f32> {
    let all = Vec::from_iter(0..importances.len() as u32);
    let (mut errors, mut temperature) = (Vec::new(), None);
    for run in all.chunks(MOST_SCORES.div_ceil(4 * points.classes)) {
        let (scores, mut stack) = (discriminant.held_out(points, run), Stack::default());
        for (scores, &at) in scores.chunks(points.classes).zip(run) {
            let contender = |&score: &f32| {
                let mut contender = Contender::default();
                contender.terms[0] = score;
                contender
            };
            let mut contenders: Vec<_> = scores.iter().map(contender).collect();
            points
                .labels
                .get(at as usize)
                .iter()
                .for_each(|&(class, share)| contenders[class as usize].truth = share);
            stack.push(&contenders, importances[at as usize]);
        }
        let mix = temperature.get_or_insert_with(|| {
            let unit = 1.0 / stack.deviation(0);
            stack.fit(&[Prior { usual: unit, spread: unit }])
        });
        errors.extend(stack.records().iter().map(|contenders| {
            let scores: Vec<f32> = contenders.iter().map(|it| mix.score(&it.terms)).collect();
            let best = scores.iter().copied().fold(f32::MIN, f32::max);
            let total = sum_exp(&scores, best);
            let missed =
                |(it, score): (&Contender, &f32)| (it.truth - exp(score - best) / total).max(0.0);
            contenders.iter().zip(&scores).map(missed).sum::<f32>()
        }));
    }
    errors
}
