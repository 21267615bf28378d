//! Which shards a job has, and where each one's output goes.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::options::TagOptions;
use crate::input::Format;
use crate::input::folder::{self, PassedOver};
use crate::storage::compression::Compression;
use crate::storage::guard::{self, Guard};
use crate::storage::location::{self, public, resolve};
use crate::storage::{self, Stat};
use crate::{Error, Input, Model, Result};

/// One input file or pipe.
pub struct Shard {
    pub input: Input,
    /// Its path within its folder.
    pub name: PathBuf,
    /// The same for its output, which differs for a sidecar.
    pub output_name: PathBuf,
    /// Its full name, which is the same from any working folder.
    pub source: String,
    pub stat: Stat,
}

impl Shard {
    /// Zero for a pipe.
    pub fn stored_len(&self) -> u64 {
        self.stat.file_len().unwrap_or(0)
    }
}

/// How much of its output folder a run answers for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Whole,
    Part,
    /// One file that was named, as by a loop that fills a folder.
    OneFile,
    /// Some shards of a job that another process has planned and checked.
    Given,
}

/// The shape of the output.
pub enum Place {
    Stdout,
    File(PathBuf),
    /// A tree that mirrors the input, and can be resumed.
    Folder(PathBuf),
}

pub struct Plan {
    pub shards: Vec<Shard>,
    /// The output names of `shards`, and of the shards that other parts do.
    pub names: BTreeSet<PathBuf>,
    pub other_parts: BTreeSet<PathBuf>,
    pub passed_over: Vec<PassedOver>,
    pub place: Place,
    pub scope: Scope,
    /// Knows every input and model.
    pub guard: Guard,
}

/// Sidecars and tagged WET files are JSONL, compressed as their shards are.
fn jsonl_name(name: &Path) -> PathBuf {
    if Format::of_path(name) == Some(Format::Jsonl) {
        return name.into();
    }
    match Compression::of_path(name).and(name.extension()) {
        Some(compression) => {
            name.with_extension("").with_extension("jsonl").with_added_extension(compression)
        }
        None => name.with_extension("jsonl"),
    }
}

/// A label as one harmless folder name. Different labels get different names.
pub fn folder_name(label: &str) -> OsString {
    let mut name = String::new();
    for (at, c) in label.char_indices() {
        if c.is_control()
            || "%/\\:*?\"<>|".contains(c)
            || at == 0 && ".-".contains(c) && label.parse::<i64>().is_err()
        {
            c.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| name += &format!("%{byte:02X}"));
        } else {
            name.push(c);
        }
    }
    if name.len() > 200 {
        name.truncate(name.floor_char_boundary(180));
        name += &format!("%{:016x}", twox_hash::XxHash3_64::oneshot(label.as_bytes()));
    }
    name.into()
}

impl Plan {
    /// `given` are some shards of a folder that another plan has listed.
    pub fn new(
        models: &[(String, Model)],
        inputs: &[Input],
        given: Option<&[PathBuf]>,
        output: Option<&Path>,
        options: &TagOptions,
    ) -> Result<Self> {
        let model_files = models.iter().flat_map(|(_, model)| model.source().paths());
        let mut plan = Self {
            shards: Vec::new(),
            names: BTreeSet::new(),
            other_parts: BTreeSet::new(),
            passed_over: Vec::new(),
            place: Place::Stdout,
            scope: Scope::Whole,
            guard: Guard::new(inputs.iter().filter_map(Input::source).chain(model_files)),
        };
        let stats = Input::each(inputs, Input::stat)?;
        let is_one_file = inputs.len() == 1 && stats != [Stat::Folder];
        for (input, stat) in inputs.iter().zip(stats) {
            match input {
                Input::Columns(_) => {
                    return Err(Error::Options("columns have no format to be tagged in".into()));
                }
                Input::Path(path) => plan.add_path(path, stat, given, inputs.len() > 1, options)?,
                _ => plan.add(input.clone(), "stdin".into(), "stdin".as_ref(), stat, options),
            }
        }

        let is_tree = !is_one_file && !inputs.is_empty() || options.split.is_some();
        let is_folder = |path| {
            location::ends_with_slash(path) || matches!(storage::stat(path), Ok(Stat::Folder))
        };
        plan.place = match output {
            Some(path) if is_tree || is_folder(path) => Place::Folder(path.into()),
            Some(path) => Place::File(path.into()),
            None if is_tree => {
                return Err(Error::Options(
                    "this job writes several files. Name a folder for them with -o".into(),
                ));
            }
            None => Place::Stdout,
        };
        plan.check(output, options)?;
        if given.is_some() {
            plan.scope = Scope::Given;
        } else if let Some(part) = options.part {
            plan.scope = Scope::Part;
            for (at, shard) in std::mem::take(&mut plan.shards).into_iter().enumerate() {
                if part.has(at) {
                    plan.shards.push(shard);
                } else {
                    plan.other_parts.extend(plan.names.take(&shard.output_name));
                }
            }
        } else if is_one_file {
            plan.scope = Scope::OneFile;
        }
        Ok(plan)
    }

    /// Adds a file, or a folder's files. Among several inputs, a folder keeps its own name.
    fn add_path(
        &mut self,
        path: &Path,
        stat: Stat,
        given: Option<&[PathBuf]>,
        is_among_several: bool,
        options: &TagOptions,
    ) -> Result<()> {
        let absolute = std::path::absolute(public(path)).unwrap_or_default();
        let own_name = PathBuf::from(absolute.file_name().unwrap_or_default());
        if stat != Stat::Folder {
            let source = resolve(&public(path).with_file_name(".")).join(&own_name);
            self.add(Input::Path(path.into()), own_name, &source, stat, options);
            return Ok(());
        }
        let shards = match given {
            Some(shards) => {
                storage::overlapped(shards.into(), storage::concurrency(path), |within| {
                    // One that has gone fails when its turn comes, and alone.
                    let stat = storage::stat(&path.join(&within));
                    Ok((within, stat.unwrap_or(Stat::File { len: 0, version: None })))
                })?
            }
            None => {
                let listing = folder::list(path)?;
                self.passed_over.extend(listing.passed_over);
                listing.shards
            }
        };
        let resolved = resolve(path);
        for (within, stat) in shards {
            let (file, source) = (path.join(&within), resolved.join(&within));
            self.guard.add(&file);
            let name = if is_among_several { own_name.join(within) } else { within };
            self.add(Input::Path(file), name, &source, stat, options);
        }
        Ok(())
    }

    fn add(
        &mut self,
        input: Input,
        name: PathBuf,
        source: &Path,
        stat: Stat,
        options: &TagOptions,
    ) {
        let is_json = options.sidecar.is_some() || Format::of_path(&name) == Some(Format::Wet);
        let output_name = if is_json { jsonl_name(&name) } else { name.clone() };
        let source = source.components().collect::<PathBuf>();
        self.shards.push(Shard { input, name, output_name, source: location::name(&source), stat });
    }

    fn check(&mut self, output: Option<&Path>, options: &TagOptions) -> Result<()> {
        let names = &mut self.names;
        if let Some(shard) = self.shards.iter().find(|it| !names.insert(it.output_name.clone())) {
            let name = shard.output_name.display();
            return Err(Error::Options(format!(
                "two inputs would both be written as {name}. Give the folder that holds them"
            )));
        }
        let claimed = guard::claimed();
        claimed.iter().try_for_each(|path| self.guard.check_file(path))?;
        for root in output.into_iter().chain(options.rejects.as_deref()) {
            self.guard.check(root)?;
            if !matches!(self.place, Place::Folder(_)) {
                continue;
            }
            storage::check_folder(root)?;
            let (resolved, label_folders) = (resolve(root), options.split.iter().count());
            let is_result = |path: &&PathBuf| {
                path.strip_prefix(&resolved).is_ok_and(|within| {
                    let name = |skipped| within.iter().skip(skipped).collect::<PathBuf>();
                    (0..=label_folders).any(|skipped| names.contains(&name(skipped)))
                })
            };
            claimed.iter().find(is_result).map_or(Ok(()), |it| Err(guard::written_twice(it)))?;
        }
        if let (Some(output), Some(rejects)) =
            (output.map(resolve), options.rejects.as_deref().map(resolve))
        {
            let is_shared = |root: &Path, other: &Path| {
                other.strip_prefix(root).is_ok_and(|inner| {
                    options.split.is_some() || names.iter().any(|name| name.starts_with(inner))
                })
            };
            if is_shared(&output, &rejects) || is_shared(&rejects, &output) {
                return Err(Error::Options("kept and rejected records would share a file or a folder. Choose another --rejects".into()));
            }
        }
        Ok(())
    }
}
