//! Rewrites a JSON array of objects, or objects that are printed on several lines, as JSON Lines.
//!
//! The line ends inside an object are moved to after it, so each record keeps its line number. In
//! an array that is all on one line, a record's line is its position.

use std::io;

use crate::input::blocks::Blocks;

#[derive(Default)]
struct Unwrapper {
    /// Between the brackets of a top-level array.
    is_in_array: bool,
    /// The open brackets of the current record.
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
    /// Indentation is cut to one space.
    is_after_space: bool,
    /// Line ends that have been taken out of the current record.
    moved_lines: usize,
    /// The last record was given a line end that the input has not had yet.
    is_line_ahead: bool,
    /// How much of a `null` has been seen between records.
    null_len: usize,
    line: u64,
}

impl Unwrapper {
    fn problem(&self, problem: &str) -> io::Error {
        io::Error::other(format!("line {}: {problem}", self.line + 1))
    }

    /// Takes one byte that stands between records.
    fn between(&mut self, byte: u8, out: &mut Vec<u8>) -> io::Result<()> {
        match (byte, self.is_in_array) {
            // It is passed on as a bad record, so that it keeps its place.
            (_, true) if byte == b"null"[self.null_len] => {
                out.push(byte);
                self.null_len = (self.null_len + 1) % 4;
                if self.null_len == 0 {
                    self.end_record(out);
                }
            }
            _ if self.null_len > 0 => return Err(self.problem("the JSON is not valid")),
            (b'\n', _) if !std::mem::take(&mut self.is_line_ahead) => out.push(b'\n'),
            (b' ' | b'\t' | b'\r' | b'\n' | b',', _) => {}
            (b'[', false) | (b']', true) => self.is_in_array = byte == b'[',
            (b'{', _) => {
                out.push(byte);
                self.depth = 1;
            }
            (_, true) => {
                return Err(self.problem(
                    "the JSON array holds something other than objects. Each record must be one, such as {\"text\": \"…\"}",
                ));
            }
            _ => return Err(self.problem("something other than JSON objects is in the file")),
        }
        Ok(())
    }

    fn end_record(&mut self, out: &mut Vec<u8>) {
        out.resize(out.len() + 1 + std::mem::take(&mut self.moved_lines), b'\n');
        self.is_line_ahead = true;
    }

    fn add(&mut self, mut rest: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        loop {
            if self.is_in_string && !self.is_escaped {
                let plain = memchr::memchr3(b'"', b'\\', b'\n', rest).unwrap_or(rest.len());
                out.extend_from_slice(&rest[..plain]);
                rest = &rest[plain..];
            }
            let Some(&byte) = rest.split_off_first() else { return Ok(()) };
            match byte {
                _ if self.depth == 0 => self.between(byte, out)?,
                b'\n' if self.is_in_string => {
                    return Err(self.problem("the JSON is not valid: a string is not closed"));
                }
                b' ' | b'\t' | b'\r' | b'\n' if !self.is_in_string => {
                    self.moved_lines += usize::from(byte == b'\n');
                    out.extend(
                        (!std::mem::replace(&mut self.is_after_space, true)).then_some(b' '),
                    );
                }
                _ => {
                    self.is_after_space = false;
                    out.push(byte);
                    match byte {
                        _ if std::mem::take(&mut self.is_escaped) => {}
                        b'\\' => self.is_escaped = self.is_in_string,
                        b'"' => self.is_in_string ^= true,
                        b'{' | b'[' => self.depth += 1,
                        b'}' | b']' => self.depth -= 1,
                        _ => {}
                    }
                    if self.depth == 0 {
                        self.end_record(out);
                    }
                }
            }
            self.line += u64::from(byte == b'\n');
        }
    }
}

/// The same records with one on each line.
pub fn to_lines(blocks: Blocks) -> Blocks {
    let mut unwrapper = Unwrapper::default();
    let rewritten = blocks.map(Some).chain([None]).flat_map(move |block| {
        let mut out = Vec::new();
        let outcome = match block {
            Some(block) => block.and_then(|block| unwrapper.add(&block, &mut out)),
            None if unwrapper.depth == 0 && !unwrapper.is_in_array => Ok(()),
            None => Err(unwrapper.problem("the JSON is cut short: a bracket is not closed")),
        };
        std::iter::once(Ok(out.into())).chain(outcome.err().map(Err))
    });
    Blocks::new(rewritten)
}
