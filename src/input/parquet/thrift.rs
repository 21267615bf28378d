//! Thrift's compact protocol, in which Parquet writes its footer and its page headers.
//!
//! The `parquet` crate parses these into its own types, and refuses or drops what it does not know.
//! Here a field stays the bytes that it was until it is read or set, so a footer can be edited
//! without changing anything else in it.

use std::io;

use bytes::Bytes;

use super::damaged;

const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
const I32: u8 = 5;
const I64: u8 = 6;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;
const LIST: u8 = 9;
const SET: u8 = 10;
const MAP: u8 = 11;
const STRUCT: u8 = 12;
const UUID: u8 = 13;

/// Far deeper than Parquet's own structs, and far short of the stack.
const MAX_DEPTH: usize = 32;

/// Reads encoded values from the front of a slice. `None` means that they are cut short or invalid.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, len: u64) -> Option<&'a [u8]> {
        self.0.split_off(..usize::try_from(len).ok()?)
    }

    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn varint(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    fn zigzag(&mut self) -> Option<i64> {
        self.varint().map(|value| (value >> 1) as i64 ^ -((value & 1) as i64))
    }

    fn binary(&mut self) -> Option<&'a [u8]> {
        let len = self.varint()?;
        self.take(len)
    }

    /// Passes on each field of a struct: its id, its type and its encoded value.
    fn fields(&mut self, depth: usize, each: &mut dyn FnMut(i16, u8, &'a [u8])) -> Option<()> {
        let mut id = 0i16;
        loop {
            let header = self.byte()?;
            id = match (header, header >> 4) {
                (0, _) => return Some(()),
                (_, 0) => self.zigzag()?.try_into().ok()?,
                (_, delta) => id.checked_add(delta.into())?,
            };
            // A boolean field has its value in its type.
            let kind = header & 0xF;
            each(id, kind, if let TRUE | FALSE = kind { &[] } else { self.value(kind, depth)? });
        }
    }

    /// Passes on each item of a list: its type and its encoded value.
    fn items(&mut self, depth: usize, each: &mut dyn FnMut(u8, &'a [u8])) -> Option<()> {
        let header = self.byte()?;
        let len = if header >> 4 == 15 { self.varint()? } else { (header >> 4).into() };
        (0..len).try_for_each(|_| self.value(header & 0xF, depth).map(|it| each(header & 0xF, it)))
    }

    fn value(&mut self, kind: u8, depth: usize) -> Option<&'a [u8]> {
        let (start, depth) = (self.0, depth.checked_sub(1)?);
        match kind {
            TRUE | FALSE | BYTE => self.take(1).map(drop),
            I16 | I32 | I64 => self.varint().map(drop),
            DOUBLE => self.take(8).map(drop),
            UUID => self.take(16).map(drop),
            BINARY => self.binary().map(drop),
            LIST | SET => self.items(depth, &mut |_, _| {}),
            MAP => {
                let len = self.varint()?;
                let kinds = if len > 0 { self.byte()? } else { 0 };
                (0..len).try_for_each(|_| {
                    self.value(kinds >> 4, depth).and(self.value(kinds & 0xF, depth)).map(drop)
                })
            }
            STRUCT => self.fields(depth, &mut |_, _, _| {}),
            _ => None,
        }?;
        Some(&start[..start.len() - self.0.len()])
    }
}

fn push_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

fn push_zigzag(out: &mut Vec<u8>, value: i64) {
    push_varint(out, (value << 1 ^ value >> 63) as u64);
}

/// A value of any type, still encoded.
#[derive(Clone, PartialEq)]
pub struct Value {
    kind: u8,
    bytes: Bytes,
}

impl Value {
    fn new(kind: u8, write: impl FnOnce(&mut Vec<u8>)) -> Self {
        let mut bytes = Vec::new();
        write(&mut bytes);
        Self { kind, bytes: bytes.into() }
    }

    pub fn i32(value: i32) -> Self {
        Self::new(I32, |out| push_zigzag(out, value.into()))
    }

    pub fn i64(value: i64) -> Self {
        Self::new(I64, |out| push_zigzag(out, value))
    }

    pub fn binary(bytes: &[u8]) -> Self {
        Self::new(BINARY, |out| {
            push_varint(out, bytes.len() as u64);
            out.extend_from_slice(bytes);
        })
    }

    /// A list of values of one type. An empty one is a list of structs.
    pub fn list(items: &[Self]) -> Self {
        Self::new(LIST, |out| {
            out.push((items.len().min(15) as u8) << 4 | items.first().map_or(STRUCT, |it| it.kind));
            if items.len() >= 15 {
                push_varint(out, items.len() as u64);
            }
            items.iter().for_each(|item| out.extend_from_slice(&item.bytes));
        })
    }

    pub fn encoded(&self) -> &Bytes {
        &self.bytes
    }

    pub fn as_int(&self) -> Option<i64> {
        matches!(self.kind, I16 | I32 | I64).then(|| Reader(&self.bytes).zigzag())?
    }

    pub fn as_binary(&self) -> Option<&[u8]> {
        (self.kind == BINARY).then(|| Reader(&self.bytes).binary())?
    }

    /// Its fields, of which it has none if it is not a struct.
    pub fn fields(&self) -> Struct {
        let parsed = (self.kind == STRUCT).then(|| Struct::parse(&self.bytes)).flatten();
        parsed.unwrap_or_default().0
    }
}

/// A struct's fields, in the order of their ids.
#[derive(Clone, Default, PartialEq)]
pub struct Struct(Vec<(i16, Value)>);

impl Struct {
    /// The struct at the start of `bytes`, and its length.
    pub fn parse(bytes: &Bytes) -> Option<(Self, usize)> {
        let (mut reader, mut fields) = (Reader(bytes), Vec::new());
        reader.fields(MAX_DEPTH, &mut |id, kind, value| {
            fields.push((id, Value { kind, bytes: bytes.slice_ref(value) }));
        })?;
        fields.sort_by_key(|field| field.0);
        Some((Self(fields), bytes.len() - reader.0.len()))
    }

    pub fn get(&self, id: i16) -> Option<&Value> {
        self.0.iter().find(|field| field.0 == id).map(|field| &field.1)
    }

    pub fn int(&self, id: i16) -> Option<i64> {
        self.get(id)?.as_int()
    }

    /// A count, size or offset that the format requires.
    pub fn size(&self, id: i16) -> io::Result<u64> {
        let size = self.int(id).and_then(|size| size.try_into().ok());
        size.ok_or_else(|| damaged("a size or an offset is missing or negative"))
    }

    pub fn binary(&self, id: i16) -> Option<&[u8]> {
        self.get(id)?.as_binary()
    }

    /// The fields of a field. An absent one has none.
    pub fn inner(&self, id: i16) -> Self {
        self.get(id).map(Value::fields).unwrap_or_default()
    }

    /// The items of a field. An absent one has none.
    pub fn list(&self, id: i16) -> Vec<Value> {
        let mut items = Vec::new();
        if let Some(Value { kind: LIST, bytes }) = self.get(id) {
            Reader(bytes).items(MAX_DEPTH, &mut |kind, item| {
                items.push(Value { kind, bytes: bytes.slice_ref(item) });
            });
        }
        items
    }

    /// Sets a field, or with `None` removes it.
    pub fn set(&mut self, id: i16, value: impl Into<Option<Value>>) -> &mut Self {
        let [start, end] = [false, true]
            .map(|after| self.0.partition_point(|field| field.0 < id || after && field.0 == id));
        self.0.splice(start..end, value.into().map(|value| (id, value)));
        self
    }

    pub fn encode(&self) -> Value {
        Value::new(STRUCT, |out| {
            let mut last = 0;
            for (id, value) in &self.0 {
                match i32::from(*id) - last {
                    delta @ 1..=15 => out.push((delta as u8) << 4 | value.kind),
                    _ => {
                        out.push(value.kind);
                        push_zigzag(out, (*id).into());
                    }
                }
                out.extend_from_slice(&value.bytes);
                last = (*id).into();
            }
            out.push(0);
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn what_is_set_is_read_back(numbers: Vec<i64>, text: Vec<u8>, id in 3..i16::MAX) {
            let list = Value::list(&numbers.iter().map(|&it| Value::i64(it)).collect::<Vec<_>>());
            let inner = Struct::default().set(1, Value::binary(&text)).encode();
            let encoded = Struct::default().set(id, list).set(2, inner).encode().bytes;
            let (read, len) = Struct::parse(&encoded).unwrap();
            assert_eq!(len, encoded.len());
            assert_eq!(read.inner(2).binary(1), Some(&text[..]));
            assert_eq!(read.list(id).iter().flat_map(Value::as_int).collect::<Vec<_>>(), numbers);
            assert!(Struct::parse(&encoded.slice(..len - 1)).is_none());
        }

        #[test]
        fn unknown_fields_survive(bytes in prop::collection::vec(0..48u8, 0..40)) {
            if let Some((read, _)) = Struct::parse(&bytes.into()) {
                assert!(read.encode().fields() == read);
            }
        }
    }
}
