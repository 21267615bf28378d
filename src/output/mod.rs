//! Results to bytes, and bytes to their destination.

pub(crate) mod annotate;
mod compress;
mod lines;
pub(crate) mod number;
mod packed;
mod sink;
pub(crate) mod stored;

pub(crate) use lines::LineWriter;
pub use lines::PredictOptions;
pub(crate) use packed::pack_block;
pub use sink::Output;
