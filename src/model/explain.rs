//! Why a record got its label.

use serde::Serialize;

use super::classifier::Classifier;
use crate::model::table::NO_ROW;
use crate::model::{MeanWeight, Model, centre};
use crate::record::Batch;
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

/// A known feature of a record, before it is named: what it adds, its group and its position.
type Part = (f64, u32, u32);

/// Sorts at least the first and the last `most` parts into their places, the largest first.
fn sort_ends(parts: &mut [Part], most: usize) {
    let order = |a: &Part, b: &Part| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2)));
    if most >= parts.len() / 2 {
        return parts.sort_unstable_by(order);
    }
    let (first, _, rest) = parts.select_nth_unstable_by(most, order);
    first.sort_unstable_by(order);
    rest.select_nth_unstable_by(rest.len() - most - 1, order).2.sort_unstable_by(order);
}

impl Classifier<'_> {
    /// What each known feature of a loaded record adds to the score of `best`.
    fn parts(&self, record: usize, best: usize, means: &[MeanWeight]) -> Vec<Part> {
        let (model, mut parts) = (self.scorer.model, Vec::new());
        for (group, keys) in self.extractor.groups().iter().enumerate().take(model.groups.len()) {
            let (first, rows) = (parts.len(), self.scorer.rows(group));
            let own = MeanWeight::new(model, group, best..best + 1);
            for position in keys.range(record).filter(|&position| rows[position] != NO_ROW) {
                let mean = means.get(group).map_or(0.0, |mean| mean.of(rows[position]));
                parts.push((own.of(rows[position]) - mean, group as u32, position as u32));
            }
            if model.method().is_linear() {
                let norm = ((parts.len() - first) as f64).sqrt();
                parts[first..].iter_mut().for_each(|part| part.0 /= norm);
            }
        }
        if model.method() == Method::Sbfc {
            let present = parts.iter().filter(|part| part.0 > 0.0).count();
            parts.iter_mut().for_each(|part| part.0 *= present as f64);
        }
        parts
    }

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
        self.scorer.score_batch(batch.len(), self.extractor.groups().iter(), |_, scores| {
            bests.push((scores.best(), scores.score(scores.best())));
        });

        let (classes, is_relative) = (model.labels().len(), model.has_relative_scores());
        let groups = if is_relative { model.groups.len() } else { 0 };
        let means =
            Vec::from_iter((0..groups).map(|group| MeanWeight::new(model, group, 0..classes)));
        let [bias, prior] = [&model.bias, &model.prior].map(|starts| {
            let mut starts =
                Vec::from_iter(starts[..classes].iter().map(|&start| f64::from(start)));
            if is_relative {
                centre(&mut starts);
            }
            starts
        });
        let (gives_probabilities, mut name) = (model.method().gives_probabilities(), Vec::new());
        for (record, (best, score)) in bests.into_iter().enumerate() {
            let mut parts = self.parts(record, best, &means);
            let starts = if parts.is_empty() && !model.groups.is_empty() { &prior } else { &bias };
            let bias = if gives_probabilities { starts[best] } else { 0.0 };
            let total = parts.iter().fold(bias, |sum, part| sum + part.0);
            sort_ends(&mut parts, most);
            let named = |(place, &(contribution, group, position)): (usize, &Part)| {
                let mut feature = String::new();
                if place.min(parts.len() - 1 - place) < most {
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
