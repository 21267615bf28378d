//! Character references, with the SGML names that the Senseval files use and never declare.

use std::borrow::Cow;

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::BytesRef;
use unicode_normalization::char::compose;

const LONGEST_NAME: usize = 10;

/// Follows a letter in a name such as `eacute`.
fn accent(name: &str) -> Option<char> {
    Some(match name {
        "grave" => '\u{300}',
        "acute" => '\u{301}',
        "circ" => '\u{302}',
        "tilde" => '\u{303}',
        "macr" => '\u{304}',
        "uml" => '\u{308}',
        "ring" => '\u{30A}',
        "caron" => '\u{30C}',
        "cedil" => '\u{327}',
        _ => return None,
    })
}

fn character(name: &str) -> Option<char> {
    Some(match name {
        "bquo" | "equo" => '"',
        "ldquo" => '“',
        "rdquo" => '”',
        "lsquo" => '‘',
        "rsquo" => '’',
        "mdash" => '—',
        "ndash" => '–',
        "rehy" => '-',
        "hellip" => '…',
        "lsqb" => '[',
        "rsqb" => ']',
        "pound" => '£',
        "dollar" => '$',
        "deg" => '°',
        "middot" => '·',
        "szlig" => 'ß',
        "aelig" => 'æ',
        "oslash" => 'ø',
        "nbsp" => ' ',
        _ => {
            let accented = || compose(name.chars().next()?, accent(name.get(1..)?)?);
            let numbered = || BytesRef::new(name).resolve_char_ref().ok()?;
            resolve_xml_entity(name)
                .map_or_else(|| accented().or_else(numbered), |it| it.chars().next())?
        }
    })
}

/// `text` with its references replaced. An `&` that starts none that is known stays as it is.
pub fn unescape(text: &str) -> Cow<'_, str> {
    let Some((first, rest)) = text.split_once('&') else { return text.into() };
    let mut plain = first.to_owned();
    for piece in rest.split('&') {
        let reference = piece.split_once(';').filter(|(name, _)| name.len() <= LONGEST_NAME);
        let known = reference.and_then(|(name, after)| Some((character(name)?, after)));
        let (character, after) = known.unwrap_or(('&', piece));
        plain.push(character);
        plain.push_str(after);
    }
    plain.into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn replaces_what_it_knows_and_keeps_the_rest() {
        assert_eq!(
            super::unescape(
                "&bquo;Caf&eacute; &amp;amp; R&D&equo; &#233;&#x4E2D; 2&frac12 ; &x; &"
            ),
            "\"Café &amp; R&D\" é中 2&frac12 ; &x; &"
        );
    }
}
