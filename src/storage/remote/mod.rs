//! Files behind URLs.

use std::io;

use super::Store;
use super::location::Url;

pub(super) fn store(_url: Url) -> io::Result<&'static dyn Store> {
    Err(io::Error::other("URLs cannot be read"))
}
