//! Scores a batch: its spans, and then its records as they are once dropped spans are gone.

use std::ops::Range;

use bytes::Bytes;

use super::rules::{FieldValues, Rules, Subject};
use crate::model::{BatchResults, MultiScorer, Tagger};
use crate::output::annotate::spans::{Span, Spans, in_characters, remaining};
use crate::output::annotate::{Scored, SpanUnit};
use crate::record::Batch;
use crate::vector::slices::{Lists, ranges};

/// One thread's scratch.
pub struct BatchScorer<'a> {
    rules: &'a Rules,
    scorer: MultiScorer<'a>,
    results: Vec<BatchResults>,
    spans: Option<SpanScratch>,
}

struct SpanScratch {
    unit: SpanUnit,
    /// The bytes of every span in its record's text, and how many there are up to each record's end.
    ranges: Vec<Range<usize>>,
    ends: Vec<u32>,
    /// The spans as records, and later the records that are more than one span.
    texts: Batch,
    span_results: Vec<BatchResults>,
    text_results: Vec<BatchResults>,
    /// By record: the span that is all of its text, whose results it shares.
    sole_spans: Vec<Option<u32>>,
    spans: Spans,
    left: String,
    left_ranges: Vec<Range<usize>>,
    kept: Vec<u32>,
}

fn text_of(batch: &Batch, record: usize) -> &str {
    simdutf8::basic::from_utf8(batch.text_of(record)).unwrap_or_default()
}

fn is_sole(spans: &[Range<usize>], text: &str) -> bool {
    matches!(spans, [only] if only.len() == text.len())
}

/// Adds a record's list of spans, given their bytes in `text` and where their results are.
fn place(
    text: &str,
    spans: &[Range<usize>],
    results: impl Iterator<Item = u32>,
    kept: &mut Lists<Span>,
) {
    let placed = in_characters(text, spans).zip(results);
    kept.items.extend(placed.map(|((start, end), result)| Span { start, end, result }));
    kept.close();
}

fn results_for(taggers: &[Tagger], is_counted: bool) -> Vec<BatchResults> {
    taggers.iter().map(|tagger| BatchResults::new(tagger, is_counted)).collect()
}

impl<'a> BatchScorer<'a> {
    /// `counts_spans` says whether the spans' scores go into a report, as the records' do.
    pub fn new(
        taggers: &'a [Tagger<'a>],
        rules: &'a Rules,
        unit: Option<SpanUnit>,
        counts_spans: bool,
    ) -> Self {
        let spans = unit.map(|unit| SpanScratch {
            unit,
            ranges: Vec::new(),
            ends: Vec::new(),
            texts: Batch::default(),
            span_results: results_for(taggers, counts_spans),
            text_results: results_for(taggers, true),
            sole_spans: Vec::new(),
            spans: Spans { are_filtered: !rules.drop_spans.is_empty(), ..Spans::default() },
            left: String::new(),
            left_ranges: Vec::new(),
            kept: Vec::new(),
        });
        Self {
            rules,
            scorer: MultiScorer::new(taggers),
            results: results_for(taggers, true),
            spans,
        }
    }

    /// `fields` are the records' own, for the rules on spans.
    pub fn score(&mut self, batch: &Batch, fields: &FieldValues) {
        let Self { rules, scorer, results, spans } = self;
        let Some(scratch) = spans else { return scorer.score(batch, results) };
        let sole_bytes = scratch.cut(batch);
        scorer.score(&scratch.texts, &mut scratch.span_results);
        // Whole records can reuse their spans' tokens, and a record that is one span its result.
        if rules.drop_spans.is_empty() && 4 * sole_bytes < batch.text().len() {
            return scorer.score_joined(batch, &scratch.ends, results);
        }
        scratch.drop_spans(batch, rules, fields);
        scorer.score(&scratch.texts, &mut scratch.text_results);

        let sources = scratch.span_results.iter().zip(&scratch.text_results);
        for (results, (of_spans, of_texts)) in results.iter_mut().zip(sources) {
            let mut texts = 0..;
            results.clear();
            for sole_span in &scratch.sole_spans {
                results.push_copy(match sole_span {
                    Some(span) => of_spans.of(*span as usize),
                    None => of_texts.of(texts.next().unwrap_or_default()),
                });
            }
        }
    }

    /// The last batch, with its results.
    pub fn scored<'s>(&'s self, batch: &'s Batch) -> Scored<'s> {
        let spans = self.spans.as_ref().map(|it| (&it.spans, &it.span_results[..]));
        Scored { batch, results: &self.results, before: 0, spans }
    }

    /// Every span of the last batch, dropped or not: its record, its bytes in that record's text,
    /// and by tagger the results in which it has the same place as here.
    pub fn all_spans(&self) -> (impl Iterator<Item = (usize, Range<usize>)>, &[BatchResults]) {
        let spans = self.spans.iter().flat_map(|scratch| {
            ranges(&scratch.ends).enumerate().flat_map(|(record, own)| {
                scratch.ranges[own].iter().map(move |bytes| (record, bytes.clone()))
            })
        });
        (spans, self.spans.as_ref().map_or(&[], |scratch| &scratch.span_results))
    }

    /// How many spans the last batch had, and how many of them were dropped.
    pub fn span_counts(&self) -> (u64, u64) {
        let counts =
            |it: &SpanScratch| (it.ranges.len(), it.ranges.len() - it.spans.kept.items.len());
        let (all, dropped) = self.spans.as_ref().map_or((0, 0), counts);
        (all as u64, dropped as u64)
    }
}

impl SpanScratch {
    /// Finds the spans, and makes them the records of `texts`. Returns the bytes of the records
    /// that are one span.
    fn cut(&mut self, batch: &Batch) -> usize {
        let (Spans { kept, removed, are_filtered }, mut sole_bytes) = (&mut self.spans, 0);
        kept.clear();
        removed.clear();
        self.ranges.clear();
        self.ends.clear();
        self.texts.start(Bytes::new());
        for record in 0..batch.len() {
            let (text, first) = (text_of(batch, record), self.ranges.len());
            self.unit.split(text, &mut self.ranges);
            self.ends.push(self.ranges.len() as u32);
            let spans = &self.ranges[first..];
            for span in spans {
                self.texts.add_text(&text[span.clone()]);
                self.texts.end_record(0, &[]);
            }
            sole_bytes += if is_sole(spans, text) { text.len() } else { 0 };
            if !*are_filtered {
                place(text, spans, first as u32.., kept);
                removed.close();
            }
        }
        sole_bytes
    }

    /// Applies the rules to the scored spans, and fills `texts` with what is left to score.
    fn drop_spans(&mut self, batch: &Batch, rules: &Rules, fields: &FieldValues) {
        let Self { unit, spans: Spans { kept, removed, .. }, left, left_ranges, .. } = self;
        kept.clear();
        removed.clear();
        self.sole_spans.clear();
        self.texts.start(Bytes::new());
        for (record, own) in ranges(&self.ends).enumerate() {
            let (mut text, mut spans) = (text_of(batch, record), &self.ranges[own.clone()]);
            self.kept.clear();
            let is_dropped = |at| {
                let (results, index) = (&self.span_results[..], own.start + at);
                let is_dropped = rules.drops_span(Subject { results, index, fields, record });
                self.kept.extend((!is_dropped).then_some(index as u32));
                is_dropped
            };
            unit.removal(text.as_bytes(), spans, is_dropped, &mut removed.items);
            removed.close();
            if self.kept.len() < spans.len() {
                left.clear();
                left.extend(remaining(text.len(), removed.get(record)).map(|run| &text[run]));
                left_ranges.clear();
                unit.split(left, left_ranges);
                (text, spans) = (left.as_str(), left_ranges.as_slice());
            }
            place(text, spans, self.kept.iter().copied(), kept);

            let is_sole = is_sole(spans, text);
            self.sole_spans.push(is_sole.then(|| self.kept[0]));
            if !is_sole {
                self.texts.add_text(text);
                self.texts.end_record(0, &[]);
            }
        }
    }
}
