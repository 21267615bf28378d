//! Files: how they are mapped, which compression they have, and how they appear whole.

pub mod compression;
pub mod file;
pub mod mapping;
