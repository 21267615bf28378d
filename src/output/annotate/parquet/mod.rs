//! Parquet, under the input's own schema and metadata.
//!
//! If every row is kept, the input's column chunks are copied as they lie and ours join them. If
//! not, the physical values of the chosen rows are encoded again. No value is ever converted.

mod declared;
mod encode;
mod encoder;
mod file;

use std::io;
use std::ops::Range;
use std::sync::Arc;

use arrow_schema::SchemaRef;
use parquet::arrow::ARROW_SCHEMA_META_KEY;
use parquet::basic::Compression;

pub use self::encoder::Encoder;
use super::Scored;
use super::columnar::{Place, metadata, places};
use crate::input::columnar::{Carry, Columnar};
use crate::input::parquet::footer::Style;
use crate::input::parquet::ids::{self, chunk, column_order, element, key_value, row_group};
use crate::input::parquet::schema::Schema;
use crate::input::parquet::thrift::{Struct, Value};
use crate::input::parquet::{Group, ParquetFile, Run, Values};

/// Our columns wait in memory for the end of a row group that is copied. If they could take more
/// than this, the file is rewritten in smaller groups.
const WAITING_BYTES: u64 = 256 << 20;

/// What some rows have in the input's own columns.
pub enum Own {
    /// They are the next rows of this group.
    Chunks(Arc<Group>),
    /// How each leaf was stored, and its values.
    Values(Arc<[Style]>, Vec<Values>),
}

pub struct ParquetCopy {
    file: Arc<ParquetFile>,
    name: String,
    added: SchemaRef,
    places: Vec<Place>,
    is_copied: bool,
    /// The leaf that holds the text, if one does.
    text_leaf: Option<usize>,
    /// The codec of our columns, which is that of the text.
    compression: Compression,
    has_page_index: bool,
    /// The output's `FileMetaData`, but for its rows.
    footer: Struct,
}

/// Whether the added columns of every row group fit in memory.
fn added_fit(file: &ParquetFile, added: &Schema) -> bool {
    let has_lists = added.leaves.iter().any(|leaf| leaf.list_definition.is_some());
    file.footer.groups.iter().map(Value::fields).all(|group| {
        let [rows, bytes] = [row_group::NUM_ROWS, row_group::TOTAL_BYTE_SIZE]
            .map(|id| group.size(id).unwrap_or(u64::MAX));
        // A list of spans grows with the text.
        let lists = if has_lists { bytes / 4 } else { 0 };
        rows.saturating_mul(10 * added.leaves.len() as u64).saturating_add(lists) <= WAITING_BYTES
    })
}

impl ParquetCopy {
    pub fn new(
        input: &Columnar,
        file: &Arc<ParquetFile>,
        added: &SchemaRef,
        replace: bool,
        is_whole: bool,
    ) -> Result<Self, String> {
        let names = file.footer.schema.roots.iter().map(|root| &root.name[..]);
        let mut copy = Self {
            file: file.clone(),
            name: input.name.clone(),
            added: added.clone(),
            places: places(names, added.fields(), replace)?,
            is_copied: is_whole,
            text_leaf: if let [only] = input.text[..] { file.leaf_of(only) } else { None },
            compression: Compression::SNAPPY,
            has_page_index: false,
            footer: file.footer.metadata.clone(),
        };
        copy.prepare(input).map_err(|error| error.to_string())?;
        input.carry(if copy.is_copied { Carry::Chunks } else { Carry::Values });
        Ok(copy)
    }

    fn prepare(&mut self, input: &Columnar) -> io::Result<()> {
        let footer = self.file.footer.clone();
        let (added, _) = encode::added(&self.added, &[], self.compression, false)?;
        self.is_copied &= added_fit(&self.file, &added.schema);
        let mut groups = footer.groups.iter().map(Value::fields);
        if let Some(group) = groups.find(|group| group.int(row_group::NUM_ROWS) != Some(0))
            && let Some(text) = footer.chunks(&group, self.file.leaf_of(input.text[0]))?.pop()
        {
            self.compression = text.compression()?;
            self.has_page_index =
                self.is_copied && text.outer.get(chunk::OFFSET_INDEX_OFFSET).is_some();
        }
        self.set_schema(&added.schema);
        self.set_key_values();
        Ok(())
    }

    /// Lists the output's columns in the footer, and the order of each leaf's statistics.
    fn set_schema(&mut self, added: &Schema) {
        let own = &self.file.footer.schema;
        let mut parent = own.elements[0].fields();
        parent.set(element::NUM_CHILDREN, Value::i32(self.places.len() as i32));
        let own_orders = self.footer.list(ids::file::COLUMN_ORDERS);
        let by_type =
            Struct::default().set(column_order::TYPE_ORDER, Struct::default().encode()).encode();
        let (mut elements, mut orders) = (vec![parent.encode()], Vec::new());
        for &place in &self.places {
            let (schema, root) = match place {
                Place::Input(root) => (own, &own.roots[root]),
                Place::Added(root) => (added, &added.roots[root]),
            };
            elements.extend_from_slice(&schema.elements[root.elements.clone()]);
            let is_copied = self.is_copied && matches!(place, Place::Input(_));
            let order =
                |leaf| own_orders.get(leaf).filter(|_| is_copied).unwrap_or(&by_type).clone();
            orders.extend(root.leaves.clone().map(order));
        }
        // Copied statistics of no declared order must not gain one.
        let has_orders = !self.is_copied || own_orders.len() == own.leaves.len();
        self.footer
            .set(ids::file::SCHEMA, Value::list(&elements))
            .set(ids::file::COLUMN_ORDERS, has_orders.then(|| Value::list(&orders)));
    }

    fn set_key_values(&mut self) {
        let update = |key: &str, value: &str| metadata::updated(key, value, self.added.fields());
        let updated = |entry: &Value| {
            let mut fields = entry.fields();
            let [key, value] = [key_value::KEY, key_value::VALUE]
                .map(|id| fields.binary(id).and_then(|bytes| str::from_utf8(bytes).ok()));
            let new = if key? == ARROW_SCHEMA_META_KEY {
                let places = (&self.places[..], self.file.footer.schema.roots.len());
                declared::updated(value?.as_bytes(), places, self.added.fields(), update)
            } else {
                update(key?, value?)
            };
            Some(fields.set(key_value::VALUE, Value::binary(new?.as_bytes())).encode())
        };
        let entries = self.footer.list(ids::file::KEY_VALUE_METADATA);
        let entries: Vec<_> = entries.into_iter().map(|it| updated(&it).unwrap_or(it)).collect();
        if !entries.is_empty() {
            self.footer.set(ids::file::KEY_VALUE_METADATA, Value::list(&entries));
        }
    }

    /// Whether one of our columns takes the place of one of the input's.
    fn replaces(&self) -> bool {
        self.places.len() != self.file.footer.schema.roots.len() + self.added.fields().len()
    }

    /// What to write for some runs of a run's rows.
    pub fn own(&self, run: &Run, rows: &[Range<usize>]) -> Own {
        if self.is_copied {
            return Own::Chunks(run.group.clone());
        }
        Own::Values(run.styles.clone(), run.leaves.iter().map(|leaf| leaf.select(rows)).collect())
    }

    pub fn has_columns_of(&self, other: &Self) -> bool {
        self.file.footer.schema.elements[1..] == other.file.footer.schema.elements[1..]
    }

    /// Takes the dropped spans out of the text of `records`, which are the rows of `own`.
    pub fn remove_spans(&self, own: &mut Own, scored: Scored, records: &[u32]) -> Option<()> {
        let (Own::Values(_, leaves), Some(text)) = (own, self.text_leaf) else { return None };
        leaves[text].remove(|row| scored.removed(records[row] as usize))
    }
}
