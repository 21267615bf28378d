//! Lines of text. As in fastText, a word `__label__x` anywhere in a line gives it the label `x`.

use std::io;

use memchr::memmem::Finder;

use super::labels::plain_number;
use super::parser::{Cursor, Parser};
use crate::record::Batch;
use crate::record::LineFlags;
use crate::record::is_space;

pub const LABEL_PREFIX: &str = "__label__";

/// What ends a word in fastText. A no-break space does not, so people put it in labels.
const LABEL_ENDS: [char; 7] = [' ', '\t', '\n', '\r', '\x0B', '\x0C', '\0'];

pub struct TextParser {
    prefix: Finder<'static>,
}

impl TextParser {
    pub fn new() -> Self {
        Self { prefix: Finder::new(LABEL_PREFIX) }
    }

    fn add_line(&self, line: &str, batch: &mut Batch) {
        let mut copied = 0;
        for start in self.prefix.find_iter(line.as_bytes()) {
            if start < copied || !line[..start].chars().next_back().is_none_or(is_space) {
                continue;
            }
            let rest = &line[start + LABEL_PREFIX.len()..];
            let label = rest.split(LABEL_ENDS).next().unwrap_or("");
            if !label.is_empty() {
                batch.add_text(&line[copied..start]);
                batch.add_label(&plain_number(label));
                copied = start + LABEL_PREFIX.len() + label.len();
            }
        }
        batch.add_text(&line[copied..]);
    }
}

impl Parser for TextParser {
    fn parse(&self, cursor: &mut Cursor, budget: usize, batch: &mut Batch) -> io::Result<()> {
        let bytes = cursor.take_lines(budget);
        let is_plain = |seen: LineFlags| {
            (!seen.label_start || self.prefix.find(bytes).is_none())
                && (!seen.non_ascii || simdutf8::basic::from_utf8(bytes).is_ok())
        };
        let may_be_plain = bytes.ends_with(b"\n") && !bytes.starts_with(LABEL_PREFIX.as_bytes());
        match may_be_plain.then(|| batch.add_lines(bytes, cursor.line, is_plain)) {
            Some(Some(lines)) => cursor.line += lines,
            // The text must be what the fast path gives, since packed streams store it.
            _ => cursor.add_lines_as_written(bytes, batch, |line, batch| {
                self.add_line(line.strip_suffix('\n').unwrap_or(line), batch);
                Ok(true)
            }),
        }
        Ok(())
    }

    fn label_hint(&self) -> String {
        format!(
            "a word such as {LABEL_PREFIX}sport; if the input is not lines of text, give its --format"
        )
    }
}
