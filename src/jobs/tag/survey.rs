//! What a job's output folder already holds: finished shards, unfinished ones, and other files.
//!
//! Another job's results are never replaced or mixed with this job's in silence.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::Job;
use super::marker::{Fingerprint, MARKERS, Marker, Target};
use super::plan::{Place, Scope, Shard};
use super::summary::TagPart;
use crate::input::folder::{Role, is_entered, role};
use crate::storage::location::{name, resolve};
use crate::storage::{self, Stat, guard};
use crate::{Error, Result};

/// Options differ by part, so a part reads the others' markers only until it has seen each part's.
const SAMPLED_MARKERS: usize = 1000;
/// No summary is larger.
const SUMMARY_BYTES: u64 = 64 << 20;

/// A shard to be done, and what an earlier run noted of it.
pub struct Unfinished<'a> {
    pub shard: &'a Shard,
    pub earlier: Option<Marker>,
}

pub struct Survey<'a> {
    pub unfinished: Vec<Unfinished<'a>>,
    /// The totals of the shards that need no work.
    pub finished: TagPart,
    /// Files of records that are not this job's results.
    pub strays: Vec<PathBuf>,
    /// Temporary files, and the markers of shards that are gone.
    leftovers: Vec<PathBuf>,
}

/// A file in the output folder or among the rejects.
struct Found {
    within: PathBuf,
    stat: Stat,
    is_reject: bool,
}

/// All such files by their full paths, or `None` where the job is too small to list them for.
struct Stored(Option<BTreeMap<PathBuf, Found>>);

impl Stored {
    fn len(&self, path: &Path) -> Result<Option<u64>> {
        let stat = match &self.0 {
            Some(listed) => listed.get(path).map(|found| found.stat),
            None => storage::if_present(storage::stat(path))?,
        };
        Ok(stat.and_then(Stat::file_len))
    }

    fn marker(&self, path: &Path) -> Result<Option<Marker>> {
        let is_absent = self.0.as_ref().is_some_and(|listed| !listed.contains_key(path));
        if is_absent { Ok(None) } else { Marker::read(path) }
    }
}

fn not_ours(path: &Path, what: &str) -> Error {
    let problem = format!("{what}. Choose another folder, or add --force to replace it");
    Error::file(name(path), problem)
}

const UNMARKED: &str = "the file exists, and this folder has no note that sbfc wrote it";

/// Whether a reader of the folder would take a file for records.
fn holds_records(path: &Path, Found { within, stat, .. }: &Found) -> bool {
    let has = |extension: &str| within.extension().is_some_and(|it| it == extension);
    let is_summary = || {
        let is_candidate = has("json") && within.parent() == Some(Path::new(""));
        let json = || serde_json::from_slice::<serde_json::Value>(&storage::read(path).ok()?).ok();
        is_candidate
            && stat.file_len() < Some(SUMMARY_BYTES)
            && json().is_some_and(|json| json.get("shards_done").is_some())
    };
    role(within, *stat) == Role::Shard
        && within.ancestors().skip(1).all(is_entered)
        && !has("html")
        && !is_summary()
}

impl Job<'_> {
    fn list_output(&self, root: &Path) -> Result<Stored> {
        if self.plan.scope == Scope::Given
            || self.plan.scope == Scope::OneFile && self.split.is_none()
        {
            return Ok(Stored(None));
        }
        let roots: Vec<_> = std::iter::once(root).chain(self.options.rejects.as_deref()).collect();
        let resolved: Vec<_> = roots.iter().map(|root| resolve(root)).collect();
        let mut listed = BTreeMap::new();
        for (at, root) in roots.into_iter().enumerate() {
            // One of the two folders can lie in the other.
            let enters = |within: &Path| {
                !within.ends_with("lost+found") && !resolved.contains(&resolved[at].join(within))
            };
            let entries = storage::if_present(storage::list(root, enters))?.unwrap_or_default();
            let found =
                |(within, stat)| (root.join(&within), Found { within, stat, is_reject: at > 0 });
            listed.extend(entries.into_iter().map(found));
        }
        Ok(Stored(Some(listed)))
    }

    /// Adds a finished shard to `finished`. Gives an unfinished one, and the files that are its own.
    fn examine<'a>(
        &self,
        (root, stored): (&Path, &Stored),
        shard: &'a Shard,
        finished: &Mutex<TagPart>,
    ) -> Result<(Option<Unfinished<'a>>, Vec<PathBuf>)> {
        let marker_path = Marker::path(root, &shard.output_name);
        let mut earlier = stored.marker(&marker_path)?;
        let (mut own, mut is_whole) = (Vec::new(), true);
        for (target, len) in earlier.iter().flat_map(|earlier| &earlier.files) {
            let path = self.path(shard, target);
            let found = path.as_deref().map_or(Ok(None), |path| stored.len(path))?;
            is_whole &= found == Some(*len);
            own.extend(path.filter(|_| found.is_some()));
        }
        if let Some(earlier) = &mut earlier {
            let (input, tally) = (Fingerprint::of(shard), earlier.tally.take());
            let is_current = input.is_some() && (input, self.hash) == (earlier.input, earlier.job);
            if let Some(tally) = tally.filter(|_| is_current && is_whole && !self.options.force) {
                finished.lock().expect("no thread panicked").add(TagPart::of_shard(tally, None));
                own.push(marker_path);
                return Ok((None, own));
            }
            let is_same_shard = shard.stat != Stat::Stream
                && (earlier.source.as_ref() == Some(&shard.source)
                    || input.zip(earlier.input).is_some_and(|(now, then)| now.is_like(then)));
            if let Some(path) = own.first().filter(|_| !is_same_shard && !self.options.force) {
                let source = earlier.source.as_deref().filter(|&it| it != shard.source);
                let what =
                    format!("it holds the results for {}", source.unwrap_or("another input"));
                return Err(not_ours(path, &what));
            }
        }
        let is_ours = self.options.force || earlier.as_ref().is_some_and(Marker::is_damaged);
        let kept = self.split.is_none().then_some(Target::Kept);
        for path in kept.iter().chain([&Target::Rejected]).filter_map(|it| self.path(shard, it)) {
            if !own.contains(&path) && stored.len(&path)?.is_some() {
                self.plan.guard.check(&path)?;
                own.push(is_ours.then(|| path.clone()).ok_or_else(|| not_ours(&path, UNMARKED))?);
            }
        }
        own.push(marker_path);
        Ok((Some(Unfinished { shard, earlier }), own))
    }

    /// Those of the other parts' shards whose results are from other models or options.
    fn outdated_parts(&self, root: &Path, stored: &Stored) -> Result<BTreeSet<&Path>> {
        let is_marked =
            |name: &&PathBuf| matches!(stored.len(&Marker::path(root, name)), Ok(Some(_)));
        let marked: Vec<&Path> =
            self.plan.other_parts.iter().filter(is_marked).map(AsRef::as_ref).collect();
        let mut outdated = BTreeSet::new();
        for names in marked.chunks(SAMPLED_MARKERS) {
            let jobs = storage::overlapped(names.into(), storage::concurrency(root), |name| {
                Ok((name, Marker::read(&Marker::path(root, name))?.map(|marker| marker.job)))
            })?;
            let others = jobs.into_iter().filter(|(_, job)| job.is_some_and(|it| it != self.hash));
            outdated.extend(others.map(|(name, _)| name));
            if outdated.is_empty() {
                break;
            }
        }
        Ok(outdated)
    }

    /// Fails, before anything is written, if the job would replace what is not its own.
    pub(super) fn survey(&self) -> Result<Survey<'_>> {
        let finished = Mutex::new(TagPart::new(self.taggers.len()));
        let (mut strays, mut leftovers) = (Vec::new(), Vec::new());
        let shards = self.plan.shards.iter();
        let unfinished = match &self.plan.place {
            Place::Folder(root) if !self.is_dry => {
                let stored = self.list_output(root)?;
                let examine = |shard| self.examine((root, &stored), shard, &finished);
                let (unfinished, own): (Vec<_>, Vec<_>) =
                    storage::overlapped(shards.collect(), storage::concurrency(root), examine)?
                        .into_iter()
                        .unzip();
                let outdated = self.outdated_parts(root, &stored)?;
                let mut rest = stored.0.unwrap_or_default();
                own.iter().flatten().for_each(|path| drop(rest.remove(path)));
                for (path, found) in rest {
                    if storage::is_temporary(&path) || found.within.starts_with(MARKERS) {
                        leftovers.push(path);
                    } else if self.is_stray(root, (&path, &found), &outdated)? {
                        strays.push(path);
                    }
                }
                unfinished.into_iter().flatten().collect()
            }
            _ => shards.map(|shard| Unfinished { shard, earlier: None }).collect(),
        };
        let finished = finished.into_inner().expect("no thread panicked");
        Ok(Survey { unfinished, finished, strays, leftovers })
    }

    /// Judges a file that no marker of this run's shards lists.
    fn is_stray(
        &self,
        root: &Path,
        (path, found): (&Path, &Found),
        outdated: &BTreeSet<&Path>,
    ) -> Result<bool> {
        let unsplit = found.within.as_path();
        let split = unsplit.iter().skip(1).collect::<PathBuf>();
        let is_split = self.split.is_some() && !found.is_reject;
        if is_split && self.plan.names.contains(&split) && !self.options.force {
            let marker = Marker::read(&Marker::path(root, &split))?;
            return match marker {
                Some(marker) => Ok(!marker.is_damaged()),
                None => Err(not_ours(path, UNMARKED)),
            };
        }
        let owner = if is_split { &split } else { unsplit };
        if self.plan.other_parts.contains(owner) {
            return Ok(outdated.contains(owner));
        }
        Ok(holds_records(path, found)
            && self.plan.guard.check_file(path).is_ok()
            && !guard::claimed().contains(&resolve(path)))
    }
}

impl Survey<'_> {
    /// Removes what killed runs left. A marker stays for as long as its files may.
    pub fn clear_leftovers(&self) -> Result<()> {
        for path in &self.leftovers {
            if storage::is_temporary(path) {
                // One that is locked is another run's.
                let _ = storage::remove_abandoned(path);
            } else if self.strays.is_empty() && path.extension().is_some_and(|it| it == "done") {
                storage::remove(path)?;
            }
        }
        Ok(())
    }
}
