//! Why a record got its label.

use serde::Serialize;

use super::classifier::Classifier;
use crate::features::Extractor;
use crate::input::Batch;
use crate::model::{Model, centre};
use crate::{Method, Result};

/// A record's best label, and the parts that its score is the sum of.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The best label.
    pub label: String,
    /// Its probability, if the method gives one.
    pub probability: Option<f64>,
    /// `bias` plus every contribution. Where the probability is a softmax, scores are shifted so
    /// that the mean label's is zero.
    pub score: f64,
    /// What the label starts from.
    pub bias: f64,
    /// The known features, from the one most for the label to the one most against it.
    pub features: Vec<Contribution>,
}

/// What one feature adds to a score.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Contribution {
    /// Its text, taken from the record.
    pub feature: String,
    /// What it adds.
    pub contribution: f64,
}

fn explain(
    model: &Model,
    extractor: &Extractor,
    batch: &Batch,
    record: usize,
    (best, score): (usize, f64),
) -> Explanation {
    let of_best = |scores: &mut [f64]| {
        if model.has_relative_scores() {
            centre(scores);
        }
        scores[best]
    };
    let (mut features, mut weights, mut name) = (Vec::new(), Vec::new(), Vec::new());
    for (group, keys) in extractor.groups().iter().enumerate().take(model.groups.len()) {
        let first = features.len();
        for position in keys.range(record) {
            if model.feature_weights(group, keys.all()[position], &mut weights) {
                name.clear();
                extractor.name(batch, group, position, &mut name);
                features.push(Contribution {
                    feature: model.feature_name(group, &name),
                    contribution: of_best(&mut weights),
                });
            }
        }
        let norm =
            if model.method().is_linear() { ((features.len() - first) as f64).sqrt() } else { 1.0 };
        features[first..].iter_mut().for_each(|feature| feature.contribution /= norm);
    }
    if model.method() == Method::Sbfc {
        let present = features.iter().filter(|feature| feature.contribution > 0.0).count();
        features.iter_mut().for_each(|feature| feature.contribution *= present as f64);
    }
    features.sort_by(|a, b| b.contribution.total_cmp(&a.contribution));

    let gives_probabilities = model.method().gives_probabilities();
    let starts =
        if features.is_empty() && !model.groups.is_empty() { &model.prior } else { &model.bias };
    let mut starts: Vec<f64> =
        starts[..model.labels().len()].iter().map(|&start| start.into()).collect();
    let bias = if gives_probabilities { of_best(&mut starts) } else { 0.0 };
    Explanation {
        label: model.labels()[best].name.clone(),
        probability: gives_probabilities.then_some(score),
        score: features.iter().fold(bias, |sum, feature| sum + feature.contribution),
        bias,
        features,
    }
}

impl Model {
    pub(crate) fn check_explainable(&self) -> Result<()> {
        if self.method() == Method::Knn {
            return Err(crate::Error::Options("`knn` scores by votes of records, and not by features that add up. Train with another method".into()));
        }
        Ok(())
    }
}

impl Classifier<'_> {
    /// Explains each record of a batch, in order.
    pub(crate) fn explain_batch(
        &mut self,
        batch: &Batch,
        mut each: impl FnMut(usize, Explanation),
    ) {
        self.extractor.extract_named(batch);
        let (model, extractor) = (self.scorer.model, &self.extractor);
        self.scorer.score_batch(batch.len(), extractor.groups().iter(), |record, scores| {
            each(
                record,
                explain(
                    model,
                    extractor,
                    batch,
                    record,
                    (scores.best(), scores.score(scores.best())),
                ),
            );
        });
    }

    /// Explains one record, which is given as for [`classify`](Self::classify).
    pub fn explain(&mut self, text: &str) -> Result<Explanation> {
        let (mut batch, mut explanation) = (Batch::default(), None);
        self.scorer.model.check_explainable()?;
        batch.hold(text)?;
        self.explain_batch(&batch, |_, found| explanation = Some(found));
        Ok(explanation.expect("the batch has one record"))
    }
}
