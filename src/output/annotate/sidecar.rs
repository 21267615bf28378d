//! Sidecars: a JSON line for each record, with its id and scores and none of its text.

use std::collections::BTreeSet;

use serde::de::IgnoredAny;

use super::json::{JsonTag, quoted, record_text};
use super::{Annotator, Piece, Scored};
use crate::input::json::scan::{find, inside, unescaped};
use crate::input::table::rows::{Cell, Dialect};
use crate::input::{Layout, fields};
use crate::model::Tagger;
use crate::output::number::push_score;
use crate::record::Batch;

/// What a sidecar's lines hold.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    serde::Serialize,
    strum::Display,
    strum::EnumMessage,
    strum::EnumString,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[serde(rename_all = "lowercase")]
pub enum Sidecar {
    /// The id, and each model's label and scores
    #[strum(to_string = "ids", serialize = "id", serialize = "scores", serialize = "plain")]
    Ids,
    /// dolma's attribute layout
    Dolma,
}

#[derive(Clone, Copy)]
pub struct SidecarOptions<'a> {
    pub kind: Sidecar,
    pub id_field: Option<&'a str>,
    pub experiment: Option<&'a str>,
    /// Starts the ids of records that have none.
    pub shard_name: &'a str,
}

/// Where a stream's records keep a field.
enum Field {
    Absent,
    Json(String),
    Cell(Dialect, usize),
    #[cfg(feature = "parquet")]
    Column(usize),
}

impl Field {
    fn find(layout: &Layout, name: &str) -> Result<Self, String> {
        match layout {
            Layout::Json => Ok(Self::Json(name.into())),
            Layout::Table(table) => {
                let unnamed = vec![String::new(); table.head.dialect.columns];
                let names = if table.head.names.is_empty() { &unnamed } else { &table.head.names };
                Ok(Self::Cell(table.head.dialect, fields::column(names, name)?))
            }
            #[cfg(feature = "parquet")]
            Layout::Columnar(file) => file.select(name).map(Self::Column),
            Layout::Lines | Layout::Packed => Err("lines have no field to take an id from".into()),
        }
    }

    /// Appends a record's value as JSON, if it has one. A number stays one unless `as_string`.
    fn push(
        &self,
        batch: &Batch,
        record: usize,
        as_string: bool,
        cells: &mut Vec<Cell>,
        out: &mut Vec<u8>,
    ) -> bool {
        let before = out.len();
        let mut push_text = |text: &str| {
            serde_json::to_writer(&mut *out, text).expect("writing to memory cannot fail")
        };
        match self {
            Self::Absent => {}
            Self::Json(path) => {
                match find(record_text(batch.raw(record)), path) {
                    None | Some("null" | "NaN") => {}
                    Some(value) if as_string && inside(value).is_none() => push_text(value),
                    // Records may break JSON's rules in ways that a sidecar's readers refuse.
                    Some(value) if serde_json::from_str::<IgnoredAny>(value).is_err() => {
                        push_text(&inside(value).map_or(value.into(), unescaped))
                    }
                    Some(value) => out.extend_from_slice(value.as_bytes()),
                }
            }
            Self::Cell(dialect, column) => {
                if let Ok(row) = simdutf8::basic::from_utf8(batch.raw(record)) {
                    dialect.row(row.as_bytes(), true, cells);
                    cells.get(*column).inspect(|cell| push_text(&cell.text(row)));
                }
            }
            #[cfg(feature = "parquet")]
            Self::Column(column) => {
                let cells = crate::input::columnar::Rows::of(batch).map(|it| it.cells(*column));
                match cells.and_then(|cells| Some((cells, cells.text(record).ok()??))) {
                    Some((cells, number))
                        if !as_string && cells.kind().is_integer() && !cells.is_list(record) =>
                    {
                        out.extend(number.bytes())
                    }
                    value => drop(value.inspect(|(_, text)| push_text(text))),
                }
            }
        }
        out.len() > before
    }
}

/// A part of an attribute's name as dolma would write it. It refuses one that starts with a digit.
fn dolma_name(name: &str, before_digit: &str) -> String {
    let safe: String =
        name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    format!(
        "{}{safe}",
        if safe.starts_with(|c: char| c.is_ascii_digit()) { before_digit } else { "" }
    )
}

enum Body {
    Tags(Vec<JsonTag>),
    /// By tagger and shown label: the attribute up to its list of spans. And where the source is.
    Attributes(Vec<Vec<String>>, Field),
}

pub struct SidecarWriter {
    id: Field,
    /// The opening of a made-up id.
    id_prefix: String,
    is_id_required: bool,
    body: Body,
}

fn attributes(taggers: &[Tagger], experiment: Option<&str>) -> Result<Vec<Vec<String>>, String> {
    let mut seen = BTreeSet::new();
    let mut attribute = |tagger: &Tagger, label: &str| {
        let (experiment, tagger) = (
            dolma_name(experiment.unwrap_or(tagger.name), "run_"),
            dolma_name(tagger.name, "model_"),
        );
        let name = format!("{experiment}__{tagger}__{}", dolma_name(label, "label_"));
        if !seen.insert(name.clone()) {
            return Err(format!(
                "two labels would both be the dolma attribute {name}. Choose labels with --score, or rename them"
            ));
        }
        Ok(format!("{}\"{name}\":[", if seen.len() == 1 { "" } else { "," }))
    };
    taggers
        .iter()
        .map(|tagger| tagger.shown_labels().map(|label| attribute(tagger, label)).collect())
        .collect()
}

impl SidecarWriter {
    pub fn new(
        layout: &Layout,
        taggers: &[Tagger],
        options: SidecarOptions,
    ) -> Result<Self, String> {
        let usual = |name| Field::find(layout, name).unwrap_or(Field::Absent);
        let id =
            options.id_field.map_or_else(|| Ok(usual("id")), |name| Field::find(layout, name))?;
        let body = match options.kind {
            Sidecar::Ids if taggers.iter().any(|tagger| tagger.name == "id") => {
                return Err("a model cannot be named \"id\" in a sidecar".into());
            }
            Sidecar::Ids => Body::Tags(taggers.iter().map(JsonTag::new).collect()),
            Sidecar::Dolma => {
                Body::Attributes(attributes(taggers, options.experiment)?, usual("source"))
            }
        };
        let mut id_prefix = quoted(&format!("{}/", options.shard_name));
        id_prefix.pop();
        Ok(Self { id, id_prefix, is_id_required: options.id_field.is_some(), body })
    }
}

impl Annotator for SidecarWriter {
    fn add(
        &self,
        Scored { batch, results, before }: Scored,
        records: &[u32],
        piece: &mut Piece,
    ) -> Result<(), String> {
        let (out, cells) = (&mut piece.bytes, &mut Vec::new());
        for record in records.iter().map(|&record| record as usize) {
            let is_bad = batch.is_bad(record);
            out.extend_from_slice(b"{\"id\":");
            if !self.id.push(batch, record, matches!(self.body, Body::Attributes(..)), cells, out) {
                if self.is_id_required && !is_bad {
                    return Err("a record lacks the field that --id-field names".into());
                }
                out.extend_from_slice(self.id_prefix.as_bytes());
                piece.holes.push((out.len(), before + record as u64));
                out.push(b'"');
            }
            match &self.body {
                Body::Tags(tags) => {
                    for (tag, results) in tags.iter().zip(results) {
                        out.extend_from_slice(tag.key.as_bytes());
                        if is_bad {
                            out.extend_from_slice(b"null")
                        } else {
                            tag.push_value(results.of(record), out)
                        }
                    }
                }
                Body::Attributes(openings, source) => {
                    // dolma counts offsets in code points.
                    let span = format!("[0,{},", code_points(batch.text_of(record)));
                    out.extend_from_slice(b",\"attributes\":{");
                    for (openings, results) in openings.iter().zip(results).filter(|_| !is_bad) {
                        let prediction = results.of(record);
                        for (opening, score) in openings.iter().zip(prediction.all_tracked()) {
                            out.extend_from_slice(opening.as_bytes());
                            if let Some(score) = score {
                                out.extend_from_slice(span.as_bytes());
                                push_score(out, (score * 1e5).round() / 1e5);
                                out.push(b']');
                            }
                            out.push(b']');
                        }
                    }
                    out.extend_from_slice(b"},\"source\":");
                    if !source.push(batch, record, true, cells, out) {
                        out.extend_from_slice(b"\"\"");
                    }
                }
            }
            out.extend_from_slice(b"}\n");
        }
        Ok(())
    }
}

fn code_points(text: &[u8]) -> usize {
    simdutf8::basic::from_utf8(text).map_or(0, |text| text.chars().count())
}
