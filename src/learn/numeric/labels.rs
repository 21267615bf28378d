//! Checks that labels are not taken for targets, nor targets for labels.

use crate::model::Label;
use crate::{Counts, Error, FitOptions, Method, Result};

/// Up to this many, labels with fractions may well be classes, as half stars are.
const MOST_CLASSES: usize = 20;

/// Whether all the labels are numbers, and some have fractions.
pub fn are_measurements(labels: &[Label]) -> bool {
    let numbers: Option<Vec<f64>> = labels.iter().map(Label::number).collect();
    numbers.is_some_and(|numbers| numbers.iter().any(|number| number.fract() != 0.0))
}

/// Refuses options that are about labels.
pub fn check_options(options: &FitOptions) -> Result<()> {
    let option = match *options {
        FitOptions { balance: true, .. } => "--balance".into(),
        FitOptions { multi_label: Some(true), .. } => "--multi-label".into(),
        FitOptions { method: Method::Tuned | Method::Baseline, .. } => return Ok(()),
        FitOptions { method, .. } => format!("--method {method}"),
    };
    Err(Error::Options(format!("{option} is for labels, and does not go with numeric targets")))
}

/// Refuses to make a class of each of many real numbers, unless the options say that they are classes.
pub fn check_labels(counts: &Counts, options: &FitOptions) -> Result<()> {
    let labels = counts.labels();
    let are_classes = options.multi_label.is_some() || counts.has_several_labels();
    if are_classes || labels.len() <= MOST_CLASSES || !are_measurements(labels) {
        return Ok(());
    }
    let (count, [first, second]) = (labels.len(), [0, 1].map(|at| &labels[at].name));
    Err(Error::Data(format!(
        "the labels are {count} different numbers, such as {first} and {second}. To predict a number, name their field with --target-field. If each is a class of its own, add --multi-label=no"
    )))
}
