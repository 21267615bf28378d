//! Scores a shard's records and sorts them by the file that they go to.

use std::collections::BTreeMap;
use std::sync::Arc;

use twox_hash::XxHash3_64;

use super::Job;
use super::plan::Shard;
use super::rules::{FieldValues, RuleField, Subject};
use super::scale::Scale;
use super::scorer::BatchScorer;
use super::tally::Tally;
use crate::input::{Labels, Origin, Stream, Streams};
use crate::jobs::task::Task;
use crate::output::annotate::field::Field;
use crate::output::annotate::{Annotator, Piece, Scored};
use crate::record::Batch;
use crate::run::timing::{Stage, within};
use crate::storage::compression::Compression;
use crate::{Error, Model, Result, RunOptions};

/// Where a record goes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Route {
    Kept,
    Rejected,
    /// To the folder of this class.
    Class(usize),
    /// It has no label to be split by.
    Unknown,
    /// It is bad, and has no class to be split by.
    Skipped,
}

/// A shard that is open, and where its records keep the fields that the rules test.
pub struct OpenShard<'a> {
    pub job: &'a Job<'a>,
    pub origin: Arc<Origin>,
    pub compression: Option<Compression>,
    places: Vec<Field>,
}

impl Job<'_> {
    pub(super) fn open(
        &self,
        shard: &Shard,
        options: &RunOptions,
    ) -> Result<(OpenShard<'_>, Streams)> {
        let features = self.taggers.first().map(|tagger| tagger.model.settings());
        let reading = options.reading(Labels::Ignored, features);
        let (streams, compression) = Streams::one(&shard.input, shard.stat.file_len(), reading)?;
        let Some(Stream::Records { origin, .. }) = streams.first() else {
            return Err(Error::file(
                &shard.input,
                "this is a counts file, which has no records to tag",
            ));
        };
        let places = RuleField::locate(&self.rules.fields, &origin.layout);
        let places = places.map_err(|error| Error::file(&origin.name, error))?;
        Ok((OpenShard { job: self, origin: origin.clone(), compression, places }, streams))
    }
}

/// A thread's scratch, and what it has found.
pub struct TagWorker<'a> {
    pub scorer: BatchScorer<'a>,
    pub fields: FieldValues,
    /// By tagger.
    scales: Vec<Scale>,
    routed: Vec<(Route, u32)>,
    records: Vec<u32>,
    pub tally: Tally,
}

impl<'a> OpenShard<'a> {
    pub fn worker(&self) -> TagWorker<'a> {
        let Job { taggers, rules, options, .. } = self.job;
        let mut tally = Tally::new(taggers.len());
        if options.examples && options.spans.is_some() {
            tally.in_spans = tally.models.clone();
        }
        TagWorker {
            scorer: BatchScorer::new(taggers, rules, options.spans, options.examples),
            fields: FieldValues::default(),
            scales: taggers.iter().map(|tagger| Scale::of(tagger.model)).collect(),
            routed: Vec::new(),
            records: Vec::new(),
            tally,
        }
    }

    pub fn read_fields(
        &self,
        batch: &Batch,
        records: impl Iterator<Item = usize>,
        values: &mut FieldValues,
    ) -> Result<()> {
        within(Stage::Parse, || values.read(&self.job.rules.fields, &self.places, batch, records))
            .map_err(|problem| Error::file(&self.origin.name, problem))
    }

    /// Scores a batch and counts what was found, for [`BatchScorer::scored`] to give.
    pub fn score(&self, worker: &mut TagWorker, batch: &Batch) -> Result<()> {
        let TagWorker { scorer, fields, scales, tally, .. } = worker;
        self.read_fields(batch, 0..batch.len(), fields)?;
        scorer.score(batch, fields);
        let (scored, (spans, dropped)) = (scorer.scored(batch), scorer.span_counts());
        (tally.spans, tally.spans_dropped) = (tally.spans + spans, tally.spans_dropped + dropped);

        for (index, (tagger, &scale)) in self.job.taggers.iter().zip(&*scales).enumerate() {
            let model = &mut tally.models[index];
            for record in (0..batch.len()).filter(|&record| !batch.is_bad(record)) {
                let prediction = scored.results[index].of(record);
                model.count(tagger, scale, prediction);
                if self.job.options.examples {
                    let (hash, text) = (XxHash3_64::oneshot(batch.text_of(record)), || {
                        scored.remaining_text(record)
                    });
                    model.examples.offer((tagger, scale), prediction, hash, text);
                }
            }
            let Some(model) = tally.in_spans.get_mut(index) else { continue };
            let (spans, results) = scorer.all_spans();
            for (span, (record, bytes)) in spans.enumerate() {
                let (prediction, text) = (results[index].of(span), &batch.text_of(record)[bytes]);
                model.count(tagger, scale, prediction);
                let (hash, text) =
                    (XxHash3_64::oneshot(text), || std::str::from_utf8(text).into_iter());
                model.examples.offer((tagger, scale), prediction, hash, text);
            }
        }
        Ok(())
    }

    fn route(&self, scored: Scored, fields: &FieldValues, record: usize) -> Route {
        let (Job { rules, split, .. }, results) = (self.job, scored.results);
        match split {
            _ if scored.batch.is_bad(record) && !rules.keep.is_empty() => Route::Rejected,
            _ if scored.batch.is_bad(record) => split.map_or(Route::Kept, |_| Route::Skipped),
            _ if !rules.keeps(Subject { results, index: record, fields, record }) => {
                Route::Rejected
            }
            Some(tagger) => {
                results[*tagger].of(record).class().map_or(Route::Unknown, Route::Class)
            }
            None => Route::Kept,
        }
    }
}

pub struct TagTask<'a> {
    pub shard: &'a OpenShard<'a>,
    pub annotator: &'a dyn Annotator,
}

/// A chunk's records by route, and how many there were.
#[derive(Default)]
pub struct Routed {
    pub pieces: BTreeMap<Route, Piece>,
    pub records: u64,
}

impl<'a> Task for TagTask<'a> {
    type Worker = TagWorker<'a>;
    type Output = Routed;

    fn worker(&self) -> TagWorker<'a> {
        self.shard.worker()
    }

    fn models(&self) -> Vec<&Model> {
        self.shard.job.taggers.iter().map(|tagger| tagger.model).collect()
    }

    fn bytes_per_record(&self) -> usize {
        // A score is held as a number, and then written with its label and some punctuation.
        let labels = self.shard.job.taggers.iter().flat_map(|tagger| tagger.shown_labels());
        labels.map(|label| label.len() + 24).sum()
    }

    fn batch(&self, worker: &mut TagWorker<'a>, batch: &Batch, output: &mut Routed) -> Result<()> {
        within(Stage::Score, || self.shard.score(worker, batch))?;
        let TagWorker { scorer, fields, routed, records, tally, .. } = worker;
        let scored = Scored { before: output.records, ..scorer.scored(batch) };
        output.records += batch.len() as u64;
        routed.clear();
        for record in 0..batch.len() {
            let route = self.shard.route(scored, fields, record);
            tally.rejected += u64::from(route == Route::Rejected);
            if route != Route::Rejected || self.shard.job.options.rejects.is_some() {
                routed.push((route, record as u32));
            }
        }
        routed.sort_unstable();
        within(Stage::Format, || {
            routed.chunk_by(|a, b| a.0 == b.0).try_for_each(|same| {
                records.clear();
                records.extend(same.iter().map(|&(_, record)| record));
                self.annotator.add(scored, records, output.pieces.entry(same[0].0).or_default())
            })
        })
        .map_err(|problem| Error::file(&self.shard.origin.name, problem))
    }
}
