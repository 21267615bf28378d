//! Why a record got its label.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Model;
use super::classifier::Classifier;
use super::coverage::Doubt;
use super::engine::{Term, Terms};
use crate::features::parts::{Part, for_each_part, has_parts};
use crate::record::Batch;
use crate::{Method, Result};

/// A record's best label, and the parts that its score is the sum of.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The record's label. It is empty if there is none, which is `null` in JSON.
    #[serde(serialize_with = "null_if_empty")]
    pub label: String,
    /// A numeric model's number, in place of a label. The other figures are then in its units.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    /// Its probability, if the method gives one.
    pub probability: Option<f64>,
    /// `bias` plus every contribution. Where the probability is a softmax, scores are shifted so
    /// that the mean label's is zero.
    pub score: f64,
    /// What the label starts from.
    pub bias: f64,
    /// The known features, from the one most for the label to the one most against it. For a
    /// record that is scored in pieces, or is largely unknown, one entry in brackets holds what that
    /// changes.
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

/// The terms of a record that is scored in pieces, or with doubt, while they are gathered.
#[derive(Default)]
struct MixedTerms {
    /// By group and key: the feature's place in `features`.
    places: FxHashMap<(u32, u64), usize>,
    /// Each piece's terms count by its size and trust.
    features: Vec<Contribution>,
    size: f64,
}

impl MixedTerms {
    /// Completes an explanation whose score is that of the mean probabilities. That is not the
    /// mean of the pieces' scores, so one more contribution, `rest`, holds the difference.
    fn finish(mut self, rest: &str, explanation: &mut Explanation) {
        self.features.iter_mut().for_each(|it| it.contribution /= self.size.max(f64::MIN_POSITIVE));
        let sum = self.features.iter().fold(explanation.bias, |sum, it| sum + it.contribution);
        self.features
            .push(Contribution { feature: rest.into(), contribution: explanation.score - sum });
        self.features.sort_by(|a, b| b.contribution.total_cmp(&a.contribution));
        explanation.features = self.features;
    }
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
        let (model, mut answers) = (self.scorer.scorer.model, Vec::new());
        self.extractor.start(true);
        self.scorer.score_batch(&mut self.extractor, batch, |_, scores| {
            answers.push(scores.answer().map(|class| {
                let explanation = Explanation {
                    label: scores.label().into(),
                    probability: model.method().gives_probabilities().then(|| scores.score(class)),
                    score: scores.centred(class).unwrap_or(0.0),
                    ..Default::default()
                };
                (class, explanation)
            }));
        });

        let mut mixed = MixedTerms::default();
        let mut explain_part = |part: Part| {
            if !std::ptr::eq(part.batch, batch) {
                self.extractor.restart();
            }
            self.scorer.load(&mut self.extractor, part.batch);
            for (at, record) in (part.first..).take(part.batch.len()).enumerate() {
                if let Some((class, explanation)) = &mut answers[record] {
                    self.explain_record(part, at, (*class, most), &mut mixed, explanation);
                }
                if part.is_last {
                    each(record, answers[record].take().unwrap_or_default().1);
                }
            }
        };
        if model.settings().piece_tokens > 0 && has_parts(batch) {
            for_each_part(batch, model.settings(), explain_part);
        } else {
            explain_part(Part::whole(batch));
        }
    }

    fn feature_name(&self, batch: &Batch, term: Term) -> String {
        let (group, mut name) = (term.group as usize, Vec::new());
        match self.scorer.speller.as_ref().filter(|_| group == self.extractor.groups().len()) {
            Some(speller) => name.extend_from_slice(speller.name(term.position as usize)),
            None => self.extractor.name(batch, group, term.position as usize, &mut name),
        }
        self.scorer.scorer.model.feature_name(group, &name)
    }

    /// Adds to an explanation the terms of a class's score for a record of the loaded part.
    fn explain_record(
        &mut self,
        part: Part,
        record: usize,
        (class, most): (usize, usize),
        mixed: &mut MixedTerms,
        explanation: &mut Explanation,
    ) {
        let pieces = self.extractor.pieces().of(record);
        let is_whole = pieces.len() == 1 && !part.is_partial;
        for piece in pieces {
            let terms = self.scorer.scorer.explain(part.batch, piece, class);
            let Terms { bias, mut terms, mut names } = terms.expect("the model was checked");
            let doubt = self.scorer.doubt(piece);
            if is_whole && doubt == Doubt::NONE {
                explanation.bias = bias;
                explanation.score = terms.iter().fold(bias, |sum, term| sum + term.value);
                sort_ends(&mut terms, most);
                let named = |(place, &term): (usize, &Term)| {
                    let is_shown = place.min(terms.len() - 1 - place) < most;
                    let given = names.get_mut(term.position as usize).map(std::mem::take);
                    let feature =
                        given.or_else(|| is_shown.then(|| self.feature_name(part.batch, term)));
                    Contribution { feature: feature.unwrap_or_default(), contribution: term.value }
                };
                explanation.features = terms.iter().enumerate().map(named).collect();
                return;
            }
            let size = self.scorer.size(&self.extractor, piece, is_whole);
            mixed.size += size;
            for term in terms {
                let keys = self.scorer.features(&self.extractor).nth(term.group as usize);
                let key = keys.expect("the model has the group").all()[term.position as usize];
                let place = *mixed.places.entry((term.group, key)).or_insert_with(|| {
                    let feature = self.feature_name(part.batch, term);
                    mixed.features.push(Contribution { feature, contribution: 0.0 });
                    mixed.features.len() - 1
                });
                mixed.features[place].contribution += term.value * size * f64::from(doubt.trust());
                explanation.bias = bias;
            }
        }
        if part.is_last {
            let rest = if is_whole { "(unknown text)" } else { "(mixing the pieces)" };
            std::mem::take(mixed).finish(rest, explanation);
        }
    }

    /// Explains one record, which is given as for [`classify`](Self::classify).
    pub fn explain(&mut self, text: &str) -> Result<Explanation> {
        let (mut batch, mut explanation) = (Batch::default(), None);
        self.scorer.scorer.model.check_explainable()?;
        batch.hold(text)?;
        self.explain_batch(&batch, usize::MAX, |_, found| explanation = Some(found));
        let target = self.scorer.scorer.model.target();
        Ok(explanation.expect("the batch has one record").in_units_of(target))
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
