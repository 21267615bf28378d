//! The values of Arrow arrays, which are read where they lie.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayAccessor, ArrayRef, downcast_dictionary_array, downcast_primitive_array,
    downcast_run_array,
};
use arrow_schema::{DataType, TimeUnit};

use super::columnar::EachBytes;
use super::columnar::display::{self, Kind};
use super::memory::{Column, Columns};
use crate::Fault;

/// Strings, numbers, booleans, dates, or lists or dictionaries of them. A null is no value.
impl Column for ArrayRef {
    fn rows(&self) -> usize {
        self.len()
    }

    fn each(&self, row: usize, each: &mut dyn FnMut(&str)) -> Result<(), Fault> {
        each_value(self, kind_of(self.data_type()), row, each)
    }

    fn is_list(&self, row: usize) -> bool {
        is_list(self, row)
    }
}

/// Whether a row's value is a list, and not null.
fn is_list(array: &dyn Array, row: usize) -> bool {
    array.data_type().is_list() && array.is_valid(row)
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

/// What the values of a type are, or the items if it is a list.
pub fn kind_of(data_type: &DataType) -> Kind {
    use DataType::*;
    match data_type {
        Utf8 | LargeUtf8 | Utf8View | Null => Kind::Text,
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Kind::Binary,
        Boolean => Kind::Boolean,
        Int8 | Int16 | Int32 | Int64 | Duration(_) => Kind::Decimal(0),
        UInt8 | UInt16 | UInt32 | UInt64 => Kind::Unsigned,
        Float16 | Float32 | Float64 => Kind::Float,
        Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) | Decimal256(_, scale) => {
            Kind::Decimal((*scale).into())
        }
        Date32 => Kind::Date,
        Date64 => Kind::Timestamp(TimeUnit::Millisecond),
        Timestamp(unit, _) => Kind::Timestamp(*unit),
        Time32(unit) | Time64(unit) => Kind::Time(*unit),
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) => {
            kind_of(item.data_type())
        }
        FixedSizeList(item, _) | RunEndEncoded(_, item) => kind_of(item.data_type()),
        Dictionary(_, entry) => kind_of(entry),
        _ => Kind::Other,
    }
}

/// A value that is neither null nor a list.
enum Value<'a> {
    Text(&'a str),
    Bytes(&'a [u8]),
}

/// Passes on a row's value, or each item if it is a list.
#[inline]
fn visit(
    array: &dyn Array,
    row: usize,
    each: &mut dyn FnMut(Value) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut items =
        |items: ArrayRef| (0..items.len()).try_for_each(|item| visit(&items, item, each));
    match array.data_type() {
        _ if array.is_null(row) => Ok(()),
        DataType::Null => Ok(()),
        DataType::List(_) => items(array.as_list::<i32>().value(row)),
        DataType::LargeList(_) => items(array.as_list::<i64>().value(row)),
        DataType::ListView(_) => items(array.as_list_view::<i32>().value(row)),
        DataType::LargeListView(_) => items(array.as_list_view::<i64>().value(row)),
        DataType::FixedSizeList(..) => items(array.as_fixed_size_list().value(row)),
        DataType::Utf8 => each(Value::Text(array.as_string::<i32>().value(row))),
        DataType::LargeUtf8 => each(Value::Text(array.as_string::<i64>().value(row))),
        DataType::Utf8View => each(Value::Text(array.as_string_view().value(row))),
        DataType::Binary => each(Value::Bytes(array.as_binary::<i32>().value(row))),
        DataType::LargeBinary => each(Value::Bytes(array.as_binary::<i64>().value(row))),
        DataType::BinaryView => each(Value::Bytes(array.as_binary_view().value(row))),
        DataType::FixedSizeBinary(_) => each(Value::Bytes(array.as_fixed_size_binary().value(row))),
        DataType::Boolean => each(Value::Bytes(&[array.as_boolean().value(row).into()])),
        DataType::Dictionary(..) => downcast_dictionary_array! {
            array => array.key(row).map_or(Ok(()), |key| visit(array.values(), key, each)),
            _ => Ok(())
        },
        DataType::RunEndEncoded(..) => downcast_run_array! {
            array => visit(array.values(), array.get_physical_index(row), each),
            _ => Ok(())
        },
        _ => downcast_primitive_array! {
            array => {
                let width = size_of_val(&array.value(row));
                each(Value::Bytes(&array.values().inner()[row * width..][..width]))
            }
            other => Err(Fault::Malformed(format!("a column of type {other} holds neither text nor labels")))
        },
    }
}

#[inline]
fn each_value(
    array: &dyn Array,
    kind: Kind,
    row: usize,
    each: &mut dyn FnMut(&str),
) -> Result<(), Fault> {
    visit(array, row, &mut |value| match value {
        Value::Text(text) => {
            each(text);
            Ok(())
        }
        Value::Bytes(bytes) => display::each(kind, bytes, each),
    })
}

/// One column of a batch, which may be in structs.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    root: &'a dyn Array,
    /// Its place in each struct on the way to it.
    path: &'a [usize],
    pub kind: Kind,
}

impl<'a> Cells<'a> {
    pub fn new(root: &'a dyn Array, path: &'a [usize], kind: Kind) -> Self {
        Self { root, path, kind }
    }

    /// The column's array, unless a struct around it is null in this row.
    #[inline]
    fn array(&self, row: usize) -> Option<&'a dyn Array> {
        self.path.iter().try_fold(self.root, |outer, &child| {
            outer.is_valid(row).then(|| &**outer.as_struct().column(child))
        })
    }

    pub fn is_list(&self, row: usize) -> bool {
        self.array(row).is_some_and(|array| is_list(array, row))
    }

    #[inline]
    pub fn each(&self, row: usize, each: &mut dyn FnMut(&str)) -> Result<(), Fault> {
        self.array(row).map_or(Ok(()), |array| each_value(array, self.kind, row, each))
    }

    pub fn each_bytes(&self, row: usize, each: &mut EachBytes) -> Result<(), Fault> {
        let mut pass = |value: Value| match value {
            Value::Text(text) => each(text.as_bytes()),
            Value::Bytes(bytes) => each(bytes),
        };
        self.array(row).map_or(Ok(()), |array| visit(array, row, &mut pass))
    }
}
