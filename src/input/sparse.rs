//! LIBSVM and Vowpal Wabbit text: lines of named features, which must be binary.

use std::io;

use super::batch::Batch;
use super::fields::plain_number;
use super::options::{Format, Labels, Reading};
use super::parser::{Cursor, Parser, excerpt};
use crate::Fault;

pub struct SparseParser {
    format: Format,
    reads_labels: bool,
    ignore_values: bool,
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A number, but not a word such as `inf` or `nan`.
fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite())
}

fn without_leading_zeros(digits: &str) -> &str {
    &digits[digits.bytes().take(digits.len() - 1).take_while(|&digit| digit == b'0').count()..]
}

/// Nearly every pair is a short index, a colon, a 1 and a space or a newline. If these bytes start
/// with one, gives the lengths of its index and of all of it, with no branch on either.
#[inline(always)]
fn plain_pair(bytes: &[u8; 16]) -> Option<(usize, usize)> {
    const ONES: u64 = u64::MAX / 255;
    let values = u64::from_le_bytes(*bytes.first_chunk()?) ^ (ONES * u64::from(b'0'));
    let above_nine = (((values & (ONES * 0x7F)) + ONES * (0x7F - 9)) | values) & (ONES * 0x80);
    let digits = above_nine.trailing_zeros() as usize / 8;
    let after = u32::from_le_bytes(*bytes[digits..].first_chunk()?) & 0xFF_FFFF;
    let is_one =
        (after == u32::from_le_bytes(*b":1 \0")) | (after == u32::from_le_bytes(*b":1\n\0"));
    (is_one & (b'1'..=b'9').contains(&bytes[0])).then_some((digits, digits + 3))
}

/// Whether a line reads as LIBSVM, with a label and at least one pair.
pub fn is_libsvm(line: &str) -> bool {
    let mut words = line.split('#').next().unwrap_or("").split_ascii_whitespace().peekable();
    let is_pair = |word: &str| {
        word.split_once(':').is_some_and(|(index, value)| {
            (is_digits(index) || index == "qid") && number(value).is_some()
        })
    };
    words.next().is_some_and(|labels| labels.split(',').all(|label| number(label).is_some()))
        && words.peek().is_some()
        && words.all(is_pair)
}

/// Whether a line reads as Vowpal Wabbit's, with a numeric label.
pub fn is_vw(line: &str) -> bool {
    line.split_once('|').is_some_and(|(head, _)| {
        let words = vw_head(head);
        (1..=2).contains(&words.len())
            && words.iter().flat_map(|word| word.split(',')).all(|word| number(word).is_some())
    })
}

/// The words before the first bar, less the tag.
fn vw_head(head: &str) -> Vec<&str> {
    let mut words: Vec<&str> = head.split_ascii_whitespace().collect();
    words.pop_if(|last| last.starts_with('\'') || !head.ends_with([' ', '\t']));
    words
}

impl SparseParser {
    pub fn new(format: Format, reading: &Reading) -> Self {
        Self {
            format,
            reads_labels: reading.labels != Labels::Ignored,
            ignore_values: reading.options.ignore_values,
        }
    }

    /// Whether a feature with this value is active.
    fn is_active(&self, word: &str, value: f64) -> Result<bool, Fault> {
        if value == 0.0 || value == 1.0 || self.ignore_values {
            return Ok(value != 0.0);
        }
        Err(Fault::Malformed(format!(
            "{} is real-valued, and features must be binary, 0 or 1 (bin the values into indicator features, \
             or use --ignore-values if only their presence matters)",
            excerpt(word)
        )))
    }

    fn add_labels(&self, labels: &str, batch: &mut Batch) -> Result<(), Fault> {
        for label in labels
            .split(',')
            .filter(|label| self.reads_labels && !label.is_empty())
            .map(plain_number)
        {
            if label.contains(':') || label.contains('.') && number(label).is_some() {
                return Err(Fault::Malformed(format!(
                    "the target {} is not a class",
                    excerpt(label)
                )));
            }
            batch.add_label(label);
        }
        Ok(())
    }

    fn add_libsvm(&self, line: &str, batch: &mut Batch) -> Result<bool, Fault> {
        let content = memchr::memchr(b'#', line.as_bytes())
            .map_or(line, |comment| &line[..comment])
            .trim_ascii_start();
        let first = content.split_ascii_whitespace().next().unwrap_or("");
        let mut rest = content;
        if !first.contains(':') {
            self.add_labels(first, batch)?;
            rest = content[first.len()..].trim_ascii_start();
        }
        while !rest.is_empty() {
            rest = rest[batch.add_short_features(rest.as_bytes(), plain_pair)..].trim_ascii_start();
            if rest.is_empty() {
                break;
            }
            let word = rest.split_ascii_whitespace().next().unwrap_or(rest);
            rest = rest[word.len()..].trim_ascii_start();
            match word.split_once(':').and_then(|(index, value)| Some((index, number(value)?))) {
                Some(("qid", _)) => {}
                Some((index, value)) if is_digits(index) => {
                    if self.is_active(word, value)? {
                        batch.add_feature(&[without_leading_zeros(index)]);
                    }
                }
                _ => {
                    return Err(Fault::Malformed(format!(
                        "{} is not a pair of index:value",
                        excerpt(word)
                    )));
                }
            }
        }
        Ok(!content.is_empty())
    }

    fn add_vw(&self, line: &str, batch: &mut Batch) -> Result<bool, Fault> {
        let malformed = |problem: &str| Err(Fault::Malformed(problem.into()));
        let mut parts = line.split('|');
        let head = parts.next().unwrap_or("");
        if head.len() == line.len() {
            return if line.trim_ascii().is_empty() {
                Ok(false)
            } else {
                malformed("the line has no | before its features")
            };
        }
        match vw_head(head)[..] {
            [] => {}
            [labels] => self.add_labels(labels, batch)?,
            [labels, importance] if !self.reads_labels || number(importance) == Some(1.0) => {
                self.add_labels(labels, batch)?
            }
            [_, _] => return malformed("importance weights other than 1 are not supported"),
            _ => {
                return malformed(
                    "more than a label, an importance and a tag stand before the first |",
                );
            }
        }
        for part in parts {
            let namespace = part.split(|c: char| c.is_ascii_whitespace()).next().unwrap_or("");
            let (space, scale) = namespace
                .split_once(':')
                .map_or((namespace, Some(1.0)), |(name, scale)| (name, number(scale)));
            let Some(scale) = scale else {
                return malformed("a namespace's scale is not a number");
            };
            for (position, word) in part[namespace.len()..].split_ascii_whitespace().enumerate() {
                let (name, value) = match word.split_once(':') {
                    Some((name, value)) if value.parse::<f64>().is_ok() => {
                        (name, number(value).unwrap_or(0.0))
                    }
                    _ => (word, 1.0),
                };
                if self.is_active(word, value * scale)? {
                    let numbered = name.is_empty().then(|| position.to_string());
                    let name = numbered.as_deref().unwrap_or(if is_digits(name) {
                        without_leading_zeros(name)
                    } else {
                        name
                    });
                    batch.add_feature(&[space, if space.is_empty() { "" } else { "|" }, name]);
                }
            }
        }
        Ok(true)
    }
}

impl Parser for SparseParser {
    fn parse(&self, cursor: &mut Cursor, budget: usize, batch: &mut Batch) -> io::Result<()> {
        let bytes = cursor.take_lines(budget);
        match self.format {
            Format::Vw => {
                cursor.add_each_line(bytes, batch, |line, batch| self.add_vw(line, batch))
            }
            _ => cursor.add_each_line(bytes, batch, |line, batch| self.add_libsvm(line, batch)),
        }
        Ok(())
    }

    fn label_hint(&self) -> String {
        "it comes first on the line, with a space after it".into()
    }
}
