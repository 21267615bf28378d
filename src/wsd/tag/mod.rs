//! Bulk tagging: every occurrence of a known word in a stream gets its sense.

mod conllu;
mod json;
mod text;

use std::ops::Range;

use super::answer::Disambiguator;
use super::context::Context;
use super::model::{Opened, Rule, SenseModel};
use super::read::{Kind, Source, Sources};
use crate::input::{Labels, Layout, Stream, Streams};
use crate::jobs::task::run;
use crate::{Error, FeatureSettings, Output, Result, RunOptions, Summary};

/// Occurrences are scored this many at a time, so that their keys stay in cache.
const RUN: usize = 32;

/// How to write senses.
#[derive(Clone, Debug, Default)]
pub struct SenseTagOptions {
    /// The name of what is added: `senses` in JSON by default, and `Sense` in CoNLL-U.
    pub name: Option<String>,
}

/// What a run of bulk tagging did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Tagged {
    /// What it read.
    pub summary: Summary,
    /// The words that got a sense.
    pub words: u64,
    /// See [`SenseModel::lacking`].
    pub lacking: Vec<String>,
}

/// A chunk's bytes, and how many words in them got a sense.
type Piece = (Vec<u8>, u64);

/// An occurrence of a known word and, once it is settled, its sense.
#[derive(Clone)]
struct Found {
    /// Its tokens or words, and the record that they are in.
    at: Range<u32>,
    record: u32,
    word: u32,
    class: u32,
    score: f32,
}

impl Found {
    fn new(at: Range<usize>, record: usize, word: u32) -> Self {
        Self {
            at: at.start as u32..at.end as u32,
            record: record as u32,
            word,
            class: 0,
            score: 1.0,
        }
    }

    fn range(&self) -> Range<usize> {
        self.at.start as usize..self.at.end as usize
    }
}

impl Opened {
    fn sense(&self, class: u32) -> &str {
        match &self.rule {
            Rule::Fixed(sense, _) => sense,
            Rule::Classifier(model) => &model.labels()[class as usize].name,
        }
    }
}

/// Gives occurrences their senses, a word at a time, so that each classifier is fetched once.
struct Settler<'m> {
    model: &'m SenseModel,
    disambiguator: Disambiguator<'m>,
    /// Each occurrence's word, above its position.
    order: Vec<u64>,
    best: Vec<(u32, f32)>,
}

impl<'m> Settler<'m> {
    fn new(model: &'m SenseModel) -> Self {
        Self {
            model,
            disambiguator: Disambiguator::new(model.about()),
            order: Vec::new(),
            best: Vec::new(),
        }
    }

    fn settle<'c>(
        &mut self,
        found: &mut [Found],
        context: impl Fn(&Found) -> Context<'c>,
    ) -> Result<()> {
        let (about, items) = (self.model.about(), self.model.items() as u32);
        // A form that several items share first gets its item, and then that item's sense.
        for is_chooser in [true, false] {
            self.order.clear();
            let wanted = found.iter().zip(0..).filter(|(it, _)| (it.word >= items) == is_chooser);
            self.order.extend(wanted.map(|(it, at)| u64::from(it.word) << 32 | at));
            self.order.sort_unstable();
            for run in
                self.order.chunk_by(|a, b| a >> 32 == b >> 32).flat_map(|same| same.chunks(RUN))
            {
                let (opened, positions) = (
                    self.model.word((run[0] >> 32) as u32)?,
                    run.iter().map(|&it| it as u32 as usize),
                );
                self.best.clear();
                match &opened.rule {
                    Rule::Fixed(_, score) => self.best.resize(run.len(), (0, *score)),
                    Rule::Classifier(model) => {
                        let contexts = positions.clone().map(|at| context(&found[at]));
                        self.disambiguator.score(model, is_chooser, contexts, |_, scores| {
                            self.best
                                .push((scores.best() as u32, scores.score(scores.best()) as f32));
                        });
                    }
                }
                for (at, &(class, score)) in positions.zip(&self.best) {
                    let found = &mut found[at];
                    if is_chooser {
                        found.word = opened.choices[class as usize];
                    }
                    if !is_chooser || about.method.gives_probabilities() {
                        (found.class, found.score) = (class, found.score * score);
                    }
                }
            }
        }
        Ok(())
    }
}

fn already_has(file: &str, name: &str) -> Error {
    Error::file(
        file,
        format_args!("a record already has a field {name:?}. Choose another with --name"),
    )
}

impl SenseModel {
    fn tag_source(
        &self,
        source: Source,
        what: &SenseTagOptions,
        options: &RunOptions,
        consume: impl FnMut(Piece) -> Result<()>,
    ) -> Result<Summary> {
        let reading = options.reading(Labels::Ignored, Some(FeatureSettings::default()));
        let (input, consumed) = (source.input.clone(), source.consumed.clone());
        let (file, name, total) = (&input.to_string(), what.name.as_deref(), input.stored_len()?);
        if source.kind == Kind::Conllu {
            let task = conllu::TagConllu::new(self, file, name.unwrap_or("Sense"))?;
            let streams = Streams::of(conllu::stream(source)?, reading, consumed, total);
            return Ok(run(&task, streams, options, consume)?.0);
        }
        let stream =
            Stream::from_blocks(&input, source.blocks, &reading).map_err(Error::io(file))?;
        let layout = match &stream {
            Stream::Records { origin, .. } if !matches!(origin.layout, Layout::Packed) => {
                origin.check(FeatureSettings::default()).map_err(|it| Error::file(file, it))?;
                &origin.layout
            }
            _ => return Err(Error::file(file, "it holds no text to tag")),
        };
        let task = text::TagText::new(self, file, name.unwrap_or("senses"), layout);
        Ok(run(&task, Streams::of(stream, reading, consumed, total), options, consume)?.0)
    }

    /// Gives every occurrence of a known word its sense, and finishes `output`. JSONL and CoNLL-U
    /// are written out again with the senses added, and other records give a JSON object each.
    pub fn tag(
        &self,
        sources: Sources,
        mut output: Output,
        what: &SenseTagOptions,
        options: &RunOptions,
    ) -> Result<Tagged> {
        let kind = sources.first.kind;
        let mut tagged = Tagged { lacking: self.lacking(&[]), ..Tagged::default() };
        if kind == Kind::Conllu {
            tagged.lacking = self.lacking(&[conllu::parsed_passage()]);
        }
        output.use_threads(options.thread_count());
        for source in sources.each(options) {
            let source = source?;
            if source.kind != kind || matches!(kind, Kind::Xml | Kind::Archive) {
                let problem = "running text, CoNLL-U and marked words each need a run of their own";
                return Err(Error::file(source.input, problem));
            }
            let summary = self.tag_source(source, what, options, |(bytes, words)| {
                tagged.words += words;
                output.push(bytes)
            })?;
            let all = &mut tagged.summary;
            all.records += summary.records;
            all.bytes += summary.bytes;
            all.skipped += summary.skipped;
            all.first_skipped = all.first_skipped.take().or(summary.first_skipped);
        }
        output.finish()?;
        Ok(tagged)
    }
}
