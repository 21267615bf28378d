//! dolma's attributes: for each label, a list of `[start, end, score]`.

use std::collections::BTreeSet;

use super::Scored;
use super::json::push_list;
use crate::model::{Prediction, Ranking, Scores, Tagger};
use crate::output::number::{push_score, push_whole};

/// One span's score for one attribute.
#[derive(Clone, Copy)]
pub struct Entry {
    class: usize,
    start: u32,
    end: u32,
    score: f64,
}

/// Writes one model's attributes.
pub struct Attributes {
    tagger: usize,
    /// By class: its attribute's key, if it can be written.
    keys: Vec<String>,
    /// The classes that every row has, in rising order, each with its place among the tracked ones.
    constant: Vec<(usize, usize)>,
    is_numeric: bool,
    /// The score of a record with no evidence, which is as low as any. The mixer fails on a rule
    /// about an empty list.
    least: f64,
}

/// A part of an attribute's name as dolma would write it. It refuses one that starts with a digit.
fn dolma_name(name: &str, before_digit: &str) -> String {
    let safe: String =
        name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    let prefix = if safe.starts_with(|c: char| c.is_ascii_digit()) { before_digit } else { "" };
    format!("{prefix}{safe}")
}

impl Attributes {
    pub fn all(taggers: &[Tagger], experiment: Option<&str>) -> Result<Vec<Self>, String> {
        let mut seen = BTreeSet::new();
        let mut new = |index, tagger: &Tagger| {
            let experiment = dolma_name(experiment.unwrap_or(tagger.name), "run_");
            let prefix = format!("{experiment}__{}__", dolma_name(tagger.name, "model_"));
            let (is_numeric, shown) = (tagger.model.is_numeric(), &tagger.tracked[..tagger.shown]);
            let classes = 0..tagger.model.labels().len();
            let mut keys = vec![String::new(); classes.len()];
            let written = match tagger.ranking {
                _ if is_numeric => vec![0],
                Ranking::None => shown.to_vec(),
                _ => classes.collect(),
            };
            for class in written {
                let label = if is_numeric { "value" } else { tagger.label(class) };
                let name = format!("{prefix}{}", dolma_name(label, "label_"));
                keys[class] = format!("\"{name}\":");
                if let Some(name) = seen.replace(name) {
                    return Err(format!(
                        "two labels would both be the dolma attribute {name}. Choose labels with --score, or rename them"
                    ));
                }
            }
            let mut constant: Vec<_> = shown.iter().copied().zip(0..).collect();
            constant.sort_unstable();
            constant.extend(is_numeric.then_some((0, 0)));
            let least = if tagger.logits { -Scores::MAX_LOG_ODDS } else { 0.0 };
            let least = tagger.model.target().map_or(least, |target| target.min);
            Ok(Self { tagger: index, keys, constant, is_numeric, least })
        };
        taggers.iter().enumerate().map(|(index, tagger)| new(index, tagger)).collect()
    }

    fn list(&self, (start, end): (u32, u32), prediction: Prediction, entries: &mut Vec<Entry>) {
        let entry = |(class, score)| Entry { class, start, end, score };
        let score =
            |place| if self.is_numeric { prediction.score() } else { prediction.tracked(place) };
        let constant =
            self.constant.iter().filter_map(|&(class, place)| Some((class, score(place)?)));
        let is_new =
            |it: &(usize, f64)| self.constant.binary_search_by_key(&it.0, |own| own.0).is_err();
        entries
            .extend(constant.chain(prediction.ranked().iter().copied().filter(is_new)).map(entry));
    }

    /// Appends a record's attributes, each with a comma after it. `entries` is scratch.
    pub fn push(&self, scored: Scored, record: usize, entries: &mut Vec<Entry>, out: &mut Vec<u8>) {
        entries.clear();
        if scored.spans.is_some() {
            for (span, prediction) in scored.spans(self.tagger, record) {
                self.list((span.start, span.end), prediction, entries);
            }
        } else {
            let len = scored.remaining_text(record).map(|text| text.chars().count() as u32).sum();
            self.list((0, len), scored.results[self.tagger].of(record), entries);
            if entries.is_empty() {
                let entry = |&(class, _)| Entry { class, start: 0, end: len, score: self.least };
                entries.extend(self.constant.iter().map(entry));
            }
        }
        entries.sort_by_key(|entry| entry.class);
        let mut push_attribute = |class: usize, entries: &[Entry]| {
            out.extend_from_slice(self.keys[class].as_bytes());
            push_list(out, entries, |out, entry| {
                out.push(b'[');
                for offset in [entry.start, entry.end] {
                    push_whole(out, offset);
                    out.push(b',');
                }
                push_score(out, (entry.score * 1e5).round() / 1e5);
                out.push(b']');
            });
            out.push(b',');
        };
        if entries.is_empty() {
            self.constant.iter().for_each(|&(class, _)| push_attribute(class, &[]));
        }
        entries
            .chunk_by(|a, b| a.class == b.class)
            .for_each(|same| push_attribute(same[0].class, same));
    }
}
