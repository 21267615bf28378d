//! Tags one shard, unless an earlier run has.

use std::path::Path;

use super::Job;
use super::files::ShardFiles;
use super::marker::{Fingerprint, Marker, Target, remove};
use super::plan::{Place, Shard};
use super::schedule::Turn;
use super::tally::Tally;
use super::task::TagTask;
use crate::input::{Format, Labels, Origin, Stream, Streams};
use crate::jobs::task::run;
use crate::output::annotate::{SidecarOptions, annotator};
use crate::run::timing::{Stage, within};
use crate::{Error, Result, RunOptions, Summary};

impl Job<'_> {
    /// Returns the shard's tally and, if it had to be read, what was read.
    pub(super) fn do_shard(
        &self,
        shard: &Shard,
        turn: Turn,
        options: &RunOptions,
    ) -> Result<(Tally, Option<Summary>)> {
        let (Place::Folder(root), false) = (&self.plan.place, self.is_dry) else {
            return self
                .tag(shard, turn, options, |_| Ok(()))
                .map(|(tally, summary)| (tally, Some(summary)));
        };
        let path = Marker::path(root, &shard.output_name);
        let (input, earlier) =
            within(Stage::Read, || (Fingerprint::of(&shard.input), Marker::read(&path)));
        let is_there = |(target, len): &(Target, u64)| {
            self.path(shard, target)
                .and_then(|path| path.metadata().ok())
                .is_some_and(|metadata| metadata.len() == *len)
        };
        let mut stale = Vec::new();
        if let Some(earlier) = earlier {
            let is_same_input = input.is_some() && input == earlier.input;
            let is_current =
                is_same_input && earlier.job == self.hash && earlier.files.iter().all(is_there);
            if let Some(tally) = earlier.tally.filter(|_| is_current && !self.options.force) {
                return Ok((tally, None));
            }
            stale = earlier.files;
            // Should a changed shard fail, the results of its old contents must not pass for its own.
            if input.is_some() && !is_same_input {
                self.remove_files(shard, &stale, &[])?;
            }
        }

        let mut marker = Marker { input, job: self.hash, files: Vec::new(), tally: None };
        let (tally, summary) = self.tag(shard, turn, options, |files| {
            // Renames are not one step, so first note every file that a kill could leave behind.
            if !stale.is_empty() || files.len() > 1 {
                marker.files = [files, &stale].concat();
                marker.write(&path)?;
                self.remove_files(shard, &stale, files)?;
            }
            marker.files = files.to_vec();
            Ok(())
        })?;
        within(Stage::Write, || Marker { tally: Some(tally.clone()), ..marker }.write(&path))?;
        Ok((tally, Some(summary)))
    }

    fn remove_files(
        &self,
        shard: &Shard,
        files: &[(Target, u64)],
        except: &[(Target, u64)],
    ) -> Result<()> {
        let unwanted = files.iter().filter(|file| except.iter().all(|wanted| wanted.0 != file.0));
        unwanted.filter_map(|(target, _)| self.path(shard, target)).try_for_each(|path| {
            self.plan.check_output(&path)?;
            remove(&path)
        })
    }

    /// Refuses a file name that promises another format than the one that will be written.
    fn check_name(&self, origin: &Origin, path: &Path) -> Result<()> {
        let written = self.options.sidecar.map_or(origin.format, |_| Format::Jsonl);
        let is_table = |format| matches!(format, Format::Csv | Format::Tsv);
        match Format::of_path(path) {
            Some(named)
                if named != written
                    && named != Format::Text
                    && !(is_table(named) && is_table(written)) =>
            {
                Err(Error::file(
                    path.display(),
                    format!("the output is {written}, not {named}: `tag` does not convert records"),
                ))
            }
            _ => Ok(()),
        }
    }

    fn tag(
        &self,
        shard: &Shard,
        turn: Turn,
        options: &RunOptions,
        before_renames: impl FnOnce(&[(Target, u64)]) -> Result<()>,
    ) -> Result<(Tally, Summary)> {
        let mut reading = options.reading(Labels::Ignored, Some(self.taggers[0].model.settings()));
        reading.whole_records = true;
        let streams = Streams::open(std::slice::from_ref(&shard.input), reading)?;
        let Some(Stream::Records { origin, .. }) = streams.first() else {
            return Err(Error::file(
                &shard.input,
                "this is a counts file, which has no records to tag",
            ));
        };
        let origin = origin.clone();
        if let Place::File(path) = &self.plan.place {
            self.check_name(&origin, path)?;
        }
        let shard_name = shard.name.to_string_lossy();
        let sidecar = self.options.sidecar.map(|kind| SidecarOptions {
            kind,
            id_field: self.options.id_field.as_deref(),
            experiment: self.experiment.as_deref(),
            shard_name: &shard_name,
        });
        let annotator = annotator(&origin, &self.taggers, self.options.replace, sidecar);
        let annotator = annotator.map_err(|problem| Error::file(&origin.name, problem))?;

        let mut files = within(Stage::Write, || {
            ShardFiles::new(self, shard, &*annotator, options.thread_count())
        })?;
        let mut before = 0;
        let (summary, workers) = run(
            &TagTask { job: self, annotator: &*annotator, name: &origin.name },
            streams,
            options,
            |routed| {
                routed
                    .pieces
                    .into_iter()
                    .try_for_each(|(route, piece)| files.write(route, piece, before))?;
                before += routed.records;
                Ok(())
            },
        )?;
        let sizes = files.complete()?;
        drop(turn);
        files.sync()?;
        before_renames(&sizes)?;
        files.commit()?;

        let mut tally = Tally {
            records: summary.records,
            skipped: summary.skipped,
            ..Tally::new(self.taggers.len())
        };
        workers.into_iter().for_each(|worker| tally.add(worker.tally));
        Ok((tally, summary))
    }
}
