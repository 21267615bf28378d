//! What can be asked of a method.

use crate::model::Method;
use crate::{Error, Result};

/// How to fit a model.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FitOptions {
    /// The rule.
    pub method: Method,
    /// Features of fewer records than this are left out. By default none is.
    pub min_count: Option<u64>,
    /// The most bytes that the model may take. Its least useful features are left out to fit.
    pub max_size: Option<u64>,
    /// Whether each label gets a probability of its own. By default it does, under `tuned` and
    /// `svm`, if any record has several labels.
    pub multi_label: Option<bool>,
    /// Whether to treat all labels as equally likely, however many records each has.
    pub balance: bool,
}

impl FitOptions {
    pub(crate) fn check(&self) -> Result<()> {
        let refuse = |option: &str| {
            Err(Error::Options(format!("{option} does not go with --method {}", self.method)))
        };
        match self.method {
            Method::Tuned | Method::Svm => Ok(()),
            Method::FastText => Err(Error::Options(
                "sbfc runs fastText's models, and cannot train one. Leave out --method".into(),
            )),
            _ if self.multi_label == Some(true) => refuse("--multi-label"),
            method if self.balance && method != Method::Nb => refuse("--balance"),
            _ => Ok(()),
        }
    }
}
