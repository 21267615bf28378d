//! The values of Arrow arrays, which are read where they lie.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_array::{
    Array, ArrayAccessor, ArrayRef, downcast_dictionary_array, downcast_integer_array,
};
use arrow_schema::DataType;

use super::memory::{Column, Columns};
use crate::Fault;

/// Strings, numbers, booleans, or lists or dictionaries of them. A null is no value.
impl Column for ArrayRef {
    fn rows(&self) -> usize {
        self.len()
    }

    fn each(&self, row: usize, each: &mut dyn FnMut(&str)) -> Result<(), Fault> {
        each_value(self, row, each)
    }

    fn is_list(&self, row: usize) -> bool {
        is_list(self, row)
    }
}

/// Whether a row's value is a list, and not null.
pub fn is_list(array: &dyn Array, row: usize) -> bool {
    use DataType::{FixedSizeList, LargeList, List};
    matches!(array.data_type(), List(_) | LargeList(_) | FixedSizeList(..)) && array.is_valid(row)
}

/// An array of strings, whose type need not be looked up for each row.
struct Strings<A>(A);

impl<A: Array> Column for Strings<A>
where
    for<'a> &'a A: ArrayAccessor<Item = &'a str>,
{
    fn rows(&self) -> usize {
        self.0.len()
    }

    fn each(&self, row: usize, each: &mut dyn FnMut(&str)) -> Result<(), Fault> {
        if self.0.is_valid(row) {
            each((&self.0).value(row));
        }
        Ok(())
    }
}

impl Columns {
    /// Records of text, from the chunks of an Arrow column.
    pub fn arrow(chunks: &[ArrayRef]) -> Self {
        let piece = |chunk: &ArrayRef| -> Arc<dyn Column> {
            match chunk.data_type() {
                DataType::Utf8 => Arc::new(Strings(chunk.as_string::<i32>().clone())),
                DataType::LargeUtf8 => Arc::new(Strings(chunk.as_string::<i64>().clone())),
                DataType::Utf8View => Arc::new(Strings(chunk.as_string_view().clone())),
                _ => Arc::new(chunk.clone()),
            }
        };
        Self::text_in_pieces(chunks.iter().map(piece).collect())
    }
}

/// Passes on a row's value as text, or each item if it is a list.
pub fn each_value(array: &dyn Array, row: usize, each: &mut dyn FnMut(&str)) -> Result<(), Fault> {
    let utf8 = |bytes| simdutf8::basic::from_utf8(bytes).map_err(|_| Fault::NotUtf8);
    let mut items =
        |items: &dyn Array| (0..items.len()).try_for_each(|item| each_value(items, item, each));
    match array.data_type() {
        _ if array.is_null(row) => {}
        DataType::Null => {}
        DataType::List(_) => items(&array.as_list::<i32>().value(row))?,
        DataType::LargeList(_) => items(&array.as_list::<i64>().value(row))?,
        DataType::FixedSizeList(..) => items(&array.as_fixed_size_list().value(row))?,
        DataType::Utf8 => each(array.as_string::<i32>().value(row)),
        DataType::LargeUtf8 => each(array.as_string::<i64>().value(row)),
        DataType::Utf8View => each(array.as_string_view().value(row)),
        DataType::Binary => each(utf8(array.as_binary::<i32>().value(row))?),
        DataType::LargeBinary => each(utf8(array.as_binary::<i64>().value(row))?),
        DataType::BinaryView => each(utf8(array.as_binary_view().value(row))?),
        DataType::Boolean => each(&array.as_boolean().value(row).to_string()),
        DataType::Float32 => {
            each_float(array.as_primitive::<Float32Type>().value(row).to_string(), each)
        }
        DataType::Float64 => {
            each_float(array.as_primitive::<Float64Type>().value(row).to_string(), each)
        }
        DataType::Dictionary(..) => downcast_dictionary_array! {
            array => array.key(row).map_or(Ok(()), |key| each_value(array.values(), key, each))?,
            _ => {}
        },
        _ => downcast_integer_array! {
            array => each(&array.value(row).to_string()),
            other => return Err(Fault::Malformed(format!("a column of type {other} holds neither text nor labels")))
        },
    }
    Ok(())
}

/// Data frames write a missing number as NaN.
fn each_float(text: String, each: &mut dyn FnMut(&str)) {
    if text != "NaN" {
        each(&text);
    }
}
