//! What a stream's labels mean, where one record cannot tell: `[0, 1]` may be two labels, or a
//! one-hot vector for the second. The rules are the same for every format.

use super::values::{flag, plain_label};
use crate::Fault;
use crate::error::excerpt;
use crate::input::options::{Labels, Reading};
use crate::input::text::LABEL_PREFIX;
use crate::record::{Batch, LONGEST_LABEL, NO_LABEL, RecordLabels};

/// How a stream writes its labels.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// A record has a label as it stands.
    Single,
    /// A record has a list of labels.
    Lists,
    /// A record has a list of so many zeros and ones. Each label is named by its position, from 0.
    OneHot(usize),
}

/// Whether a list says something of each label in turn. A set would not repeat a value, and labels
/// are not fractions.
fn is_vector<'a>(items: impl ExactSizeIterator<Item = &'a str>) -> bool {
    let (len, mut has_fraction, mut seen) = (items.len(), false, [false; 3]);
    for item in items {
        let number = item.parse().ok().or_else(|| flag(item).map(f64::from));
        let Some(number) = number.filter(|number| (-1.0..=1.0).contains(number)) else {
            return false;
        };
        has_fraction |= number.fract() != 0.0;
        seen[(number + 1.0) as usize] = true;
    }
    len > 1 && (has_fraction || seen.iter().filter(|&&seen| seen).count() < len)
}

impl Style {
    /// The style that a record points to, and whether it leaves no doubt.
    pub fn of(batch: &Batch, record: usize) -> Option<(Self, bool)> {
        let labels = batch.labels(record);
        let first = labels.clone().next()?;
        Some(match labels.len() {
            _ if !batch.has_label_list(record) => (Self::Single, bare_item(first).is_none()),
            len if is_vector(labels.clone()) => (Self::OneHot(len), true),
            2 if labels.clone().all(|label| flag(label).is_some()) => (Self::OneHot(2), false),
            _ => (Self::Lists, true),
        })
    }
}

/// The word in `[news]`, which is a list of one label where other records have lists.
fn bare_item(label: &str) -> Option<&str> {
    label.strip_prefix(['[', '{'])?.strip_suffix([']', '}'])
}

/// How one stream's records get their final labels.
pub struct LabelRules {
    style: Style,
    /// The label of every record, from a folder's name.
    folder: Option<String>,
    /// Whether a record with no label is a negative example.
    has_negatives: bool,
    is_required: bool,
}

impl LabelRules {
    /// `style` is `None` if the first records have no labels.
    pub fn new(style: Option<Style>, reading: &Reading) -> Self {
        let (folders, options) = (&reading.folder, &reading.options);
        let field = folders.label_field(options).filter(|_| style.is_none());
        Self {
            style: style.unwrap_or(Style::Single),
            folder: folders.label.as_deref().or(field).map(|name| plain_label(name).into_owned()),
            has_negatives: options.negatives && !options.has_targets,
            is_required: reading.labels == Labels::Required,
        }
    }

    /// Settles the labels of a batch. `hint` says how a record would give one.
    pub fn apply(&self, batch: &mut Batch, hint: &str) {
        batch.relabel(|batch, record, out| {
            match self.folder.as_deref() {
                Some(label) if !label.is_empty() && !batch.is_blank(record) => out.push(label),
                Some(_) => {}
                None if batch.has_label_list(record) => self.add_list(batch.labels(record), out)?,
                None => {
                    for label in batch.labels(record) {
                        add(
                            bare_item(label)
                                .filter(|_| self.style == Style::Lists)
                                .unwrap_or(label),
                            out,
                        )?;
                    }
                }
            }
            match () {
                () if out.has_open_label() || batch.is_blank(record) => {}
                () if self.has_negatives => out.push(NO_LABEL),
                () if self.is_required => return Err(Fault::NoLabel(hint.into())),
                () => {}
            }
            Ok(())
        });
    }

    fn add_list<'a>(
        &self,
        items: impl ExactSizeIterator<Item = &'a str> + Clone,
        out: &mut RecordLabels,
    ) -> Result<(), Fault> {
        let malformed = |problem: String| Err(Fault::Malformed(problem));
        match (self.style, items.len()) {
            (_, 0) => {}
            (Style::OneHot(len), found) if found != len => {
                return malformed(format!(
                    "the list of labels has {found} items, and the first ones were one-hot lists of {len}"
                ));
            }
            (Style::OneHot(_), _) => {
                for (position, item) in items.enumerate() {
                    match flag(item) {
                        Some(true) => out.push(&position.to_string()),
                        Some(false) => {}
                        None => {
                            return malformed(format!(
                                "a one-hot list of labels holds {}, where 0 or 1 is needed",
                                excerpt(item)
                            ));
                        }
                    }
                }
            }
            (_, 3..) if is_vector(items.clone()) => {
                return malformed(
                    "the labels are a one-hot list, and the first ones were not".into(),
                );
            }
            _ => items.into_iter().try_for_each(|label| add(label, out))?,
        }
        if !out.has_open_label() {
            out.push(NO_LABEL);
        }
        Ok(())
    }
}

fn add(label: &str, out: &mut RecordLabels) -> Result<(), Fault> {
    let problem = if label.len() > LONGEST_LABEL {
        format!("is longer than {LONGEST_LABEL} bytes, as if it were the text")
    } else if label.len() > LABEL_PREFIX.len()
        && label.trim_start_matches(LABEL_PREFIX).contains(LABEL_PREFIX)
    {
        "runs into the next one. Put a space between labels".into()
    } else {
        out.push(label);
        return Ok(());
    };
    Err(Fault::Malformed(format!("the label {} {problem}", excerpt(label))))
}
