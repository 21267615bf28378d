//! Finds the fields of JSON records. Spark and others leave out a member that is null, so no one
//! record need have them all.

use super::scan::{find, members, unescaped};
use crate::Fault;
use crate::input::fields::{Fields, is_obvious, listed};
use crate::input::labels::probabilities;
use crate::input::options::{Labels, Reading};
use crate::input::parser::lines_of;

/// A field must turn up in a record that starts within this many bytes.
pub const SEARCHED_BYTES: usize = 8 << 20;

/// The paths of an object's members, a few levels deep.
pub fn paths(object: &str, prefix: &str, out: &mut Vec<String>) -> Result<(), Fault> {
    members(object, |key, value| {
        let path = format!("{prefix}{}", unescaped(key));
        if !value.starts_with('{')
            || is_obvious(&path) && probabilities(value).is_some()
            || path.matches('.').count() >= 3
            || paths(value, &format!("{path}."), out).is_err()
        {
            out.push(path);
        }
    })
}

/// The fields that the options name, and that some record must have.
fn named(reading: &Reading) -> Vec<&str> {
    let options = &reading.options;
    let labels = options.label_field.iter().filter(|_| reading.labels == Labels::Required);
    let names = options.text_fields.iter().chain(labels).map(String::as_str);
    names
        .flat_map(|name| name.split(','))
        .filter(|name| reading.folder.field(name).is_none())
        .collect()
}

/// Whether an object's members are lists of one length, as if they were a table's columns.
fn holds_columns(object: &str) -> bool {
    let mut lens = Vec::new();
    let _ = members(object, |_, value| {
        let mut len = 0;
        let _ = value.starts_with('[').then(|| members(value, |_, _| len += 1));
        lens.push(len);
    });
    lens.len() > 1 && lens.iter().all(|&len| len > 1 && len == lens[0])
}

/// What to say if a file's only object is a whole data set, and not a record.
fn whole_data_set(object: &str, present: &[String]) -> Option<String> {
    let mut list = None;
    let _ = members(object, |key, value| {
        if value.strip_prefix('[').is_some_and(|items| items.trim_start().starts_with(['{', '['])) {
            list = list.or(Some(key));
        }
    });
    let is_plain =
        |key: &&str| key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let layout = match list {
        Some(key) => format!(
            "records in its list {}. Take them out, as with jq -c '.{}[]'",
            listed(&[key.into()]),
            Some(key).filter(is_plain).unwrap_or("KEY")
        ),
        None if holds_columns(object) || present.iter().any(|path| path.ends_with(".0") || path.starts_with("0.")) => {
            "a table by columns or by row numbers. Write an object for each row, as pandas does with orient=\"records\"".into()
        }
        None => return None,
    };
    Some(format!("the file is one JSON object, which seems to hold {layout}"))
}

/// The fields to read, and those that the first records have. `None` means that `head` is blank.
pub fn choose(head: &[u8], reading: &Reading) -> Option<Result<(Fields, Vec<String>), String>> {
    let (mut present, mut unseen) = (Vec::new(), named(reading));
    let (mut first_object, mut first_fault, mut chosen, mut objects) = (None, None, None, 0);
    let is_searched =
        |(line, _): &(&[u8], _)| line.as_ptr().addr() - head.as_ptr().addr() < SEARCHED_BYTES;
    for (line, number) in lines_of(head).zip(1..).take_while(is_searched) {
        let (line, mut found) = (String::from_utf8_lossy(line), Vec::new());
        let line = line.trim_start_matches('\u{FEFF}').trim_ascii();
        let outcome = match line.bytes().next() {
            None => continue,
            Some(b'{') => paths(line, "", &mut found),
            _ => Err(super::not_an_object()),
        };
        if let Err(fault) = outcome {
            first_fault.get_or_insert((number, fault));
            continue;
        }
        objects += 1;
        unseen.retain(|path| find(line, path).is_none());
        // A later record can only bring a well-known name, so the list stays short.
        found.retain(|path| objects == 1 || is_obvious(path) && !present.contains(path));
        if objects == 1 || !found.is_empty() {
            present.append(&mut found);
            chosen = Some(Fields::choose(reading, &present));
        }
        first_object.get_or_insert_with(|| line.to_owned());
        let is_doubtful =
            objects == 1 && reading.options.text_fields.is_empty() && holds_columns(line);
        if let Some(Ok(fields)) = &chosen
            && unseen.is_empty()
            && !is_doubtful
        {
            return Some(Ok((fields.clone(), present)));
        }
    }
    let Some(object) = first_object else {
        let (line, fault) = first_fault?;
        return Some(Err(format!(
            "line {line}: {fault}. No line is a JSON object, so check --format"
        )));
    };
    let problem = chosen?.err().or_else(|| {
        let (field, fields) = (unseen.first()?, listed(&present));
        Some(format!("no record at the start has the field {field:?}. The fields are {fields}"))
    });
    let layout = whole_data_set(&object, &present).filter(|_| objects == 1);
    Some(Err(match (layout, problem) {
        (Some(layout), _) => format!("{layout}. If it is one record, name its --text-field"),
        (None, problem) => problem?,
    }))
}
