//! The section by which a model recognises its training records.

use super::Model;

const SECTION: &str = "training";

impl Model {
    pub(crate) fn with_fingerprint(mut self, fingerprint: u64) -> Self {
        self.sections.push(SECTION, fingerprint.to_le_bytes().to_vec());
        self
    }

    /// Models of fastText, and of format versions before 3, have none.
    pub(crate) fn fingerprint(&self) -> Option<u64> {
        Some(u64::from_le_bytes(*self.sections.get(SECTION).ok()?.first_chunk()?))
    }
}
