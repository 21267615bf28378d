//! Names such as `lang.eng`, which pick a model's label.

use crate::input::fields::listed;
use crate::model::Tagger;
use crate::{Error, Result};

/// A numeric model's classes are not labels that a user can name.
pub fn class_of(tagger: &Tagger, label: &str) -> Option<usize> {
    let label = label.strip_prefix("__label__").unwrap_or(label);
    let class = tagger.model.labels().iter().position(|known| known.name == label);
    class.filter(|_| !tagger.model.is_numeric())
}

/// What each model has, for a message.
pub fn known_labels(taggers: &[Tagger]) -> String {
    let labels = |tagger: &Tagger| {
        if tagger.model.is_numeric() {
            return format!("{0} predicts a number, as in '{0}>=3'", tagger.name);
        }
        let names: Vec<_> = tagger.model.labels().iter().map(|label| label.name.clone()).collect();
        format!("{} has {}", tagger.name, listed(&names))
    };
    taggers.iter().map(labels).collect::<Vec<_>>().join("; and ")
}

pub fn unknown_label(taggers: &[Tagger], subject: &str) -> Error {
    Error::Options(format!(
        "{subject:?} is not a label of a model. Write NAME.LABEL, where {}",
        known_labels(taggers)
    ))
}

/// The tagger and class that `NAME.LABEL` stands for. With one model, `LABEL` is enough.
pub fn label_named(taggers: &[Tagger], subject: &str) -> Option<(usize, usize)> {
    let named = taggers.iter().enumerate().find_map(|(index, tagger)| {
        Some((index, class_of(tagger, subject.strip_prefix(tagger.name)?.strip_prefix('.')?)?))
    });
    named.or_else(|| if let [only] = taggers { Some((0, class_of(only, subject)?)) } else { None })
}

/// The same, or a message that lists the labels.
pub fn find_label(taggers: &[Tagger], subject: &str) -> Result<(usize, usize)> {
    label_named(taggers, subject).ok_or_else(|| unknown_label(taggers, subject))
}
