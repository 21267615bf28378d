//! Finds the text and label fields of structured records, and turns values into labels.

use super::labels::LabelFields;
use super::options::{Labels, Reading};

/// The first name wins outright. Of the others, exactly one must be present.
const TEXT_NAMES: &[&str] = &[
    "text",
    "content",
    "contents",
    "raw_content",
    "body",
    "sentence",
    "document",
    "doc",
    "review",
    "message",
    "tweet",
    "comment",
    "comment_text",
    "question",
    "query",
    "utterance",
];
const LABEL_NAMES: &[&str] = &[
    "label",
    "labels",
    "class",
    "classes",
    "category",
    "categories",
    "target",
    "tag",
    "tags",
    "topic",
    "intent",
    "sentiment",
];

/// The fields that a job reads, by the names that the input has for them.
#[derive(Clone, Debug)]
pub struct Fields {
    pub text: Vec<String>,
    pub labels: LabelFields,
    pub weight: Option<String>,
}

fn is_named(field: &str, name: &str) -> bool {
    field.trim().eq_ignore_ascii_case(name)
}

/// Whether a table's cell reads like the name of a text or label column.
pub fn is_obvious(field: &str) -> bool {
    TEXT_NAMES.iter().chain(LABEL_NAMES).any(|name| is_named(field, name))
}

fn obvious<'a>(present: &'a [String], names: &[&str]) -> Option<&'a String> {
    let mut others = present.iter().filter(|field| names.iter().any(|name| is_named(field, name)));
    let first_choice = present.iter().find(|field| is_named(field, names[0]));
    first_choice.or_else(|| others.next().filter(|_| others.next().is_none()))
}

/// The fields, quoted and cut short, for a message.
pub fn listed(present: &[String]) -> String {
    let shown = |field: &String| format!("{:?}", field.chars().take(40).collect::<String>());
    let more = if present.len() > 30 { ", …" } else { "" };
    present.iter().take(30).map(shown).collect::<Vec<_>>().join(", ") + more
}

impl Fields {
    /// The fields that the options name, or else the obvious ones among `present`.
    pub fn choose(reading: &Reading, present: &[String]) -> Result<Self, String> {
        let unclear = |role: &str| {
            format!(
                "it is not clear which field has the {role}. Name it with --{role}-field; the fields are {}",
                listed(present)
            )
        };
        let mut text = reading.options.text_fields.clone();
        if text.is_empty() {
            text.push(obvious(present, TEXT_NAMES).ok_or_else(|| unclear("text"))?.clone());
        }
        let options = &reading.options;
        let names = match (reading.labels, &options.label_field) {
            (Labels::Ignored, _) => Vec::new(),
            (_, Some(name)) if present.contains(name) => vec![name.clone()],
            (_, Some(names)) => names.split(',').map(Into::into).collect(),
            (Labels::Optional, None) => Vec::from_iter(obvious(present, LABEL_NAMES).cloned()),
            (Labels::Required, None) => {
                vec![obvious(present, LABEL_NAMES).ok_or_else(|| unclear("label"))?.clone()]
            }
        };
        if names.iter().any(|name| text.contains(name)) {
            return Err("the same field is given as both the text and the label".into());
        }
        let weight = options.weight_field.clone().filter(|_| !names.is_empty());
        let labels = LabelFields { names, separator: options.label_separator.clone() };
        Ok(Self { text, labels, weight })
    }

    pub fn label_hint(&self) -> String {
        self.labels.hint()
    }
}

/// The position of a column that is given by name, in any letter case, or by number from 1.
pub fn column(present: &[String], wanted: &str) -> Result<usize, String> {
    let numbered = wanted.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
    let exact = || present.iter().position(|field| field == wanted);
    let loose = || {
        present.iter().position(|field| field.trim().to_lowercase() == wanted.trim().to_lowercase())
    };
    numbered.filter(|&at| at < present.len()).or_else(exact).or_else(loose).ok_or_else(|| {
        format!(
            "there is no column {wanted:?}. The columns, which count from 1, are {}",
            listed(present)
        )
    })
}
