//! A look at the first records of a few shards: for a field that a rule names, before a job, and
//! for a report's examples, after a job whose shards were finished elsewhere.

use super::Job;
use super::plan::Shard;
use super::rules::RuleField;
use super::tally::Tally;
use super::task::{OpenShard, TagWorker};
use crate::jobs::task::{Task, run};
use crate::record::Batch;
use crate::{Error, OnError, Result, RunOptions};

const MOST_SHARDS: usize = 16;
/// Over all of those shards.
const RECORDS_FOR_FIELDS: usize = 320_000;
const RECORDS_FOR_EXAMPLES: usize = 32_000;

struct Head<'a> {
    shard: &'a OpenShard<'a>,
    scores: bool,
}

impl<'a> Task for Head<'a> {
    type Worker = TagWorker<'a>;
    type Output = Tally;

    fn worker(&self) -> TagWorker<'a> {
        self.shard.worker()
    }

    fn batch(&self, worker: &mut TagWorker<'a>, batch: &Batch, found: &mut Tally) -> Result<()> {
        if self.scores {
            self.shard.score(worker, batch)?;
            found.add(worker.tally.take());
        } else {
            self.shard.read_fields(batch, 0..batch.len(), &mut worker.fields)?;
        }
        found.records += batch.len() as u64;
        Ok(())
    }
}

impl Shard {
    pub(super) fn is_pipe(&self) -> bool {
        self.stat.file_len().is_none()
    }
}

impl Job<'_> {
    /// Reads about `records` records, or until `is_done`. Also gives the first shard's failure.
    fn read_heads(
        &self,
        (records, scores): (usize, bool),
        options: &RunOptions,
        is_done: impl Fn() -> bool,
    ) -> Result<(Tally, Option<Error>)> {
        let options = RunOptions { on_error: OnError::Skip, progress: None, ..options.clone() };
        let step = self.plan.shards.len().div_ceil(MOST_SHARDS).max(1);
        let shards = self.plan.shards.iter().step_by(step);
        let (each, mut all, mut failure) = (records / shards.len().max(1), Tally::default(), None);
        for shard in shards.filter(|shard| !shard.is_pipe()).take_while(|_| !is_done()) {
            let enough = all.records + each as u64;
            let outcome = self.open(shard, &options).and_then(|(shard, streams)| {
                run(&Head { shard: &shard, scores }, streams, &options, |found| {
                    all.add(found);
                    if all.records >= enough || is_done() {
                        Err(Error::Interrupted)
                    } else {
                        Ok(())
                    }
                })
                .map(drop)
            });
            options.interrupt.check()?;
            // A shard that cannot be read is reported when it is tagged, and stops no other.
            failure =
                failure.or(outcome.err().filter(|error| !matches!(error, Error::Interrupted)));
        }
        Ok((all, failure))
    }

    /// Refuses a rule on a field that the records do not seem to have. A pipe can be read only
    /// once, so there the check waits for the end of the job.
    pub(super) fn confirm_fields(&self, options: &RunOptions) -> Result<()> {
        let is_done = || self.rules.fields.iter().all(RuleField::is_confirmed);
        if is_done() || self.plan.shards.iter().any(Shard::is_pipe) {
            return Ok(());
        }
        match self.read_heads((RECORDS_FOR_FIELDS, false), options, is_done)? {
            (Tally { records: 0, .. }, failure) => failure.map_or(Ok(()), Err),
            _ => self.rules.fields.iter().try_for_each(RuleField::check),
        }
    }

    /// Adds examples to a tally that came from markers or from other processes, and so has none.
    pub(super) fn add_examples(&self, tally: &mut Tally, options: &RunOptions) -> Result<()> {
        let (found, _) = self.read_heads((RECORDS_FOR_EXAMPLES, true), options, || false)?;
        for (own, found) in tally.models.iter_mut().zip(found.models) {
            own.examples.add(found.examples);
        }
        if tally.in_spans.is_empty() {
            tally.in_spans = found.in_spans;
        }
        Ok(())
    }
}
