//! What stored files have in common: maps, checksummed sections and arrays.

#[cfg(target_endian = "big")]
compile_error!("stored files are little-endian and are read in place");

pub mod arrays;
pub mod mapping;
mod sections;

pub use sections::{Array, COUNTS, MODEL, PACKED, Sections, damaged};
