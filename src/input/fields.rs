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

/// A field's place among the well-known names for text.
pub fn text_name_rank(field: &str) -> Option<usize> {
    TEXT_NAMES.iter().position(|name| is_named(field, name))
}

pub fn obvious_label(present: &[String]) -> Option<&String> {
    obvious(present, LABEL_NAMES)
}

/// The columns, and the name of any struct among them that reads like that of a label field.
#[cfg(feature = "parquet")]
pub fn with_label_structs(columns: &[String]) -> Vec<String> {
    let parents = columns.iter().filter_map(|column| Some(column.split_once('.')?.0));
    let parents = parents.filter(|parent| is_named(parent, "label") || is_named(parent, "labels"));
    let parents = std::collections::BTreeSet::from_iter(parents);
    columns.iter().cloned().chain(parents.into_iter().map(Into::into)).collect()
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
        let (options, folder) = (&reading.options, &reading.folder);
        let unclear = |role: &str, other_ways: &str| {
            format!(
                "it is not clear which field has the {role}. Name it with --{role}-field; the fields are {}{other_ways}",
                listed(present)
            )
        };
        let mut text = options.text_fields.clone();
        if text.is_empty() {
            text.push(obvious(present, TEXT_NAMES).ok_or_else(|| unclear("text", ""))?.clone());
        }
        let is_in_record = |name: &String| present.iter().any(|field| is_named(field, name));
        let in_path = folder.keys().filter(|key| !is_in_record(key));
        let all: Vec<_> = present.iter().chain(in_path).cloned().collect();
        let mut names = match (reading.labels, &options.label_field) {
            (Labels::Ignored, _) => Vec::new(),
            _ if folder.label.is_some() => Vec::new(),
            (_, Some(name)) if present.contains(name) => vec![name.clone()],
            (_, Some(names)) => names.split(',').map(Into::into).collect(),
            (Labels::Optional, None) => Vec::from_iter(obvious_label(&all).cloned()),
            (Labels::Required, None) => {
                let other_ways = ". Several fields of 0 and 1 can be named, with commas, and folders with --label-folders";
                vec![obvious_label(&all).ok_or_else(|| unclear("label", other_ways))?.clone()]
            }
        };
        let has_labels =
            !names.is_empty() || folder.label.is_some() && reading.labels != Labels::Ignored;
        // A label in the path is given to the records after they have been parsed.
        if matches!(&names[..], [name] if !is_in_record(name) && folder.field(name).is_some()) {
            names.clear();
        }
        if names.iter().any(|name| text.contains(name)) {
            return Err("the same field is given as both the text and the label".into());
        }
        let weight = options.weight_field.clone().filter(|_| has_labels);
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
