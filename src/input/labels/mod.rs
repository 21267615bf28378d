//! Labels as people have them.

mod list;
mod object;
mod values;

pub use object::probabilities;
pub use values::{LabelFields, flag, plain_number};
