//! The cache of the hub's Python client, which this one shares.
//!
//! A repository's folder has `blobs/ETAG` for contents, `snapshots/COMMIT/PATH` as links to those,
//! and `refs/REVISION` with the commit that the revision was last seen at.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::download;
use super::hub::{HubPath, Version, is_plain_path, variable};
use super::retry::retried;
use super::runtime::wait;
use crate::storage::local::Disk;
use crate::storage::location::Url;
use crate::storage::{self, Cached, Store};

pub fn expanded(path: String) -> PathBuf {
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

pub fn home() -> PathBuf {
    let caches = || expanded(variable("XDG_CACHE_HOME").unwrap_or("~/.cache".into()));
    variable("HF_HOME").map_or_else(|| caches().join("huggingface"), expanded)
}

/// The place of one file of a model's repository.
pub struct Cache {
    file: HubPath,
    repository: PathBuf,
    locks: PathBuf,
}

impl Cache {
    pub fn of(file: &HubPath) -> Option<Self> {
        let root = variable("HF_HUB_CACHE").or_else(|| variable("HUGGINGFACE_HUB_CACHE"));
        let root = root.map_or_else(|| home().join("hub"), expanded);
        let name = format!("models--{}--{}", file.owner, file.name);
        (file.kind == "models").then(|| Self {
            file: file.clone(),
            repository: root.join(&name),
            locks: root.join(".locks").join(name),
        })
    }

    fn is_pinned(&self) -> bool {
        let revision = &self.file.revision;
        revision.len() == 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit())
    }

    fn reference(&self) -> PathBuf {
        self.repository.join("refs").join(&self.file.revision)
    }

    fn snapshot(&self, commit: &str) -> PathBuf {
        self.repository.join("snapshots").join(commit).join(&self.file.within)
    }

    /// The file as it was when the hub was last asked.
    pub fn last_known(&self) -> Option<PathBuf> {
        let commit = match self.is_pinned() {
            true => self.file.revision.clone(),
            false => fs::read_to_string(self.reference()).ok().filter(|it| is_plain_path(it))?,
        };
        Some(self.snapshot(&commit)).filter(|path| path.is_file())
    }

    /// Waits for any other process that is making the same file. `None` if there can be no lock.
    fn lock(&self, name: &str) -> Option<File> {
        fs::create_dir_all(&self.locks).ok()?;
        let file =
            File::options().append(true).create(true).open(self.locks.join(format!("{name}.lock")));
        file.ok().filter(|file| file.lock().is_ok())
    }

    fn download(&self, Version { commit, etag, .. }: &Version) -> io::Result<()> {
        let (blob, snapshot) = (self.repository.join("blobs").join(etag), self.snapshot(commit));
        let _lock = self.lock(etag);
        if snapshot.exists() {
            return Ok(());
        }
        if !blob.exists() {
            let at_commit = HubPath { revision: commit.clone(), ..self.file.clone() };
            let contents = download::open(at_commit.file()?, self.file.within.as_ref())?;
            Disk.create(&blob, Default::default())?.fill(contents.into_blocks())?;
        }
        snapshot.parent().map_or(Ok(()), fs::create_dir_all)?;
        // A link whose blob had been removed works again by now.
        if snapshot.exists() {
            return Ok(());
        }
        #[cfg(unix)]
        {
            let up = "../".repeat(self.file.within.split('/').count() + 1);
            if std::os::unix::fs::symlink(format!("{up}blobs/{etag}"), &snapshot).is_ok() {
                return Ok(());
            }
        }
        fs::rename(blob, snapshot)
    }

    /// The file's path in the cache, to which it is downloaded if the hub has a newer one.
    pub fn fetch(&self) -> io::Result<PathBuf> {
        let (known, file) = (self.last_known(), self.file.clone());
        if self.file.within.is_empty() {
            return Err(io::Error::other("this is a repository. Add the name of a file in it"));
        }
        let version = match known {
            Some(known) if self.is_pinned() => return Ok(known),
            // As with the Python client, a job goes on with what it has if the hub cannot be asked.
            Some(known) => match wait(async move { Ok(file.version().await?) }) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Ok(known),
                outcome => outcome?,
            },
            None => wait(async move { Ok(retried(|| file.version()).await?) })?,
        };
        let snapshot = self.snapshot(&version.commit);
        if !snapshot.exists() {
            self.download(&version).map_err(|error| match error.raw_os_error() {
                Some(_) => io::Error::other(format!(
                    "cannot keep it in {} ({error}). HF_HOME names another folder",
                    self.repository.display()
                )),
                None => error,
            })?;
        }
        if self.last_known().as_ref() != Some(&snapshot) && !self.is_pinned() {
            // Another process may be noting the same, or the cache may be read-only.
            let _ = storage::write(&self.reference(), vec![version.commit.into()]);
        }
        Ok(snapshot)
    }
}

/// The cache's copy of a file of a model on the hub, or `None` for any other name.
pub fn cached(path: &Path) -> io::Result<Option<Cached>> {
    let Some(url) = Url::of(path).filter(|url| url.scheme == "hf") else { return Ok(None) };
    let Some(cache) = Cache::of(&HubPath::parse(url.rest)?) else {
        return Ok(None);
    };
    let file = cache.fetch()?;
    // A blob's name is a hash of its contents. Without links, the snapshot's path stands for them.
    let (contents, repository) = (file.canonicalize()?, cache.repository.canonicalize()?);
    let contents = contents.strip_prefix(repository).unwrap_or(&contents).as_os_str();
    let name = format!("{:032x}", twox_hash::XxHash3_128::oneshot(contents.as_encoded_bytes()));
    let derived = cache.repository.join("sbfc").join(&name);
    Ok(Some(Cached { file, derived, lock: Box::new(move || cache.lock(&name)) }))
}
