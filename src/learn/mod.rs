//! Records to weights: the count table, and then one module for each method.

pub(crate) mod counts;
pub(crate) mod exact;
pub(crate) mod held_out;
pub(crate) mod knn;
mod options;
mod rows;
mod statistics;
mod svm;
mod tuned;
pub(crate) mod weights;

pub use options::{FitOptions, Method};
use rayon::prelude::*;

use self::counts::{Counts, Label};
use self::held_out::{HeldOutScores, Link};
use self::statistics::{GroupStatistics, Selection};
use self::weights::Weights;
use crate::{Error, Result};

/// What a method is fitted from.
#[derive(Clone, Copy)]
struct Fitting<'a> {
    counts: &'a Counts,
    groups: &'a [GroupStatistics<'a>],
    options: &'a FitOptions,
    selection: Selection,
    is_multi_label: bool,
}

impl Fitting<'_> {
    /// No features, so that every record gets the labels' shares of the training records.
    fn prior(&self) -> Weights {
        Weights {
            method: self.options.method,
            settings: self.counts.settings(),
            labels: self.counts.labels().to_vec(),
            records: self.counts.records(),
            link: Link::Softmax,
            held_out_accuracy: None,
            bias: log_sizes(self.counts.labels()),
            costs: Vec::new(),
            neighbours: None,
            groups: Vec::new(),
        }
    }
}

/// Counts made ready for fitting, which can then be done for several sizes of model.
pub(crate) struct Learner<'a> {
    counts: &'a Counts,
    groups: Vec<GroupStatistics<'a>>,
    options: &'a FitOptions,
}

impl<'a> Learner<'a> {
    pub fn new(counts: &'a Counts, options: &'a FitOptions) -> Result<Self> {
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
        Ok(Self {
            counts,
            groups: (0..groups)
                .into_par_iter()
                .map(|group| GroupStatistics::new(counts, group))
                .collect(),
            options,
        })
    }

    /// Fits the method on all features, or on at most so many of the most useful.
    pub fn fit(&self, most_features: Option<u64>) -> Result<Weights> {
        let Self { counts, ref groups, options } = *self;
        let min_count = options.min_count.unwrap_or(1).max(1);
        let least_usefulness =
            most_features.map_or(0.0, |most| statistics::usefulness_for(groups, min_count, most));
        let has_several =
            counts.labels().iter().map(|label| label.records).sum::<u64>() > counts.records();
        let is_multi_label = options.multi_label.unwrap_or(has_several);
        let fitting = Fitting {
            counts,
            groups,
            options,
            selection: Selection { min_count, least_usefulness },
            is_multi_label,
        };
        let (mut weights, held_out) = match options.method {
            Method::Tuned => tuned::fit(&fitting),
            Method::Svm => svm::fit(&fitting),
            Method::Knn => knn::fit(&fitting)?,
            Method::Sbfc | Method::Sbfc1 | Method::Sbfc2 | Method::Nb => exact::fit(&fitting)?,
            Method::Baseline => (fitting.prior(), HeldOutScores::default()),
        };

        // Calibrated scores hold each class's share as a prior, and balancing takes it out again.
        let sizes = log_sizes(counts.labels());
        let shift = |class: usize| if options.balance { sizes[0] - sizes[class] } else { 0.0 };
        weights.bias.iter_mut().enumerate().for_each(|(class, bias)| *bias += shift(class));
        let largest_share = counts.labels()[0].records as f64 / counts.records() as f64;
        weights.held_out_accuracy = held_out::accuracy(&held_out, shift)
            .or((options.method == Method::Baseline).then_some(largest_share));
        Ok(weights)
    }
}

/// Scores whose softmax is each label's share of the training records.
pub(crate) fn log_sizes(labels: &[Label]) -> Vec<f32> {
    labels.iter().map(|label| libm::log(label.records as f64) as f32).collect()
}
