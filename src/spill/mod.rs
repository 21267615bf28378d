//! Where data waits that memory has no room for.

mod area;
pub mod arrays;
mod budget;
pub mod file;
mod memory;

pub use area::Area;
pub use budget::{Budget, Spillable, working_bytes};
