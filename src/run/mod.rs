//! The ordered, parallel executor, with the means to time it and to interrupt it.

pub mod ahead;
pub mod interrupt;
pub mod ordered;
mod slot;
pub mod timing;
