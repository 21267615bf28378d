//! Many small problems of one kind, fitted a batch at a time.
//!
//! Each has too few records to tune on, so under `tuned` they share their coefficients, and the mix
//! of any word vectors. The first batch decides those for all.

use rayon::prelude::*;

use super::counts::Counts;
use super::vectors::slots::{self, Opinions, Slot};
use super::vectors::stack::Mix;
use super::{FitOptions, Fitting, Learner, Prior, exact, tuned};
use crate::{Method, Model, Result};

pub(crate) struct Together<'a> {
    options: FitOptions,
    prior: Prior,
    /// There are none without vectors, or once those have proved to be of no help.
    slots: &'a [Slot<'a>],
    /// With the log loss that it saves.
    mix: Option<(Mix, f32)>,
}

impl<'a> Together<'a> {
    pub fn new(options: FitOptions, prior: Prior, slots: &'a [Slot<'a>]) -> Self {
        Self { options, prior, slots, mix: None }
    }

    /// How much the vectors lowered the mean held-out log loss, if they are used.
    pub fn vector_gain(&self) -> Option<f32> {
        self.mix.as_ref().map(|(_, gain)| *gain)
    }

    /// A model for each of some counts with the same settings. `common_words` says how many words
    /// each slot adds to a model of so many records.
    pub fn fit(
        &mut self,
        all: &[Counts],
        common_words: impl Fn(u64) -> u32 + Sync,
    ) -> Result<Vec<Model>> {
        let (options, prior) = (self.options, self.prior.clone());
        let learners = all.par_iter().map(|counts| Learner::new(counts, &options, Some(&prior)));
        let learners = learners.collect::<Result<Vec<_>>>()?;
        let fittings = learners.iter().map(|learner| learner.fitting(None));
        let fittings = fittings.collect::<Result<Vec<_>>>()?;
        if options.method != Method::Tuned || all.is_empty() {
            return learners.par_iter().zip(&fittings).map(fit_alone).collect();
        }
        let fitted;
        (fitted, self.prior) = tuned::fit_together(&fittings)?;

        let opinions = fittings.par_iter().zip(&fitted).map(|(fitting, (_, scores))| {
            let common =
                if self.slots.is_empty() { 0 } else { common_words(fitting.counts.records()) };
            Opinions::new(self.slots, fitting, scores, common)
        });
        let opinions = opinions.collect::<Result<Vec<_>>>()?;
        if self.mix.is_none() && !self.slots.is_empty() {
            let problems = fittings.iter().zip(&fitted).zip(&opinions);
            let problems = problems
                .filter_map(|((fitting, fitted), it)| Some((fitting, &fitted.1, it.as_ref()?)));
            self.mix = slots::mix(problems, self.slots.len());
            self.slots = if self.mix.is_some() { self.slots } else { &[] };
        }
        let model = |((fitted, opinions), fitting): ((_, Option<Opinions>), &Fitting)| {
            let fitted = match opinions.zip(self.mix.as_ref()) {
                Some((opinions, (mix, _))) => opinions.add_to(self.slots, mix, fitting, fitted)?,
                None => fitted,
            };
            Model::from_weights(fitting.finish(fitted))
        };
        fitted.into_par_iter().zip(opinions).zip(&fittings).map(model).collect()
    }
}

/// The paper's rules drop the labels that occur once, but a problem that has no others keeps them.
fn fit_alone((learner, fitting): (&Learner, &Fitting)) -> Result<Model> {
    let has_repeats = fitting.counts.labels().iter().any(|label| label.records > 1);
    Model::from_weights(if fitting.options.method.gives_probabilities() || has_repeats {
        learner.fit(None)?
    } else {
        fitting.finish(exact::fit(fitting, false)?)
    })
}
