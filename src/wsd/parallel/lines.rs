//! Text files read line by line, for files whose line numbers tie them to one another.

use std::io::{BufRead, Read};

use crate::input::blocks::Blocks;
use crate::wsd::read::{Kind, Source};
use crate::{Error, Fault, Input, MAX_RECORD_BYTES, Result, RunOptions};

/// A decompressed, decoded file, and the number of the line that was read last.
pub struct Lines {
    name: String,
    reader: Blocks,
    line: Vec<u8>,
    number: u64,
    pub is_conllu: bool,
}

impl Lines {
    pub fn open(input: &Input, run: &RunOptions) -> Result<Self> {
        let source = Source::open(input, run)?;
        let is_conllu = source.kind == Kind::Conllu;
        let reader = source.decoded().map_err(Error::io(input))?;
        Ok(Self { name: input.to_string(), reader, line: Vec::new(), number: 0, is_conllu })
    }

    /// Moves to the next line, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        self.line.clear();
        let mut limited = Read::take(&mut self.reader, MAX_RECORD_BYTES as u64 + 1);
        let len = limited.read_until(b'\n', &mut self.line).map_err(Error::io(&self.name))?;
        self.number += u64::from(len > 0);
        if len > MAX_RECORD_BYTES {
            return Err(self.error(Fault::TooLong));
        }
        Ok(len > 0)
    }

    /// The current line, without the white space around it.
    pub fn text(&self) -> Result<&str> {
        let text =
            simdutf8::basic::from_utf8(&self.line).map_err(|_| self.error(Fault::NotUtf8))?;
        Ok(text.trim_matches(crate::record::is_space))
    }

    /// Calls `each` for every line that is not blank. Its error says what is wrong with the line.
    pub fn for_each(mut self, mut each: impl FnMut(&str) -> Result<(), String>) -> Result<()> {
        while self.advance()? {
            let text = self.text()?;
            if !text.is_empty() {
                each(text).map_err(|problem| self.error(problem))?;
            }
        }
        Ok(())
    }

    pub fn number(&self) -> u64 {
        self.number
    }

    pub fn error(&self, problem: impl ToString) -> Error {
        self.error_at(self.number, problem)
    }

    pub fn error_at(&self, line: u64, problem: impl ToString) -> Error {
        Error::file(format_args!("{}:{line}", self.name), problem)
    }
}
