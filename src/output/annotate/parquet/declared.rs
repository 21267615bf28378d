//! Adds columns to the Arrow schema in a file's metadata, with the others' declarations untouched.
//!
//! A FlatBuffer's offsets point forwards, so a new message can be a short header that points into
//! two others behind it: the file's own, and one with the added columns and the new metadata.

use std::collections::HashMap;

use arrow_ipc::MessageHeader;
use arrow_schema::{Fields, Schema};
use base64::Engine;
use parquet::arrow::encode_arrow_schema;

use crate::input::parquet::declared::{message, schema};
use crate::output::annotate::columnar::Place;

/// The header up to its first vector, in 16-bit words. Offsets count bytes from where they stand.
/// Polars looks for a vtable only behind the table that leads to it.
#[rustfmt::skip]
const HEADER: [u16; 26] = [
    16, 0,                // the offset of the message
    10, 12, 8, 10, 4, 0,  // the message's vtable: sizes, then version, header type and header
    12, 0, 20, 0, 0, MessageHeader::Schema.0 as u16, // the message
    10, 12, 0, 4, 8, 0,   // the schema's vtable: sizes, then endianness, fields and metadata
    12, 0, 8, 0, 0, 0,    // the schema
];
const VERSION_AT: usize = 24;
const METADATA_SLOT_AT: usize = 36;
const METADATA_AT: usize = 48;

/// The value of `ARROW:schema` for the output. `update` gives any new value for a key in it.
pub fn updated(
    value: &[u8],
    (places, roots): (&[Place], usize),
    added: &Fields,
    update: impl Fn(&str, &str) -> Option<String>,
) -> Option<String> {
    let old = message(value)?;
    let old_fields = schema(&old)?.fields().filter(|fields| fields.len() == roots)?;
    let entries = schema(&old)?.custom_metadata().into_iter().flatten();
    let entries: Vec<_> =
        entries.map(|entry| Some((entry.key()?, entry.value()?, entry))).collect();
    let entries: Vec<_> = entries.into_iter().flatten().collect();
    let changed =
        entries.iter().filter_map(|&(key, value, _)| Some((key.into(), update(key, value)?)));
    let changed: HashMap<String, String> = changed.collect();
    let new = message(
        encode_arrow_schema(&Schema::new_with_metadata(added.clone(), changed)).as_bytes(),
    )?;
    let (new_fields, new_entries) = (schema(&new)?.fields()?, schema(&new)?.custom_metadata());

    let old_at = (2 * HEADER.len() + 4 * (2 + places.len() + entries.len())).next_multiple_of(8);
    let new_at = (old_at + old.len()).next_multiple_of(8);
    let fields = places.iter().map(|&place| match place {
        Place::Input(at) => old_at + old_fields.get(at)._tab.loc(),
        Place::Added(at) => new_at + new_fields.get(at)._tab.loc(),
    });
    let entries = entries.iter().map(|&(key, _, entry)| {
        let changed = new_entries.into_iter().flatten().find(|it| it.key() == Some(key));
        changed.map_or(old_at + entry._tab.loc(), |it| new_at + it._tab.loc())
    });

    let mut out: Vec<u8> = HEADER.iter().flat_map(|word| word.to_le_bytes()).collect();
    let version = arrow_ipc::root_as_message(&old).ok()?.version().0;
    out[VERSION_AT..][..2].copy_from_slice(&version.to_le_bytes());
    push_vector(&mut out, fields);
    let to_metadata = (out.len() - METADATA_AT) as u32;
    out[METADATA_AT..][..4].copy_from_slice(&to_metadata.to_le_bytes());
    if entries.len() == 0 {
        out[METADATA_SLOT_AT] = 0;
    }
    push_vector(&mut out, entries);
    for (at, message) in [(old_at, &old), (new_at, &new)] {
        out.resize(at, 0);
        out.extend_from_slice(message);
    }
    out.resize(out.len().next_multiple_of(8), 0);
    let framed = [&[0xFF; 4], &(out.len() as u32).to_le_bytes(), &out[..]].concat();
    Some(base64::prelude::BASE64_STANDARD.encode(framed))
}

/// Appends a vector of the tables at these places.
fn push_vector(out: &mut Vec<u8>, tables: impl ExactSizeIterator<Item = usize>) {
    out.extend((tables.len() as u32).to_le_bytes());
    tables.for_each(|table| out.extend(((table - out.len()) as u32).to_le_bytes()));
}
