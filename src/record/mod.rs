//! A batch of records: what every format is parsed into, and what every engine reads.

mod batch;
mod labels;
mod newlines;
mod soft;
mod space;
mod target;

pub use batch::MAX_RECORD_BYTES;
pub(crate) use batch::{Batch, LIGHTEST_WEIGHT};
pub(crate) use labels::{LONGEST_LABEL, NO_LABEL, RecordLabels};
pub(crate) use newlines::LineFlags;
pub(crate) use space::is_space;
