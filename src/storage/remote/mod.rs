//! Files behind URLs. The async runtime stays in here, and starts with the first request.

mod bucket;
mod cache;
mod clients;
mod download;
mod hub;
mod retry;
mod runtime;
#[cfg(test)]
mod tests;
mod upload;
mod web;

use std::io;
use std::path::Path;

pub use self::cache::cached;
use super::location::Url;
use super::{Stat, Store};

pub(super) fn store(url: Url) -> io::Result<&'static dyn Store> {
    Ok(match url.scheme {
        _ if url.is_web() => &web::Web,
        _ if url.has_secret() => {
            return Err(io::Error::other(
                "only an https:// URL can have a key or a query. Give keys in the environment",
            ));
        }
        "hf" => &hub::Hub,
        _ => &bucket::Buckets,
    })
}

fn url_of(path: &Path) -> Url<'_> {
    Url::of(path).expect("a store is given only its own URLs")
}

/// An object of this size, whose server gives this tag to tell its versions apart.
fn stat_of(len: u64, tag: Option<&str>) -> Stat {
    let hash = |tag: &str| twox_hash::XxHash3_64::oneshot(unquoted(tag).as_bytes());
    Stat::File { len, version: tag.map(hash) }
}

/// An ETag as listings give it.
fn unquoted(tag: &str) -> &str {
    tag.trim_start_matches("W/").trim_matches('"')
}
