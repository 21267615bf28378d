//! Length-prefixed arrays, one after another: the inside of a compressed section.

use bytemuck::Pod;

use crate::vector::slices::Lists;

/// Appends a `u64` count and then the items.
pub fn put<T: Pod>(out: &mut Vec<u8>, items: &[T]) {
    out.extend_from_slice(&(items.len() as u64).to_le_bytes());
    out.extend_from_slice(bytemuck::cast_slice(items));
}

/// Appends the lists' lengths, which compress better than their ends, and then their items.
pub fn put_lists<T: Pod>(out: &mut Vec<u8>, lists: &Lists<T>) {
    put(out, &lists.iter().map(|list| list.len() as u32).collect::<Vec<_>>());
    put(out, &lists.items);
}

fn take_items<'a>(bytes: &mut &'a [u8], size: usize) -> Option<&'a [u8]> {
    let count = u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?);
    bytes.split_off(..usize::try_from(count).ok()?.checked_mul(size)?)
}

/// Reads what `put` wrote off the front of `bytes`.
pub fn take<T: Pod>(bytes: &mut &[u8]) -> Option<Vec<T>> {
    take_items(bytes, size_of::<T>()).map(bytemuck::pod_collect_to_vec)
}

/// The same for an array of bytes, which need no copy.
pub fn take_bytes<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    take_items(bytes, 1)
}

/// Reads what `put_lists` wrote off the front of `bytes`.
pub fn take_lists<T: Pod>(bytes: &mut &[u8]) -> Option<Lists<T>> {
    let (mut ends, items) = (take::<u32>(bytes)?, take(bytes)?);
    let mut total = 0u32;
    for end in &mut ends {
        total = total.checked_add(*end)?;
        *end = total;
    }
    (total as usize == items.len()).then_some(Lists { items, ends })
}

/// Something that is stored as arrays.
pub trait Encode: Clone + Send + Sync {
    /// Its stored length, which is close to its size in memory.
    fn bytes(&self) -> usize;
    fn put(&self, out: &mut Vec<u8>);
    fn take(bytes: &mut &[u8]) -> Option<Self>;

    fn encoded(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(self.bytes());
        self.put(&mut out);
        out
    }
}

impl<T: Pod + Send + Sync> Encode for Vec<T> {
    fn bytes(&self) -> usize {
        size_of::<u64>() + size_of_val(&self[..])
    }

    fn put(&self, out: &mut Vec<u8>) {
        put(out, self);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        take(bytes)
    }
}

impl<T: Pod + Send + Sync> Encode for Lists<T> {
    fn bytes(&self) -> usize {
        self.ends.bytes() + self.items.bytes()
    }

    fn put(&self, out: &mut Vec<u8>) {
        put_lists(out, self);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        take_lists(bytes)
    }
}

/// Stores a struct as its fields, in the order given.
macro_rules! encode_fields {
    ($name:ident { $($field:ident),+ }) => {
        impl $crate::spill::arrays::Encode for $name {
            fn bytes(&self) -> usize {
                0 $(+ self.$field.bytes())+
            }

            fn put(&self, out: &mut Vec<u8>) {
                $(self.$field.put(out);)+
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: $crate::spill::arrays::Encode::take(bytes)?),+ })
            }
        }
    };
}
pub(crate) use encode_fields;
