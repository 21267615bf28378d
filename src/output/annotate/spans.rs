//! The lines or paragraphs of a text, and what is left of it when some are removed.

use std::ops::Range;

use crate::record::is_space;
use crate::vector::slices::Lists;

/// The parts of a record that get labels of their own.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    serde::Serialize,
    strum::Display,
    strum::EnumMessage,
    strum::EnumString,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SpanUnit {
    /// Each line that is not blank
    #[strum(to_string = "line", serialize = "lines")]
    Line,
    /// Each run of lines between blank ones
    #[strum(to_string = "paragraph", serialize = "paragraphs")]
    Paragraph,
}

/// A line or paragraph as it is written.
#[derive(Clone, Copy)]
pub struct Span {
    /// In Unicode characters of the record's text, once dropped spans have been removed.
    pub start: u32,
    pub end: u32,
    /// Where its predictions are among those of the batch's spans.
    pub result: u32,
}

/// The spans of a batch's records.
#[derive(Default)]
pub struct Spans {
    /// Whether the job has rules that drop some.
    pub are_filtered: bool,
    /// By record: the spans that are kept.
    pub kept: Lists<Span>,
    /// By record: the start and end of each run of bytes to take out of its text, in order.
    pub removed: Lists<(usize, usize)>,
}

#[inline]
fn is_blank(line: &str) -> bool {
    !line.as_bytes().first().is_some_and(u8::is_ascii_graphic) && line.chars().all(is_space)
}

/// The length of the line end that `text` ends with.
#[inline]
fn line_end_len(text: &[u8]) -> usize {
    match text {
        [.., b'\r', b'\n'] => 2,
        [.., b'\n'] => 1,
        _ => 0,
    }
}

impl SpanUnit {
    /// Appends the bytes of each span of `text`, less the line end after it.
    pub(crate) fn split(self, text: &str, spans: &mut Vec<Range<usize>>) {
        let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).chain([text.len()]);
        let (mut start, mut continues) = (0, false);
        for next in ends {
            let end = next - line_end_len(&text.as_bytes()[start..next]);
            let has_text = !is_blank(&text[start..end]);
            match spans.last_mut() {
                Some(paragraph) if has_text && continues => paragraph.end = end,
                _ if has_text => spans.push(start..end),
                _ => {}
            }
            (start, continues) = (next, has_text && self == Self::Paragraph);
        }
    }

    /// Appends the runs of bytes to remove with the spans that `is_dropped` picks. A line goes with
    /// its line end, and a paragraph with the blank lines after it. At the end of the text, what
    /// stands before the span goes instead, so that no separator is left dangling.
    pub(crate) fn removal(
        self,
        text: &[u8],
        spans: &[Range<usize>],
        mut is_dropped: impl FnMut(usize) -> bool,
        removed: &mut Vec<(usize, usize)>,
    ) {
        let (first, mut kept_end, mut ends_dropped) = (removed.len(), None, false);
        for (index, span) in spans.iter().enumerate() {
            ends_dropped = is_dropped(index);
            if !ends_dropped {
                kept_end = Some(span.end);
                continue;
            }
            let end = match self {
                Self::Line => memchr::memchr(b'\n', &text[span.end..]).map(|at| span.end + at + 1),
                Self::Paragraph => spans.get(index + 1).map(|next| next.start),
            };
            let end = end.unwrap_or(text.len());
            match removed[first..].last_mut() {
                Some(run) if run.1 == span.start => run.1 = end,
                _ => removed.push((span.start, end)),
            }
        }
        let (Some(run), Some(last)) = (removed.last_mut().filter(|_| ends_dropped), spans.last())
        else {
            return;
        };
        match (self, kept_end) {
            (Self::Line, _) if last.end == text.len() => run.0 -= line_end_len(&text[..run.0]),
            (Self::Paragraph, Some(kept_end)) => *run = (kept_end, last.end),
            _ => {}
        }
    }
}

/// The runs of `len` bytes that lie between the `removed` ones.
pub fn remaining(len: usize, removed: &[(usize, usize)]) -> impl Iterator<Item = Range<usize>> {
    let starts = [0].into_iter().chain(removed.iter().map(|run| run.1));
    starts.zip(removed.iter().map(|run| run.0).chain([len])).map(|(start, end)| start..end)
}

/// Turns rising ranges of bytes in `text` into ranges of characters.
pub fn in_characters<'a>(
    text: &'a str,
    spans: &'a [Range<usize>],
) -> impl Iterator<Item = (u32, u32)> + 'a {
    let (is_ascii, mut bytes, mut characters) = (text.is_ascii(), 0, 0);
    let mut advance = move |to: usize| {
        characters += if is_ascii { to - bytes } else { text[bytes..to].chars().count() };
        bytes = to;
        characters as u32
    };
    spans.iter().map(move |span| (advance(span.start), advance(span.end)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parts(unit: SpanUnit, text: &str) -> Vec<&str> {
        let mut spans = Vec::new();
        unit.split(text, &mut spans);
        spans.into_iter().map(|span| &text[span]).collect()
    }

    /// The text without its spans that hold an `x`.
    fn cleaned(unit: SpanUnit, text: &str) -> String {
        let (mut spans, mut removed) = (Vec::new(), Vec::new());
        unit.split(text, &mut spans);
        unit.removal(
            text.as_bytes(),
            &spans,
            |at| text[spans[at].clone()].contains('x'),
            &mut removed,
        );
        remaining(text.len(), &removed).map(|run| &text[run]).collect()
    }

    #[test]
    fn line_ends_and_blank_lines_are_in_no_span() {
        let text = "\n a\r\nb \n\u{A0}\t\r\n\nc\n";
        assert_eq!(parts(SpanUnit::Line, text), [" a", "b ", "c"]);
        assert_eq!(parts(SpanUnit::Paragraph, text), [" a\r\nb ", "c"]);
    }

    #[test]
    fn no_separator_is_left_dangling() {
        for (unit, text, left) in [
            (SpanUnit::Line, "a\r\nx\r\nx", "a"),
            (SpanUnit::Line, "x\na\nx\n", "a\n"),
            (SpanUnit::Line, "a\n\nx\n\nb", "a\n\n\nb"),
            (SpanUnit::Paragraph, "a\n\nx\nb\n\n\nc", "a\n\nc"),
            (SpanUnit::Paragraph, "a\r\n\r\nx\r\n\r\nx\r\n", "a\r\n"),
            (SpanUnit::Paragraph, "x\n\nx\n", ""),
        ] {
            assert_eq!(cleaned(unit, text), left, "{text:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn removal_leaves_exactly_the_other_spans(text in "(a|x|é|🍞| |\n|\n|\r\n){0,24}") {
            for unit in [SpanUnit::Line, SpanUnit::Paragraph] {
                let mut others = parts(unit, &text);
                others.retain(|part| !part.contains('x'));
                let left = cleaned(unit, &text);
                prop_assert_eq!(parts(unit, &left), others);
            }
        }

        #[test]
        fn removing_lines_is_splitting_filtering_and_joining(text in "[ax \n]{0,24}") {
            let lines: Vec<_> = text.split('\n').filter(|line| !line.contains('x')).collect();
            prop_assert_eq!(cleaned(SpanUnit::Line, &text), lines.join("\n"));
        }
    }
}
