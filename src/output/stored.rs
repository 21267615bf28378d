//! Saving models and counts.

use std::path::Path;

use super::Output;
use crate::store::{COUNTS, MODEL};
use crate::{Counts, Model, Result};

impl Model {
    /// Writes the model's file, which appears whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write(Output::file(path, &[])?)
    }

    /// Writes the model to `output` and finishes it.
    pub fn write(&self, mut output: Output) -> Result<()> {
        output.with(|output| self.sections().write(MODEL, output))?;
        output.finish()
    }
}

impl Counts {
    /// Writes a counts file, which appears whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write(Output::file(path, &[])?)
    }

    /// Writes the counts to `output` and finishes it.
    pub fn write(&self, mut output: Output) -> Result<()> {
        output.with(|output| self.to_sections()?.write(COUNTS, output))?;
        output.finish()
    }
}
