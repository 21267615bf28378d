//! Lists that were saved as text, as Python, NumPy, JSON, R, DuckDB and PostgreSQL print them.

use std::borrow::Cow;

use crate::input::json::scan::{inside, members, unescaped};

/// The items of `['a', 'b']`, `[1 0 0]`, `{a,b}`, `('a',)` and the like, or `None` for other text.
///
/// One bare word in brackets, such as `[deleted]`, could be a label as it stands. It is a list only
/// if `is_expected`.
pub fn items(text: &str, is_expected: bool) -> Option<Vec<Cow<'_, str>>> {
    let between = |open: &str, close: char| text.strip_prefix(open)?.strip_suffix(close);
    let (body, may_have_words) = match text.as_bytes().last()? {
        b']' => (between("[", ']')?, true),
        b'}' => (between("{", '}')?, true),
        b')' => (["(", "c(", "set("].iter().find_map(|open| between(open, ')'))?, false),
        _ => return None,
    };
    if let Some(items) = json_items(text) {
        return Some(items);
    }
    let (mut rest, mut items, mut words) = (body.trim_ascii(), Vec::new(), 0);
    while !rest.is_empty() {
        let is_word;
        (rest, is_word) = take_item(rest, &mut items)?;
        words += usize::from(is_word);
        rest = rest.trim_ascii_start();
        rest = rest.strip_prefix(',').unwrap_or(rest).trim_ascii_start();
    }
    (words == 0 || may_have_words && (items.len() > 1 || is_expected)).then_some(items)
}

/// JSON has escapes that the other writers do not use.
fn json_items(text: &str) -> Option<Vec<Cow<'_, str>>> {
    let mut values = Vec::new();
    (text.starts_with('[') && text.contains('\\')).then_some(())?;
    members(text, |_, value| values.push(value)).ok()?;
    values.into_iter().map(|value| inside(value).map(unescaped)).collect()
}

/// Adds the item that `text` starts with. Returns what follows, and whether it was a bare word.
fn take_item<'a>(text: &'a str, items: &mut Vec<Cow<'a, str>>) -> Option<(&'a str, bool)> {
    // NumPy 2 prints its scalars as `np.int64(3)`.
    if let Some((_, inner)) = text.strip_prefix("np.").and_then(|rest| rest.split_once('(')) {
        let rest = take_quoted(inner, items).or_else(|| {
            let (number, rest) = inner.split_at(inner.find(')')?);
            items.push(number.into());
            Some(rest)
        });
        return Some((rest?.strip_prefix(')')?, false));
    }
    if text.trim_start_matches('u').starts_with(['\'', '"']) {
        // A colon would make it the key of an object.
        let rest = take_quoted(text.trim_start_matches('u'), items)?;
        return (!rest.starts_with(':')).then_some((rest, false));
    }
    let (bare, rest) = text.split_at(text.find(',').unwrap_or(text.len()));
    let is_value = |word: &str| word.parse::<f64>().is_ok() || super::flag(word).is_some();
    if bare.contains(['[', ']', '{', '}']) {
        return None;
    }
    // NumPy puts only spaces between numbers.
    let is_word = !bare.split_ascii_whitespace().all(is_value);
    match bare.trim_ascii() {
        "None" | "null" | "NULL" | "nan" => return Some((rest, false)),
        word if is_word => items.push(word.into()),
        values => items.extend(values.split_ascii_whitespace().map(Cow::from)),
    }
    Some((rest, is_word))
}

/// Adds the quoted string that `text` starts with, and returns what follows it.
pub fn take_quoted<'a>(text: &'a str, items: &mut Vec<Cow<'a, str>>) -> Option<&'a str> {
    let mut chars = text.chars();
    let (quote, mut item) = (chars.next().filter(|c| "'\"".contains(*c))?, String::new());
    loop {
        match chars.next()? {
            '\\' => item.push(chars.next()?),
            c if c == quote => break,
            c => item.push(c),
        }
    }
    let rest = chars.as_str();
    items.push(item.into());
    (rest.is_empty() || rest.starts_with([',', ' ', '\n', ')', ':'])).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::items;

    #[test]
    fn lists_are_read_as_their_writers_meant() {
        let cases: [(&str, &[&str]); _] = [
            ("['a', 'b, c']", &["a", "b, c"]),
            (r#"["it's", 'a \'b\'']"#, &["it's", "a 'b'"]),
            (r#"["caf\u00e9","b"]"#, &["café", "b"]),
            ("['a' 'b'\n 'c']", &["a", "b", "c"]),
            ("[1. 0. 0.]", &["1.", "0.", "0."]),
            ("[ True False]", &["True", "False"]),
            ("[np.str_('a'), np.int64(3), None]", &["a", "3"]),
            ("[u'a']", &["a"]),
            ("('a',)", &["a"]),
            ("{'a', 'b'}", &["a", "b"]),
            (r#"c("a", "b")"#, &["a", "b"]),
            (r#"{news,"world cup"}"#, &["news", "world cup"]),
            ("[world cup, news]", &["world cup", "news"]),
            ("[7]", &["7"]),
            ("[]", &[]),
            ("set()", &[]),
        ];
        for (text, expected) in cases {
            assert_eq!(items(text, false).expect(text), expected, "{text}");
        }
    }

    #[test]
    fn other_brackets_are_part_of_a_label() {
        for text in ["[deleted]", "(none)", "(0, 5]", "[a] or [b]", "{'a': 1}", "f(x)", "['a]", "]"]
        {
            assert_eq!(items(text, false), None, "{text}");
        }
        assert_eq!(items("[news]", true).unwrap(), ["news"]);
    }
}
