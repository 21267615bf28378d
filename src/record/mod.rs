//! A batch of records: what every format is parsed into, and what every engine reads.

mod batch;
mod labels;
mod newlines;
mod soft;
mod space;
mod target;

pub(crate) use batch::Batch;
pub use batch::MAX_RECORD_BYTES;
pub(crate) use labels::{NO_LABEL, RecordLabels};
pub(crate) use newlines::Sightings;
pub(crate) use space::is_space;
