//! The library, through its public interface.

#[path = "../common/mod.rs"]
mod common;

mod choices;
mod equal_bytes;
mod fasttext;
mod foreign;
mod formats;
mod fuzzed;
mod json;
mod label_sets;
mod labels;
mod learners;
mod memory;
mod methods;
mod near_copies;
mod neighbours;
mod pages;
mod reading;
mod real_data;
mod real_pages;
mod stored_files;
mod streams;
mod tables;
mod vectors;
mod weights;
mod wet;
