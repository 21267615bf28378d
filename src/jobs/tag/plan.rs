//! Which shards a job has, and where each one's output goes.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use super::options::TagOptions;
use crate::input::{Format, folder};
use crate::storage::compression::Compression;
use crate::{Error, Input, Result};

/// One input file or pipe.
pub struct Shard {
    pub input: Input,
    /// Its path within its folder.
    pub name: PathBuf,
    /// The same for its output, which differs for a sidecar.
    pub output_name: PathBuf,
    pub stored_len: u64,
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
    pub ignored: Vec<PathBuf>,
    pub place: Place,
    /// Every input, with links resolved.
    sources: BTreeSet<PathBuf>,
}

/// An absolute path without links, even if its last parts do not exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_else(|_| path.into()).components() {
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
            resolved = if resolved.is_symlink() {
                resolved.canonicalize().unwrap_or(resolved)
            } else {
                resolved
            };
        }
    }
    resolved
}

/// A sidecar is JSONL whatever its shard is, and is compressed as the shard is.
fn sidecar_name(name: &Path) -> PathBuf {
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
        inputs: &[Input],
        given: Option<&[PathBuf]>,
        output: Option<&Path>,
        options: &TagOptions,
    ) -> Result<Self> {
        let mut plan = Self {
            shards: Vec::new(),
            ignored: Vec::new(),
            place: Place::Stdout,
            sources: BTreeSet::new(),
        };
        let mut is_tree = inputs.len() > 1 || options.split.is_some();
        for input in inputs {
            if let Input::Columns(_) = input {
                return Err(Error::Options("columns have no format to be tagged in".into()));
            }
            let Input::Path(path) = input else {
                let name = options.sidecar.map(|_| "stdin.jsonl").unwrap_or("stdin");
                plan.shards.push(Shard {
                    input: input.clone(),
                    name: "stdin".into(),
                    output_name: name.into(),
                    stored_len: 0,
                });
                continue;
            };
            plan.sources.insert(resolve(path));
            let own_name = std::path::absolute(path)
                .ok()
                .and_then(|path| path.file_name().map(PathBuf::from))
                .unwrap_or_default();
            if !path.is_dir() {
                input.stored_len()?;
                plan.add(path.clone(), own_name, options);
                continue;
            }
            is_tree = true;
            let listing = match given {
                Some(shards) => folder::Listing { shards: shards.into(), ignored: Vec::new() },
                None => folder::list(path)?,
            };
            plan.ignored.extend(listing.ignored.iter().map(|within| path.join(within)));
            for within in listing.shards {
                plan.add(
                    path.join(&within),
                    if inputs.len() > 1 { own_name.join(within) } else { within },
                    options,
                );
            }
        }

        plan.place = match output {
            Some(path)
                if is_tree
                    || path.is_dir()
                    || path.as_os_str().as_encoded_bytes().ends_with(b"/") =>
            {
                Place::Folder(path.into())
            }
            Some(path) => Place::File(path.into()),
            None if is_tree => {
                return Err(Error::Options(
                    "this job writes several files. Name a folder for them with -o".into(),
                ));
            }
            None => Place::Stdout,
        };
        plan.check(output, options)?;
        if let Some(part) = options.part.filter(|_| given.is_none()) {
            plan.shards = std::mem::take(&mut plan.shards)
                .into_iter()
                .zip(0..)
                .filter(|&(_, at)| part.has(at))
                .map(|it| it.0)
                .collect();
        }
        Ok(plan)
    }

    fn add(&mut self, path: PathBuf, name: PathBuf, options: &TagOptions) {
        let output_name =
            if options.sidecar.is_some() { sidecar_name(&name) } else { name.clone() };
        let stored_len = path.metadata().map_or(0, |metadata| metadata.len());
        if path.is_symlink() {
            self.sources.insert(resolve(&path));
        }
        self.shards.push(Shard { input: Input::Path(path), name, output_name, stored_len });
    }

    fn check(&self, output: Option<&Path>, options: &TagOptions) -> Result<()> {
        let mut names = BTreeSet::new();
        if let Some(shard) = self.shards.iter().find(|shard| !names.insert(&shard.output_name)) {
            let name = shard.output_name.display();
            return Err(Error::Options(format!(
                "two inputs would both be written as {name}. Give the folder that holds them"
            )));
        }
        for root in output.into_iter().chain(options.rejects.as_deref()) {
            self.check_output(root)?;
            if matches!(self.place, Place::Folder(_)) && root.exists() && !root.is_dir() {
                return Err(Error::file(
                    root.display(),
                    "this job writes several files, and this is not a folder",
                ));
            }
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

    /// Refuses a path that is an input, or that a rerun would take for one.
    pub fn check_output(&self, path: &Path) -> Result<()> {
        let resolved = resolve(path);
        match resolved.ancestors().find(|&ancestor| self.sources.contains(ancestor)) {
            Some(source) if source.is_dir() => Err(Error::file(
                path.display(),
                "the output is inside the input tree. Put it elsewhere",
            )),
            Some(source) if source.is_file() => {
                Err(Error::file(path.display(), "the output is also an input. Choose another name"))
            }
            _ => Ok(()),
        }
    }
}
