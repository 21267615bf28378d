//! Turns the percentiles in rules into numbers, from a uniform sample of the input.
//!
//! A record's key comes from its shard's place in the sorted list and its own place in the shard,
//! and the sample is the records with the least keys. So it depends on neither threads nor parts.
//! A compressed shard can only be read from its start, and its first records are no fair sample.
//! So shards are read whole and, of a large corpus, only some are.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytes::Bytes;
use serde::Serialize;

use super::Job;
use super::plan::Shard;
use super::rules::{Percentile, Rule, Subject};
use super::task::{OpenShard, TagWorker};
use crate::jobs::reservoir::{Reservoir, key_of};
use crate::jobs::task::{Task, run};
use crate::record::Batch;
use crate::run::ordered::map_in_order;
use crate::{Error, OnError, Result, RunOptions};

/// All shards are read unless there are more than this many, with more than this many stored bytes.
const SHARDS_READ: u64 = 64;
const BYTES_READ: u64 = 2 << 30;

/// An input of web pages with fewer stored bytes is mostly in the sample.
const SMALL_BYTES: u64 = 512 << 20;

/// The sample is large enough to have this many values beyond the cut, within these limits.
const BEYOND_CUT: f64 = 2000.0;
const SAMPLE_SIZES: (f64, f64) = (100_000.0, 2_000_000.0);

/// A percentile in a rule, and the number that it stands for in one corpus.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cut {
    /// `keep`, `drop` or `drop-spans`.
    pub option: &'static str,
    /// The rule as it was given.
    pub rule: String,
    /// The same rule with numbers for its percentiles. It can be used on a pipe.
    pub fixed_rule: String,
    /// From 0 to 100.
    pub percentile: f64,
    /// The number: log-odds if the rule is on a probability.
    pub value: f64,
    /// How many values it was taken from.
    pub sample_size: u64,
    /// The share of those that pass the test. Equal values can make it differ from the percentile.
    pub share: f64,
}

/// Shards that are spread evenly over the bytes of the sorted list, each with its place in the list
/// and the chance that it had. Scaling keys by that chance gives all records the same odds.
fn choose_shards(lens: &[u64]) -> Vec<(usize, f64)> {
    let total: u64 = lens.iter().sum();
    if lens.len() as u64 <= SHARDS_READ || total <= BYTES_READ {
        return (0..lens.len()).map(|shard| (shard, 1.0)).collect();
    }
    let wanted = (lens.len() as f64 * BYTES_READ as f64 / total as f64).max(SHARDS_READ as f64);
    let (step, mut passed) = (total as f64 / wanted, 0.5_f64);
    let chosen = |(shard, &len): (usize, &u64)| {
        let (chance, before) = (len as f64 / step, passed);
        passed += chance;
        (passed.floor() > before.floor()).then_some((shard, chance.min(1.0)))
    };
    lens.iter().enumerate().filter_map(chosen).collect()
}

/// One value of one percentile's measure.
struct Measured {
    /// The record's place in its chunk, and the span's among those of its record.
    place: [u64; 2],
    percentile: usize,
    value: f64,
}

struct Sampler<'a> {
    shard: &'a OpenShard<'a>,
    percentiles: &'a [&'a Percentile],
    of_spans: bool,
    seed: u64,
    chance: f64,
    /// No key that is this large gets into a sample. A worker can use that to pass over records
    /// only if it is alone on its shard, and so knows their places.
    bound: Option<&'a AtomicU64>,
}

impl Sampler<'_> {
    fn key(&self, place: [u64; 2]) -> u64 {
        (key_of(self.seed, place) as f64 * self.chance) as u64
    }
}

impl<'a> Task for Sampler<'a> {
    /// Besides the scratch: the records that are scored, their places, and how many came before.
    type Worker = (TagWorker<'a>, Batch, Vec<usize>, u64);
    /// And how many records the chunk had.
    type Output = (Vec<Measured>, u64);

    fn worker(&self) -> Self::Worker {
        (self.shard.worker(), Batch::default(), Vec::new(), 0)
    }

    fn batch(
        &self,
        (TagWorker { scorer, fields, .. }, chosen, places, before): &mut Self::Worker,
        batch: &Batch,
        (values, in_chunk): &mut Self::Output,
    ) -> Result<()> {
        let bound = self.bound.map(|bound| bound.load(Relaxed));
        let may_get_in =
            |record| bound.is_none_or(|it| self.key([*before + record as u64, 0]) < it);
        places.clear();
        places
            .extend((0..batch.len()).filter(|&record| !batch.is_bad(record) && may_get_in(record)));
        chosen.start(Bytes::new());
        places.iter().for_each(|&record| chosen.copy_record(batch, record));
        self.shard.read_fields(batch, places.iter().copied(), fields)?;
        scorer.score(chosen, fields);

        let mut measure = |subject: Subject, span| {
            let place = [*in_chunk + places[subject.record] as u64, span];
            for (percentile, wanted) in self.percentiles.iter().enumerate() {
                values.extend(wanted.measure.of(subject).map(|value| Measured {
                    place,
                    percentile,
                    value,
                }));
            }
        };
        if self.of_spans {
            let (spans, results) = scorer.all_spans();
            for (index, (record, bytes)) in spans.enumerate() {
                measure(Subject { results, index, fields, record }, bytes.start as u64);
            }
        } else {
            let results = scorer.scored(chosen).results;
            (0..chosen.len())
                .for_each(|it| measure(Subject { results, index: it, fields, record: it }, 0));
        }
        (*before, *in_chunk) = (*before + batch.len() as u64, *in_chunk + batch.len() as u64);
        Ok(())
    }
}

impl Job<'_> {
    /// A sorted sample of the values of each percentile's measure.
    fn sample(
        &self,
        percentiles: &[&Percentile],
        of_spans: bool,
        options: &RunOptions,
    ) -> Result<Vec<Vec<f64>>> {
        let reservoir = |wanted: &&Percentile| {
            let size = BEYOND_CUT * 100.0 / wanted.percent.min(100.0 - wanted.percent);
            Reservoir::new(size.clamp(SAMPLE_SIZES.0, SAMPLE_SIZES.1) as usize)
        };
        let samples = Mutex::new(percentiles.iter().map(reservoir).collect::<Vec<_>>());
        let bound = AtomicU64::new(u64::MAX);
        let lens: Vec<_> = self.plan.shards.iter().map(Shard::stored_len).collect();
        let shards = choose_shards(&lens);
        let lanes = options.thread_count().min(shards.len()).max(1);
        // In a large input, passing over most records saves more than a few threads would.
        let least = if of_spans {
            1
        } else if lens.iter().sum::<u64>() < SMALL_BYTES {
            2
        } else {
            4
        };
        let threads =
            NonZeroUsize::new(options.thread_count() / lanes).filter(|it| it.get() >= least);
        let options = &RunOptions {
            threads: threads.or(Some(NonZeroUsize::MIN)),
            on_error: OnError::Skip,
            progress: None,
            ..options.clone()
        };

        let read = |(index, chance): (usize, f64)| {
            let (shard, streams) = self.open(&self.plan.shards[index], options)?;
            let (seed, shared) = (index as u64, threads.is_none().then_some(&bound));
            let sampler =
                Sampler { shard: &shard, percentiles, of_spans, seed, chance, bound: shared };
            let mut before = 0;
            let consume = |(values, records): (Vec<Measured>, u64)| {
                let mut samples = samples.lock().expect("no thread panicked");
                for Measured { place: [record, span], percentile, value } in values {
                    samples[percentile].offer(sampler.key([before + record, span]), || value);
                }
                bound.store(samples.iter().map(Reservoir::bound).max().unwrap_or(0), Relaxed);
                before += records;
                Ok(())
            };
            run(&sampler, streams, options, consume).map(drop)
        };
        // A failure ends the job: leaving a shard out could give this part another cut than others.
        map_in_order(shards.into_iter(), lanes, || (), |(), shard| read(shard), |outcome| outcome)?;

        let sorted = |sample: Reservoir<f64>| {
            let mut values: Vec<_> = sample.into_items().map(|(_, value)| value).collect();
            values.sort_unstable_by(f64::total_cmp);
            values
        };
        Ok(samples.into_inner().expect("no thread panicked").into_iter().map(sorted).collect())
    }

    /// The cuts for the rules on spans if they have percentiles, and otherwise for those on
    /// records, whose scores depend on which spans are dropped.
    pub(super) fn next_cuts(&self, options: &RunOptions) -> Result<Vec<Cut>> {
        let (rules, texts) = (&self.rules, self.options);
        let of_spans = rules.drop_spans.iter().any(|rule| !rule.percentiles.is_empty());
        let groups = match of_spans {
            true => vec![("drop-spans", &rules.drop_spans, &texts.drop_spans)],
            false => vec![("keep", &rules.keep, &texts.keep), ("drop", &rules.drop, &texts.drop)],
        };
        let mut all: Vec<(&'static str, &Rule, &String)> = Vec::new();
        for (option, rules, texts) in groups {
            let with_percentiles =
                rules.iter().zip(texts).filter(|it| !it.0.percentiles.is_empty());
            all.extend(with_percentiles.map(|(rule, text)| (option, rule, text)));
        }
        let Some((option, _, text)) = all.first() else { return Ok(Vec::new()) };
        if self.plan.shards.iter().any(Shard::is_pipe) {
            return Err(Error::Options(format!(
                "the percentile in --{option} {text:?} needs a first pass, and a pipe can be read only once. Run the same rule on a file, such as one from `sbfc sample`, and use the cut that it prints"
            )));
        }
        let percentiles: Vec<_> = all.iter().flat_map(|it| &it.1.percentiles).collect();
        let mut samples = self.sample(&percentiles, of_spans, options)?.into_iter();

        let mut cuts = Vec::new();
        for (option, rule, text) in all {
            let own: Vec<_> = rule.percentiles.iter().zip(&mut samples).collect();
            let value = |(wanted, sample): &(&Percentile, Vec<f64>)| {
                let rank = (wanted.percent * sample.len() as f64 / 100.0) as usize;
                sample.get(rank).or(sample.last()).map_or(0.0, |value| value + 0.0)
            };
            let mut fixed_rule = text.clone();
            for pair @ (wanted, _) in own.iter().rev() {
                let test = format!("{}{}", wanted.opening, value(pair));
                fixed_rule.replace_range(wanted.within.clone(), &test);
            }
            cuts.extend(own.iter().map(|pair @ (wanted, sample)| {
                let value = value(pair);
                let passing = sample.iter().filter(|&&it| wanted.holds(it, value)).count();
                Cut {
                    option,
                    rule: text.clone(),
                    fixed_rule: fixed_rule.clone(),
                    percentile: wanted.percent,
                    value,
                    sample_size: sample.len() as u64,
                    share: passing as f64 / sample.len().max(1) as f64,
                }
            }));
        }
        Ok(cuts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_corpus_is_read_in_part_and_each_byte_has_the_same_weight() {
        assert_eq!(choose_shards(&[1 << 40; 64]).len(), 64);
        assert_eq!(choose_shards(&[1 << 20; 2000]).len(), 2000);

        // One shard has a tenth of the bytes, and the others grow along the list.
        let mut lens: Vec<u64> = (1..=5000).map(|shard| shard << 20).collect();
        lens[77] = lens.iter().sum::<u64>() / 9;
        let chosen = choose_shards(&lens);
        assert!(chosen.len() <= 64 && chosen.contains(&(77, 1.0)));
        for part in [0..2500, 2500..5000] {
            let own = chosen.iter().filter(|(shard, _)| part.contains(shard));
            let estimate: f64 = own.map(|&(shard, chance)| lens[shard] as f64 / chance).sum();
            let actual = lens[part].iter().sum::<u64>() as f64;
            assert!((estimate / actual - 1.0).abs() < 0.08, "{estimate} for {actual}");
        }
    }
}
