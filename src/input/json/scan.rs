//! Checks JSON and finds the members of objects, without building values.
//!
//! It takes what real corpora hold and strict parsers refuse: lone surrogate escapes, `NaN` and
//! `Infinity`, and control characters inside strings.

use std::borrow::Cow;

use crate::Fault;

/// How deeply values may nest.
const MAX_DEPTH: usize = 512;

struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

/// What was expected, and where.
type Problem = (&'static str, usize);

impl<'a> Scanner<'a> {
    /// The next byte that is not white space, or zero at the end.
    #[inline]
    fn peek(&mut self) -> u8 {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(b' ' | b'\t' | b'\r' | b'\n') => self.at += 1,
                next => return next.copied().unwrap_or(0),
            }
        }
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        self.at += usize::from(found);
        found
    }

    #[inline]
    fn expect(&mut self, byte: u8, problem: &'static str) -> Result<(), Problem> {
        if self.eat(byte) { Ok(()) } else { Err((problem, self.at)) }
    }

    /// Passes the rest of a string whose opening quote has been eaten.
    #[inline]
    fn string(&mut self) -> Result<(), Problem> {
        let bytes = self.text.as_bytes();
        loop {
            self.at +=
                quote_or_backslash(&bytes[self.at..]).ok_or(("a string is not closed", self.at))?;
            self.at += match &bytes[self.at..] {
                [b'"', ..] => break,
                [_, b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                [_, b'u', rest @ ..] if hex(rest).is_some() => 6,
                _ => return Err(("an escape is not valid", self.at)),
            };
        }
        self.at += 1;
        Ok(())
    }

    fn scalar(&mut self) -> Result<(), Problem> {
        let rest = &self.text[self.at..];
        let len = rest
            .bytes()
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
            .count();
        let word = &rest[..len];
        if !is_number(word)
            && !matches!(word, "true" | "false" | "null" | "NaN" | "Infinity" | "-Infinity")
        {
            return Err(("a value is expected", self.at));
        }
        self.at += len;
        Ok(())
    }

    #[inline]
    fn value(&mut self, depth: usize) -> Result<&'a str, Problem> {
        let first = self.peek();
        let start = self.at;
        match first {
            b'"' => {
                self.at += 1;
                self.string()?;
            }
            b'{' | b'[' => self.skip_container(depth + 1)?,
            _ => self.scalar()?,
        }
        Ok(&self.text[start..self.at])
    }

    #[inline(never)]
    fn skip_container(&mut self, depth: usize) -> Result<(), Problem> {
        if depth >= MAX_DEPTH {
            return Err(("values nest deeper than the limit of 512", self.at));
        }
        self.container(depth, |_, _| {})
    }

    /// Passes an object or an array. The members of an array have empty keys.
    #[inline]
    fn container(
        &mut self,
        depth: usize,
        mut member: impl FnMut(&'a str, &'a str),
    ) -> Result<(), Problem> {
        let is_object = self.eat(b'{');
        if !is_object {
            self.expect(b'[', "an object is expected")?;
        }
        let close = if is_object { b'}' } else { b']' };
        if self.eat(close) {
            return Ok(());
        }
        loop {
            let mut key = "";
            if is_object {
                self.expect(b'"', "a key in double quotes is expected")?;
                let start = self.at;
                self.string()?;
                key = &self.text[start..self.at - 1];
                self.expect(b':', "a colon is expected")?;
            }
            member(key, self.value(depth)?);
            if !self.eat(b',') {
                return self.expect(close, "a comma or a closing bracket is expected");
            }
        }
    }
}

#[inline]
fn quote_or_backslash(bytes: &[u8]) -> Option<usize> {
    // Keys and the gaps between escapes are short, and not worth a call.
    const ONES: u128 = u128::MAX / 255;
    let Some(first) = bytes.first_chunk::<16>() else {
        return bytes.iter().position(|byte| b"\"\\".contains(byte));
    };
    let zeros = |byte: u8| {
        let word = u128::from_le_bytes(*first) ^ (ONES * u128::from(byte));
        word.wrapping_sub(ONES) & !word & ONES << 7
    };
    match zeros(b'"') | zeros(b'\\') {
        0 => memchr::memchr2(b'"', b'\\', bytes),
        found => Some(found.trailing_zeros() as usize / 8),
    }
}

fn is_number(word: &str) -> bool {
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = word.strip_prefix('-').unwrap_or(word);
    if digits(unsigned) {
        return unsigned.len() == 1 || !unsigned.starts_with('0');
    }
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
    digits(whole)
        && is_number(whole)
        && digits(fraction)
        && digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))
}

/// The value of the four hexadecimal digits that `bytes` starts with.
#[inline]
fn hex(bytes: &[u8]) -> Option<u16> {
    static DIGITS: [u8; 256] = {
        let (mut table, mut byte) = ([0xFF; 256], 0);
        while byte < 256 {
            if let Some(digit) = (byte as u8 as char).to_digit(16) {
                table[byte] = digit as u8;
            }
            byte += 1;
        }
        table
    };
    let [a, b, c, d] = bytes.first_chunk::<4>()?.map(|byte| u16::from(DIGITS[usize::from(byte)]));
    (a | b | c | d < 16).then_some(a << 12 | b << 8 | c << 4 | d)
}

/// Checks an object or an array, and passes on each member's key and value as they are written.
#[inline]
pub fn members<'a>(text: &'a str, member: impl FnMut(&'a str, &'a str)) -> Result<(), Fault> {
    let mut scanner = Scanner { text, at: 0 };
    let scanned = scanner.container(0, member).and_then(|()| {
        scanner.peek();
        if scanner.at == text.len() { Ok(()) } else { Err(("more follows the object", scanner.at)) }
    });
    scanned.map_err(|(problem, at)| {
        Fault::Malformed(format!("the JSON is not valid: {problem} at byte {}", at + 1))
    })
}

/// Passes on the text of a checked string's inside, in pieces. A lone surrogate becomes U+FFFD.
#[inline]
pub fn unescape(mut inside: &str, mut piece: impl FnMut(&str)) {
    while let Some(at) = quote_or_backslash(inside.as_bytes()) {
        if at > 0 {
            piece(&inside[..at]);
        }
        let escape = &inside.as_bytes()[at..];
        let unit = |at: usize| escape.get(at..)?.strip_prefix(b"\\u").and_then(hex);
        let (c, len) = match (escape[1], unit(0)) {
            (_, Some(high @ 0xD800..0xE000)) => {
                match char::decode_utf16([high, unit(6).unwrap_or(0)]).next() {
                    Some(Ok(c)) => (c, 12),
                    _ => (char::REPLACEMENT_CHARACTER, 6),
                }
            }
            (_, Some(unit)) => (char::from_u32(unit.into()).unwrap_or_default(), 6),
            (b'n', _) => ('\n', 2),
            (b't', _) => ('\t', 2),
            (b'r', _) => ('\r', 2),
            (b'b', _) => ('\x08', 2),
            (b'f', _) => ('\x0C', 2),
            (other, _) => (other.into(), 2),
        };
        piece(c.encode_utf8(&mut [0; 4]));
        inside = &inside[at + len..];
    }
    piece(inside);
}

/// The text of a checked string's inside.
#[inline]
pub fn unescaped(inside: &str) -> Cow<'_, str> {
    if !inside.bytes().any(|byte| byte == b'\\') {
        return inside.into();
    }
    let mut text = String::new();
    unescape(inside, |piece| text.push_str(piece));
    text.into()
}

/// What is between the quotes, if a checked value is a string.
#[inline]
pub fn inside(value: &str) -> Option<&str> {
    value.strip_prefix('"')?.strip_suffix('"')
}

/// The value at `path` under one member, if the path leads through it. Keys may hold dots, and a
/// number picks an item of an array.
#[inline]
pub fn follow<'a>(key: &str, value: &'a str, path: &str) -> Option<&'a str> {
    match path.strip_prefix(key)? {
        "" => Some(value),
        rest => find(value, rest.strip_prefix('.')?),
    }
}

/// The value at `path` in an object or an array. Of members with the same key, the last counts.
pub fn find<'a>(container: &'a str, path: &str) -> Option<&'a str> {
    let (mut found, mut index) = (None, 0);
    let is_array = container.starts_with('[');
    members(container, |key, value| {
        let key = if is_array { index.to_string().into() } else { unescaped(key) };
        found = follow(&key, value, path).or(found);
        index += 1;
    })
    .ok()?;
    found
}
