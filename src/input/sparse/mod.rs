//! LIBSVM and Vowpal Wabbit text: lines of named features, which must be binary.

mod libsvm;
mod vw;

use std::io;

pub use self::libsvm::is_libsvm;
pub use self::vw::is_vw;
use super::labels::plain_number;
use super::options::{Format, Labels, Reading};
use super::parser::{Cursor, Parser};
use crate::Fault;
use crate::error::excerpt;
use crate::record::Batch;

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
            if label.contains(':') || label.contains('.') && number(&label).is_some() {
                return Err(Fault::Malformed(format!(
                    "the target {} is not a class",
                    excerpt(&label)
                )));
            }
            batch.add_label(&label);
        }
        Ok(())
    }
}

impl Parser for SparseParser {
    fn parse(&self, cursor: &mut Cursor, budget: usize, batch: &mut Batch) -> io::Result<()> {
        let (bytes, mut scratch) = (cursor.take_lines(budget), Vec::new());
        match self.format {
            Format::Vw => cursor
                .add_each_line(bytes, batch, |line, batch| self.add_vw(line, &mut scratch, batch)),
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
