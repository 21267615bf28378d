//! Why a record got its label.

use serde::Serialize;

use super::Model;
use super::classifier::Classifier;
use super::engine::{Term, Terms};
use crate::record::Batch;
use crate::{Method, Result};

/// A record's best label, and the parts that its score is the sum of.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The record's label. It is empty if there is none, which is `null` in JSON.
    #[serde(serialize_with = "null_if_empty")]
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

fn null_if_empty<S: serde::Serializer>(label: &str, to: S) -> Result<S::Ok, S::Error> {
    Some(label).filter(|label| !label.is_empty()).serialize(to)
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

/// Sorts at least the first and the last `most` parts into their places, the largest first.
fn sort_ends(parts: &mut [Term], most: usize) {
    let order = |a: &Term, b: &Term| {
        b.value.total_cmp(&a.value).then((a.group, a.position).cmp(&(b.group, b.position)))
    };
    if most >= parts.len() / 2 {
        return parts.sort_unstable_by(order);
    }
    let (first, _, rest) = parts.select_nth_unstable_by(most, order);
    first.sort_unstable_by(order);
    rest.select_nth_unstable_by(rest.len() - most - 1, order).2.sort_unstable_by(order);
}

impl Classifier<'_> {
    /// Explains each record of a batch, in order. Only the first and the last `most` of a record's
    /// features are sure to be named and in their places.
    pub(crate) fn explain_batch(
        &mut self,
        batch: &Batch,
        most: usize,
        mut each: impl FnMut(usize, Explanation),
    ) {
        self.extractor.extract_named(batch);
        let (model, mut bests) = (self.scorer.model, Vec::new());
        self.scorer.score_batch(
            (batch.len(), Some(batch)),
            self.extractor.groups().iter(),
            |_, scores| {
                bests.push(scores.answer().map(|class| (class, scores.score(class))));
            },
        );

        let (gives_probabilities, mut name) = (model.method().gives_probabilities(), Vec::new());
        for (record, answer) in bests.into_iter().enumerate() {
            let Some((best, score)) = answer else {
                each(record, Explanation::default());
                continue;
            };
            let terms = self.scorer.explain(batch, record, best);
            let Terms { bias, terms: mut parts, mut names } = terms.expect("the model was checked");
            let total = parts.iter().fold(bias, |sum, part| sum + part.value);
            sort_ends(&mut parts, most);
            let named =
                |(place, &Term { value: contribution, group, position }): (usize, &Term)| {
                    let mut feature = String::new();
                    if let Some(name) = names.get_mut(position as usize) {
                        feature = std::mem::take(name);
                    } else if place.min(parts.len() - 1 - place) < most {
                        name.clear();
                        self.extractor.name(batch, group as usize, position as usize, &mut name);
                        feature = model.feature_name(group as usize, &name);
                    }
                    Contribution { feature, contribution }
                };
            let explanation = Explanation {
                label: model.labels()[best].name.clone(),
                probability: gives_probabilities.then_some(score),
                score: total,
                bias,
                features: parts.iter().enumerate().map(named).collect(),
            };
            each(record, explanation);
        }
    }

    /// Explains one record, which is given as for [`classify`](Self::classify).
    pub fn explain(&mut self, text: &str) -> Result<Explanation> {
        let (mut batch, mut explanation) = (Batch::default(), None);
        self.scorer.model.check_explainable()?;
        batch.hold(text)?;
        self.explain_batch(&batch, usize::MAX, |_, found| explanation = Some(found));
        Ok(explanation.expect("the batch has one record"))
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
