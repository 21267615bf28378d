//! What can be asked of a method.

use super::counts::Counts;
use crate::model::{Choice, Method, OptionalFeatures};
use crate::{Error, FeatureKind, FeatureSettings, Result};

/// How to fit a model.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FitOptions {
    /// The rule.
    pub method: Method,
    /// Features of fewer records than this are left out. By default `tuned` may leave out the
    /// pairs that only one record has.
    pub min_count: Option<u64>,
    /// The most bytes that the model may take. Its least useful features are left out to fit.
    pub max_size: Option<u64>,
    /// Whether each label gets a probability of its own. By default it does, under `tuned` and
    /// `svm`, if any record has several labels.
    pub multi_label: Option<bool>,
    /// Whether to treat all labels as equally likely, however many records each has.
    pub balance: bool,
    /// Whether unknown words are judged by their spelling. By default `tuned` chooses, unless the
    /// features were asked for.
    pub spelling: Option<bool>,
}

/// Whether a model has each kind of optional feature. `None` leaves it to the held-out records.
#[derive(Clone, Copy, PartialEq)]
pub struct Wanted {
    pub pairs: Option<bool>,
    pub spelling: Option<bool>,
    pub subwords: Option<bool>,
    pub rare_pairs: Option<bool>,
}

impl Wanted {
    /// Whether anything is left to choose.
    pub fn is_open(self) -> bool {
        [self.pairs, self.spelling, self.subwords, self.rare_pairs].contains(&None)
    }

    /// What a model that is cut to a size takes over from the whole one. It has no room for
    /// subwords, and leaves out rare features by itself.
    pub fn settle_for_cutting(&mut self, choices: &mut Vec<Choice>) {
        choices.retain(|choice| {
            match choice.features {
                OptionalFeatures::Pairs => self.pairs = Some(choice.kept),
                OptionalFeatures::Spelling => self.spelling = Some(choice.kept),
                OptionalFeatures::Subwords | OptionalFeatures::RarePairs => return false,
            }
            true
        });
        (self.subwords, self.rare_pairs) = (Some(false), Some(true));
    }
}

impl FitOptions {
    pub(super) fn wanted(&self, counts: &Counts) -> Result<Wanted> {
        let settings = counts.settings();
        let is_text = settings.kind == FeatureKind::Text;
        if self.spelling == Some(true) && !is_text {
            return Err(Error::Options(format!(
                "--spelling is for text, and the input has {}",
                settings.kind
            )));
        }
        if self.spelling == Some(true) && counts.is_numeric() {
            return Err(Error::Options("--spelling does not go with numeric targets".into()));
        }
        let chooses = is_text && self.method == Method::Tuned;
        let is_open = chooses && !counts.is_fixed() && settings == FeatureSettings::default();
        let may_spell = is_open && !counts.is_numeric();
        let is_count_open = chooses && self.min_count.is_none();
        Ok(Wanted {
            pairs: (!is_open).then_some(true),
            spelling: self.spelling.or((!may_spell).then_some(false)),
            subwords: (!may_spell || self.spelling == Some(false)).then_some(false),
            rare_pairs: (!is_count_open).then_some(true),
        })
    }

    pub(crate) fn check(&self) -> Result<()> {
        let refuse = |option: &str| {
            Err(Error::Options(format!("{option} does not go with --method {}", self.method)))
        };
        match self.method {
            Method::FastText => Err(Error::Options(
                "sbfc runs fastText's models, and cannot train one. Leave out --method".into(),
            )),
            Method::Tuned => Ok(()),
            _ if self.spelling == Some(true) => refuse("--spelling"),
            Method::Svm => Ok(()),
            _ if self.multi_label == Some(true) => refuse("--multi-label"),
            method if self.balance && method != Method::Nb => refuse("--balance"),
            _ => Ok(()),
        }
    }
}
