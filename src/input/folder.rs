//! Tells the files of records in a folder tree from what lies beside them.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::options::Format;
use crate::storage::{self, Entries, Stat, location};
use crate::{Error, Result};

/// Extensions of notes, checksums and programs.
const NOTE_EXTENSIONS: &[&str] = &[
    "md", "crc", "md5", "sha1", "sha256", "yaml", "yml", "toml", "lock", "py", "sh", "sbfc", "gzi",
];
const NOTE_STEMS: &[&str] =
    &["readme", "license", "licence", "dataset_info", "dataset_infos", "dataset_dict"];
/// Extensions of logs and of unfinished copies.
const DOUBTFUL_EXTENSIONS: &[&str] = &["log", "tmp", "_copying_", "incomplete", "crdownload"];
/// Where Hadoop, Spark and others keep unfinished work and their own notes.
const WORKING_FOLDERS: &[&str] = &[
    "_temporary",
    "_logs",
    "_spark_metadata",
    "_delta_log",
    "__MACOSX",
    "__pycache__",
    "lost+found",
];

/// Something in a folder that is not read.
#[derive(Clone, Debug)]
pub struct PassedOver {
    /// Its path, with that of the folder. A folder's ends with a slash.
    pub name: String,
    /// Whether it is a log, a pipe, an unfinished copy or the like, and not a note or a checksum.
    pub may_hold_records: bool,
}

/// What a folder holds, in order.
#[derive(Default)]
pub struct Listing {
    /// By their paths within the folder.
    pub shards: Entries,
    pub passed_over: Vec<PassedOver>,
}

#[derive(PartialEq, Eq)]
pub enum Role {
    Shard,
    Doubtful,
    Note,
    /// Not even worth a mention.
    Hidden,
}

fn name_starts_with(path: &Path, start: &str) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(start.as_bytes()))
}

/// Whether a folder can hold shards.
pub fn is_entered(folder: &Path) -> bool {
    !name_starts_with(folder, ".") && !WORKING_FOLDERS.iter().any(|name| folder.ends_with(name))
}

pub fn role(path: &Path, stat: Stat) -> Role {
    let lower = |part: Option<&OsStr>| part.unwrap_or_default().to_string_lossy().to_lowercase();
    let (stem, extension) = (lower(path.file_stem()), lower(path.extension()));
    let (is_file, has_format) = (stat.file_len().is_some(), Format::of_path(path).is_some());
    if name_starts_with(path, ".") {
        // macOS keeps a file's attributes under its name with "._" in front.
        let is_records = is_file && has_format && !name_starts_with(path, "._");
        if is_records { Role::Doubtful } else { Role::Hidden }
    } else if !is_file || DOUBTFUL_EXTENSIONS.contains(&&extension[..]) {
        Role::Doubtful
    } else if NOTE_STEMS.contains(&&stem[..])
        || NOTE_EXTENSIONS.contains(&&extension[..])
        || stem.starts_with('_') && !has_format
        || stem.ends_with("_$folder$")
    {
        Role::Note
    } else {
        Role::Shard
    }
}

pub fn list(folder: &Path) -> Result<Listing> {
    let entries = storage::list(folder, is_entered)?;
    // Beside its rows, `datasets` keeps its state, and the same rows again after each `map`.
    let described = entries.iter().filter(|(path, _)| path.ends_with("dataset_info.json"));
    let datasets: BTreeSet<PathBuf> = described.map(|(path, _)| path.with_file_name("")).collect();
    let mut listing = Listing::default();
    for (within, stat) in entries {
        let is_in_dataset = datasets.contains(&within.with_file_name(""));
        let may_hold_records = match role(&within, stat) {
            Role::Shard if is_in_dataset && within.ends_with("state.json") => false,
            Role::Shard if is_in_dataset && name_starts_with(&within, "cache-") => true,
            Role::Shard => {
                listing.shards.push((within, stat));
                continue;
            }
            Role::Doubtful => true,
            Role::Note => false,
            Role::Hidden => continue,
        };
        let name =
            location::name(&folder.join(within)) + if stat == Stat::Folder { "/" } else { "" };
        listing.passed_over.push(PassedOver { name, may_hold_records });
    }
    if listing.shards.is_empty() {
        let example = listing.passed_over.iter().max_by_key(|it| it.may_hold_records);
        let hint = example.map(|it| format!(". {} is read only if it is named", it.name));
        let problem = format!("the folder has no files of records{}", hint.unwrap_or_default());
        return Err(Error::file(location::name(folder), problem));
    }
    Ok(listing)
}
