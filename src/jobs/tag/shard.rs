//! Tags one shard, and notes in a marker that it is finished.

use std::collections::BTreeSet;
use std::path::Path;

use super::Job;
use super::files::{Allowance, ShardFiles, Stored};
use super::marker::{Fingerprint, Marker, Target};
use super::plan::{Place, Shard};
use super::schedule::Turns;
use super::survey::Unfinished;
use super::tally::Tally;
use super::task::TagTask;
use crate::input::Format;
use crate::jobs::task::run;
use crate::output::annotate::{SidecarOptions, annotator, check_name};
use crate::run::timing::{Stage, within};
use crate::storage;
use crate::storage::guard::Access;
use crate::{Error, Result, RunOptions, Summary};

fn access(shard: &Shard) -> Access {
    shard.input.source().map(Access::of).unwrap_or_default()
}

impl Job<'_> {
    /// Returns the shard's tally, and what was read.
    pub(super) fn do_shard(
        &self,
        Unfinished { shard, earlier }: Unfinished,
        (turns, allowance): (&Turns, Allowance),
        options: &RunOptions,
    ) -> Result<(Tally, Summary)> {
        let (Place::Folder(root), false) = (&self.plan.place, self.is_dry) else {
            let finish = |mut files: ShardFiles, _| files.sync().and_then(|()| files.commit());
            return self.tag(shard, (turns, allowance), options, finish);
        };
        let (path, access) = (Marker::path(root, &shard.output_name), access(shard));
        let input = within(Stage::Read, || Fingerprint::of(shard));
        let Marker { files: stale, input: earlier_input, .. } = earlier.unwrap_or_default();
        // Should a changed shard fail, the results of its old contents must not pass for its own.
        if input.is_some() && input != earlier_input {
            self.remove_files(shard, &stale, &[])?;
        }

        let source = Some(shard.source.clone());
        let mut marker = Marker { source, input, job: self.hash, files: Vec::new(), tally: None };
        let (tally, summary) =
            self.tag(shard, (turns, allowance), options, |mut files, sizes| {
                // Renames are not one step, so first note every file that a kill could leave behind.
                marker.files = [&sizes[..], &stale].concat();
                within(Stage::Write, || marker.write(&path, access, marker.files.len() > 1))?;
                files.sync()?;
                self.remove_files(shard, &stale, &sizes)?;
                marker.files = sizes;
                files.commit()
            })?;
        marker.tally = Some(tally.clone());
        within(Stage::Write, || marker.write(&path, access, false))?;
        Ok((tally, summary))
    }

    fn remove_files(
        &self,
        shard: &Shard,
        files: &[(Target, u64)],
        except: &[(Target, u64)],
    ) -> Result<()> {
        let wanted: BTreeSet<_> = except.iter().map(|(target, _)| target).collect();
        let unwanted = files.iter().filter(|(target, _)| !wanted.contains(target));
        let paths: Vec<_> = unwanted.filter_map(|(target, _)| self.path(shard, target)).collect();
        let threads = paths.first().map_or(1, |path| storage::concurrency(path));
        let remove = |path: &Path| self.plan.guard.check(path).and_then(|()| storage::remove(path));
        storage::overlapped(paths, threads, |path| remove(&path)).map(drop)
    }

    fn tag(
        &self,
        shard: &Shard,
        (turns, allowance): (&Turns, Allowance),
        options: &RunOptions,
        finish: impl FnOnce(ShardFiles, Vec<(Target, u64)>) -> Result<()>,
    ) -> Result<(Tally, Summary)> {
        let (open, streams) = self.open(shard, options)?;
        let (origin, compression) = (open.origin.clone(), open.compression);
        if let Place::File(path) = &self.plan.place {
            check_name(&origin, self.options.sidecar.is_some(), path)?;
        }
        let shard_name = shard.name.to_string_lossy();
        let sidecar = self.options.sidecar.map(|kind| SidecarOptions {
            kind,
            id_field: self.options.id_field.as_deref(),
            experiment: self.experiment.as_deref(),
            shard_name: &shard_name,
        });
        let is_whole =
            !self.rules.filters() && self.rules.drop_spans.is_empty() && self.split.is_none();
        let annotator = annotator(&origin, &self.taggers, self.options.replace, is_whole, sidecar);
        let annotator = annotator.map_err(|problem| Error::file(&origin.name, problem))?;

        let is_parquet = origin.format == Format::Parquet;
        let stored = Stored { compression, is_parquet, access: access(shard) };
        // A server's first answer has been waited for while other shards had the cores.
        let turn = turns.take();
        let mut files =
            within(Stage::Write, || ShardFiles::new(self, shard, stored, &*annotator, allowance))?;
        let mut before = 0;
        let (summary, workers) =
            run(&TagTask { shard: &open, annotator: &*annotator }, streams, options, |routed| {
                routed
                    .pieces
                    .into_iter()
                    .try_for_each(|(route, piece)| files.write(route, piece, before))?;
                before += routed.records;
                Ok(())
            })?;
        let sizes = files.complete()?;
        drop(turn);
        finish(files, sizes)?;

        let mut tally = Tally {
            records: summary.records,
            skipped: summary.skipped,
            without_text: summary.without_text,
            ..Tally::new(self.taggers.len())
        };
        workers.into_iter().for_each(|worker| tally.add(worker.tally));
        Ok((tally, summary))
    }
}
