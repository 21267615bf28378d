//! JSONL: each model adds one member to a record, whose other bytes stay as they are.

use memchr::memmem::Finder;

use super::{Annotator, NOT_ONE_STRING, Piece, Scored, already_has, push_line};
use crate::input::json::scan::{find, inside, members, unescape, unescaped};
use crate::model::{Prediction, Tagger};
use crate::output::number::{push_score, push_whole};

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
    /// Its place among the taggers.
    tagger: usize,
    /// By class: the members up to the score. The last is for no label.
    openings: Vec<String>,
    /// What stands before each of the shown scores.
    score_keys: Vec<String>,
    has_top: bool,
    has_spans: bool,
}

impl JsonTag {
    pub fn all(taggers: &[Tagger]) -> Vec<Self> {
        taggers.iter().enumerate().map(|(index, tagger)| Self::new(index, tagger)).collect()
    }

    fn new(index: usize, tagger: &Tagger) -> Self {
        let labels = tagger.model.labels().iter().map(|label| quoted(&label.name));
        let opening = |label: String| match tagger.model.is_numeric() {
            true => "\"value\":".into(),
            false => format!("\"label\":{label},\"score\":"),
        };
        let score_key = |(place, label)| {
            format!("{}{}:", if place == 0 { ",\"scores\":{" } else { "," }, quoted(label))
        };
        Self {
            name: tagger.name.into(),
            key: format!(",{}:", quoted(tagger.name)),
            tagger: index,
            openings: labels.chain(["null".into()]).map(opening).collect(),
            score_keys: tagger.shown_labels().enumerate().map(score_key).collect(),
            has_top: tagger.top().is_some(),
            has_spans: tagger.has_spans,
        }
    }

    /// Appends the members that a record's object and a span's have in common.
    #[inline]
    fn push_members(&self, prediction: Prediction, out: &mut Vec<u8>) {
        let opening = &self.openings[prediction.class().unwrap_or(self.openings.len() - 1)];
        out.extend_from_slice(opening.as_bytes());
        push_or_null(out, prediction.score());
        if !self.score_keys.is_empty() {
            for (key, score) in self.score_keys.iter().zip(prediction.all_tracked()) {
                out.extend_from_slice(key.as_bytes());
                push_or_null(out, score);
            }
            out.push(b'}');
        }
        if self.has_top {
            out.extend_from_slice(b",\"top\":");
            push_list(out, prediction.ranked(), |out, &(class, score)| {
                out.push(b'{');
                out.extend_from_slice(self.openings[class].as_bytes());
                push_score(out, score);
                out.push(b'}');
            });
        }
    }

    pub fn push_spans(&self, scored: Scored, record: usize, out: &mut Vec<u8>) {
        push_list(out, scored.spans(self.tagger, record), |out, (span, prediction)| {
            out.extend_from_slice(b"{\"start\":");
            push_whole(out, span.start);
            out.extend_from_slice(b",\"end\":");
            push_whole(out, span.end);
            out.push(b',');
            self.push_members(prediction, out);
            out.push(b'}');
        });
    }

    #[inline]
    pub fn push_value(&self, scored: Scored, record: usize, out: &mut Vec<u8>) {
        out.push(b'{');
        self.push_members(scored.results[self.tagger].of(record), out);
        if self.has_spans {
            out.extend_from_slice(b",\"spans\":");
            self.push_spans(scored, record, out);
        }
        out.push(b'}');
    }
}

#[inline]
pub fn push_list<T>(
    out: &mut Vec<u8>,
    items: impl IntoIterator<Item = T>,
    mut push_item: impl FnMut(&mut Vec<u8>, T),
) {
    out.push(b'[');
    for item in items {
        push_item(out, item);
        out.push(b',');
    }
    out.pop_if(|last| *last == b',');
    out.push(b']');
}

/// Appends the inside of a JSON string, less some runs of its decoded bytes. What is left keeps
/// its escapes as they were written.
fn push_remaining(escaped: &str, removed: &[(usize, usize)], out: &mut Vec<u8>) {
    let raw = escaped.as_bytes();
    let mut edges = removed.iter().flat_map(|run| [run.0, run.1]).peekable();
    let (mut at, mut decoded, mut kept_from) = (0, 0, Some(0));
    unescape(escaped, |piece| {
        let raw_len = match raw[at..] {
            // Only a surrogate pair decodes to four bytes.
            [b'\\', b'u', ..] if piece.len() == 4 => 12,
            [b'\\', b'u', ..] => 6,
            [b'\\', ..] => 2,
            _ => piece.len(),
        };
        // An edge is never within a character, so it is at the start of an escape if it is in one.
        while let Some(edge) = edges.next_if(|&edge| edge < decoded + piece.len()) {
            let edge = at + edge - decoded;
            match kept_from.take() {
                Some(from) => out.extend_from_slice(&raw[from..edge]),
                None => kept_from = Some(edge),
            }
        }
        (at, decoded) = (at + raw_len, decoded + piece.len());
    });
    kept_from.inspect(|&from| out.extend_from_slice(&raw[from..]));
}

/// A good record as text, without any byte-order mark.
pub fn record_text(raw: &[u8]) -> &str {
    simdutf8::basic::from_utf8(raw).unwrap_or_default().trim_start_matches('\u{FEFF}')
}

pub struct JsonCopy {
    tags: Vec<JsonTag>,
    replace: bool,
    /// The path of the text, if it is in one field.
    text_field: Option<String>,
    /// A record with none of these has no member with a model's name, however that is escaped.
    signs: Vec<Finder<'static>>,
}

impl JsonCopy {
    pub fn new(text_fields: &[String], taggers: &[Tagger], replace: bool) -> Self {
        let is_plain = taggers.iter().all(|tagger| {
            tagger.name.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\/".contains(&byte))
        });
        let names = taggers.iter().map(|tagger| format!("\"{}\"", tagger.name));
        let signs = names
            .chain([if is_plain { "\\u00" } else { "\\" }.into()])
            .map(|sign| Finder::new(&sign).into_owned());
        let text_field = if let [only] = text_fields { Some(only.clone()) } else { None };
        Self { tags: JsonTag::all(taggers), replace, text_field, signs: signs.collect() }
    }

    /// Lists the values of a record that are not copied as they stand, in order: each with the
    /// tag that replaces it, or with none if it is the text.
    fn find_edits<'a>(
        &self,
        raw: &'a [u8],
        loses_spans: bool,
        edits: &mut Vec<(&'a str, Option<usize>)>,
    ) -> Result<(), String> {
        edits.clear();
        if !self.tags.is_empty() && self.signs.iter().any(|sign| sign.find(raw).is_some()) {
            let _ = members(record_text(raw), |key, value| {
                let key = unescaped(key);
                let tag = self.tags.iter().position(|tag| tag.name == key);
                edits.extend(tag.map(|tag| (value, Some(tag))));
            });
        }
        if let Some(&(_, Some(tag))) = edits.first().filter(|_| !self.replace) {
            return Err(already_has(&self.tags[tag].name));
        }
        if loses_spans {
            let value = self.text_field.as_ref().and_then(|path| find(record_text(raw), path));
            let text = value.and_then(inside).ok_or(NOT_ONE_STRING)?;
            // A text that a tag replaces needs no cleaning.
            if !edits.iter().any(|edit| edit.0.as_bytes().as_ptr_range().contains(&text.as_ptr())) {
                edits.push((text, None));
                edits.sort_by_key(|edit| edit.0.as_ptr());
            }
        }
        Ok(())
    }
}

impl Annotator for JsonCopy {
    fn add(&self, scored: Scored, records: &[u32], piece: &mut Piece) -> Result<(), String> {
        let (out, mut edits) = (&mut piece.bytes, Vec::new());
        for record in records.iter().map(|&record| record as usize) {
            let (mut raw, removed) = (scored.batch.raw(record), scored.removed(record));
            if scored.batch.is_bad(record) {
                push_line(out, raw);
                continue;
            }
            while let Some(unmarked) = raw.strip_prefix("\u{FEFF}".as_bytes()) {
                raw = unmarked;
            }
            self.find_edits(raw, !removed.is_empty(), &mut edits)?;
            let mut copied = 0;
            for &(value, tag) in &edits {
                let start = value.as_ptr().addr() - raw.as_ptr().addr();
                out.extend_from_slice(&raw[copied..start]);
                match tag {
                    Some(tag) => self.tags[tag].push_value(scored, record, out),
                    None => push_remaining(value, removed, out),
                }
                copied = start + value.len();
            }
            let brace = raw.trim_ascii_end().len() - 1;
            out.extend_from_slice(&raw[copied..brace]);
            for tag in &self.tags {
                if edits.iter().all(|&(_, replaced)| replaced != Some(tag.tagger)) {
                    // An empty object takes no comma.
                    let is_first = out.trim_ascii_end().ends_with(b"{");
                    out.extend_from_slice(&tag.key.as_bytes()[usize::from(is_first)..]);
                    tag.push_value(scored, record, out);
                }
            }
            push_line(out, &raw[brace..]);
        }
        Ok(())
    }
}
