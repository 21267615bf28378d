//! Tags and text, from files that only look like XML.
//!
//! Published corpora have no root, bare `&` and `<`, and unquoted attributes with apostrophes in
//! them, at which an XML reader loses its place. So tags are cut out one by one here, and quick-xml
//! reads what is inside each.

use std::borrow::Cow;

use quick_xml::events::BytesStart;
use quick_xml::parser::{ElementParser, Parser};

use super::entities::unescape;
use crate::wsd::corpus::tidy;

/// An opening tag.
pub struct Tag<'a> {
    /// In lower case.
    pub name: Cow<'a, str>,
    inside: BytesStart<'a>,
}

impl Tag<'_> {
    /// The values of some attributes. One that is empty counts as missing.
    pub fn attributes<const N: usize>(&self, names: [&str; N]) -> [Option<String>; N] {
        let mut values = [const { None }; N];
        for attribute in self.inside.html_attributes().with_checks(false).flatten() {
            let key = attribute.key.into_inner();
            if let Some(at) = names.iter().position(|name| name.eq_ignore_ascii_case(key)) {
                values[at] = Some(tidy(&unescape(&attribute.value))).filter(|it| !it.is_empty());
            }
        }
        values
    }
}

pub enum Event<'a> {
    Open(Tag<'a>),
    Close(Cow<'a, str>),
    Text(Cow<'a, str>),
}

/// The events of a file, in order.
pub struct Markup<'a> {
    rest: &'a str,
    /// The name of a tag that closes itself.
    closing: Option<Cow<'a, str>>,
    /// The line that has been reached, from 1.
    pub line: u64,
}

fn lower(name: &str) -> Cow<'_, str> {
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        name.to_ascii_lowercase().into()
    } else {
        name.into()
    }
}

/// The length of the tag that `text` starts with, if its `<` does start one.
fn tag_len(text: &str) -> Option<usize> {
    let bytes = text.as_bytes().strip_prefix(b"<")?;
    let bytes = &bytes[..memchr::memchr(b'<', bytes).unwrap_or(bytes.len())];
    bytes.first().filter(|first| first.is_ascii_alphabetic() || b"/?!".contains(first))?;
    let end = ElementParser::default().feed(bytes).or_else(|| memchr::memchr(b'>', bytes))?;
    Some(end + 2)
}

impl<'a> Markup<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, closing: None, line: 1 }
    }

    fn take(&mut self, len: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(len);
        self.line += taken.bytes().filter(|&byte| byte == b'\n').count() as u64;
        taken
    }

    /// Takes what lies between `open` and `close`, if the rest starts with `open`.
    fn take_between(&mut self, open: &str, close: &str) -> Option<&'a str> {
        let inside = self.rest.strip_prefix(open)?;
        let (inside, after) = inside.split_once(close).unwrap_or((inside, ""));
        self.take(self.rest.len() - after.len());
        Some(inside)
    }
}

impl<'a> Iterator for Markup<'a> {
    type Item = Event<'a>;

    fn next(&mut self) -> Option<Event<'a>> {
        if let Some(name) = self.closing.take() {
            return Some(Event::Close(name));
        }
        while self.take_between("<!--", "-->").is_some() {}
        if let Some(text) = self.take_between("<![CDATA[", "]]>") {
            return Some(Event::Text(text.into()));
        }
        let Some(len) = tag_len(self.rest) else {
            let after_first = self.rest.as_bytes().get(1..)?;
            let len = 1 + memchr::memchr(b'<', after_first).unwrap_or(after_first.len());
            return Some(Event::Text(unescape(self.take(len))));
        };
        let inside = &self.take(len)[1..len - 1];
        if let Some(name) = inside.strip_prefix('/') {
            return Some(Event::Close(lower(name.trim())));
        }
        let (inside, is_empty) = inside.strip_suffix('/').map_or((inside, false), |it| (it, true));
        let name_len = inside.find(|c: char| c.is_ascii_whitespace()).unwrap_or(inside.len());
        let name = lower(&inside[..name_len]);
        self.closing = is_empty.then(|| name.clone());
        Some(Event::Open(Tag { name, inside: BytesStart::from_content(inside, name_len) }))
    }
}
