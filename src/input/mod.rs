//! Bytes to records: map or stream, decompress, cut into chunks, parse into batches.

mod batch;
mod blocks;
mod chunks;
mod decompress;
mod format;
mod source;
mod stream;
mod text;

pub(crate) use batch::Batch;
pub use batch::MAX_RECORD_BYTES;
pub(crate) use chunks::Part;
pub(crate) use format::Cursor;
pub use source::Input;
pub(crate) use stream::{Chunk, Origin, Stream, Streams};
