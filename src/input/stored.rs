//! Opening the files that sbfc itself wrote.

use std::path::Path;

use super::Input;
use crate::container::{Kind, Sections};
use crate::storage;
use crate::{Error, Result};

/// Whether a file is of this kind, whole or damaged.
pub fn is_of_kind(path: &Path, kind: Kind) -> bool {
    // A pipe can be read only once.
    let blocks = || Input::Path(path.into()).blocks(1, Default::default());
    storage::is_file(path)
        && blocks().and_then(|mut it| it.starts_with(&kind.magic)).unwrap_or(false)
}

/// The sections of a file of this kind, with all of its checksums verified.
pub fn read_sections(input: &Input, kind: Kind) -> Result<Sections> {
    let file = input.read_stored().map_err(Error::io(input))?;
    Sections::parse(kind, &file).map_err(|problem| Error::file(input, problem))
}
