//! Turns the values of a record's label fields into its labels, alike in every format.

use std::borrow::Cow;

use super::list;
use crate::Fault;
use crate::error::excerpt;
use crate::input::text::LABEL_PREFIX;
use crate::record::{Batch, is_space};

/// The fields that hold labels. Where there are several, each is the probability of the label of its
/// name, which is mostly 0 or 1.
#[derive(Clone, Debug, Default)]
pub struct LabelFields {
    pub names: Vec<String>,
    /// What separates several labels in one value.
    pub separator: Option<String>,
}

/// A whole number in its plain spelling: `+1`, `1.0` and `1.000e+00` are `1`. Anything else is
/// unchanged, `01` and `1.10` included, since those may be codes.
pub fn plain_number(value: &str) -> Cow<'_, str> {
    let (whole, fraction) = value.split_once('.').unwrap_or((value, ""));
    let digits = whole.strip_prefix(['+', '-']).unwrap_or(whole);
    let is_plain = !digits.is_empty()
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && (digits == "0" || !digits.starts_with('0'));
    if is_plain && fraction.bytes().all(|digit| digit == b'0') {
        return if whole.starts_with('-') && digits != "0" { whole } else { digits }.into();
    }
    // NumPy's `savetxt` writes every number with an exponent.
    let has_exponent = is_plain && fraction.contains("e+");
    match has_exponent.then(|| value.parse::<f64>()) {
        Some(Ok(number)) if number.fract() == 0.0 && number.abs() < 1e15 => {
            (number as i64).to_string().into()
        }
        _ => value.into(),
    }
}

/// Whether a value says yes or no, in any of the usual spellings.
pub fn flag(value: &str) -> Option<bool> {
    let value = plain_number(value);
    let is_any = |words: [&str; 3]| words.iter().any(|word| value.eq_ignore_ascii_case(word));
    (is_any(["1", "true", "yes"]).then_some(true)).or(is_any(["0", "false", "no"]).then_some(false))
}

/// A label without the white space around it or fastText's prefix.
pub fn plain_label(label: &str) -> Cow<'_, str> {
    let label = label.trim_matches(is_space);
    plain_number(label.strip_prefix(LABEL_PREFIX).unwrap_or(label))
}

impl LabelFields {
    /// Gives the record being built its labels. `read` passes on the values that the record has in
    /// one of the fields, and says whether they are a list. A null is no value and no list.
    #[inline]
    pub fn add(
        &self,
        batch: &mut Batch,
        mut read: impl FnMut(usize, &mut dyn FnMut(&str)) -> Result<bool, Fault>,
    ) -> Result<(), Fault> {
        match &self.names[..] {
            [] => Ok(()),
            [name] => {
                let (mut is_list, mut outcome) = (false, Ok(()));
                is_list |= read(0, &mut |value| match super::probabilities(value.trim_ascii()) {
                    Some(labels) => {
                        let plain = labels.iter().map(|(name, it)| (plain_label(name), *it));
                        outcome = batch.add_soft_labels(plain.collect());
                    }
                    None => is_list |= self.add_value(name, value, batch),
                })?;
                if is_list {
                    batch.mark_label_list();
                }
                outcome
            }
            _ => self.add_indicators(batch, read),
        }
    }

    /// Adds the labels in one value, and says whether it is a list of them.
    fn add_value(&self, field: &str, value: &str, batch: &mut Batch) -> bool {
        let value = value.trim_matches(is_space);
        let separator = self.separator.as_deref().filter(|separator| !separator.is_empty());
        let mut add_one = |label: &str| {
            let label = plain_label(label);
            if !label.is_empty() {
                batch.add_label(&label);
            }
        };
        let mut add = |value: &str| match separator {
            Some(separator) => value.split(separator).for_each(&mut add_one),
            None if value.starts_with(LABEL_PREFIX) => {
                value.split(" __label__").for_each(&mut add_one)
            }
            None => add_one(value),
        };
        // A field such as `tags` or `labels` is expected to hold lists.
        let items = list::items(value, field.ends_with(['s', 'S']));
        match &items {
            Some(items) => items.iter().for_each(|item| add(item)),
            None => add(value),
        }
        items.is_some() || separator.is_some()
    }

    fn add_indicators(
        &self,
        batch: &mut Batch,
        mut read: impl FnMut(usize, &mut dyn FnMut(&str)) -> Result<bool, Fault>,
    ) -> Result<(), Fault> {
        let (mut has_value, mut labels, mut fault) = (false, Vec::new(), None);
        for (field, name) in self.names.iter().enumerate() {
            read(field, &mut |value| {
                let value = value.trim_matches(is_space);
                has_value |= !value.is_empty();
                let number = || value.replacen(',', ".", 1).parse().ok();
                match flag(value).map(f64::from).or_else(number) {
                    Some(0.0) => {}
                    Some(share @ 0.0..=1.0) => labels.push((plain_label(name), share)),
                    _ if value.is_empty() => {}
                    _ => {
                        fault = Some(Fault::Malformed(format!(
                            "the field {name:?} is {}, and each of several label fields must be 0 or 1, or a probability",
                            excerpt(value)
                        )));
                    }
                }
            })?;
        }
        match fault {
            None if has_value => batch.add_soft_labels(labels),
            _ => fault.map_or(Ok(()), Err),
        }
    }

    /// The fields as columns of a file that lists a struct by its members, with dots. One field
    /// that is such a struct becomes a label for each member.
    #[cfg(feature = "parquet")]
    pub fn expand_struct(&mut self, columns: &[String]) -> Vec<String> {
        let [name] = &self.names[..] else { return self.names.clone() };
        let member = |column: &String| {
            Some((column.clone(), column.strip_prefix(name)?.strip_prefix('.')?.to_owned()))
        };
        let (paths, members): (Vec<_>, Vec<_>) = columns.iter().filter_map(member).unzip();
        if paths.len() < 2 || columns.contains(name) {
            return self.names.clone();
        }
        self.names = members;
        paths
    }

    /// How a record gives its label, for the message about one that does not.
    pub fn hint(&self) -> String {
        match &self.names[..] {
            [] => "its folder gives none".into(),
            [name] => format!("the field {name:?} is empty or missing"),
            _ => "its label fields are empty or missing".into(),
        }
    }
}
