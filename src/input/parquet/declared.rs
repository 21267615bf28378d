//! The Arrow schema that pyarrow, pandas and Polars keep in a file's key-value metadata.
//!
//! It is read as the FlatBuffer that it is. Arrow's own types cannot hold every writer's: Polars has
//! integers of 128 bits.

use arrow_ipc::{Field, Schema, Type};
use base64::Engine;

/// What was declared of a leaf, beyond what Parquet's schema can say.
#[derive(Clone, Copy, Default)]
pub struct Declared {
    pub is_categorical: bool,
    pub is_ordered: bool,
    pub is_integer: bool,
}

/// The IPC message in the value of `ARROW:schema`.
pub fn message(value: &[u8]) -> Option<Vec<u8>> {
    let bytes = base64::prelude::BASE64_STANDARD.decode(value).ok()?;
    // Its length comes first, and in all but the oldest files a marker before that.
    let prefix = if bytes.starts_with(&[0xFF; 4]) { 8 } else { 4 };
    bytes.get(prefix..).map(Vec::from)
}

pub fn schema(message: &[u8]) -> Option<Schema<'_>> {
    arrow_ipc::root_as_message(message).ok()?.header_as_schema()
}

fn add_leaves(field: Field, leaves: &mut Vec<Declared>) {
    match field.children().filter(|children| !children.is_empty()) {
        Some(children) => children.iter().for_each(|child| add_leaves(child, leaves)),
        None => leaves.push(Declared {
            is_categorical: field.dictionary().is_some(),
            is_ordered: field.dictionary().is_some_and(|dictionary| dictionary.isOrdered()),
            is_integer: field.type_type() == Type::Int,
        }),
    }
}

/// What the value of `ARROW:schema` says of each leaf.
pub fn leaves(value: &[u8]) -> Option<Vec<Declared>> {
    let (message, mut leaves) = (message(value)?, Vec::new());
    schema(&message)?.fields()?.iter().for_each(|field| add_leaves(field, &mut leaves));
    Some(leaves)
}
