//! JSON Lines: an object on each line. An array of objects is rewritten as such lines first.

mod fields;
pub mod scan;
mod unwrap;

use std::io;

use self::fields::{SEARCHED_BYTES, choose, paths};
use self::scan::{follow, inside, members, unescape, unescaped};
use super::blocks::Blocks;
use super::fields::{Fields, listed, text_name_rank};
use super::labels::probabilities;
use super::options::{Labels, Reading};
use super::parser::{Cursor, Parser, lines_of};
use crate::Fault;
use crate::record::{Batch, MAX_RECORD_BYTES};

pub struct JsonParser {
    fields: Fields,
    /// The fields of the first records, if the text field was chosen among them and not named.
    chosen_among: Option<Vec<String>>,
    /// Whether a record that has `text` would show that the choice was wrong.
    is_second_choice: bool,
}

/// Whether text starts with an object, or with an array of them. `None` asks for more.
pub fn opens_object(text: &[u8]) -> Option<bool> {
    let mut rest = text.trim_ascii_start();
    rest = rest.strip_prefix(b"[").unwrap_or(rest).trim_ascii_start();
    if *rest.first()? != b'{' {
        return Some(false);
    }
    // A broken or cut first record is still JSON if it opens with a key.
    Some(match rest[1..].trim_ascii_start().split_first()? {
        (b'}', after) => matches!(after.trim_ascii_start(), [] | [b',' | b']' | b'{', ..]),
        (b'"', key) => {
            let line = lines_of(key).next()?;
            let ends_key = |at: usize| line[at + 1..].trim_ascii_start().starts_with(b":");
            let mut quotes = memchr::memchr_iter(b'"', line);
            quotes.find(|&at| !line[..at].ends_with(br"\")).is_some_and(ends_key)
        }
        _ => false,
    })
}

/// The stream with an object on each line. `first` is its first line that is not blank.
pub fn to_lines(blocks: Blocks, first: &[u8]) -> Blocks {
    let goes_on = first.len() < super::HEAD_BYTES / 2
        && matches!(first, [b'{'] | [b'{', .., b'{' | b'[' | b',']);
    if goes_on || first.starts_with(b"[") { unwrap::to_lines(blocks) } else { blocks }
}

fn not_an_object() -> Fault {
    Fault::Malformed("the line is not a JSON object, and JSONL has one on each line".into())
}

impl JsonParser {
    pub fn new(blocks: &mut Blocks, reading: &Reading) -> io::Result<Self> {
        let head = blocks.peek_lines(SEARCHED_BYTES + MAX_RECORD_BYTES, |head| {
            head.len() >= SEARCHED_BYTES || matches!(choose(head, reading), Some(Ok(_)))
        })?;
        // With no record to go by, or one that is too long, the usual fields will do.
        let usual = || Ok((Fields::choose(reading, &["text".into(), "label".into()])?, Vec::new()));
        let chosen =
            choose(&head, reading).filter(|chosen| chosen.is_ok() || head.len() < MAX_RECORD_BYTES);
        let (mut fields, present) = chosen.unwrap_or_else(usual).map_err(io::Error::other)?;
        // Later records may have labels although the first has none.
        if reading.labels == Labels::Optional
            && fields.labels.names.is_empty()
            && fields.text.iter().all(|text| text != "label")
        {
            fields.labels.names.push("label".into());
        }
        let chosen_among = reading.options.text_fields.is_empty().then_some(present);
        let is_second_choice = chosen_among.is_some() && text_name_rank(&fields.text[0]) != Some(0);
        Ok(Self { fields, chosen_among, is_second_choice })
    }

    /// A record that lacks the text field has no text, unless that seems to be in another field.
    #[cold]
    fn check_text_is_null(&self, line: &str) -> Result<(), Fault> {
        let (Some(first), mut present) = (&self.chosen_among, Vec::new()) else { return Ok(()) };
        paths(line, "", &mut present)?;
        if present.iter().any(|path| text_name_rank(path).is_some() && !first.contains(path)) {
            return Err(missing(line, "text", &self.fields.text[0]));
        }
        Ok(())
    }

    /// `found` is scratch for the values of the text fields, and then of the label fields.
    fn add_line(
        &self,
        line: &str,
        found: &mut [Option<(usize, usize)>],
        batch: &mut Batch,
    ) -> Result<bool, Fault> {
        match line.trim_ascii_start().bytes().next() {
            None => return Ok(false),
            Some(b'{') => {}
            _ => return Err(not_an_object()),
        }
        found.fill(None);
        let (texts, labels) = found.split_at_mut(self.fields.text.len());
        let (mut weight, mut has_first_choice) = (None, false);
        members(line, |key, value| {
            let key = unescaped(key);
            let note = |spans: &mut [Option<(usize, usize)>], paths: &[String]| {
                for (span, path) in spans.iter_mut().zip(paths) {
                    if let Some(found) = follow(&key, value, path) {
                        *span = Some((found.as_ptr().addr() - line.as_ptr().addr(), found.len()));
                    }
                }
            };
            note(texts, &self.fields.text);
            note(labels, &self.fields.labels.names);
            weight =
                self.fields.weight.as_ref().and_then(|path| follow(&key, value, path)).or(weight);
            has_first_choice |= self.is_second_choice && key == "text";
        })?;
        if has_first_choice {
            return Err(Fault::Ambiguous(format!(
                "the record has the field \"text\", and the first ones had only {:?}. Say which to read with --text-field",
                self.fields.text[0]
            )));
        }
        let value = |span: Option<(usize, usize)>| {
            span.map_or("null", |(start, len)| &line[start..start + len])
        };
        for (index, (&span, path)) in texts.iter().zip(&self.fields.text).enumerate() {
            if index > 0 {
                batch.add_text(" ");
            }
            each_scalar(value(span), path, &mut |value, is_first| {
                if !is_first {
                    batch.add_text(" ");
                }
                unescape(inside(value).unwrap_or(value), |piece| batch.add_text(piece));
            })?;
        }
        if texts.iter().all(Option::is_none) {
            self.check_text_is_null(line)?;
            batch.without_text += 1;
        }
        self.fields.labels.add(batch, |field, each| {
            let (value, path) = (value(labels[field]), &self.fields.labels.names[field]);
            if probabilities(value).is_some() {
                each(value);
                return Ok(false);
            }
            each_scalar(value, path, &mut |value, _| {
                each(&inside(value).map_or(value.into(), unescaped))
            })?;
            Ok(value.starts_with('['))
        })?;
        if let Some(path) = &self.fields.weight {
            let value = weight.ok_or_else(|| missing(line, "weight", path))?;
            batch.parse_weight(inside(value).unwrap_or(value))?;
        }
        Ok(true)
    }
}

fn missing(line: &str, role: &str, path: &str) -> Fault {
    let mut present = Vec::new();
    let _ = paths(line, "", &mut present);
    Fault::Malformed(format!(
        "the {role} field {path:?} is missing (the record has {})",
        listed(&present)
    ))
}

/// Passes on a value, or each item of a list, and whether it is the first. Nulls are left out.
#[inline]
fn each_scalar(value: &str, path: &str, each: &mut impl FnMut(&str, bool)) -> Result<(), Fault> {
    let (mut is_first, mut nested) = (true, false);
    let mut scalar = |value: &str| match value {
        "null" | "NaN" => {}
        _ if value.starts_with(['{', '[']) => nested = true,
        _ => each(value, std::mem::take(&mut is_first)),
    };
    if value.starts_with('[') {
        members(value, |_, item| scalar(item))?;
    } else {
        scalar(value);
    }
    if nested {
        return Err(Fault::Malformed(format!(
            "the field {path:?} holds nested values (name one, as in {path}.KEY)"
        )));
    }
    Ok(())
}

impl Parser for JsonParser {
    fn parse(&self, cursor: &mut Cursor, budget: usize, batch: &mut Batch) -> io::Result<()> {
        let bytes = cursor.take_lines(budget);
        let mut found = vec![None; self.fields.text.len() + self.fields.labels.names.len()];
        cursor.add_each_line(bytes, batch, |line, batch| self.add_line(line, &mut found, batch));
        Ok(())
    }

    fn text_fields(&self) -> &[String] {
        &self.fields.text
    }

    fn label_hint(&self) -> String {
        self.fields.label_hint()
    }
}
