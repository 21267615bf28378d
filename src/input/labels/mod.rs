//! Labels as people have them.

pub mod folders;
mod list;
mod object;
mod rules;
mod values;

pub use folders::Folders;
pub use object::probabilities;
pub use rules::{LabelRules, Style};
pub use values::{LabelFields, flag, plain_number};
