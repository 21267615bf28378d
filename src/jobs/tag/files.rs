//! The files of one shard. None takes its name until all are complete.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use super::Job;
use super::marker::{Target, create};
use super::plan::{Place, Shard, folder_name};
use super::task::Route;
use crate::output::annotate::{Annotator, Piece};
use crate::{Output, Result};

struct Open {
    output: Output<'static>,
    #[cfg(feature = "parquet")]
    encoder: Option<crate::output::annotate::parquet::Encoder>,
}

pub struct ShardFiles<'a> {
    job: &'a Job<'a>,
    shard: &'a Shard,
    annotator: &'a dyn Annotator,
    threads: usize,
    open: BTreeMap<Route, Open>,
}

impl Job<'_> {
    /// Where one of a shard's files is. `None` is standard output, or rejects that are not wanted.
    pub(super) fn path(&self, shard: &Shard, target: &Target) -> Option<PathBuf> {
        let root = match (target, &self.plan.place) {
            (Target::Rejected, _) => self.options.rejects.clone()?,
            (_, Place::Stdout) => return None,
            (Target::Label(label), Place::Folder(root)) => root.join(folder_name(label)),
            // No label's folder has a percent sign before a letter that is not hexadecimal.
            (Target::Skipped, Place::Folder(root)) => root.join("%skipped"),
            (Target::Unknown, Place::Folder(root)) => root.join("%unknown"),
            (_, Place::File(root) | Place::Folder(root)) => root.clone(),
        };
        Some(if matches!(self.plan.place, Place::Folder(_)) {
            root.join(&shard.output_name)
        } else {
            root
        })
    }

    fn target(&self, route: Route) -> Target {
        match route {
            Route::Kept => Target::Kept,
            Route::Rejected => Target::Rejected,
            Route::Class(class) => {
                Target::Label(self.taggers[self.split.unwrap_or(0)].label(class).into())
            }
            Route::Unknown => Target::Unknown,
            Route::Skipped => Target::Skipped,
        }
    }
}

impl<'a> ShardFiles<'a> {
    /// Starts the files that exist even if no record goes to them.
    pub fn new(
        job: &'a Job<'a>,
        shard: &'a Shard,
        annotator: &'a dyn Annotator,
        threads: usize,
    ) -> Result<Self> {
        let mut files = Self { job, shard, annotator, threads, open: BTreeMap::new() };
        for (route, is_wanted) in
            [(Route::Kept, job.split.is_none()), (Route::Rejected, job.options.rejects.is_some())]
        {
            if is_wanted {
                files.start(route)?;
            }
        }
        Ok(files)
    }

    fn start(&mut self, route: Route) -> Result<()> {
        let inputs = std::slice::from_ref(&self.shard.input);
        let mut output = match self.job.path(self.shard, &self.job.target(route)) {
            _ if self.job.is_dry => Output::discard(&self.shard.output_name),
            Some(path) if matches!(self.job.plan.place, Place::Folder(_)) => {
                self.job.plan.check_output(&path).and_then(|()| create(&path))?
            }
            Some(path) => Output::file(path, inputs)?,
            None => Output::stdout(inputs)?,
        };
        // With a file for each label, helpers for each would be far too many.
        output.use_threads(if self.job.split.is_some() {
            self.threads.min(2)
        } else {
            self.threads
        });
        output.push(self.annotator.preamble())?;
        #[cfg(feature = "parquet")]
        let encoder = self
            .annotator
            .parquet()
            .map(|copy| copy.encoder())
            .transpose()
            .map_err(|cause| output.error(cause))?;
        self.open.insert(
            route,
            Open {
                output,
                #[cfg(feature = "parquet")]
                encoder,
            },
        );
        Ok(())
    }

    /// Writes a chunk's piece. `before` is how many records came before that chunk.
    pub fn write(&mut self, route: Route, piece: Piece, before: u64) -> Result<()> {
        if !self.open.contains_key(&route) {
            self.start(route)?;
        }
        let open = self.open.get_mut(&route).expect("it has been started");
        #[cfg(feature = "parquet")]
        if let Some(encoder) = &mut open.encoder {
            return encoder.write(&piece.rows, &mut open.output);
        }
        if piece.holes.is_empty() {
            return open.output.push(piece.bytes);
        }
        let (mut filled, mut copied) =
            (Vec::with_capacity(piece.bytes.len() + 8 * piece.holes.len()), 0);
        for (offset, number) in piece.holes {
            filled.extend_from_slice(&piece.bytes[copied..offset]);
            write!(filled, "{}", before + number).expect("writing to memory cannot fail");
            copied = offset;
        }
        filled.extend_from_slice(&piece.bytes[copied..]);
        open.output.push(filled)
    }

    /// Writes the rest of every file, and lists them with their sizes.
    pub fn complete(&mut self) -> Result<Vec<(Target, u64)>> {
        let complete = |(&route, open): (&Route, &mut Open)| {
            #[cfg(feature = "parquet")]
            if let Some(encoder) = &mut open.encoder {
                encoder.finish(&mut open.output)?;
            }
            Ok((self.job.target(route), open.output.complete()?))
        };
        self.open.iter_mut().map(complete).collect()
    }

    pub fn sync(&self) -> Result<()> {
        self.open.values().try_for_each(|open| open.output.sync())
    }

    pub fn commit(self) -> Result<()> {
        self.open.into_values().try_for_each(|open| open.output.commit())
    }
}
