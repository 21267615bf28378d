//! What a format must do: find where records end, and parse them.

use super::batch::Batch;

/// How far a run of whole records has been parsed.
pub struct Cursor<'a> {
    pub rest: &'a [u8],
    /// Lines passed since the start of the chunk.
    pub line: u32,
}

/// A parser for one stream, shared by all workers.
pub trait Parser: Send + Sync {
    /// Moves about `budget` bytes of records, and at least one, from `cursor` to `batch`.
    fn parse(&self, cursor: &mut Cursor, budget: usize, batch: &mut Batch);

    /// How a record gives its label, for the message about one that does not.
    fn label_hint(&self) -> String;

    fn splitter(&self) -> Box<dyn Splitter> {
        Box::new(Newlines)
    }
}

/// Finds record boundaries. It sees every block of a stream, in order, on one thread.
pub trait Splitter: Send {
    /// The offsets just past the first and the last record that end in this block.
    fn boundaries(&mut self, block: &[u8]) -> Option<(usize, usize)>;
}

/// For formats with a record on each line.
struct Newlines;

impl Splitter for Newlines {
    fn boundaries(&mut self, block: &[u8]) -> Option<(usize, usize)> {
        Some((memchr::memchr(b'\n', block)? + 1, memchr::memrchr(b'\n', block)? + 1))
    }
}

impl<'a> Cursor<'a> {
    /// Takes whole lines: `budget` bytes and the rest of the line.
    pub fn take_lines(&mut self, budget: usize) -> &'a [u8] {
        let from = budget.min(self.rest.len());
        let end =
            memchr::memchr(b'\n', &self.rest[from..]).map_or(self.rest.len(), |at| from + at + 1);
        self.rest.split_off(..end).expect("within the slice")
    }
}

/// The lines of `bytes`, each with its line end.
pub fn lines_of(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', bytes).map_or(bytes.len(), |at| at + 1);
        bytes.split_off(..end).filter(|line| !line.is_empty())
    })
}
