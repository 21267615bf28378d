//! The `sbfc wsd` subcommands that learn from parallel text.

use sbfc::Result;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Command) -> Result<()> {
    match command {}
}
