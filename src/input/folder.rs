//! Lists the files of records in a folder tree.

use std::path::{Path, PathBuf};

use super::options::Format;
use crate::{Error, Result};

/// Extensions of what commonly lies beside shards and is not one.
const BYSTANDERS: &[&str] = &[
    "md", "crc", "md5", "sha1", "sha256", "yaml", "yml", "toml", "log", "lock", "tmp", "py", "sh",
    "sbfc",
];

/// The files under a folder, by their paths within it, in order.
#[derive(Default)]
pub struct Listing {
    pub shards: Vec<PathBuf>,
    /// Notes, checksums, markers and the like. Hidden files are not even listed.
    pub ignored: Vec<PathBuf>,
}

fn is_bystander(path: &Path) -> bool {
    let lower =
        |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().to_lowercase();
    let stem = lower(path.file_stem());
    matches!(&stem[..], "readme" | "license" | "licence" | "dataset_info")
        || BYSTANDERS.contains(&&lower(path.extension())[..])
        || stem.starts_with('_') && Format::of_path(path).is_none()
}

pub fn list(folder: &Path) -> Result<Listing> {
    let mut listing = Listing::default();
    let walk = walkdir::WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name();
    for entry in walk
        .into_iter()
        .filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
    {
        let path = match &entry {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) => entry.path(),
            // A dangling link is a shard that will fail, and must not stop the others.
            Err(error) => match error.path().filter(|path| path.is_symlink() && !path.exists()) {
                Some(path) => path,
                None => return Err(Error::file(folder.display(), error)),
            },
        };
        let within = path.strip_prefix(folder).expect("the walk stays in its folder").to_owned();
        if is_bystander(path) { &mut listing.ignored } else { &mut listing.shards }.push(within);
    }
    if listing.shards.is_empty() {
        return Err(Error::file(folder.display(), "the folder has no files of records"));
    }
    Ok(listing)
}
