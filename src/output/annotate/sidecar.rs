//! Sidecars: a JSON line for each record, with its id and scores and none of its text.

use super::dolma::Attributes;
use super::field::Field;
use super::json::{JsonTag, quoted};
use super::{Annotator, Piece, Scored};
use crate::input::Layout;
use crate::model::Tagger;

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

enum Body {
    Tags(Vec<JsonTag>),
    /// And where the source is.
    Attributes(Vec<Attributes>, Field),
}

pub struct SidecarWriter {
    id: Field,
    /// The opening of a made-up id.
    id_prefix: String,
    is_id_required: bool,
    body: Body,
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
            Sidecar::Ids => Body::Tags(JsonTag::all(taggers)),
            Sidecar::Dolma => {
                Body::Attributes(Attributes::all(taggers, options.experiment)?, usual("source"))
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
        scored @ Scored { batch, before, .. }: Scored,
        records: &[u32],
        piece: &mut Piece,
    ) -> Result<(), String> {
        let (out, cells, listed) = (&mut piece.bytes, &mut Vec::new(), &mut Vec::new());
        for record in records.iter().map(|&record| record as usize) {
            let is_bad = batch.is_bad(record);
            out.extend_from_slice(b"{\"id\":");
            if !self.id.push_json(
                batch,
                record,
                matches!(self.body, Body::Attributes(..)),
                cells,
                out,
            ) {
                if self.is_id_required && !is_bad {
                    return Err("a record lacks the field that --id-field names".into());
                }
                out.extend_from_slice(self.id_prefix.as_bytes());
                piece.holes.push((out.len(), before + record as u64));
                out.push(b'"');
            }
            match &self.body {
                Body::Tags(tags) => {
                    for tag in tags {
                        out.extend_from_slice(tag.key.as_bytes());
                        if is_bad {
                            out.extend_from_slice(b"null")
                        } else {
                            tag.push_value(scored, record, out)
                        }
                    }
                }
                Body::Attributes(all, source) => {
                    out.extend_from_slice(b",\"attributes\":{");
                    for attributes in all.iter().filter(|_| !is_bad) {
                        attributes.push(scored, record, listed, out);
                    }
                    out.pop_if(|last| *last == b',');
                    out.extend_from_slice(b"},\"source\":");
                    if !source.push_json(batch, record, true, cells, out) {
                        out.extend_from_slice(b"\"\"");
                    }
                }
            }
            out.extend_from_slice(b"}\n");
        }
        Ok(())
    }
}
