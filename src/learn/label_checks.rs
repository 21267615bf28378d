//! Refuses training data that cannot be what the user meant, and names the likely cause.

use std::collections::BTreeSet;

use super::FitOptions;
use super::counts::Counts;
use crate::error::excerpt;
use crate::model::Label;
use crate::{Error, Method, Result};

/// With fewer labels than this, one record for each may be a small trial.
const MANY_LABELS: usize = 100;
/// What joins a label to the text, or to another label, where white space or a separator should.
const JOINTS: [char; 5] = [',', ';', '|', '\u{A0}', '\u{3000}'];

/// Whether most labels are one of a few starts, a joint, and something more.
fn are_glued(labels: &[Label]) -> bool {
    let starts: Vec<_> =
        labels.iter().filter_map(|it| Some(it.name.split_once(JOINTS)?.0)).collect();
    10 * starts.len() >= 9 * labels.len() && 10 * BTreeSet::from_iter(starts).len() <= labels.len()
}

/// Why there could be nearly as many labels as records, if there are.
fn too_many(labels: &[Label]) -> Option<&'static str> {
    let uses: u64 = labels.iter().fold(0, |sum, label| sum.saturating_add(label.records));
    let singles = labels.iter().filter(|label| label.records == 1).count();
    let is_phrase = |label: &&Label| label.name.split_whitespace().count() > 3;
    if labels.len() < MANY_LABELS {
        None
    } else if 3 * singles >= labels.len() && are_glued(labels) {
        Some(
            "A label seems to run on into the text or into other labels. After __label__x put a space, \
             and for several labels in a field give --label-separator",
        )
    } else if (labels.len() as u64) < uses / 4 * 3 {
        None
    } else if 2 * labels.iter().filter(is_phrase).count() > labels.len() {
        Some("The labels seem to be texts. Check --label-field and --text-field")
    } else {
        Some(
            "The labels seem to be ids or measurements. Name the field of classes with --label-field, \
             or that of a number to predict with --target-field",
        )
    }
}

/// Checks counts that a classifier is about to be fitted on.
pub fn check(counts: &Counts, options: &FitOptions) -> Result<()> {
    let (labels, records) = (counts.labels(), counts.records());
    // One record for each label can be meant, as in a search for the nearest.
    let are_classes = options.method == Method::Knn || options.multi_label == Some(false);
    let problem = match labels {
        [] => return Ok(()),
        [only] if only.name.is_empty() => {
            format!("none of the {records} records has a label. Check --label-field")
        }
        [only] => format!(
            "every record has the label {}, and one class is not enough to learn from. Add records of \
             another, such as random text",
            excerpt(&only.name)
        ),
        _ if counts.features() == 0 && options.method != Method::Baseline => {
            "every record's text is empty, so there is nothing to learn from. Check --text-field"
                .into()
        }
        [.., last] => match too_many(labels).filter(|_| !are_classes) {
            Some(cause) => format!(
                "{records} records have {} different labels, such as {}. {cause}. If each is a class of its own, \
                 add --multi-label=no",
                labels.len(),
                excerpt(&last.name)
            ),
            None => return Ok(()),
        },
    };
    Err(Error::Data(problem))
}
