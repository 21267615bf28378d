//! Objects of label probabilities, as JSON, Python and DuckDB write them.

use std::borrow::Cow;

use super::list::take_quoted;
use crate::input::json::scan::{members, unescaped};

/// A label and its probability.
type Member<'a> = (Cow<'a, str>, f64);

/// The members of `{"a": 0.9, "b": 0.1}`, or `None` for other text.
#[inline]
pub fn probabilities(text: &str) -> Option<Vec<Member<'_>>> {
    let body = text.strip_prefix('{')?.strip_suffix('}')?.trim_ascii();
    let found = if body.starts_with('\'') { None } else { json_members(text) };
    found.or_else(|| python_members(body)).filter(|found| !found.is_empty())
}

fn number(value: &str) -> Option<f64> {
    // NumPy 2 prints its scalars as `np.float32(0.5)`.
    let value = value.trim_ascii().trim_end_matches(')').rsplit('(').next()?;
    match value {
        "null" | "None" | "NULL" => Some(0.0),
        _ => value.parse().ok().or_else(|| super::flag(value).map(f64::from)),
    }
}

fn json_members(text: &str) -> Option<Vec<Member<'_>>> {
    let mut found = Vec::new();
    members(text, |key, value| found.push(number(value).map(|it| (unescaped(key), it)))).ok()?;
    found.into_iter().collect()
}

fn python_members(mut rest: &str) -> Option<Vec<Member<'_>>> {
    let mut found = Vec::new();
    while !rest.is_empty() {
        let mut names = Vec::new();
        let after = take_quoted(rest, &mut names).or_else(|| {
            let (number, _) = rest.split_once(':')?;
            number.parse::<i64>().ok()?;
            names = vec![number.into()];
            Some(&rest[number.len()..])
        });
        let after = after?.trim_ascii_start().strip_prefix(':')?;
        let (value, next) = after.split_once(',').unwrap_or((after, ""));
        found.push((names.pop()?, number(value)?));
        rest = next.trim_ascii_start();
    }
    Some(found)
}

#[cfg(test)]
mod tests {
    use super::probabilities;

    #[test]
    fn objects_are_read_as_their_writers_meant() {
        for text in [
            r#"{"a: b": 0.75, "7":2.5e-1}"#,
            r#"{ "a:\u0020b" : 0.75 , "7" : 0.25 }"#,
            "{'a: b': 0.75, 7: 0.25}",
            "{'a: b': np.float32(0.75), '7': np.float64(0.25)}",
        ] {
            assert_eq!(probabilities(text), Some(vec![("a: b".into(), 0.75), ("7".into(), 0.25)]));
        }
        for text in ["{}", "{a,b}", "{'a', 'b'}", r#"{"name": "x"}"#, r#"{"a": {"b": 1}}"#, "{x}"] {
            assert_eq!(probabilities(text), None, "{text}");
        }
    }
}
