//! Saving models and counts.

use std::path::Path;

use super::Output;
use crate::container::{COUNTS, MODEL};
use crate::run::timing::{Stage, within_pool};
use crate::{Counts, Model, Result};

pub fn write_pieces(pieces: Vec<bytes::Bytes>, mut output: Output) -> Result<()> {
    output.use_threads(rayon::current_num_threads());
    pieces.into_iter().try_for_each(|piece| output.push(piece))?;
    output.finish()
}

impl Model {
    /// Writes the model's file, which appears whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write(Output::file(path, &[])?)
    }

    /// Writes the model to `output` and finishes it.
    pub fn write(&self, output: Output) -> Result<()> {
        write_pieces(self.sections().pieces(MODEL), output)
    }
}

impl Counts {
    /// Writes a counts file, which appears whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write(Output::file(path, &[])?)
    }

    /// Writes the counts to `output` and finishes it.
    pub fn write(&self, output: Output) -> Result<()> {
        let sections =
            within_pool(Stage::Compress, rayon::current_num_threads(), || self.to_sections());
        write_pieces(sections?.pieces(COUNTS), output)
    }
}
