//! Opening a model's file, whether it is sbfc's own or fastText's.

use std::path::{Path, PathBuf};

use super::{Model, fasttext};
use crate::container::MODEL;
use crate::spill::Budget;
use crate::storage::watch::Watch;
use crate::storage::{self, Cached, Contents, location, whole};
use crate::{Error, Result};

/// While a fastText file is imported, the converted rows beyond this wait in a temporary file.
pub const IMPORT_MEMORY: u64 = 896 << 20;

/// Converting a fastText file of this size is a wait that people notice.
const SLOW_BYTES: usize = 100_000_000;

impl Model {
    /// Maps a model file and verifies all of its checksums. A fastText `.bin` or `.ftz` is converted
    /// in memory; [`import`](Self::import) does that once and for all.
    ///
    /// The path can be a URL. A model from `hf://` stays in the hub's cache, imported if need be.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        match storage::cached(&path)? {
            Some(cached) => Self::open_cached(&location::name(&path), &cached),
            None => Self::open_file(&location::name(&path), &path, None),
        }
    }

    /// Reads a model from the bytes of its file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read("memory", Contents::bytes(bytes.to_vec().into()), None)
    }

    fn open_file(name: &str, path: &Path, max_memory: Option<u64>) -> Result<Self> {
        let (source, contents) =
            (Watch::new([path]), storage::open(path).map_err(Error::io(name))?);
        let map = if let Contents::Mapped(map) = &contents { Some(map.clone()) } else { None };
        let outcome = Self::read(name, contents, max_memory);
        let model = source.check().and(outcome)?;
        let is_mapped = map.is_some_and(|map| map.is_shared());
        Ok(Self { source: if is_mapped { source } else { source.ended() }, ..model })
    }

    fn open_cached(name: &str, Cached { file, derived, lock }: &Cached) -> Result<Self> {
        let imported = derived.with_extension(format!("v{}.sbfc", MODEL.version));
        let open_imported = || Self::open_file(name, &imported, None);
        open_imported().or_else(|_| {
            // The tasks of a job array start together, and one of them imports for all.
            let _lock = lock();
            open_imported().or_else(|_| {
                let model = Self::open_file(name, file, Some(IMPORT_MEMORY))?;
                // A cache that cannot be written to costs only time.
                let is_kept = model.converted_bytes > 0
                    && storage::write(&imported, model.sections.pieces(MODEL)).is_ok();
                if is_kept { open_imported() } else { Ok(model) }
            })
        })
    }

    /// Converting a fastText file takes at most about `max_memory` bytes.
    pub(crate) fn read(name: &str, contents: Contents, max_memory: Option<u64>) -> Result<Self> {
        let file =
            whole::read(contents, &[whole::SBFC, &fasttext::MAGIC]).map_err(Error::io(name))?;
        let refuse = |problem| Error::file(name, problem);
        if !file.starts_with(&fasttext::MAGIC) {
            return Self::from_file(&file).map_err(refuse);
        }
        let sections = fasttext::import(name, &file, &Budget::new(max_memory))?;
        let model = Self::from_sections(sections, MODEL.version).map_err(refuse)?;
        Ok(Self { converted_bytes: file.len(), ..model })
    }

    pub(crate) fn source(&self) -> &Watch {
        &self.source
    }

    /// Whether it came from a fastText file so large that importing it would save a wait each time.
    pub fn is_worth_importing(&self) -> bool {
        self.converted_bytes >= SLOW_BYTES
    }
}
