//! What stored files have in common, and where data waits that memory has no room for.

#[cfg(target_endian = "big")]
compile_error!("stored files are little-endian and are read in place");

mod area;
pub mod arrays;
mod budget;
pub mod mapping;
mod memory;
mod sections;
pub mod spill;

pub use area::Area;
pub use budget::{Budget, Parked, working_bytes};
pub use sections::{Array, COUNTS, INDUCED, Kind, MODEL, PACKED, SENSES, Sections, damaged};
