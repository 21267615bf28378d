//! From counts to a model, within a limit on its size.

use super::counts::{Counts, WindowCounts};
use super::statistics::GroupStatistics;
use super::vectors::{TokenVectors, WordVectors};
use super::{FitOptions, Learner, numeric};
use crate::model::weights::Weights;
use crate::{Error, Model, Result};

impl Counts {
    /// Fits a model. It is the one that training on the counted records gives.
    pub fn fit(&self, options: &FitOptions) -> Result<Model> {
        self.fit_with_vectors(options, None)
    }

    /// Like [`fit`](Self::fit), for [`train_with_vectors`](crate::train_with_vectors).
    pub fn fit_with_vectors(
        &self,
        options: &FitOptions,
        vectors: Option<&WordVectors>,
    ) -> Result<Model> {
        let Some(counts) = self.as_low_and_high()? else {
            numeric::check_labels(self, options)?;
            super::label_checks::check(self, options)?;
            return self.fit_labels(options, vectors);
        };
        numeric::check_options(options)?;
        counts.fit_labels(options, vectors)
    }

    fn fit_labels(&self, options: &FitOptions, vectors: Option<&WordVectors>) -> Result<Model> {
        let vectors = vectors.map(|it| TokenVectors::new(it, self, options)).transpose()?;
        let fit = |learner: &Learner, most| match &vectors {
            Some(vectors) => vectors.fit(learner, most),
            None => learner.fit(most),
        };
        let fingerprint = self.fingerprint()?;
        let finish = |weights: Weights| -> Result<Model> {
            Ok(Model::from_weights(weights.in_final_order()?)?.with_fingerprint(fingerprint))
        };
        let mut learner = Learner::new(self, options, None)?;
        let windows =
            |wanted, what| (wanted != Some(false)).then(|| self.spellings(what)).transpose();
        let spellings = windows(learner.wanted.spelling, WindowCounts::Words)?;
        let subwords = windows(learner.wanted.subwords, WindowCounts::Occurrences)?;
        learner.spellings = spellings.as_ref().map(|it| GroupStatistics::new(it, 0)).transpose()?;
        // A label with few words to spell, such as Chinese, must not claim every unknown one.
        learner.spellings = learner.spellings.take().map(|it| it.balanced_as(&learner.groups[0]));
        learner.subwords = subwords.as_ref().map(|it| GroupStatistics::new(it, 0)).transpose()?;
        let Some(limit) = options.max_size else { return finish(fit(&learner, None)?) };
        let size = |model: &Model| model.sections().file_len() as u64;
        let mut choices = Vec::new();
        // A feature takes at least 9 bytes of its table, and about 10 in a compact model.
        if learner.wanted.is_open()
            || options.min_count.is_some()
            || self.features() as u64 <= limit / 9
        {
            let whole = fit(&learner, None)?;
            choices.clone_from(&whole.choices);
            let whole = finish(whole)?;
            if size(&whole) <= limit {
                return Ok(whole);
            }
        }
        learner.wanted.settle_for_cutting(&mut choices);
        // Rows and names add to that, so the number that fits is found by trial.
        let (mut fitting, mut most, mut too_many) = (None::<(u64, Model)>, limit / 10, u64::MAX);
        for trial in 0.. {
            let model = finish(Weights { choices: choices.clone(), ..fit(&learner, Some(most))? })?;
            let (size, features) = (size(&model), model.describe().features as u64);
            if size > limit && features == 0 {
                return Err(Error::Options(format!(
                    "--max-size is too small: with no features at all, the model takes {size} bytes"
                )));
            }
            if size > limit {
                too_many = features;
            } else if too_many == u64::MAX || size > limit / 50 * 49 || trial >= 6 {
                return Ok(model);
            } else {
                fitting = Some((most, model));
            }
            most = match &fitting {
                Some(_) if trial >= 6 => break,
                Some((fewer, _)) => fewer.midpoint(too_many),
                None => (features as f64 * (limit as f64 / size as f64) * 0.97) as u64,
            };
        }
        Ok(fitting.expect("the trials end only once a model fits").1)
    }
}
