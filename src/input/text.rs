//! Lines of text. As in fastText, a word `__label__x` anywhere in a line gives it the label `x`.

use memchr::memmem::Finder;

use super::batch::Batch;
use super::format::{Cursor, Parser, lines_of};
use crate::Fault;
use crate::features::is_space;

const PREFIX: &str = "__label__";

pub struct TextParser {
    prefix: Finder<'static>,
}

impl TextParser {
    pub fn new() -> Self {
        Self { prefix: Finder::new(PREFIX) }
    }

    fn add_line(&self, line: &str, batch: &mut Batch) {
        let mut copied = 0;
        for start in self.prefix.find_iter(line.as_bytes()) {
            if !line[..start].chars().next_back().is_none_or(is_space) {
                continue;
            }
            let rest = &line[start + PREFIX.len()..];
            let label = rest.split(is_space).next().unwrap_or("");
            if !label.is_empty() {
                batch.add_text(&line[copied..start]);
                batch.add_label(label);
                copied = start + PREFIX.len() + label.len();
            }
        }
        batch.add_text(&line[copied..]);
    }
}

impl Parser for TextParser {
    fn parse(&self, cursor: &mut Cursor, budget: usize, batch: &mut Batch) {
        let (bytes, before) = (cursor.take_lines(budget), batch.len());
        match simdutf8::basic::from_utf8(bytes) {
            Ok(text) if text.ends_with('\n') && self.prefix.find(bytes).is_none() => {
                batch.add_lines(text, cursor.line);
            }
            _ => {
                for (line, number) in lines_of(bytes).zip(cursor.line..) {
                    match simdutf8::basic::from_utf8(line) {
                        Ok(line) => {
                            self.add_line(line, batch);
                            batch.end_record(number);
                        }
                        Err(_) => batch.end_bad_record(number, Fault::NotUtf8),
                    }
                }
            }
        }
        cursor.line += (batch.len() - before) as u32;
    }

    fn label_hint(&self) -> String {
        format!("a word such as {PREFIX}sport")
    }
}
