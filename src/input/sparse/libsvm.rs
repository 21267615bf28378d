//! LIBSVM lines: labels, and then pairs of an index and a value.

use super::{SparseParser, is_digits, number, without_leading_zeros};
use crate::Fault;
use crate::error::excerpt;
use crate::record::Batch;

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

impl SparseParser {
    pub(super) fn add_libsvm(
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
}
