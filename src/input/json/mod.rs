//! JSON Lines: an object on each line.

pub mod scan;

use std::io;

use self::scan::{follow, inside, members, unescape, unescaped};
use super::HEAD_BYTES;
use super::blocks::Blocks;
use super::fields::{Fields, listed};
use super::labels::probabilities;
use super::options::{Labels, Reading};
use super::parser::{Cursor, Parser, lines_of};
use crate::Fault;
use crate::record::Batch;
use crate::record::MAX_RECORD_BYTES;

pub struct JsonParser {
    fields: Fields,
}

/// The paths of an object's members, a few levels deep.
fn paths(object: &str, prefix: &str, out: &mut Vec<String>) -> Result<(), Fault> {
    members(object, |key, value| {
        let path = format!("{prefix}{}", unescaped(key));
        if !value.starts_with('{')
            || super::fields::is_obvious(&path) && probabilities(value).is_some()
            || path.matches('.').count() >= 3
            || paths(value, &format!("{path}."), out).is_err()
        {
            out.push(path);
        }
    })
}

/// The fields of the first record that has the wanted ones, or why the first good one has not.
fn choose_fields(head: &[u8], reading: &Reading) -> Option<Result<Fields, String>> {
    let mut first_problem = None;
    for (line, number) in lines_of(head).zip(1..) {
        let mut present = Vec::new();
        let line = String::from_utf8_lossy(line);
        if line.trim_start().starts_with('{') && paths(&line, "", &mut present).is_ok() {
            match Fields::choose(reading, &present) {
                Ok(fields) => return Some(Ok(fields)),
                Err(problem) => {
                    first_problem =
                        first_problem.or(Some(Err(format!("line {number}: {problem}"))));
                }
            }
        }
    }
    first_problem
}

impl JsonParser {
    pub fn new(blocks: &mut Blocks, reading: &Reading) -> io::Result<Self> {
        // The first record may be the odd one out, so later ones are heard if it is no help.
        let head =
            blocks.peek_lines(MAX_RECORD_BYTES, |head| match choose_fields(head, reading) {
                Some(Ok(_)) => true,
                _ => head.len() >= HEAD_BYTES,
            })?;
        // With no good record to go by, every record will be reported for what it is.
        let usual = || Fields::choose(reading, &["text".into(), "label".into()]);
        let mut fields =
            choose_fields(&head, reading).unwrap_or_else(usual).map_err(io::Error::other)?;
        // Later records may have labels although the first has none.
        if reading.labels == Labels::Optional
            && fields.labels.names.is_empty()
            && fields.text.iter().all(|text| text != "label")
        {
            fields.labels.names.push("label".into());
        }
        Ok(Self { fields })
    }

    fn add_line<'a>(
        &self,
        line: &'a str,
        texts: &mut [Option<(usize, usize)>],
        batch: &mut Batch,
    ) -> Result<bool, Fault> {
        match line.trim_ascii_start().bytes().next() {
            None => return Ok(false),
            Some(b'{') => {}
            _ => {
                return Err(Fault::Malformed(
                    "the line is not a JSON object, and JSONL has one on each line".into(),
                ));
            }
        }
        texts.fill(None);
        let (mut labels, mut weight) = (vec![None; self.fields.labels.names.len()], None);
        members(line, |key, value: &'a str| {
            let key = unescaped(key);
            for (text, path) in texts.iter_mut().zip(&self.fields.text) {
                if let Some(found) = follow(&key, value, path) {
                    *text = Some((found.as_ptr().addr() - line.as_ptr().addr(), found.len()));
                }
            }
            let at = |path: &Option<String>| follow(&key, value, path.as_ref()?);
            weight = at(&self.fields.weight).or(weight);
            for (label, path) in labels.iter_mut().zip(&self.fields.labels.names) {
                *label = follow(&key, value, path).or(*label);
            }
        })?;
        for (index, (text, path)) in texts.iter().zip(&self.fields.text).enumerate() {
            let (start, len) = text.ok_or_else(|| missing(line, "text", path))?;
            if index > 0 {
                batch.add_text(" ");
            }
            each_scalar(&line[start..start + len], path, &mut |value, is_first| {
                if !is_first {
                    batch.add_text(" ");
                }
                unescape(inside(value).unwrap_or(value), |piece| batch.add_text(piece));
            })?;
        }
        self.fields.labels.add(batch, |field, each| {
            let (value, path) = (labels[field].unwrap_or("null"), &self.fields.labels.names[field]);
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
        let (bytes, mut texts) = (cursor.take_lines(budget), vec![None; self.fields.text.len()]);
        cursor.add_each_line(bytes, batch, |line, batch| self.add_line(line, &mut texts, batch));
        Ok(())
    }

    fn text_fields(&self) -> &[String] {
        &self.fields.text
    }

    fn label_hint(&self) -> String {
        self.fields.label_hint()
    }
}
