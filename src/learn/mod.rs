//! Records to weights: the count table, and then one module for each method.

pub(crate) mod counts;
pub(crate) mod exact;
mod familiarity;
pub(crate) mod held_out;
pub(crate) mod knn;
mod label_checks;
mod model;
mod near_copies;
pub(crate) mod numeric;
mod options;
mod rows;
mod sampled;
mod selection;
mod spelling;
mod statistics;
mod svm;
pub(crate) mod together;
mod tuned;
pub(crate) mod vectors;

pub use options::FitOptions;
use rayon::prelude::*;

use self::counts::{Counts, SampleLimits, SampleRecord};
use self::held_out::HeldOutScores;
use self::near_copies::NearCopies;
use self::options::Wanted;
use self::sampled::Sampled;
use self::selection::Selection;
use self::statistics::GroupStatistics;
pub(crate) use self::tuned::{Prior, TERMS};
use crate::model::weights::Weights;
use crate::model::{Link, Method, log_sizes};
use crate::{Error, FeatureKind, FeatureSettings, Result};

/// Enough held-out records to tell accuracy within a point.
const ESTIMATED_RECORDS: usize = 10_000;

/// What a method is fitted from.
#[derive(Clone, Copy)]
struct Fitting<'a> {
    counts: &'a Counts,
    groups: &'a [GroupStatistics<'a>],
    records: &'a [SampleRecord],
    /// By group.
    sampled: &'a [Sampled],
    /// The positions of the records, less those that are near copies of earlier ones.
    distinct: &'a [u32],
    /// By record: the position of the first of its near copies, or else its own.
    roots: &'a [u32],
    /// The counts of character windows for unknown words and for known ones, if they may be used.
    spellings: Option<&'a GroupStatistics<'a>>,
    subwords: Option<&'a GroupStatistics<'a>>,
    wanted: Wanted,
    options: &'a FitOptions,
    prior: &'a Prior,
    selection: Selection,
    /// Whether the model is being cut to a size.
    is_compact: bool,
    is_multi_label: bool,
}

impl Fitting<'_> {
    /// No features, so that every record gets the labels' shares of the training records.
    fn baseline(&self) -> Weights {
        Weights {
            method: self.options.method,
            settings: FeatureSettings { spelling: false, ..self.counts.settings() },
            labels: self.counts.labels().to_vec(),
            records: self.counts.records(),
            weight: self.counts.labels()[0].weight.map(|_| self.counts.weight()),
            link: Link::Softmax,
            target: None,
            coverage: None,
            vectors: None,
            held_out_accuracy: None,
            bias: log_sizes(self.counts.labels()),
            costs: Vec::new(),
            neighbours: None,
            groups: Vec::new(),
            choices: Vec::new(),
            is_compact: self.is_compact,
            budget: self.counts.budget().clone(),
        }
    }

    /// Balances the classes, if that is wanted, and notes the estimate of accuracy.
    fn finish(&self, (mut weights, held_out): (Weights, HeldOutScores)) -> Weights {
        let Self { counts, options, .. } = *self;
        // Calibrated scores hold each class's share as a prior, and balancing takes it out again.
        let sizes = log_sizes(counts.labels());
        let shift = |class: usize| if options.balance { sizes[0] - sizes[class] } else { 0.0 };
        weights.bias.iter_mut().enumerate().for_each(|(class, bias)| *bias += shift(class));
        if let Some(target) = counts.target() {
            return Weights { target: Some(numeric::with_error(target, &held_out)), ..weights };
        }
        let largest_share = counts.labels()[0].weight() / counts.weight();
        weights.held_out_accuracy = held_out::accuracy(&held_out, shift)
            .or((options.method == Method::Baseline).then_some(largest_share));
        weights
    }
}

/// Counts made ready for fitting, which can then be done for several sizes of model.
pub(crate) struct Learner<'a> {
    counts: &'a Counts,
    groups: Vec<GroupStatistics<'a>>,
    records: &'a [SampleRecord],
    sampled: Vec<Sampled>,
    near_copies: NearCopies,
    spellings: Option<GroupStatistics<'a>>,
    subwords: Option<GroupStatistics<'a>>,
    wanted: Wanted,
    options: &'a FitOptions,
    prior: Prior,
}

impl<'a> Learner<'a> {
    /// `prior` takes the place of the one that `tuned` has built in.
    pub fn new(counts: &'a Counts, options: &'a FitOptions, prior: Option<&Prior>) -> Result<Self> {
        options.check()?;
        if counts.records() == 0 {
            return Err(Error::Data(
                "there is nothing to train on: the input has no labelled record".into(),
            ));
        }
        if options.method.needs_records() && !counts.has_every_record() {
            return Err(options.method.refuse_counts());
        }
        let groups =
            if options.method == Method::Baseline { 0 } else { counts.settings().groups().count() };
        // Each of these steps is parallel within itself, and takes as much memory as there is.
        let groups: Vec<_> =
            (0..groups).map(|group| GroupStatistics::new(counts, group)).collect::<Result<_>>()?;
        let mut records = counts.sample(SampleLimits::ALL);
        if !options.method.needs_records() {
            records = counts.sample(SampleLimits::USUAL);
            if options.method != Method::Tuned {
                // The other count rules only estimate their accuracy from it.
                records = &records[..records.len().min(ESTIMATED_RECORDS)];
            }
            for group in &groups {
                records = &records[..sampled::affordable(group, records)?];
            }
        }
        let sampled = groups.par_iter().map(|group| Sampled::new(group, records));
        let mut sampled: Vec<_> = sampled.collect::<Result<_>>()?;
        let settings = counts.settings();
        let near_copies = match options.method {
            // Rows of features that differ in a few places are no copies, and `knn` needs its neighbours.
            _ if settings.kind != FeatureKind::Text => NearCopies::none(records.len()),
            Method::Knn | Method::Baseline => NearCopies::none(records.len()),
            _ => {
                let compared = settings.ngrams.min(2).into();
                NearCopies::find(
                    &mut sampled,
                    compared,
                    (records, counts.labels()),
                    !counts.are_all(records),
                )
            }
        };
        let mut wanted = options.wanted(counts)?;
        if wanted.subwords.is_none() && !spelling::suits_subwords(&groups[0]) {
            wanted.subwords = Some(false);
        }
        let prior = prior.cloned().unwrap_or_else(|| Prior::new(counts.settings()));
        Ok(Self {
            counts,
            records,
            sampled,
            near_copies,
            spellings: None,
            subwords: None,
            wanted,
            groups,
            options,
            prior,
        })
    }

    fn fitting(&self, most_features: Option<u64>) -> Result<Fitting<'_>> {
        let Self { counts, ref groups, records, ref sampled, options, ref prior, wanted, .. } =
            *self;
        let spellings = self.spellings.as_ref().filter(|_| wanted.spelling != Some(false));
        let in_use = groups.iter().take(if wanted.pairs == Some(false) { 1 } else { usize::MAX });
        let in_use = Vec::from_iter(in_use.chain(spellings));
        let min_count = options.min_count.unwrap_or(1).max(1);
        let has_several = counts.has_several_labels() || counts.negative_class().is_some();
        Ok(Fitting {
            counts,
            groups,
            records,
            sampled,
            distinct: &self.near_copies.distinct,
            roots: &self.near_copies.roots,
            spellings,
            subwords: self.subwords.as_ref().filter(|_| wanted.subwords != Some(false)),
            wanted,
            options,
            prior,
            selection: Selection::new(&in_use, min_count, most_features)?,
            is_compact: most_features.is_some(),
            is_multi_label: options.multi_label.unwrap_or(has_several),
        })
    }

    /// Fits the method on all features, or on at most so many of the most useful.
    pub fn fit(&self, most_features: Option<u64>) -> Result<Weights> {
        let fitting = &self.fitting(most_features)?;
        let weights = fitting.finish(match self.options.method {
            Method::Tuned if self.counts.is_numeric() => numeric::fit(fitting)?,
            Method::Tuned => tuned::fit(fitting)?,
            Method::Svm => svm::fit(fitting)?,
            Method::Knn => knn::fit(fitting)?,
            Method::Sbfc | Method::Sbfc1 | Method::Sbfc2 | Method::Nb => exact::fit(fitting, true)?,
            Method::FastText => unreachable!("the options were checked"),
            Method::Baseline => (fitting.baseline(), HeldOutScores::default()),
        });
        familiarity::learn(fitting, weights)
    }
}
