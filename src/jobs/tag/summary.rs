//! The closing summary of a `tag` job.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::distribution::Distribution;
use super::plan::Scope;
use super::scale::Scale;
use super::tally::{Bin, ModelTally, Tally};
use super::{Cut, Job};
use crate::model::Tagger;
use crate::{Error, PassedOver, Result, RunOptions, Summary};

/// Scores by percentile, rounded down: probabilities to a thousandth, and log-odds to a tenth.
pub type Quantiles = BTreeMap<u8, f64>;

const PERCENTILES: [u8; 9] = [1, 5, 10, 25, 50, 75, 90, 95, 99];

/// What a job did and found. The figures cover shards that an earlier run finished too.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct TagSummary {
    /// Records in the finished shards, bad ones included.
    pub records: u64,
    /// Those that the rules kept.
    pub kept: u64,
    /// Those that they did not.
    pub rejected: u64,
    /// Bad records that were passed over.
    pub errors: u64,
    /// What was wrong with one of them.
    pub first_error: Option<String>,
    /// Lines or paragraphs that were labelled, dropped ones included.
    pub spans: u64,
    /// Those that were removed.
    pub spans_dropped: u64,
    /// The number that each percentile in a rule stood for.
    pub cuts: Vec<Cut>,
    /// JSON records that lacked the text field, and so had no text.
    pub without_text: u64,
    /// Bytes that this run read, after decompression.
    pub bytes: u64,
    /// Shards that this run finished.
    pub shards_done: u64,
    /// Shards that were finished before.
    pub shards_skipped: u64,
    /// Of those that this run finished, the ones that had results from other models or options.
    pub shards_replaced: u64,
    /// For each shard that failed, why.
    pub failures: Vec<String>,
    /// Files in the input folders that are not shards.
    pub ignored_files: Vec<String>,
    /// Files of records in the output folder that are not this job's results.
    pub other_files: Vec<String>,
    /// Whether there are such files although this run was the whole job.
    pub is_mixed: bool,
    /// The same as `ignored_files`, with what is known of each.
    #[serde(skip)]
    pub passed_over: Vec<PassedOver>,
    /// By the models' names.
    pub models: BTreeMap<String, ModelSummary>,
    #[serde(skip)]
    pub(crate) distributions: Vec<Distribution>,
}

impl TagSummary {
    /// Fails unless the output holds all of the job's results, and no others.
    pub fn check(&self) -> Result<()> {
        let plural = |count: usize| if count == 1 { "" } else { "s" };
        let (failed, others) = (self.failures.len(), self.other_files.len());
        Err(Error::Data(if failed > 0 {
            format!(
                "{failed} shard{} failed. A rerun does only what is not finished",
                plural(failed)
            )
        } else if self.is_mixed {
            format!(
                "every shard is tagged, but the output has {others} other file{} of records. Move \
                 or remove what is stale, or give each job a folder of its own",
                plural(others)
            )
        } else {
            return Ok(());
        }))
    }
}

/// What one model found in the good records, kept or not.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ModelSummary {
    /// Records in which it knew no feature.
    pub unknown: u64,
    /// Of the best label's score as it is written, or of a numeric model's number.
    pub quantiles: Quantiles,
    /// Of the best label's log-odds, where scores are probabilities.
    pub logit_quantiles: Quantiles,
    /// Every label that was the best for some record.
    pub labels: BTreeMap<String, LabelSummary>,
    /// Of the score of each label that an option names, over all records.
    pub score_quantiles: BTreeMap<String, Quantiles>,
    /// The same in log-odds, where scores are probabilities.
    pub score_logit_quantiles: BTreeMap<String, Quantiles>,
}

/// The records that got one label.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LabelSummary {
    /// How many there are.
    pub records: u64,
    /// Their share of all.
    pub share: f64,
    /// Of their scores as they are written.
    pub quantiles: Quantiles,
    /// Of their log-odds, where scores are probabilities.
    pub logit_quantiles: Quantiles,
}

fn total(bins: &[Bin]) -> u64 {
    bins.iter().map(|bin| bin.2).sum()
}

/// Of bins in order of their steps.
fn quantiles(bins: &[Bin], scale: Scale, log_odds: bool) -> Quantiles {
    if log_odds && scale != Scale::Probability {
        return Quantiles::new();
    }
    let all = total(bins);
    let at = |percentile: u8| {
        let mut passed = 0;
        let bin = bins.iter().find(|bin| {
            passed += bin.2;
            passed * 100 >= all * u64::from(percentile)
        })?;
        Some((percentile, scale.floor(bin.1).on_scale(log_odds)))
    };
    PERCENTILES.into_iter().filter_map(at).collect()
}

impl ModelSummary {
    fn new(tagger: &Tagger, tally: ModelTally) -> Self {
        let (mut best, tracked) = (Vec::from(tally.best), Vec::from(tally.tracked));
        let all = (total(&best) + tally.unlabelled) as f64;
        let scale = Scale::of(tagger.model);
        let name = |class: usize| Some(tagger.model.labels().get(class)?.name.clone());
        let label = |bins: &[Bin]| {
            let summary = LabelSummary {
                records: total(bins),
                share: total(bins) as f64 / all,
                quantiles: quantiles(bins, scale, tagger.logits),
                logit_quantiles: quantiles(bins, scale, true),
            };
            Some((name(bins[0].0 as usize).filter(|_| !tagger.model.is_numeric())?, summary))
        };
        let labels = best.chunk_by(|a, b| a.0 == b.0).filter_map(label).collect();
        let of_tracked = |log_odds| {
            let series = |bins: &[Bin]| {
                let class = *tagger.tracked.get(bins[0].0 as usize)?;
                Some((name(class)?, quantiles(bins, scale, log_odds)))
            };
            tracked.chunk_by(|a, b| a.0 == b.0).filter_map(series).collect()
        };
        best.sort_unstable_by_key(|bin| bin.1);
        Self {
            unknown: tally.unknown,
            quantiles: quantiles(&best, scale, tagger.logits),
            logit_quantiles: quantiles(&best, scale, true),
            labels,
            score_quantiles: of_tracked(tagger.logits),
            score_logit_quantiles: of_tracked(true),
        }
    }
}

/// What was done and found in some of a job's shards. It can be sent to another process.
#[derive(Default, Serialize, Deserialize)]
pub struct TagPart {
    tally: Tally,
    bytes: u64,
    done: u64,
    skipped: u64,
    pub(super) replaced: u64,
    pub(super) other_files: Vec<String>,
    first_error: Option<String>,
    /// Each failed shard's name, and why it failed.
    failures: Vec<(String, String)>,
}

impl TagPart {
    pub(super) fn new(models: usize) -> Self {
        Self { tally: Tally::new(models), ..Self::default() }
    }

    /// `read` is absent if an earlier run finished the shard.
    pub(super) fn of_shard(tally: Tally, read: Option<Summary>) -> Self {
        let Some(Summary { bytes, first_skipped, .. }) = read else {
            return Self { tally, skipped: 1, ..Self::default() };
        };
        let first_error = first_skipped.map(|error| error.brief());
        Self { tally, bytes, done: 1, first_error, ..Self::default() }
    }

    pub(super) fn fail(&mut self, shard: &Path, error: &Error) {
        self.failures.push((shard.display().to_string(), error.to_string()));
    }

    pub(super) fn add(&mut self, other: Self) {
        self.tally.add(other.tally);
        self.bytes += other.bytes;
        self.done += other.done;
        self.skipped += other.skipped;
        self.replaced += other.replaced;
        // The least, so that it does not depend on the order in which shards end.
        self.first_error = self.first_error.take().into_iter().chain(other.first_error).min();
        self.failures.extend(other.failures);
    }

    pub(super) fn summary(self, job: &Job, options: &RunOptions) -> Result<TagSummary> {
        let Self {
            mut tally,
            bytes,
            done,
            skipped,
            replaced,
            other_files,
            first_error,
            mut failures,
        } = self;
        failures.sort();
        let lacks_examples = skipped > 0 || tally.models.iter().all(|it| it.examples.is_empty());
        if job.options.examples && lacks_examples {
            job.add_examples(&mut tally, options)?;
        }
        let mut distributions = Vec::new();
        for (tallies, of_spans) in [(&tally.models, false), (&tally.in_spans, true)] {
            let own = job.taggers.iter().zip(tallies);
            distributions
                .extend(own.flat_map(|(tagger, it)| Distribution::all(tagger, it, of_spans)));
        }
        let model =
            |(tagger, tally): (&Tagger, _)| (tagger.name.into(), ModelSummary::new(tagger, tally));
        Ok(TagSummary {
            spans: tally.spans,
            spans_dropped: tally.spans_dropped,
            cuts: Vec::new(),
            distributions,
            records: tally.records,
            kept: tally.records - tally.rejected,
            rejected: tally.rejected,
            errors: tally.skipped,
            without_text: tally.without_text,
            first_error,
            bytes,
            shards_done: done,
            shards_skipped: skipped,
            failures: failures.into_iter().map(|(_, why)| why).collect(),
            shards_replaced: replaced,
            ignored_files: job.plan.passed_over.iter().map(|it| it.name.clone()).collect(),
            passed_over: job.plan.passed_over.clone(),
            is_mixed: job.plan.scope == Scope::Whole && !other_files.is_empty(),
            other_files,
            models: job.taggers.iter().zip(tally.models).map(model).collect(),
        })
    }
}
