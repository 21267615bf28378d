//! Changes to Arrow arrays that keep their types.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, BinaryArray, BinaryViewArray, GenericListViewArray, LargeBinaryArray,
    LargeStringArray, OffsetSizeTrait, StringArray, StringViewArray, StructArray, UInt64Array,
    make_array,
};
use arrow_schema::{ArrowError, DataType};
use arrow_select::take::take;

use crate::output::annotate::NOT_ONE_STRING;

/// The array with each child changed. Most are not, and then the array is not built again.
fn map_children(
    array: &ArrayRef,
    change: impl Fn(usize, ArrayRef) -> Result<ArrayRef, ArrowError>,
) -> Result<ArrayRef, ArrowError> {
    let data = array.to_data();
    let changed =
        |(at, child): (usize, &_)| Ok(change(at, make_array(Clone::clone(child)))?.to_data());
    let children: Vec<_> =
        data.child_data().iter().enumerate().map(changed).collect::<Result<_, ArrowError>>()?;
    if children.iter().zip(data.child_data()).all(|(new, old)| new.ptr_eq(old)) {
        return Ok(array.clone());
    }
    Ok(make_array(data.into_builder().child_data(children).build()?))
}

/// The array with the very dictionaries of `like`, which equal its own. Arrow joins arrays that do
/// not share theirs by merging them, in another order.
pub fn with_dictionaries_of(array: &ArrayRef, like: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    let (is_dictionary, like) = (array.as_any_dictionary_opt().is_some(), like.to_data());
    map_children(array, |at, child| {
        let like = make_array(like.child_data()[at].clone());
        if is_dictionary { Ok(like) } else { with_dictionaries_of(&child, &like) }
    })
}

/// A list view with only the items that its lists use.
fn compact_lists<O: OffsetSizeTrait>(
    lists: &GenericListViewArray<O>,
) -> Result<ArrayRef, ArrowError> {
    let (field, offsets, sizes, items, nulls) = lists.clone().into_parts();
    let (mut used, mut starts) = (Vec::new(), Vec::new());
    for (offset, size) in offsets.iter().zip(&sizes) {
        starts.push(O::usize_as(used.len()));
        used.extend((offset.as_usize()..offset.as_usize() + size.as_usize()).map(|at| at as u64));
    }
    let items = compact(take(&items, &UInt64Array::from(used), None)?)?;
    Ok(Arc::new(GenericListViewArray::try_new(field, starts.into(), sizes, items, nulls)?))
}

/// The same values, without what views still refer to of other rows. That would be written too.
pub fn compact(array: ArrayRef) -> Result<ArrayRef, ArrowError> {
    Ok(match array.data_type() {
        DataType::Utf8View => Arc::new(array.as_string_view().gc()),
        DataType::BinaryView => Arc::new(array.as_binary_view().gc()),
        DataType::ListView(_) => compact_lists(array.as_list_view::<i32>())?,
        DataType::LargeListView(_) => compact_lists(array.as_list_view::<i64>())?,
        // A dictionary's entries and their order are part of its column's type.
        DataType::Dictionary(..) => array,
        nested if nested.is_nested() || matches!(nested, DataType::RunEndEncoded(..)) => {
            map_children(&array, |_, child| compact(child))?
        }
        _ => array,
    })
}

/// An array of the same type, in which the strings that `edited` gives replace those of their rows.
/// `path` leads to them through structs.
pub fn with_text(
    array: &ArrayRef,
    path: &[usize],
    edited: &dyn Fn(usize) -> Option<String>,
) -> Result<ArrayRef, String> {
    macro_rules! rebuilt {
        ($kind:ty) => {{
            let old = array.as_any().downcast_ref::<$kind>().expect("it has that type").iter();
            let new = |(row, old): (usize, Option<_>)| {
                edited(row).map(|text| Cow::Owned(text.into())).or(old.map(Cow::Borrowed))
            };
            Arc::new(old.enumerate().map(new).collect::<$kind>())
        }};
    }
    if let Some((&child, rest)) = path.split_first() {
        let (fields, mut children, nulls) = array.as_struct().clone().into_parts();
        children[child] = with_text(&children[child], rest, edited)?;
        return Ok(Arc::new(StructArray::new(fields, children, nulls)));
    }
    Ok(match array.data_type() {
        DataType::Utf8 => rebuilt!(StringArray),
        DataType::LargeUtf8 => rebuilt!(LargeStringArray),
        DataType::Utf8View => rebuilt!(StringViewArray),
        DataType::Binary => rebuilt!(BinaryArray),
        DataType::LargeBinary => rebuilt!(LargeBinaryArray),
        DataType::BinaryView => rebuilt!(BinaryViewArray),
        DataType::Null => array.clone(),
        other => return Err(format!("{NOT_ONE_STRING}, and this column has the type {other}")),
    })
}
