//! One job over a folder, spread over processes that share a file system or a bucket.

use std::path::{Path, PathBuf};

use super::Job;
use super::plan::Plan;
use super::summary::{TagPart, TagSummary};
use crate::storage::{self, Stat, location};
use crate::{Error, Input, Model, Result, RunOptions, TagOptions};

/// The arguments of [`tag`](super::tag) for one folder. One process lists its `shards`, others
/// `tag` some each without listing it again, and the first gives the `summary` of their parts.
/// The files and the markers are those of a job that ran in one piece.
#[derive(Clone, Copy)]
pub struct SpreadJob<'a> {
    /// The models, by name.
    pub models: &'a [(String, Model)],
    /// The tree of shards.
    pub folder: &'a Path,
    /// The folder that mirrors it.
    pub output: &'a Path,
    /// What to write.
    pub what: &'a TagOptions,
    /// How each process runs.
    pub options: &'a RunOptions,
}

impl<'a> SpreadJob<'a> {
    fn job(self, shards: Option<&[PathBuf]>) -> Result<Job<'a>> {
        if storage::stat(self.folder)? != Stat::Folder {
            return Err(Error::file(location::name(self.folder), "this is not a folder of shards"));
        }
        let (inputs, output) = ([Input::Path(self.folder.into())], Some(self.output));
        let job = Job::new(self.models, output, self.what, self.options, || {
            Plan::new(self.models, &inputs, shards, output, self.what)
        })?;
        if job.rules.has_percentiles() {
            return Err(Error::Options(
                "call TagOptions::fix_percentiles before a job is spread".into(),
            ));
        }
        Ok(job)
    }

    /// Checks the whole job, and gives the paths of its shards within the folder, largest first.
    pub fn shards(self) -> Result<Vec<PathBuf>> {
        let job = self.job(None)?;
        job.survey()?;
        let mut shards = job.plan.shards;
        shards.sort_by_key(|shard| std::cmp::Reverse(shard.stored_len()));
        Ok(shards.into_iter().map(|shard| shard.name).collect())
    }

    /// Tags those of `shards` that are not finished.
    pub fn tag(self, shards: &[PathBuf]) -> Result<TagPart> {
        self.job(Some(shards))?.work(self.options)
    }

    /// What the parts did and found together.
    pub fn summary(self, parts: impl IntoIterator<Item = TagPart>) -> Result<TagSummary> {
        let job = self.job(None)?;
        let mut all = TagPart::new(job.taggers.len());
        parts.into_iter().for_each(|part| all.add(part));
        job.conclude(&job.survey()?, all)?.summary(&job, self.options)
    }
}
