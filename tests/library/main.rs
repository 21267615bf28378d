//! The library, through its public interface.

#[path = "../common/mod.rs"]
mod common;

mod equal_bytes;
mod fasttext;
mod formats;
mod fuzzed;
mod learners;
mod memory;
mod methods;
mod neighbours;
mod pages;
mod real_data;
mod real_pages;
mod stored_files;
mod streams;
mod weights;
