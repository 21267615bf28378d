//! The Hugging Face hub, named as its own file system names it: `hf://[datasets/]owner/name[@revision]/path`.
//!
//! Files of models go through the cache that the Python client uses. Data sets are streamed.

use std::io::{self, ErrorKind};
use std::path::Path;

use reqwest::Method;
use serde::Deserialize;
use url::Url;

use super::cache::{self, Cache};
use super::retry::{Attempt, Failure, patiently, retried};
use super::runtime::wait;
use super::web::{Resource, broken, header};
use super::{download, stat_of, unquoted, url_of};
use crate::storage::local::Disk;
use crate::storage::location::ends_with_slash;
use crate::storage::{Contents, Entries, Stat, Store};

pub struct Hub;

/// A file or a folder in a repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HubPath {
    /// `models`, `datasets` or `spaces`.
    pub kind: &'static str,
    pub owner: String,
    pub name: String,
    pub revision: String,
    pub within: String,
}

/// What a revision's name stands for at present, and the file's identity there.
pub struct Version {
    pub commit: String,
    pub etag: String,
    pub len: Option<u64>,
}

#[derive(Deserialize)]
struct TreeEntry {
    r#type: String,
    path: String,
    #[serde(default)]
    size: u64,
    oid: Option<String>,
    lfs: Option<LargeFile>,
}

#[derive(Deserialize)]
struct LargeFile {
    oid: String,
}

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn is_set(name: &str) -> bool {
    variable(name).is_some_and(|it| matches!(&it.to_uppercase()[..], "1" | "ON" | "YES" | "TRUE"))
}

fn token() -> Option<String> {
    let stored = || {
        let path =
            variable("HF_TOKEN_PATH").map_or_else(|| cache::home().join("token"), cache::expanded);
        std::fs::read_to_string(path).ok()
    };
    let token =
        variable("HF_TOKEN").or_else(|| variable("HUGGING_FACE_HUB_TOKEN")).or_else(stored)?;
    Some(token.trim().to_owned())
        .filter(|it| !it.is_empty() && !is_set("HF_HUB_DISABLE_IMPLICIT_TOKEN"))
}

fn resource(url: Url) -> Resource {
    Resource::new(url, token(), "A private or gated repository needs HF_TOKEN")
}

/// Whether text can be used as a path below a folder, without leaving it.
pub fn is_plain_path(text: &str) -> bool {
    !text.contains(['\\', '\0']) && text.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

impl HubPath {
    pub fn parse(rest: &str) -> io::Result<Self> {
        let prefixed =
            |kind: &'static str| Some((kind, rest.strip_prefix(kind)?.strip_prefix('/')?));
        let (kind, rest) = ["datasets", "spaces", "models"]
            .into_iter()
            .find_map(prefixed)
            .unwrap_or(("models", rest));
        let mut parts = rest.trim_end_matches('/').split('/');
        let (owner, name) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let (name, revision) = name.split_once('@').unwrap_or((name, "main"));
        let (mut revision, mut within) =
            (revision.replace("%2F", "/").replace("%2f", "/"), parts.collect::<Vec<_>>());
        // The hub's own references have slashes that need no encoding.
        if revision == "refs" && matches!(within[..], ["convert" | "pr", _, ..]) {
            within.drain(..2).for_each(|part| revision += &format!("/{part}"));
        }
        let within = within.join("/");
        if ![owner, name, &revision].into_iter().all(is_plain_path)
            || !within.is_empty() && !is_plain_path(&within)
        {
            return Err(io::Error::other(
                "a file on the hub is hf://OWNER/NAME/FILE, or hf://datasets/OWNER/NAME/PATH",
            ));
        }
        Ok(Self { kind, owner: owner.into(), name: name.into(), revision, within })
    }

    fn url<'a>(&'a self, start: &[&'a str], verb: &'a str) -> io::Result<Url> {
        if is_set("HF_HUB_OFFLINE") {
            return Err(io::Error::other("HF_HUB_OFFLINE is set, and this is not in the cache"));
        }
        let endpoint = variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        let bad_endpoint = || io::Error::other("HF_ENDPOINT is not a web address");
        let mut url = Url::parse(&endpoint).map_err(|_| bad_endpoint())?;
        url.path_segments_mut()
            .map_err(|()| bad_endpoint())?
            .pop_if_empty()
            .extend(start)
            .extend([&self.owner[..], &self.name, verb, &self.revision])
            .extend(self.within.split('/').filter(|part| !part.is_empty()));
        Ok(url)
    }

    pub fn file(&self) -> io::Result<Resource> {
        let start = if self.kind == "models" { &[] as &[_] } else { &[self.kind] };
        Ok(resource(self.url(start, "resolve")?))
    }

    /// Asks once. A large file's facts come with the redirect to the server that holds it.
    pub async fn version(&self) -> Attempt<Version> {
        let has_facts = |response: &reqwest::Response| header(response, "x-linked-size").is_some();
        let response =
            patiently(self.file()?.request((Method::HEAD, None), None, has_facts)).await?;
        let either = |linked, own| header(&response, linked).or(header(&response, own));
        // Both become names in the cache.
        let name = |text: &&str| is_plain_path(text) && !text.contains('/');
        let commit = header(&response, "x-repo-commit").filter(name);
        let (commit, etag) = commit
            .zip(either("x-linked-etag", "etag").map(unquoted).filter(name))
            .ok_or_else(|| {
                let problem = "the server does not answer as the hub does. Check HF_ENDPOINT";
                Failure::lasting(ErrorKind::Other, problem)
            })?;
        let len = either("x-linked-size", "content-length").and_then(|len| len.parse().ok());
        Ok(Version { commit: commit.into(), etag: etag.into(), len })
    }

    /// The files below it, or only a first page of them.
    async fn tree(&self, only_first: bool) -> Attempt<Entries> {
        let mut first = self.url(&["api", self.kind], "tree")?;
        first.set_query(Some("recursive=true"));
        let (listing, mut next, mut entries) =
            (resource(first.clone()), Some(first), Entries::new());
        while let Some(url) = next {
            let page = || async {
                let response =
                    listing.request((Method::GET, Some(url.clone())), None, |_| false).await?;
                let links = header(&response, "link").unwrap_or_default().split(',');
                let next = links
                    .filter(|link| link.contains("rel=\"next\""))
                    .find_map(|link| url.join(link.split_once('<')?.1.split_once('>')?.0).ok());
                Ok((next, response.bytes().await.map_err(broken)?))
            };
            let (link, json) = retried(|| patiently(page())).await?;
            next = link.filter(|_| !only_first);
            let page: Vec<TreeEntry> = serde_json::from_slice(&json).map_err(|_| {
                io::Error::other("the server's listing cannot be read. Check HF_ENDPOINT")
            })?;
            for TreeEntry { r#type, path, size, oid, lfs } in page {
                let within = Path::new(&path).strip_prefix(&self.within).ok();
                if let Some(within) = within.filter(|_| r#type == "file" && is_plain_path(&path)) {
                    entries.push((
                        within.into(),
                        stat_of(size, lfs.map(|it| it.oid).or(oid).as_deref()),
                    ));
                }
            }
        }
        Ok(entries)
    }

    async fn stat(self) -> io::Result<Stat> {
        match retried(|| self.version()).await {
            Ok(Version { etag, len, .. }) => {
                Ok(len.map_or(Stat::Stream, |len| stat_of(len, Some(&etag))))
            }
            Err(failure)
                if failure.kind == ErrorKind::NotFound && self.tree(true).await.is_ok() =>
            {
                Ok(Stat::Folder)
            }
            Err(failure) => Err(failure.into()),
        }
    }
}

impl Store for Hub {
    fn stat(&self, path: &Path) -> io::Result<Stat> {
        let file = HubPath::parse(url_of(path).rest)?;
        if file.within.is_empty() || ends_with_slash(path) {
            return Ok(Stat::Folder);
        }
        match Cache::of(&file).filter(|cache| cache.last_known().is_some()) {
            Some(cache) => Disk.stat(&cache.fetch()?),
            None => wait(file.stat()),
        }
    }

    fn list(&self, folder: &Path, _: &dyn Fn(&Path) -> bool) -> io::Result<Entries> {
        let folder = HubPath::parse(url_of(folder).rest)?;
        wait(async move { Ok(folder.tree(false).await?) })
    }

    fn open(&self, path: &Path) -> io::Result<Contents> {
        let file = HubPath::parse(url_of(path).rest)?;
        match Cache::of(&file) {
            Some(cache) => Disk.open(&cache.fetch()?),
            None => download::open(file.file()?, path),
        }
    }
}
