//! The files of one shard. None takes its name until all are complete.
//!
//! A split can have thousands. Only the first few to grow large are written as they go. The others'
//! bytes wait in memory, and then in one temporary file, until the shard has been read.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use super::Job;
use super::marker::Target;
use super::plan::{Place, Shard, folder_name};
use super::task::Route;
use crate::output::annotate::{Annotator, Piece};
use crate::run::ahead::Helpers;
use crate::spill::file::{Extent, SpillFile, failure};
use crate::storage::compression::Compression;
use crate::storage::guard::Access;
use crate::{Output, Result, storage};

/// A label's file is opened once it has this much, if there is room.
const WORTH_OPENING: usize = 256 << 10;
/// The most that waits for row groups to fill. It decides where they end, so it is the same for
/// any number of threads.
const HELD_BYTES: usize = 96 << 20;
/// How many of the files that waited are written at once, since each waits for the disk.
const FINISHING_THREADS: usize = 8;

/// One shard's share of what a job may use.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub threads: usize,
    pub open_files: usize,
    /// For the bytes of the files that are not open.
    pub memory: usize,
}

/// How a shard is stored, which its files in a folder follow.
#[derive(Clone, Copy)]
pub struct Stored {
    pub compression: Option<Compression>,
    pub is_parquet: bool,
    pub access: Access,
}

struct File {
    /// The file itself, or else a buffer.
    output: Output<'static>,
    /// What came before the buffer. `None` once the file is open.
    spilled: Option<Vec<Extent>>,
    #[cfg(feature = "parquet")]
    encoder: Option<crate::output::annotate::columnar::Encoder>,
}

/// What it takes to open one of a shard's files.
struct Opener<'a> {
    job: &'a Job<'a>,
    shard: &'a Shard,
    stored: Stored,
}

pub struct ShardFiles<'a> {
    opener: Opener<'a>,
    annotator: &'a dyn Annotator,
    /// What is left of it.
    allowance: Allowance,
    helpers: Helpers,
    files: BTreeMap<Route, File>,
    buffered: usize,
    /// The sum of the files' `held`.
    held: usize,
    spill: Option<Arc<SpillFile>>,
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

impl Opener<'_> {
    fn open(&self, route: Route) -> Result<Output<'static>> {
        let Self { job, shard, stored } = *self;
        let inputs = std::slice::from_ref(&shard.input);
        let is_bare_parquet =
            stored.is_parquet && stored.compression.is_none() && job.options.sidecar.is_none();
        let output = match job.path(shard, &job.target(route)) {
            _ if job.is_dry => Output::writer(std::io::sink()),
            Some(path) if matches!(job.plan.place, Place::Folder(_)) => {
                job.plan.guard.check(&path)?;
                Output::unguarded(&path, stored.access)?
            }
            Some(path) if is_bare_parquet => Output::file(path, inputs)?,
            Some(path) => return Output::file(path, inputs),
            None => return Output::stdout(inputs),
        };
        Ok(match (job.options.sidecar, stored.compression) {
            (Some(_), _) => output.compressed_as(&shard.output_name),
            // A name such as frame.parquet.gzip tells of the pages inside.
            (None, None) if stored.is_parquet => output.compressed_as("".as_ref()),
            (None, found) => output.compressed_as(&shard.output_name).or_compressed(found),
        })
    }
}

impl File {
    /// Puts the file itself in place of the buffer.
    fn open_as(&mut self, output: Output<'static>) -> Result<()> {
        let buffer = std::mem::replace(&mut self.output, output).take_buffer();
        for extent in self.spilled.take().into_iter().flatten() {
            self.output.push(extent.read().map_err(failure)?)?;
        }
        self.output.push(buffer)
    }

    fn write(&mut self, piece: Piece, before: u64) -> Result<()> {
        #[cfg(feature = "parquet")]
        if let Some(encoder) = &mut self.encoder {
            return encoder.write(piece.rows, &mut self.output);
        }
        if piece.holes.is_empty() {
            return self.output.push(piece.bytes);
        }
        let (mut filled, mut copied) =
            (Vec::with_capacity(piece.bytes.len() + 8 * piece.holes.len()), 0);
        for (offset, number) in piece.holes {
            filled.extend_from_slice(&piece.bytes[copied..offset]);
            write!(filled, "{}", before + number).expect("writing to memory cannot fail");
            copied = offset;
        }
        filled.extend_from_slice(&piece.bytes[copied..]);
        self.output.push(filled)
    }

    /// The memory of the rows that wait for their row group to fill.
    fn held(&self) -> usize {
        #[cfg(feature = "parquet")]
        if let Some(encoder) = &self.encoder {
            return encoder.held();
        }
        0
    }

    fn flush(&mut self) -> Result<()> {
        #[cfg(feature = "parquet")]
        if let Some(encoder) = &mut self.encoder {
            encoder.flush(&mut self.output)?;
        }
        Ok(())
    }

    /// Writes the rest, and returns the file's size.
    fn complete(&mut self) -> Result<u64> {
        #[cfg(feature = "parquet")]
        if let Some(mut encoder) = self.encoder.take() {
            encoder.finish(&mut self.output)?;
        }
        self.output.complete()
    }
}

impl<'a> ShardFiles<'a> {
    /// Starts the files that exist even if no record goes to them.
    pub fn new(
        job: &'a Job<'a>,
        shard: &'a Shard,
        stored: Stored,
        annotator: &'a dyn Annotator,
        allowance: Allowance,
    ) -> Result<Self> {
        let mut files = Self {
            opener: Opener { job, shard, stored },
            annotator,
            allowance,
            helpers: Helpers::for_threads(allowance.threads),
            files: BTreeMap::new(),
            buffered: 0,
            held: 0,
            spill: None,
        };
        for (route, is_wanted) in
            [(Route::Kept, job.split.is_none()), (Route::Rejected, job.options.rejects.is_some())]
        {
            if is_wanted {
                let mut output = files.opener.open(route)?;
                output.use_threads(allowance.threads);
                files.start(route, output, None)?;
            }
        }
        Ok(files)
    }

    fn start(
        &mut self,
        route: Route,
        mut output: Output<'static>,
        spilled: Option<Vec<Extent>>,
    ) -> Result<()> {
        output.push(self.annotator.preamble())?;
        self.buffered += output.buffered();
        #[cfg(feature = "parquet")]
        let encoder = self
            .annotator
            .columnar()
            .map(|copy| copy.encoder(if spilled.is_none() { self.allowance.threads } else { 1 }));
        self.files.insert(
            route,
            File {
                output,
                spilled,
                #[cfg(feature = "parquet")]
                encoder,
            },
        );
        Ok(())
    }

    /// Opens a label's file that has waited.
    fn open(&mut self, route: Route) -> Result<()> {
        let mut output = self.opener.open(route)?;
        // Few labels have most of the records, and those are the first to be opened.
        let opened = self.files.values().filter(|file| file.spilled.is_none()).count();
        output.share_helpers(&self.helpers, (self.helpers.count() / (opened + 1)).max(1));
        self.allowance.open_files -= 1;
        let file = self.files.get_mut(&route).expect("it has been started");
        self.buffered -= file.output.buffered();
        file.open_as(output)
    }

    fn spill(&mut self) -> std::io::Result<()> {
        let spill = self.spill.take().map_or_else(SpillFile::create, Ok)?;
        for file in self.files.values_mut().filter(|file| file.output.buffered() > 0) {
            let extent = spill.append([&file.output.take_buffer()[..]])?;
            file.spilled.get_or_insert_default().push(extent);
        }
        (self.spill, self.buffered) = (Some(spill), 0);
        Ok(())
    }

    /// Writes a chunk's piece. `before` is how many records came before that chunk.
    pub fn write(&mut self, route: Route, piece: Piece, before: u64) -> Result<()> {
        if !self.files.contains_key(&route) {
            self.start(route, Output::buffer(), Some(Vec::new()))?;
        }
        self.change(route, |file| file.write(piece, before))?;
        if self.held > HELD_BYTES {
            let mut files: Vec<_> =
                self.files.iter().map(|(&to, file)| (file.held(), to)).collect();
            files.sort_unstable();
            while self.held > HELD_BYTES / 2
                && let Some((_, fullest)) = files.pop()
            {
                self.change(fullest, File::flush)?;
            }
        }
        Ok(())
    }

    /// Does something to a file, and then sees to the memory that it takes.
    fn change(&mut self, route: Route, step: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
        let file = self.files.get_mut(&route).expect("it has been started");
        self.buffered -= file.output.buffered();
        self.held -= file.held();
        step(file)?;
        self.buffered += file.output.buffered();
        self.held += file.held();
        if file.output.buffered() >= WORTH_OPENING && self.allowance.open_files > 0 {
            self.open(route)?;
        }
        if self.buffered > self.allowance.memory { self.spill().map_err(failure) } else { Ok(()) }
    }

    /// Writes the rest of every file, and lists them with their sizes.
    pub fn complete(&mut self) -> Result<Vec<(Target, u64)>> {
        let waiting = self.files.iter().filter(|(_, file)| file.spilled.is_some());
        let waiting: Vec<Route> = waiting.map(|(&route, _)| route).collect();
        let threads = if waiting.len() <= self.allowance.open_files {
            waiting.into_iter().try_for_each(|route| self.open(route))?;
            1
        } else {
            self.allowance.open_files.clamp(2, FINISHING_THREADS)
        };
        let opener = &self.opener;
        storage::overlapped(self.files.iter_mut().collect(), threads, |(&route, file)| {
            let has_waited = file.spilled.is_some();
            if has_waited {
                file.open_as(opener.open(route)?)?;
            }
            let len = file.complete()?;
            if has_waited {
                file.output.close()?;
            }
            Ok((opener.job.target(route), len))
        })
    }

    pub fn sync(&mut self) -> Result<()> {
        self.files.values_mut().try_for_each(|file| file.output.sync())
    }

    pub fn commit(self) -> Result<()> {
        let Opener { job, shard, .. } = self.opener;
        let threads = job.path(shard, &Target::Kept).map_or(1, |path| storage::concurrency(&path));
        let files = self.files.into_values().collect();
        storage::overlapped(files, threads, |file| file.output.commit()).map(drop)
    }
}
