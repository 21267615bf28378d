//! A file's schema: its elements as they were written, and the leaves that hold values.

use std::io;
use std::ops::Range;

use parquet::basic::{ConvertedType, Repetition, Type as Physical};
use parquet::file::metadata::ParquetMetaDataReader;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor, TypePtr};

use super::damaged;
use super::ids::{element, file, logical_type};
use super::thrift::{Struct, Value};

/// The deepest nesting of groups.
const MAX_DEPTH: usize = 128;

/// A column of primitive values.
pub struct Leaf {
    pub descriptor: ColumnDescPtr,
    /// Whether the `parquet` crate knows its logical type. If not, the descriptor has none.
    pub is_understood: bool,
    /// If it is in a list: the least definition level at which that list is not null.
    pub list_definition: Option<i16>,
}

impl Leaf {
    /// The bytes that each value takes in memory, unless that varies.
    pub fn width(&self) -> Option<usize> {
        match self.descriptor.physical_type() {
            Physical::BOOLEAN => Some(1),
            Physical::INT32 | Physical::FLOAT => Some(4),
            Physical::INT64 | Physical::DOUBLE => Some(8),
            Physical::INT96 => Some(12),
            Physical::FIXED_LEN_BYTE_ARRAY => Some(self.descriptor.type_length() as usize),
            Physical::BYTE_ARRAY => None,
        }
    }
}

/// A top-level column, and where its parts are in the schema.
pub struct Root {
    pub name: String,
    pub elements: Range<usize>,
    pub leaves: Range<usize>,
}

#[derive(Default)]
pub struct Schema {
    /// Thrift's `SchemaElement`s, depth first. The first is the parent of the roots.
    pub elements: Vec<Value>,
    pub roots: Vec<Root>,
    pub leaves: Vec<Leaf>,
    /// Each column that is not a struct: its name with dots, and its leaves.
    pub columns: Vec<(String, Range<usize>)>,
}

/// The way down to an element.
#[derive(Clone, Default)]
struct Ancestry {
    path: Vec<String>,
    definition: i16,
    repetition: i16,
    list_definition: Option<i16>,
    /// What is in a list or a map is not a column of its own.
    is_in_collection: bool,
}

/// Has the `parquet` crate parse one primitive element, so that no other can stop it.
fn primitive(element: &Struct) -> Option<TypePtr> {
    let mut parent = Struct::default();
    parent.set(element::NAME, Value::binary(b"schema")).set(element::NUM_CHILDREN, Value::i32(1));
    let mut element = element.clone();
    element.set(element::NAME, Value::binary(b"leaf"));
    let elements = Value::list(&[parent.encode(), element.encode()]);
    let footer = Struct::default().set(file::SCHEMA, elements).encode();
    let schema = ParquetMetaDataReader::decode_schema(footer.encoded()).ok()?;
    schema.columns().first().map(|column| column.self_type_ptr())
}

fn is_collection(element: &Struct) -> bool {
    let converted = [ConvertedType::LIST, ConvertedType::MAP, ConvertedType::MAP_KEY_VALUE];
    let logical = element.inner(element::LOGICAL_TYPE);
    converted.iter().any(|&it| element.int(element::CONVERTED_TYPE) == Some(it as i64))
        || logical.get(logical_type::LIST).or(logical.get(logical_type::MAP)).is_some()
}

impl Schema {
    pub fn new(elements: Vec<Value>) -> io::Result<Self> {
        let roots = elements.first().and_then(|first| first.fields().int(element::NUM_CHILDREN));
        let (mut schema, mut next) = (Self { elements, ..Self::default() }, 1);
        for _ in 0..roots.unwrap_or(0) {
            let (first_element, first_leaf) = (next, schema.leaves.len());
            let name = schema.add(&mut next, Ancestry::default());
            schema.roots.push(Root {
                name: name.ok_or_else(|| damaged("its schema is not valid"))?,
                elements: first_element..next,
                leaves: first_leaf..schema.leaves.len(),
            });
        }
        Ok(schema)
    }

    /// Adds the element at `next` and those under it, and returns its name.
    fn add(&mut self, next: &mut usize, mut way: Ancestry) -> Option<String> {
        let element = self.elements.get(*next).filter(|_| way.path.len() < MAX_DEPTH)?.fields();
        *next += 1;
        let name = String::from_utf8_lossy(element.binary(element::NAME)?).into_owned();
        let repetition = element.int(element::REPETITION_TYPE)?;
        let is_repeated = repetition == Repetition::REPEATED as i64;
        way.path.push(name.clone());
        way.list_definition = way.list_definition.or(is_repeated.then_some(way.definition));
        way.definition += i16::from(repetition != Repetition::REQUIRED as i64);
        way.repetition += i16::from(is_repeated);

        let children = element.int(element::NUM_CHILDREN).unwrap_or(0);
        let is_leaf = children == 0 && element.get(element::TYPE).is_some();
        let is_column =
            !way.is_in_collection && (is_leaf || is_repeated || is_collection(&element));
        way.is_in_collection |= is_column;
        let (dotted, first_leaf) = (is_column.then(|| way.path.join(".")), self.leaves.len());
        if is_leaf {
            let understood = primitive(&element);
            let is_understood = understood.is_some();
            let primitive = understood.or_else(|| {
                let mut bare = Struct::default();
                for id in [element::TYPE, element::TYPE_LENGTH, element::REPETITION_TYPE] {
                    bare.set(id, element.get(id).cloned());
                }
                primitive(&bare)
            })?;
            let descriptor =
                ColumnDescriptor::new(primitive, way.definition, way.repetition, way.path.into());
            self.leaves.push(Leaf {
                descriptor: descriptor.into(),
                is_understood,
                list_definition: way.list_definition,
            });
        } else {
            (0..children).try_for_each(|_| self.add(next, way.clone()).map(drop))?;
        }
        self.columns.extend(dotted.map(|name| (name, first_leaf..self.leaves.len())));
        Some(name)
    }
}
