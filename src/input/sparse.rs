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

/// Nearly all lines are nothing but pairs such as `17:1`. For such a line this writes each index
/// followed by newlines, which is how features are added. Each byte is judged by itself and the two
/// before it, so the loop vectorises.
fn plain_indices(pairs: &str, padded: &mut Vec<u8>, out: &mut Vec<u8>) -> bool {
    const STEP: usize = 16;
    padded.clear();
    padded.extend_from_slice(b"  ");
    padded.extend_from_slice(pairs.as_bytes());
    padded.extend_from_slice(&[b' '; STEP]);
    let mut wrong = [false; STEP];
    for window in padded.array_windows::<{ STEP + 2 }>().step_by(STEP) {
        let mut indices = [0; STEP];
        for at in 0..STEP {
            let (second_last, last, byte) = (window[at], window[at + 1], window[at + 2]);
            let is_space = |byte: u8| (byte == b' ') | (byte == b'\n') | (byte == b'\r');
            let (is_digit, is_colon) = (byte.wrapping_sub(b'0') < 10, byte == b':');
            wrong[at] |= !(is_digit | is_colon | is_space(byte))
                | (is_space(last) & (is_colon | (byte == b'0')))
                | ((last == b':') & (byte != b'1'))
                | ((second_last == b':') != (is_space(byte) & !is_space(last)));
            indices[at] = if is_digit & (last != b':') { byte } else { b'\n' };
        }
        out.extend_from_slice(&indices);
    }
    wrong == [false; STEP]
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
        if !self.reads_labels {
            return Ok(());
        }
        for label in labels.split(',').filter(|label| !label.is_empty()).map(plain_number) {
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

    fn add_libsvm(
        &self,
        line: &str,
        scratch: &mut Vec<u8>,
        batch: &mut Batch,
    ) -> Result<bool, Fault> {
        let content = line.trim_ascii_start();
        let first =
            &content[..content.bytes().take_while(|&byte| byte > b' ' && byte != b'#').count()];
        let (labels, rest) =
            content.split_at(if first.bytes().any(|byte| byte == b':') { 0 } else { first.len() });
        self.add_labels(labels, batch)?;
        if batch.try_add_features(|out| plain_indices(rest, scratch, out)) {
            return Ok(!content.is_empty());
        }
        for word in rest.split('#').next().unwrap_or(rest).split_ascii_whitespace() {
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
        Ok(!content.starts_with('#') && !content.is_empty())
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
            [labels, importance] => {
                self.add_labels(labels, batch)?;
                if self.reads_labels {
                    batch.parse_weight(importance)?;
                }
            }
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
        let (bytes, mut scratch) = (cursor.take_lines(budget), Vec::new());
        match self.format {
            Format::Vw => {
                cursor.add_each_line(bytes, batch, |line, batch| self.add_vw(line, batch))
            }
            _ => cursor.add_each_line(bytes, batch, |line, batch| {
                self.add_libsvm(line, &mut scratch, batch)
            }),
        }
        Ok(())
    }

    fn label_hint(&self) -> String {
        "it comes first on the line, with a space after it".into()
    }
}
