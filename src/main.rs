//! The `sbfc` command.

use std::process::ExitCode;

// Counting grows many large tables, and this allocator reuses their pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    sbfc::cli::run(std::env::args_os()).into()
}
