//! Bytes to records: map or stream, decompress, decode, cut into chunks, parse into batches.
//!
//! A format of lines is a file with a `Parser`, a variant of `Format`, and an arm in `origin::open`.

#[cfg(feature = "parquet")]
mod arrow;
mod bitmap;
pub(crate) mod chunks;
#[cfg(feature = "parquet")]
pub(crate) mod columnar;
mod columns;
pub(crate) mod decode;
mod detect;
pub(crate) mod fields;
pub(crate) mod folder;
mod foreign;
#[cfg(feature = "parquet")]
pub(crate) mod ipc;
pub(crate) mod json;
pub(crate) mod labels;
mod late_header;
mod memory;
mod opener;
mod options;
mod origin;
pub(crate) mod packed;
#[cfg(feature = "parquet")]
pub(crate) mod parquet;
pub(crate) mod parser;
mod preview;
mod source;
mod sparse;
mod split;
mod spool;
pub(crate) mod stored;
mod stream;
pub(crate) mod table;
mod text;
mod wet;

pub use folder::PassedOver;
pub use memory::{Column, Columns};
pub use options::{Format, ReadOptions};
pub(crate) use options::{Labels, Reading};
pub(crate) use origin::{Layout, Origin};
pub use source::Input;
pub(crate) use stream::{Chunk, Stream, Streams};

use crate::storage::HEAD_BYTES;
pub(crate) use crate::storage::blocks;
