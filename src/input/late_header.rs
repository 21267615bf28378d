//! Stops a stream that was taken for text when its next lines show a table or JSON under a title.
//!
//! Detection cannot wait for those lines, since their producer may be waiting for an answer.

use std::io;

use bytes::Bytes;

use super::blocks::Blocks;
use super::foreign::check_later_line;
use super::json::opens_object;
use super::options::Format;
use super::parser::lines_of;
use super::table::sniff::header_format;
use super::text::LABEL_PREFIX;

/// More lines than a title takes.
const WATCHED_LINES: usize = 10;
/// The start of a line is enough to tell.
const WATCHED_BYTES: usize = 4096;

#[derive(Default)]
struct Watcher {
    passed: usize,
    /// The lines at the start that are blank or start with `%`.
    comments: usize,
    line: Vec<u8>,
    /// The last line opened an object, as in indented JSON.
    is_in_object: bool,
}

impl Watcher {
    /// Takes a line or a part of one, and returns what is wrong once it has ended.
    fn see(&mut self, part: &[u8]) -> Option<io::Error> {
        self.line.extend(part.iter().take(WATCHED_BYTES - self.line.len()));
        part.ends_with(b"\n").then_some(())?;
        let line = std::mem::take(&mut self.line);
        let line = String::from_utf8_lossy(line.trim_ascii());
        self.passed += 1;
        // An ARFF file can start with any number of comments.
        self.comments += usize::from(
            self.comments + 1 == self.passed && (line.starts_with('%') || line.is_empty()),
        );
        if let Err(refusal) = check_later_line(&line) {
            return Some(refusal);
        }
        let is_json = |line: &str| opens_object(line.as_bytes()) == Some(true);
        let was_in_object = std::mem::replace(&mut self.is_in_object, line.ends_with('{'));
        let (format, what) = if line.contains(LABEL_PREFIX) && !line.starts_with(['{', '"']) {
            self.passed = self.comments + WATCHED_LINES;
            return None;
        } else if is_json(&line) || was_in_object && is_json(&format!("{{{line}")) {
            (Format::Jsonl, "JSON, which must have nothing before it")
        } else {
            (header_format(&line, 2)?, "a table's header")
        };
        Some(io::Error::other(format!(
            "line {} looks like {what}. Say what the input is with --format {format} or --format text",
            self.passed
        )))
    }
}

/// The same stream, which fails at the line that shows it not to be text.
pub fn watch(blocks: Blocks) -> Blocks {
    let mut watcher = Watcher::default();
    Blocks::new(blocks.flat_map(move |block: io::Result<Bytes>| {
        let Ok(bytes) = &block else { return [Some(block), None].into_iter().flatten() };
        let mut start = 0;
        for part in lines_of(bytes) {
            if watcher.passed >= watcher.comments + WATCHED_LINES {
                break;
            }
            if let Some(error) = watcher.see(part) {
                return [Some(Ok(bytes.slice(..start))), Some(Err(error))].into_iter().flatten();
            }
            start += part.len();
        }
        [Some(block), None].into_iter().flatten()
    }))
}
