//! The text format that word2vec, GloVe and fastText share.
//!
//! A line has a word and then its numbers, between spaces. word2vec and fastText start with a
//! header, which has the number of words and the number of dimensions.

use std::io::{self, BufRead, Read};

use super::table::{Builder, Rounded, WordVectors};
use crate::error::excerpt;
use crate::run::ordered::map_in_order;
use crate::spill::Budget;
use crate::{Error, Interrupt, Result};

/// Fitting takes time with the cube of the dimensions.
pub const MAX_DIMENSIONS: usize = 1024;
/// Far more than the most dimensions need, with every digit of a double.
const MAX_LINE_BYTES: usize = 1 << 18;
/// A longer word is never a token of a text.
const MAX_WORD_BYTES: usize = 256;
const CHUNK_BYTES: u64 = 1 << 20;

const BINARY: &str = "this is a binary file, and word vectors must be text. Use the .vec or .txt file, or save one with gensim's save_word2vec_format(binary=False)";

/// The fields of a line. A word may be any other kind of space, as in fastText's files.
fn fields(line: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> + Clone {
    line.split(|&byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n')).filter(|it| !it.is_empty())
}

fn parse<T: std::str::FromStr>(field: &[u8]) -> Option<T> {
    str::from_utf8(field).ok()?.parse().ok()
}

/// How many of a line's last fields are numbers, leaving one for the word.
fn numbers_in(line: &[u8]) -> usize {
    let numbers = fields(line).rev().take_while(|field| parse::<f32>(field).is_some()).count();
    numbers.min(fields(line).count().saturating_sub(1))
}

/// What the first lines say of the rest.
#[derive(Clone, Copy)]
struct Layout {
    dimensions: usize,
    /// The header's number of words.
    words: Option<u64>,
    /// The line that the dimensions were taken from.
    line: u64,
}

impl Layout {
    /// Why a line is not a word and its numbers.
    #[cold]
    fn problem(self, line: &[u8]) -> String {
        let is_control = |&byte: &u8| byte < b'\t';
        let is_garbled = fields(line).skip(1).any(|field| str::from_utf8(field).is_err());
        if is_garbled || line.iter().any(is_control) {
            return BINARY.into();
        } else if line.len() > MAX_LINE_BYTES {
            return format!("the line is longer than {} KiB", MAX_LINE_BYTES >> 10);
        }
        let shown = |field| excerpt(&String::from_utf8_lossy(field));
        let is_bad = |field: &&[u8]| !parse(field).is_some_and(f32::is_finite);
        let (Self { dimensions, words, line: first }, found) = (self, fields(line).count() - 1);
        match fields(line).skip(1).find(is_bad) {
            _ if dimensions == 0 => format!(
                "expected a word and its numbers with spaces between, or a header of two whole numbers, and found {}",
                shown(line.trim_ascii())
            ),
            Some(field) => format!("{} is not a finite number", shown(field)),
            None => format!(
                "the word {} has {found} numbers, and {} {dimensions}",
                shown(fields(line).next().unwrap_or_default()),
                if words.is_some() {
                    "the header says".into()
                } else {
                    format!("line {first} has")
                }
            ),
        }
    }

    /// Adds the vector of a line that is not blank.
    fn read_line(self, line: &[u8], vector: &mut Vec<f32>, out: &mut Rounded) -> Option<()> {
        let mut rest = fields(line);
        vector.clear();
        for field in rest.by_ref().rev().take(self.dimensions) {
            vector.push(parse(field).filter(|value: &f32| value.is_finite())?);
        }
        vector.reverse();
        match (rest.next(), rest.next_back()) {
            _ if vector.len() < self.dimensions || line.len() > MAX_LINE_BYTES => return None,
            // Some files have a vector for white space.
            (None, _) => return line[0].is_ascii_whitespace().then_some(()),
            // GloVe has a few phrases, such as `. . .`, which no token can be.
            (_, Some(last)) => return parse::<f32>(last).is_none().then_some(()),
            // word2vec cuts long words short, even within a character.
            (Some(word), None) => match str::from_utf8(word) {
                Ok(word) if word.len() <= MAX_WORD_BYTES => out.push(word, vector),
                _ => {}
            },
        }
        Some(())
    }

    fn read_chunk(self, text: &[u8]) -> Chunk {
        let (mut chunk, mut vector) = (Chunk::default(), Vec::new());
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            chunk.lines += 1;
            if fields(line).next().is_none() {
                continue;
            }
            chunk.words += 1;
            if self.read_line(line, &mut vector, &mut chunk.vectors).is_none() {
                return Chunk { problem: Some(self.problem(line)), ..chunk };
            }
        }
        chunk
    }
}

/// What some whole lines hold, up to the first bad one.
#[derive(Default)]
struct Chunk {
    vectors: Rounded,
    lines: u64,
    /// The lines that are not blank.
    words: u64,
    problem: Option<String>,
}

/// Appends the rest of a line, or enough of it to show that it is too long.
fn finish_line(reader: &mut impl BufRead, text: &mut Vec<u8>) -> io::Result<usize> {
    reader.take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', text)
}

/// Reads a stream of UTF-8 that is called `name`.
pub fn read(
    name: &str,
    mut reader: impl BufRead + Send + 'static,
    (threads, interrupt): (usize, &Interrupt),
    budget: Budget,
) -> Result<WordVectors> {
    let error_at = |line: u64, problem: String| Error::file(format_args!("{name}:{line}"), problem);
    let no_vectors = || Error::file(name, "the file has no word vectors");
    let (mut first, mut line) = (Vec::new(), 0);
    while fields(&first).next().is_none() {
        first.clear();
        if finish_line(&mut reader, &mut first).map_err(Error::io(name))? == 0 {
            return Err(no_vectors());
        }
        line += 1;
    }
    let header: Option<Vec<u64>> = fields(&first).map(parse).collect();
    let layout = match header.as_deref() {
        Some(&[words, dimensions]) => {
            first.clear();
            Layout { dimensions: dimensions as usize, words: Some(words), line }
        }
        _ => Layout { dimensions: numbers_in(&first), words: None, line },
    };
    if layout.words.is_none() && (layout.dimensions < 2 || first.len() > MAX_LINE_BYTES) {
        return Err(error_at(line, Layout { dimensions: 0, ..layout }.problem(&first)));
    } else if !(2..=MAX_DIMENSIONS).contains(&layout.dimensions) {
        let dimensions = layout.dimensions;
        let problem =
            format!("vectors must have 2 to {MAX_DIMENSIONS} dimensions, not {dimensions}");
        return Err(error_at(line, problem));
    }

    line -= u64::from(layout.words.is_none());
    let chunks = std::iter::from_fn(move || {
        let mut text = std::mem::take(&mut first);
        text.reserve(CHUNK_BYTES as usize + MAX_LINE_BYTES);
        let read = reader.by_ref().take(CHUNK_BYTES).read_to_end(&mut text);
        let read = read.and_then(|_| finish_line(&mut reader, &mut text));
        read.map(|_| (!text.is_empty()).then_some(text)).transpose()
    });
    let (mut builder, mut words) = (Builder::new(layout.dimensions, budget), 0);
    let work = |(): &mut (), text: io::Result<Vec<u8>>| text.map(|text| layout.read_chunk(&text));
    map_in_order(
        chunks,
        threads,
        || (),
        work,
        |chunk| {
            interrupt.check()?;
            let chunk = chunk.map_err(Error::io(name))?;
            (line, words) = (line + chunk.lines, words + chunk.words);
            chunk.problem.map_or(Ok(()), |problem| Err(error_at(line, problem)))?;
            builder.add(chunk.vectors)
        },
    )?;
    if let Some(promised) = layout.words.filter(|&promised| promised != words) {
        let problem = format!(
            "the header says {promised} words, and the file has {words}. If it is whole, correct the header or remove it"
        );
        return Err(error_at(layout.line, problem));
    }
    Some(builder.finish()?).filter(|vectors| vectors.words() > 0).ok_or_else(no_vectors)
}
