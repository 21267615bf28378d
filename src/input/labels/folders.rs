//! What the folders in a file's path say of all its records.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::Input;
use crate::input::fields::obvious_label;
use crate::input::options::ReadOptions;

/// How Hive, Spark and DuckDB name the folder of the rows where a column is null.
const NULLS: [&str; 2] = ["__HIVE_DEFAULT_PARTITION__", "NULL"];
/// Folders that divide a data set, and are not its classes.
const SPLITS: [&str; 9] =
    ["train", "training", "test", "testing", "dev", "val", "valid", "validation", "eval"];

/// The fields and the label that one input has from its path.
#[derive(Clone, Default)]
pub struct Folders {
    /// From folders named `key=value`, the innermost first.
    fields: Vec<(String, String)>,
    /// The innermost folder that `--label-folders` names.
    pub label: Option<String>,
}

/// The names of the folders in an input's path, the outermost first.
fn folders(input: &Input) -> Vec<String> {
    let Input::Path(_) = input else { return Vec::new() };
    // A URL's query is not shown.
    let shown = input.to_string();
    let parent = Path::new(&shown).parent().into_iter().flatten();
    parent.map(|name| name.to_string_lossy().into_owned()).filter(|name| name != ".").collect()
}

fn percent_decoded(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        match part
            .split_at_checked(2)
            .and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest)))
        {
            Some((byte, rest)) => bytes.extend([byte].iter().chain(rest.as_bytes())),
            None => bytes.extend(b"%".iter().chain(part.as_bytes())),
        }
    }
    String::from_utf8(bytes).unwrap_or_else(|_| text.into())
}

impl Folders {
    pub fn of(input: &Input, options: &ReadOptions) -> Self {
        let names = folders(input);
        let field = |name: &String| {
            let (key, value) = name.split_once('=')?;
            let value = if NULLS.contains(&value) { "" } else { value };
            Some((percent_decoded(key), percent_decoded(value)))
        };
        let is_label = |name: &&String| {
            options.label_folders.iter().any(|label| label.trim_end_matches('/') == *name)
        };
        Self {
            fields: names.iter().rev().filter_map(field).collect(),
            label: names.iter().rev().find(is_label).cloned(),
        }
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.fields.iter().map(|(key, _)| key)
    }

    pub fn field(&self, name: &str) -> Option<&str> {
        self.fields
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| &value[..])
    }

    /// The value of the label field, if that is among the folders' fields.
    pub fn label_field(&self, options: &ReadOptions) -> Option<&str> {
        let keys: Vec<_> = self.keys().cloned().collect();
        self.field(options.label_field.as_ref().or_else(|| obvious_label(&keys))?)
    }
}

/// The folders that divide `inputs` into what could be classes, each with its files: those where
/// the paths part ways. There are none if the folders seem to be shards, dates or splits.
pub fn classes(inputs: &[Input]) -> Option<BTreeMap<String, Vec<&Input>>> {
    let paths: Vec<_> = inputs.iter().map(folders).collect();
    let first = paths.first()?;
    let depth =
        (0..first.len()).find(|&at| paths.iter().any(|path| path.get(at) != first.get(at)))?;
    let (mut classes, mut inner) =
        (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, BTreeSet<_>>::new());
    for (path, input) in paths.iter().zip(inputs) {
        let (name, below) = path[depth..].split_first()?;
        classes.entry(name.clone()).or_default().push(input);
        below.iter().for_each(|folder| _ = inner.entry(folder).or_default().insert(name));
    }
    let is_split = |name: &String| SPLITS.contains(&&name.to_lowercase()[..]);
    // With `a/pos`, `a/neg`, `b/pos` and `b/neg`, either level could be the classes.
    let is_crossed = inner.iter().any(|(name, _)| classes.contains_key(*name))
        || inner
            .iter()
            .filter(|(name, above)| {
                above.len() > 1 && !is_split(name) && !name.contains(|c: char| c.is_ascii_digit())
            })
            .count()
            > 1;
    let stems: BTreeSet<_> =
        classes.keys().map(|name| name.replace(|c: char| c.is_ascii_digit(), "")).collect();
    let is_numbered = stems.len() == 1 && classes.keys().any(|name| name.len() > 1);
    let is_other = |name: &String| name.contains('=') || name == ".." || is_split(name);
    (!is_crossed && !is_numbered && !classes.keys().any(is_other)).then_some(classes)
}
