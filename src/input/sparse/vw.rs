//! Vowpal Wabbit's lines: a label, and then features in namespaces that each start with a bar.

use super::{SparseParser, is_digits, number, without_leading_zeros};
use crate::Fault;
use crate::record::Batch;
use crate::vector::slices::scratch;

/// Whether a line reads as Vowpal Wabbit's, with a numeric label.
pub fn is_vw(line: &str) -> bool {
    line.split_once('|').is_some_and(|(head, _)| {
        let words = vw_head(head);
        (1..=3).contains(&words.len())
            && words.iter().flat_map(|word| word.split(',')).all(|word| number(word).is_some())
    })
}

/// The words before the first bar, less the tag.
fn vw_head(head: &str) -> Vec<&str> {
    // Vowpal Wabbit drops all up to a tab, which is where an id goes. A lone number is kept.
    let is_label =
        |before: &str, after: &str| after.trim_ascii().is_empty() && number(before).is_some();
    let head = head.split_once('\t').filter(|(a, b)| !is_label(a, b)).map_or(head, |parts| parts.1);
    let mut words: Vec<&str> = head.split_ascii_whitespace().collect();
    words.pop_if(|last| last.starts_with('\'') || !head.ends_with([' ', '\t']));
    words
}

/// Most features are bare words. If all of `words` are, this writes each after its namespace and
/// before a newline, which is how features are added, with no branch that depends on the text.
fn bare_words(space: &str, words: &[u8], room: &mut Vec<u8>, out: &mut Vec<u8>) -> bool {
    const PREFIX: usize = 16;
    let is_space = |byte: u8| {
        (byte == b' ') | (byte == b'\t') | (byte == b'\n') | (byte == b'\x0C') | (byte == b'\r')
    };
    let (seconds, thirds) =
        (words.get(1..).unwrap_or_default(), words.get(2..).unwrap_or_default());
    let has_leading_zero =
        (words.iter().zip(seconds).zip(thirds)).fold(false, |any, ((&first, &second), third)| {
            any | (is_space(first) & (second == b'0') & third.is_ascii_digit())
        });
    if has_leading_zero || words.contains(&b':') || space.len() >= PREFIX {
        return false;
    }
    let plain = |&byte: &u8| if is_space(byte) { b'\n' } else { byte };
    if space.is_empty() {
        out.extend(words.iter().map(plain));
    } else {
        let (mut prefix, mut last) = ([b'|'; PREFIX], b'\n');
        prefix[..space.len()].copy_from_slice(space.as_bytes());
        for run in words.chunks(1024) {
            let (room, mut len) = (scratch(room, (run.len() + 1) * (PREFIX + 1)), 0);
            for byte in run.iter().map(plain) {
                let starts_word = (std::mem::replace(&mut last, byte) == b'\n') & (byte != b'\n');
                room[len..len + PREFIX].copy_from_slice(&prefix);
                len += std::hint::select_unpredictable(starts_word, space.len() + 1, 0);
                room[len] = byte;
                len += 1;
            }
            out.extend_from_slice(&room[..len]);
        }
    }
    out.push(b'\n');
    true
}

impl SparseParser {
    pub(super) fn add_vw(
        &self,
        line: &str,
        room: &mut Vec<u8>,
        batch: &mut Batch,
    ) -> Result<bool, Fault> {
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
            // The third number is a base for a regression's prediction, which a class has no use for.
            [labels, importance, ref base @ ..]
                if base.len() < 2 && base.iter().all(|it| number(it).is_some()) =>
            {
                self.add_labels(labels, batch)?;
                if self.reads_labels {
                    batch.parse_weight(importance)?;
                }
            }
            _ => {
                return malformed(
                    "more than a label, an importance, a base and a tag stand before the first |",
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
            let words = &part[namespace.len()..];
            if scale == 1.0
                && batch.try_add_features(|out| bare_words(space, words.as_bytes(), room, out))
            {
                continue;
            }
            for (position, word) in words.split_ascii_whitespace().enumerate() {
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
