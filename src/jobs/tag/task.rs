//! Scores a shard's records and sorts them by the file that they go to.

use std::collections::BTreeMap;

use super::Job;
use super::tally::Tally;
use crate::jobs::task::Task;
use crate::model::{BatchResults, MultiScorer};
use crate::output::annotate::{Annotator, Piece, Scored};
use crate::record::Batch;
use crate::run::timing::{Stage, within};
use crate::{Error, Result};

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

pub struct TagTask<'a> {
    pub job: &'a Job<'a>,
    pub annotator: &'a dyn Annotator,
    pub name: &'a str,
}

pub struct TagWorker<'a> {
    scorer: MultiScorer<'a>,
    routed: Vec<(Route, u32)>,
    records: Vec<u32>,
    pub tally: Tally,
}

/// A chunk's records by route, and how many there were.
#[derive(Default)]
pub struct Routed {
    pub pieces: BTreeMap<Route, Piece>,
    pub records: u64,
}

impl TagTask<'_> {
    fn route(&self, batch: &Batch, results: &[BatchResults], record: usize) -> Route {
        let Job { keep, drop, split, .. } = self.job;
        if batch.is_bad(record) {
            return if !keep.is_empty() {
                Route::Rejected
            } else {
                split.map_or(Route::Kept, |_| Route::Skipped)
            };
        }
        if keep.iter().all(|rule| rule.holds(results, record))
            && !drop.iter().any(|rule| rule.holds(results, record))
        {
            split.map_or(Route::Kept, |tagger| {
                results[tagger].of(record).class().map_or(Route::Unknown, Route::Class)
            })
        } else {
            Route::Rejected
        }
    }
}

impl<'a> Task for TagTask<'a> {
    type Worker = TagWorker<'a>;
    type Output = Routed;

    fn worker(&self) -> TagWorker<'a> {
        let tally = Tally::new(self.job.taggers.len());
        TagWorker {
            scorer: MultiScorer::new(&self.job.taggers),
            routed: Vec::new(),
            records: Vec::new(),
            tally,
        }
    }

    fn batch(&self, worker: &mut TagWorker<'a>, batch: &Batch, output: &mut Routed) -> Result<()> {
        let TagWorker { scorer, routed, records, tally } = worker;
        let results = scorer.score(batch);
        routed.clear();
        for record in 0..batch.len() {
            let route = self.route(batch, results, record);
            tally.rejected += u64::from(route == Route::Rejected);
            if route != Route::Rejected || self.job.options.rejects.is_some() {
                routed.push((route, record as u32));
            }
            if !batch.is_bad(record) {
                tally
                    .models
                    .iter_mut()
                    .zip(results)
                    .for_each(|(model, results)| model.count(results.of(record)));
            }
        }
        routed.sort_unstable();
        let scored = Scored { batch, results, before: output.records };
        output.records += batch.len() as u64;
        within(Stage::Format, || {
            routed.chunk_by(|a, b| a.0 == b.0).try_for_each(|same| {
                records.clear();
                records.extend(same.iter().map(|&(_, record)| record));
                self.annotator.add(scored, records, output.pieces.entry(same[0].0).or_default())
            })
        })
        .map_err(|problem| Error::file(self.name, problem))
    }
}
