//! The spelling of a word: its windows of four characters, between the markers `<` and `>`.
//!
//! Stored models hold the windows' keys, so the functions here must never change.

use std::ops::Range;

use super::hash::scramble;

const WIDTH: usize = 4;
/// The bits that a character has in a window. Those beyond them are dropped.
const CHARACTER_BITS: usize = 64 / WIDTH;
/// A longer token is a hash, an encoding or words run together.
const LONGEST_BYTES: usize = 96;

/// Calls `each` with the key of every window of a token, and the window's bytes in `<token>`.
///
/// A token with a digit or an underscore is no word, and has none. Outside ASCII a word's first
/// letter is a window too, since it tells the script even if nothing else is known.
#[inline(always)]
pub fn for_each_window(token: &[u8], mut each: impl FnMut(u64, Range<usize>)) {
    let is_letter = |&byte: &u8| byte >= b'a';
    if !(2..=LONGEST_BYTES).contains(&token.len()) || !token.iter().all(is_letter) {
        return;
    }
    // The last characters, and the offset at which each starts, a byte apiece.
    let (mut window, mut starts, mut characters) = (u64::from(b'<'), 0u32, 1);
    let mut at = 0;
    while at <= token.len() {
        let (code, len) = match token[at..] {
            [] => (b'>'.into(), 1),
            [byte @ ..0xC0, ..] | [byte] => (byte.into(), 1),
            [first @ ..0xE0, second, ..] => (bits(first & 0x1F) << 6 | bits(second), 2),
            [first @ ..0xF0, second, third, ..] => {
                (bits(first & 0xF) << 12 | bits(second) << 6 | bits(third), 3)
            }
            [_, second, third, fourth, ..] => {
                (bits(second & 0xF) << 12 | bits(third) << 6 | bits(fourth), 4)
            }
            [byte, ..] => (byte.into(), 1),
        };
        window = window << CHARACTER_BITS | code;
        starts = starts << 8 | (at + 1) as u32;
        (at, characters) = (at + len, characters + 1);
        if characters >= WIDTH || characters == 2 && len > 1 && at < token.len() {
            each(scramble(window, 0), (starts >> 24) as usize..at + 1);
        }
    }
}

/// The payload of a byte of UTF-8.
#[inline(always)]
fn bits(byte: u8) -> u64 {
    (byte & 0x3F).into()
}

#[cfg(test)]
mod tests {
    use super::for_each_window;

    fn windows(token: &str) -> Vec<(u64, String)> {
        let (marked, mut found) = (format!("<{token}>"), Vec::new());
        for_each_window(token.as_bytes(), |key, bytes| found.push((key, marked[bytes].into())));
        found
    }

    #[test]
    fn windows_are_four_characters_of_a_word() {
        let texts = |token| Vec::from_iter(windows(token).into_iter().map(|window| window.1));
        assert_eq!(texts("word"), ["<wor", "word", "ord>"]);
        assert_eq!(texts("of"), ["<of>"]);
        assert_eq!(texts("дома"), ["<д", "<дом", "дома", "ома>"]);
        assert_eq!(texts("한국𐐨"), ["<한", "<한국𐐨", "한국𐐨>"]);
        for token in ["a", "é", "字", "r2d2", "snake_case", &"a".repeat(97)] {
            assert!(texts(token).is_empty(), "{token}");
        }
    }

    #[test]
    fn a_window_has_one_key_wherever_it_is() {
        assert_eq!(windows("swordé")[2], windows("word")[1]);
        assert_ne!(windows("words")[0].0, windows("word")[1].0);
    }
}
