//! What a format must do: parse whole records, and say where they end.

use std::io;

use crate::Fault;
use crate::record::Batch;

/// How far a run of whole records has been parsed.
pub struct Cursor<'a> {
    pub rest: &'a [u8],
    /// Lines passed since the start of the chunk.
    pub line: u32,
}

/// A parser for one stream, shared by all workers.
pub trait Parser: Send + Sync {
    /// Moves about `budget` bytes of records from `cursor` to `batch`. It fails only when the
    /// rest of the stream cannot be trusted.
    fn parse(&self, cursor: &mut Cursor, budget: usize, batch: &mut Batch) -> io::Result<()>;

    /// How a record gives its label, for the message about one that does not.
    fn label_hint(&self) -> String;

    /// The paths of the members that hold the text, if records are JSON.
    fn text_fields(&self) -> &[String] {
        &[]
    }

    /// How records are told apart, unless every newline ends one.
    fn framing(&self) -> Option<&dyn Framing> {
        None
    }
}

/// Finds record boundaries in a format whose records can hold newlines.
pub trait Framing {
    /// How many bytes are whole records, of some that start with a record and may go on.
    fn whole_len(&self, bytes: &[u8]) -> usize;

    /// The most bytes that one record can take.
    fn limit(&self) -> usize {
        crate::MAX_RECORD_BYTES
    }

    /// Checks what is left at the end of the stream.
    fn check_rest(&self, _rest: &[u8]) -> io::Result<()> {
        Ok(())
    }
}

impl<'a> Cursor<'a> {
    /// Takes the whole lines that fit in `budget` bytes, or else one. A long line never joins a full
    /// batch, since scratch keeps the size of the largest.
    pub fn take_lines(&mut self, budget: usize) -> &'a [u8] {
        let newline = self.rest.split_at_checked(budget).and_then(|(fitting, after)| {
            memchr::memrchr(b'\n', fitting).or_else(|| Some(budget + memchr::memchr(b'\n', after)?))
        });
        let end = newline.map_or(self.rest.len(), |newline| newline + 1);
        self.rest.split_off(..end).expect("within the slice")
    }

    /// Like [`Self::add_lines_as_written`], less the byte-order marks that joined files leave.
    #[inline]
    pub fn add_each_line(
        &mut self,
        bytes: &[u8],
        batch: &mut Batch,
        mut add: impl FnMut(&str, &mut Batch) -> Result<bool, Fault>,
    ) {
        self.add_lines_as_written(bytes, batch, |line, batch| {
            add(line.trim_start_matches('\u{FEFF}'), batch)
        });
    }

    /// Adds `bytes` to the batch a line at a time. `add` builds a line's record, and says whether
    /// the line was one.
    #[inline]
    pub fn add_lines_as_written(
        &mut self,
        bytes: &[u8],
        batch: &mut Batch,
        mut add: impl FnMut(&str, &mut Batch) -> Result<bool, Fault>,
    ) {
        let (whole, mut start) = (simdutf8::basic::from_utf8(bytes), 0);
        for raw in lines_of(bytes) {
            let line = whole
                .map(|text| &text[start..start + raw.len()])
                .or_else(|_| simdutf8::basic::from_utf8(raw));
            match line.map_err(|_| Fault::NotUtf8).and_then(|line| add(line, batch)) {
                Ok(true) => batch.end_record(self.line, raw),
                Ok(false) => {}
                Err(fault) => batch.end_bad_record(self.line, raw, fault),
            }
            start += raw.len();
            self.line += 1;
        }
    }
}

/// The lines of `bytes`, each with its line end.
pub fn lines_of(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', bytes).map_or(bytes.len(), |at| at + 1);
        bytes.split_off(..end).filter(|line| !line.is_empty())
    })
}
