//! Checks the options against the models, and works out what each model has to give.

use super::TagOptions;
use super::rules::{Rules, find_label};
use crate::model::{Ranking, Tagger};
use crate::{Error, FeatureKind, Model, ReadOptions, Result, Sidecar};

/// dolma's rules name a label's attribute, so a model with up to this many writes them all.
const FEW_LABELS: usize = 16;
/// A model with more writes those that reach this probability.
const LEAST_ATTRIBUTE: f64 = 0.01;

fn refuse<T>(problem: impl Into<String>) -> Result<T> {
    Err(Error::Options(problem.into()))
}

impl TagOptions {
    fn tagger<'a>(&self, name: &'a str, model: &'a Model) -> Result<Tagger<'a>> {
        if self.spans.is_some() && model.settings().kind != FeatureKind::Text {
            return refuse(format!(
                "--spans cuts text, and {name} takes {}",
                model.settings().kind
            ));
        }
        let mut tagger = Tagger { has_spans: self.spans.is_some(), ..Tagger::new(name, model) };
        if !model.is_numeric() {
            if self.logits {
                model.check_probabilities("--logits needs probabilities")?;
            }
            tagger.logits = self.logits;
            tagger.ranking =
                self.k.map_or(Ranking::None, |k| Ranking::Top(k.get().min(model.labels().len())));
        }
        Ok(tagger)
    }

    fn taggers<'a>(&self, models: &'a [(String, Model)]) -> Result<Vec<Tagger<'a>>> {
        let mut taggers = Vec::<Tagger>::new();
        for (name, model) in models {
            if name.is_empty() || taggers.iter().any(|tagger| tagger.name == name) {
                return refuse(format!(
                    "each model needs a name of its own, and {name:?} is not. Write -m NAME=MODEL"
                ));
            }
            let (own, wanted) = (model.settings(), models[0].1.settings());
            if (own.kind, own.columns) != (wanted.kind, wanted.columns) {
                return refuse(format!(
                    "the models take different records: {} and {}",
                    wanted.kind, own.kind
                ));
            }
            taggers.push(self.tagger(name, model)?);
        }
        for subject in &self.scores {
            let (tagger, class) = find_label(&taggers, subject)?;
            taggers[tagger].track(class);
        }
        for tagger in taggers.iter_mut().filter(|tagger| !tagger.model.is_numeric()) {
            let labels = tagger.model.labels().len();
            let is_unchosen = self.sidecar == Some(Sidecar::Dolma)
                && tagger.tracked.is_empty()
                && self.k.is_none();
            if self.all_scores || is_unchosen && labels <= FEW_LABELS {
                tagger.tracked = (0..labels).collect();
            } else if is_unchosen {
                tagger.ranking = Ranking::AtLeast(LEAST_ATTRIBUTE);
            }
            tagger.shown = tagger.tracked.len();
        }
        Ok(taggers)
    }

    pub(super) fn prepare<'a>(
        &self,
        models: &'a [(String, Model)],
    ) -> Result<(Vec<Tagger<'a>>, Rules)> {
        let mut taggers = self.taggers(models)?;
        let rules = Rules::parse(&mut taggers, self)?;
        if models.is_empty() && (!rules.filters() || self.spans.is_some()) {
            return refuse("there is no model to tag with");
        }
        if !self.drop_spans.is_empty() && self.spans.is_none() {
            return refuse("--drop-spans needs --spans line or --spans paragraph");
        }
        Ok((taggers, rules))
    }

    /// Checks the options that say where records go, and gives the tagger to split by.
    pub(super) fn check_layout(
        &self,
        taggers: &[Tagger],
        rules: &Rules,
        read: &ReadOptions,
    ) -> Result<Option<usize>> {
        if self.rejects.is_some() && !rules.filters() {
            return refuse("--rejects needs a --keep or --drop rule");
        }
        if self.sidecar == Some(Sidecar::Dolma) && (rules.filters() || self.split.is_some()) {
            return refuse(
                "dolma needs a row for every record, so its sidecars cannot be filtered or split",
            );
        }
        if !self.drop_spans.is_empty() && self.sidecar.is_some() {
            return refuse(
                "a sidecar has no text to remove spans from. Leave out --drop-spans, and the spans are marked",
            );
        }
        if !self.drop_spans.is_empty() && read.text_fields.len() > 1 {
            return refuse("--drop-spans needs the text to be in one field");
        }
        let Some(name) = &self.split else { return Ok(None) };
        match taggers.iter().position(|tagger| name.is_empty() || tagger.name == name) {
            Some(found) if taggers[found].model.is_numeric() => refuse(format!(
                "--split needs labels, and {} predicts a number",
                taggers[found].name
            )),
            None => refuse(format!("--split names {name:?}, and no model has that name")),
            found => Ok(found),
        }
    }
}
