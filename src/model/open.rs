//! Opening a model's file, whether it is sbfc's own or fastText's.

use std::path::PathBuf;

use super::{Model, fasttext};
use crate::container::MODEL;
use crate::spill::Budget;
use crate::{Error, Input, Result};

/// Converting a fastText file of this size is a wait that people notice.
const SLOW_BYTES: usize = 100_000_000;

impl Model {
    /// Maps a model file and verifies all of its checksums. A fastText `.bin` or `.ftz` is converted
    /// in memory; [`import`](Self::import) does that once and for all.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self> {
        Self::read(&Input::Path(path.into()), None)
    }

    /// Reads a model from the bytes of its file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(&Input::bytes(bytes.to_vec()), None)
    }

    /// Converting a fastText file takes at most about `max_memory` bytes.
    pub(crate) fn read(input: &Input, max_memory: Option<u64>) -> Result<Self> {
        let file = input.read_whole().map_err(Error::io(input))?;
        let refuse = |problem| Error::file(input, problem);
        if !file.starts_with(&fasttext::MAGIC) {
            return Self::from_file(&file).map_err(refuse);
        }
        let sections = fasttext::import(&input.to_string(), &file, &Budget::new(max_memory))?;
        let model = Self::from_sections(sections, MODEL.version).map_err(refuse)?;
        Ok(Self { converted_bytes: file.len(), ..model })
    }

    /// Whether it came from a fastText file so large that importing it would save a wait each time.
    pub fn is_worth_importing(&self) -> bool {
        self.converted_bytes >= SLOW_BYTES
    }
}
