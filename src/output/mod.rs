//! Results to bytes, and bytes to their destination.

mod compress;
mod file;
mod lines;
mod number;
mod sink;
mod stored;

pub(crate) use lines::LineWriter;
pub use lines::PredictOptions;
pub use sink::Output;
