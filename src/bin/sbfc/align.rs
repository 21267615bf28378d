//! `sbfc align`

use sbfc::{Error, Result};

/// Align the words of two files that translate each other, line by line
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<()> {
    Err(Error::Options("this build cannot align yet".into()))
}
