//! Tells URLs from paths, and gives the spellings of both that are safe to show and to compare.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

/// Python's `Path` turns `//` into `/`, so these are URLs with one slash too.
const SCHEMES: [&str; 7] = ["s3", "s3a", "gs", "az", "hf", "http", "https"];

/// A name of the form `scheme://host/key`.
#[derive(Clone, Copy)]
pub struct Url<'a> {
    pub scheme: &'a str,
    /// All that follows the slashes.
    pub rest: &'a str,
}

impl<'a> Url<'a> {
    pub fn of(path: &'a Path) -> Option<Self> {
        let (scheme, rest) = path.to_str()?.split_once(":/")?;
        let known = SCHEMES.into_iter().find(|known| known.eq_ignore_ascii_case(scheme));
        let is_scheme = scheme.len() > 1 && scheme.bytes().all(|it| it.is_ascii_alphanumeric());
        let scheme = match known {
            // Hadoop's name for the same store.
            Some("s3a") => "s3",
            Some(known) => known,
            None if is_scheme && rest.starts_with('/') => scheme,
            None => return None,
        };
        Some(Self { scheme, rest: rest.strip_prefix('/').unwrap_or(rest) })
    }

    pub fn is_web(self) -> bool {
        matches!(self.scheme, "http" | "https")
    }

    /// The host or bucket, and the key below it.
    pub fn split(self) -> (&'a str, &'a str) {
        self.rest.split_once('/').unwrap_or((self.rest, ""))
    }

    /// Without a user, a password or a query, any of which can be a secret.
    fn public(self) -> String {
        let rest = self.rest.split('?').next().unwrap_or_default();
        let rest = if self.is_web() { rest.split('#').next().unwrap_or_default() } else { rest };
        // A secret key can have slashes, so a password runs to the @ wherever that is.
        let host = self.split().0;
        let has_password = host
            .split_once(':')
            .is_some_and(|(_, port)| !host.starts_with('[') && port.parse::<u16>().is_err());
        let start = match host.rfind('@') {
            None if has_password => rest.find('@'),
            at => at,
        };
        format!(
            "{}://{}",
            self.scheme,
            rest.get(start.map_or(0, |at| at + 1)..).unwrap_or_default()
        )
    }

    /// Whether a bucket's URL has what only a web address may have.
    #[cfg(feature = "cloud")]
    pub fn has_secret(self) -> bool {
        self.rest.contains('?') || self.split().0.contains([':', '@'])
    }
}

pub fn is_url(path: &Path) -> bool {
    Url::of(path).is_some()
}

/// A path without secrets. It is the one to take a file's name or extension from.
pub fn public(path: &Path) -> Cow<'_, Path> {
    Url::of(path).map_or(path.into(), |url| PathBuf::from(url.public()).into())
}

/// What to call a file in a message.
pub fn name(path: &Path) -> String {
    public(path).display().to_string()
}

/// Whether a name is written as a folder's.
pub fn ends_with_slash(path: &Path) -> bool {
    public(path).as_os_str().as_encoded_bytes().ends_with(b"/")
}

/// One spelling for each file: absolute and without links, even if its last parts do not exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    if is_url(path) {
        return public(path).into_owned();
    }
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_else(|_| path.into()).components() {
        if part == Component::ParentDir {
            resolved.pop();
            continue;
        }
        resolved.push(part);
        if resolved.is_symlink() {
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    resolved
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_their_secrets_and_nothing_else() {
        for (given, shown) in [
            ("https://host/a.jsonl.gz?X-Amz-Signature=ab/cd", "https://host/a.jsonl.gz"),
            ("https://me:secret@host:8443/a#part", "https://host:8443/a"),
            ("https://token@host/a@b", "https://host/a@b"),
            ("http://127.0.0.1:9000/a@b", "http://127.0.0.1:9000/a@b"),
            ("s3a://KEY:se/cr/et@bucket/in/", "s3://bucket/in/"),
            ("az://box/in?sig=secret", "az://box/in"),
            ("S3:/bucket/label=a#1", "s3://bucket/label=a#1"),
            ("hf://owner/name@v1/model.bin", "hf://owner/name@v1/model.bin"),
            ("what?/a:/b", "what?/a:/b"),
            ("c://data", "c://data"),
        ] {
            assert_eq!(name(Path::new(given)), shown);
        }
    }
}
