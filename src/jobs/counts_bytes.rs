//! Counts to bytes and back, for sending between processes.

use bytes::Bytes;

use crate::spill::Budget;
use crate::{Counts, Output, Result};

impl Counts {
    /// The bytes of a counts file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut file = Vec::new();
        self.write(Output::writer(&mut file))?;
        Ok(file)
    }

    /// Reads counts from the bytes of their file.
    pub fn from_bytes(file: impl Into<Bytes>) -> Result<Self> {
        Self::from_file("memory", &file.into(), Budget::new(None))
    }
}
