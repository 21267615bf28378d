//! WET: the plain text of web pages in WARC records (ISO 28500), as Common Crawl publishes it.
//!
//! Each record is also rewritten as a line of JSON, which stands for it wherever records are
//! written out. Messages give a record's position as its line.

use std::io;

use bytes::Bytes;

use super::blocks::Blocks;
use super::fields::{Fields, column};
use super::options::Reading;
use super::parser::{Cursor, Framing, Parser};
use crate::Fault;
use crate::record::{Batch, MAX_RECORD_BYTES};

const FIELDS: [&str; 4] = ["text", "id", "url", "date"];
const MAX_HEADER_BYTES: usize = 1 << 20;

/// Whether a stream starts as WARC files do.
pub fn is_warc(blocks: &mut Blocks) -> io::Result<bool> {
    if !blocks.starts_with(b"WARC/")? {
        return Ok(false);
    }
    let head = blocks.peek(|head| head.len() >= 9)?;
    Ok(matches!(head[5..], [b'0' | b'1', b'.', b'0'..=b'9', b'\r' | b'\n' | b'0'..=b'9', ..]))
}

/// One WARC record, with the headers that matter here.
#[derive(Default)]
struct WarcRecord<'a> {
    kind: &'a [u8],
    content_type: &'a [u8],
    /// In the order of `FIELDS`.
    values: [&'a [u8]; 4],
}

fn broken(problem: &str) -> io::Error {
    io::Error::other(format!("the WET file is damaged: {problem}"))
}

/// Takes a record off the front of `bytes`, if it is all there.
fn take_record<'a>(bytes: &mut &'a [u8]) -> io::Result<Option<WarcRecord<'a>>> {
    let all = bytes.trim_ascii_start();
    if !all.starts_with(&b"WARC/"[..all.len().min(5)]) {
        return Err(broken("something other than a record is in it, or a Content-Length is wrong"));
    }
    let (mut record, mut len, mut start) = (WarcRecord::default(), None, 0);
    for newline in memchr::memchr_iter(b'\n', &all[..all.len().min(MAX_HEADER_BYTES)]) {
        let line = &all[std::mem::replace(&mut start, newline + 1)..newline];
        if let [] | [b'\r'] = line {
            let len: usize = len.ok_or_else(|| broken("a record has no valid Content-Length"))?;
            if len > MAX_RECORD_BYTES {
                record.has_text()?;
                return Err(io::Error::other(Fault::TooLong));
            }
            let Some((content, rest @ [next, ..])) = all[start..].split_at_checked(len) else {
                return Ok(None);
            };
            if !b"\r\n".contains(next) {
                return Err(broken("a record does not end where its Content-Length says"));
            }
            (record.values[0], *bytes) = (content, rest);
            return Ok(Some(record));
        }
        let (name, value) = line.split_at(memchr::memchr(b':', line).unwrap_or(line.len()));
        let value = value.get(1..).unwrap_or_default().trim_ascii();
        // Most headers are none of these, which their lengths show.
        let is = |known: &[u8]| name.len() == known.len() && name.eq_ignore_ascii_case(known);
        match () {
            () if is(b"WARC-Type") => record.kind = value,
            () if is(b"WARC-Record-ID") => record.values[1] = value,
            () if is(b"WARC-Target-URI") => {
                // WARC 1.0 put it in angle brackets by mistake, and Wget does.
                let bare = value.strip_prefix(b"<").and_then(|rest| rest.strip_suffix(b">"));
                record.values[2] = bare.unwrap_or(value);
            }
            () if is(b"WARC-Date") => record.values[3] = value,
            () if is(b"Content-Type") => record.content_type = value,
            () if is(b"Content-Length") => {
                len = str::from_utf8(value).ok().and_then(|digits| digits.parse().ok());
            }
            _ => {}
        }
    }
    if all.len() >= MAX_HEADER_BYTES {
        Err(broken("a record's header does not end"))
    } else {
        Ok(None)
    }
}

impl WarcRecord<'_> {
    /// Whether it is a page's text, and not a note about the file. Other kinds of WARC are refused.
    fn has_text(&self) -> io::Result<bool> {
        let is = |kind: &str| self.kind.eq_ignore_ascii_case(kind.as_bytes());
        let what = match () {
            () if is("conversion") => return Ok(true),
            () if is("metadata") && self.content_type.starts_with(b"application/json") => {
                "a WAT file, of links and headers"
            }
            () if is("warcinfo") || is("metadata") => return Ok(false),
            () if self.kind.is_empty() => return Err(broken("a record has no WARC-Type")),
            () => "a WARC file of raw HTML and other responses",
        };
        Err(io::Error::other(format!(
            "this is {what}, which sbfc does not read. Use the crawl's WET files, or extract the text first"
        )))
    }

    fn push_json(&self, out: &mut Vec<u8>) {
        for ((name, value), before) in
            FIELDS.iter().zip(self.values).zip(["{\"", ",\"", ",\"", ",\""])
        {
            [before, name, "\":\""].iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
            if *name == "url" && value.contains(&b' ') {
                // A URL cannot hold a space, and other WARC readers escape it too.
                let parts: Vec<_> = value.split(|&byte| byte == b' ').collect();
                push_escaped(&parts.join(&b"%20"[..]), out);
            } else {
                push_escaped(value, out);
            }
            out.push(b'"');
        }
        out.extend_from_slice(b"}\n");
    }
}

/// Appends the inside of a JSON string. Bytes that are not UTF-8 are kept, as in any bad record.
fn push_escaped(text: &[u8], out: &mut Vec<u8>) {
    // With no early exit this loop vectorises, and nearly every text passes it.
    let has_controls = text.iter().fold(false, |any, &byte| any | (byte < b' ') & (byte != b'\n'));
    let mut copied = 0;
    let mut escape = |at: usize| {
        out.extend_from_slice(&text[std::mem::replace(&mut copied, at + 1)..at]);
        match text[at] {
            b'\n' => out.extend_from_slice(br"\n"),
            b'\t' => out.extend_from_slice(br"\t"),
            b'\r' => out.extend_from_slice(br"\r"),
            byte @ (b'"' | b'\\') => out.extend_from_slice(&[b'\\', byte]),
            byte => out.extend(format!("\\u{byte:04x}").bytes()),
        }
    };
    if has_controls {
        (0..text.len())
            .filter(|&at| matches!(text[at], ..b' ' | b'"' | b'\\'))
            .for_each(&mut escape);
    } else {
        memchr::memchr3_iter(b'\n', b'"', b'\\', text).for_each(&mut escape);
    }
    out.extend_from_slice(&text[copied..]);
}

pub struct WetParser {
    fields: Fields,
    /// Positions in `FIELDS`.
    texts: Vec<usize>,
    labels: Vec<usize>,
    writes_json: bool,
}

impl WetParser {
    pub fn new(blocks: &mut Blocks, reading: &Reading) -> io::Result<Self> {
        // Raw WARC is refused before anything is written, and before its fields are asked about.
        let first_text = |mut head: &[u8]| -> io::Result<bool> {
            while let Some(record) = take_record(&mut head)? {
                if record.has_text()? {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        first_text(
            &blocks
                .peek(|head| head.len() > super::HEAD_BYTES || first_text(head).unwrap_or(true))?,
        )?;
        let names = FIELDS.map(String::from);
        let mut fields = Fields::choose(reading, &names).map_err(io::Error::other)?;
        if fields.weight.is_some() {
            return Err(io::Error::other(
                "--weight-field names a field, and WET has none with a weight",
            ));
        }
        let find = |wanted: &[String]| {
            let found = wanted.iter().map(|name| column(&names, name).map_err(io::Error::other));
            found.collect::<io::Result<Vec<_>>>()
        };
        let (texts, labels) = (find(&fields.text)?, find(&fields.labels.names)?);
        fields.text = texts.iter().map(|&at| names[at].clone()).collect();
        Ok(Self { fields, texts, labels, writes_json: !reading.is_text_only })
    }

    fn add_record(&self, record: &WarcRecord, batch: &mut Batch) -> Result<(), Fault> {
        let mut values = [""; 4];
        for (value, bytes) in values.iter_mut().zip(record.values) {
            *value = simdutf8::basic::from_utf8(bytes).map_err(|_| Fault::NotUtf8)?;
        }
        for (index, &field) in self.texts.iter().enumerate() {
            if index > 0 {
                batch.add_text(" ");
            }
            batch.add_text(values[field]);
        }
        self.fields.labels.add(batch, |field, each| {
            each(values[self.labels[field]]);
            Ok(false)
        })
    }
}

impl Parser for WetParser {
    fn parse(&self, cursor: &mut Cursor, budget: usize, batch: &mut Batch) -> io::Result<()> {
        let (mut records, leave) = (Vec::new(), cursor.rest.len().saturating_sub(budget));
        let mut json = Vec::with_capacity(if self.writes_json { budget + budget / 2 } else { 0 });
        while cursor.rest.len() > leave {
            match take_record(&mut cursor.rest)? {
                Some(record) if record.has_text()? => {
                    let start = json.len();
                    if self.writes_json {
                        record.push_json(&mut json);
                    }
                    records.push((record, start..json.len()));
                }
                Some(_) => {}
                // Line ends follow each record.
                None if cursor.rest.trim_ascii().is_empty() => cursor.rest = &[],
                None => return Err(io::Error::other("the WET file is cut short")),
            }
        }
        let json = Bytes::from(json);
        batch.start(json.clone());
        for (record, span) in records {
            match self.add_record(&record, batch) {
                Ok(()) => batch.end_record(cursor.line, &json[span]),
                Err(fault) => batch.end_bad_record(cursor.line, &json[span], fault),
            }
            cursor.line += 1;
        }
        Ok(())
    }

    fn text_fields(&self) -> &[String] {
        &self.fields.text
    }

    fn label_hint(&self) -> String {
        self.fields.label_hint()
    }

    fn framing(&self) -> Option<&dyn Framing> {
        Some(self)
    }
}

impl Framing for WetParser {
    fn whole_len(&self, bytes: &[u8]) -> usize {
        let mut rest = bytes;
        loop {
            match take_record(&mut rest) {
                Ok(Some(_)) => {}
                Ok(None) => return bytes.len() - rest.trim_ascii_start().len(),
                // The parser will say what is wrong.
                Err(_) => return bytes.len(),
            }
        }
    }

    fn limit(&self) -> usize {
        MAX_RECORD_BYTES + 2 * MAX_HEADER_BYTES
    }
}
