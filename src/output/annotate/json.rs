//! JSONL: each model adds one member to a record, whose other bytes stay as they are.

use memchr::memmem::Finder;

use super::{Annotator, Judged, Piece, already_has, push_line};
use crate::input::json::scan::{members, unescaped};
use crate::model::{Judge, Verdict};
use crate::output::number::push_score;

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Writes one model's verdicts as JSON.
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
    pub fn new(judge: &Judge) -> Self {
        let opening =
            |label: &crate::Label| format!("{{\"label\":{},\"score\":", quoted(&label.name));
        let score_key = |(place, label)| {
            format!("{}{}:", if place == 0 { ",\"scores\":{" } else { "," }, quoted(label))
        };
        Self {
            name: judge.name.into(),
            key: format!(",{}:", quoted(judge.name)),
            openings: judge.model.labels().iter().map(opening).collect(),
            score_keys: judge.shown_labels().enumerate().map(score_key).collect(),
        }
    }

    #[inline]
    pub fn push_value(&self, verdict: Verdict, out: &mut Vec<u8>) {
        out.extend_from_slice(self.openings[verdict.best].as_bytes());
        push_score(out, verdict.score);
        for (key, &score) in self.score_keys.iter().zip(verdict.tracked) {
            out.extend_from_slice(key.as_bytes());
            push_score(out, score);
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
    pub fn new(judges: &[Judge], replace: bool) -> Self {
        let is_plain = judges.iter().all(|judge| {
            judge.name.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\/".contains(&byte))
        });
        let names = judges.iter().map(|judge| format!("\"{}\"", judge.name));
        let signs = names
            .chain([if is_plain { "\\u00" } else { "\\" }.into()])
            .map(|sign| Finder::new(&sign).into_owned());
        Self { tags: judges.iter().map(JsonTag::new).collect(), replace, signs: signs.collect() }
    }
}

impl Annotator for JsonCopy {
    fn add(
        &self,
        Judged { batch, verdicts, .. }: Judged,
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
                self.tags[tag].push_value(verdicts[tag].of(record), out);
                copied = start + value.len();
            }
            let brace = text.trim_ascii_end().len() - 1;
            out.extend_from_slice(&text[copied..brace]);
            for (index, (tag, verdicts)) in self.tags.iter().zip(verdicts).enumerate() {
                if existing.iter().all(|&(replaced, _)| replaced != index) {
                    out.extend_from_slice(tag.key.as_bytes());
                    tag.push_value(verdicts.of(record), out);
                }
            }
            push_line(out, &text[brace..]);
        }
        Ok(())
    }
}
