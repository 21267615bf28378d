//! JSONL: each model adds one member to a record, whose other bytes stay as they are.

use memchr::memmem::Finder;

use super::{Annotator, Piece, Scored, already_has, push_line};
use crate::input::json::scan::{members, unescaped};
use crate::model::{Prediction, Tagger};
use crate::output::number::push_score;

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

#[inline]
fn push_or_null(out: &mut Vec<u8>, score: Option<f64>) {
    match score {
        Some(score) => push_score(out, score),
        None => out.extend_from_slice(b"null"),
    }
}

/// Writes one model's results as JSON.
pub struct JsonTag {
    name: String,
    /// `,"NAME":`
    pub key: String,
    /// By class: the value up to its score.
    openings: Vec<String>,
    /// What stands before each of the shown scores.
    score_keys: Vec<String>,
}

impl JsonTag {
    pub fn new(tagger: &Tagger) -> Self {
        let opening =
            |label: &crate::Label| format!("{{\"label\":{},\"score\":", quoted(&label.name));
        let score_key = |(place, label)| {
            format!("{}{}:", if place == 0 { ",\"scores\":{" } else { "," }, quoted(label))
        };
        Self {
            name: tagger.name.into(),
            key: format!(",{}:", quoted(tagger.name)),
            openings: tagger.model.labels().iter().map(opening).collect(),
            score_keys: tagger.shown_labels().enumerate().map(score_key).collect(),
        }
    }

    #[inline]
    pub fn push_value(&self, prediction: Prediction, out: &mut Vec<u8>) {
        const NO_LABEL: &str = "{\"label\":null,\"score\":";
        let opening = prediction.class().map_or(NO_LABEL, |class| &self.openings[class]);
        out.extend_from_slice(opening.as_bytes());
        push_or_null(out, prediction.score());
        for (key, score) in self.score_keys.iter().zip(prediction.all_tracked()) {
            out.extend_from_slice(key.as_bytes());
            push_or_null(out, score);
        }
        out.extend_from_slice(if self.score_keys.is_empty() { b"}" } else { b"}}" });
    }
}

/// A good record as text, without any byte-order mark.
pub fn record_text(raw: &[u8]) -> &str {
    simdutf8::basic::from_utf8(raw).unwrap_or_default().trim_start_matches('\u{FEFF}')
}

pub struct JsonCopy {
    tags: Vec<JsonTag>,
    replace: bool,
    /// A record with none of these has no member with a model's name, however that is escaped.
    signs: Vec<Finder<'static>>,
}

impl JsonCopy {
    pub fn new(taggers: &[Tagger], replace: bool) -> Self {
        let is_plain = taggers.iter().all(|tagger| {
            tagger.name.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\/".contains(&byte))
        });
        let names = taggers.iter().map(|tagger| format!("\"{}\"", tagger.name));
        let signs = names
            .chain([if is_plain { "\\u00" } else { "\\" }.into()])
            .map(|sign| Finder::new(&sign).into_owned());
        Self { tags: taggers.iter().map(JsonTag::new).collect(), replace, signs: signs.collect() }
    }
}

impl Annotator for JsonCopy {
    fn add(
        &self,
        Scored { batch, results, .. }: Scored,
        records: &[u32],
        piece: &mut Piece,
    ) -> Result<(), String> {
        let (out, mut existing) = (&mut piece.bytes, Vec::new());
        for record in records.iter().map(|&record| record as usize) {
            if batch.is_bad(record) {
                push_line(out, batch.raw(record));
                continue;
            }
            let raw = batch.raw(record);
            existing.clear();
            if self.signs.iter().any(|sign| sign.find(raw).is_some()) {
                let _ = members(record_text(raw), |key, value| {
                    let key = unescaped(key);
                    existing.extend(
                        self.tags.iter().position(|tag| tag.name == key).map(|tag| (tag, value)),
                    );
                });
            }
            let mut text = raw;
            while let Some(unmarked) = text.strip_prefix("\u{FEFF}".as_bytes()) {
                text = unmarked;
            }
            let mut copied = 0;
            for &(tag, value) in &existing {
                if !self.replace {
                    return Err(already_has(&self.tags[tag].name));
                }
                let start = value.as_ptr().addr() - text.as_ptr().addr();
                out.extend_from_slice(&text[copied..start]);
                self.tags[tag].push_value(results[tag].of(record), out);
                copied = start + value.len();
            }
            let brace = text.trim_ascii_end().len() - 1;
            out.extend_from_slice(&text[copied..brace]);
            for (index, (tag, results)) in self.tags.iter().zip(results).enumerate() {
                if existing.iter().all(|&(replaced, _)| replaced != index) {
                    out.extend_from_slice(tag.key.as_bytes());
                    tag.push_value(results.of(record), out);
                }
            }
            push_line(out, &text[brace..]);
        }
        Ok(())
    }
}
