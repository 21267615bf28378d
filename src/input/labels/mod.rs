//! Labels as people have them.

mod list;
mod values;

pub use values::{LabelFields, flag, plain_number};
