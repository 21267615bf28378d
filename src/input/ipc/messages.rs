//! The messages of Arrow's two layouts: a stream has them in order, and a file lists them at its end.

use std::io;

use arrow_ipc::{Block, MessageHeader};
use arrow_schema::Schema;
use bytes::Bytes;

use super::damaged;
use crate::input::columnar::{Joiner, Source};

pub const FILE_MAGIC: &[u8] = b"ARROW1\0\0";

/// What each message starts with, and so a stream too.
const MARKER: &[u8] = &[0xFF; 4];

pub struct Message {
    /// A FlatBuffer.
    pub header: Bytes,
    pub body: Bytes,
}

pub type Messages = Box<dyn Iterator<Item = io::Result<Message>> + Send>;

impl Message {
    pub fn parsed(&self) -> io::Result<arrow_ipc::Message<'_>> {
        arrow_ipc::root_as_message(&self.header).map_err(|_| damaged("a header cannot be parsed"))
    }

    /// The next message. It passes over the mark at the end of a stream, as another may follow.
    fn read(bytes: &mut Joiner) -> io::Result<Option<Self>> {
        while bytes.fill(1)? {
            let mut take = |len: Option<usize>| {
                let taken = len.map(|len| bytes.take(len)).transpose()?.flatten();
                taken.ok_or_else(|| damaged("it ends within a message"))
            };
            let prefix = take(Some(8))?;
            let Some(&[a, b, c, d]) = prefix.strip_prefix(MARKER) else {
                return Err(damaged("a message does not start where the last one ends"));
            };
            let header = take(i32::from_le_bytes([a, b, c, d]).try_into().ok())?;
            if !header.is_empty() {
                let message = Self { header, body: Bytes::new() };
                let body = take(message.parsed()?.bodyLength().try_into().ok())?;
                return Ok(Some(Self { body, ..message }));
            }
        }
        Ok(None)
    }

    pub fn schema(&self) -> io::Result<Option<Schema>> {
        let message = self.parsed()?;
        let is_schema = message.header_type() == MessageHeader::Schema;
        message.header_as_schema().filter(|_| is_schema).map(schema).transpose()
    }
}

fn schema(stored: arrow_ipc::Schema) -> io::Result<Schema> {
    if !stored.endianness().equals_to_target_endianness() {
        return Err(io::Error::other("the Arrow data has another byte order than this machine"));
    }
    super::decode(|| Ok(arrow_ipc::convert::try_fb_to_schema(stored)))?.map_err(|error| {
        io::Error::other(format!(
            "a column has a type that Arrow does not define ({error}). Save the table as Parquet"
        ))
    })
}

/// A stream's schema, and the messages after it.
pub fn of_stream(mut bytes: Joiner) -> io::Result<(Schema, Messages)> {
    let schema = Message::read(&mut bytes)?.map(|first| first.schema()).transpose()?.flatten();
    let schema = schema.ok_or_else(|| damaged("it does not start with a schema"))?;
    Ok((schema, Box::new(std::iter::from_fn(move || Message::read(&mut bytes).transpose()))))
}

/// A file's schema, and its dictionaries followed by its batches.
pub fn of_file(source: Source) -> io::Result<(Schema, Messages)> {
    let no_footer = || damaged("it has no footer");
    let end = source.len().checked_sub(10).ok_or_else(no_footer)?;
    let tail = source.read(end..source.len())?[..].try_into().map_err(|_| no_footer())?;
    let len = arrow_ipc::reader::read_footer_length(tail).map_err(|_| no_footer())?;
    let footer = source.read(end.checked_sub(len as u64).ok_or_else(no_footer)?..end)?;
    let footer = arrow_ipc::root_as_footer(&footer).map_err(|_| no_footer())?;
    let schema = schema(footer.schema().ok_or_else(no_footer)?)?;

    let range = |block: &Block| {
        let [start, header, body] =
            [block.offset(), block.metaDataLength().into(), block.bodyLength()]
                .map(|it: i64| u64::try_from(it).ok().filter(|&it| it <= end));
        Some(start?..start? + header? + body?)
    };
    let blocks = [footer.dictionaries(), footer.recordBatches()].into_iter().flatten().flatten();
    let ranges: Vec<_> = blocks.map(range).collect::<Option<_>>().ok_or_else(no_footer)?;
    let messages = source.read_each(ranges).map(|bytes| {
        let message = Message::read(&mut Joiner::new(Box::new(std::iter::once(bytes))))?;
        message.ok_or_else(|| damaged("its footer lists a batch that is not there"))
    });
    Ok((schema, Box::new(messages)))
}
