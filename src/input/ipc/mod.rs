//! Arrow's IPC format: files, which Feather files are, and streams, as in a `datasets` cache.

mod messages;
mod runs;

use std::collections::BTreeSet;
use std::io;
use std::sync::{Arc, Mutex};

use arrow_schema::{ArrowError, DataType, Fields, Schema, SchemaRef};

pub use self::messages::FILE_MAGIC;
use self::messages::Messages;
pub use self::runs::{Run, Runs};
use super::arrow::kind_of;
use super::columnar::display::Kind;
use super::columnar::{Advance, Carry, Joiner, Pieces, Source, guarded};

/// A column that is not a struct.
pub struct Column {
    name: String,
    /// Its place among the top-level columns, and then in each struct on the way to it.
    pub path: Vec<usize>,
    kind: Kind,
}

pub struct IpcFile {
    pub schema: SchemaRef,
    pub is_stream: bool,
    pub columns: Vec<Column>,
    /// Those after the schema, until reading starts.
    messages: Mutex<Option<Messages>>,
}

fn damaged(cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("the Arrow data is cut short or damaged ({cause})"))
}

fn decode<T>(step: impl FnOnce() -> Result<T, ArrowError>) -> io::Result<T> {
    guarded(step).ok_or_else(|| damaged("a batch cannot be decoded"))?.map_err(damaged)
}

fn add_columns(fields: &Fields, prefix: &str, way: &[usize], columns: &mut Vec<Column>) {
    for (at, field) in fields.iter().enumerate() {
        let (name, path) = (format!("{prefix}{}", field.name()), [way, &[at]].concat());
        match field.data_type() {
            DataType::Struct(inner) => add_columns(inner, &format!("{name}."), &path, columns),
            _ if field.extension_type_name() == Some("arrow.uuid") => {
                columns.push(Column { name, path, kind: Kind::Uuid });
            }
            other => columns.push(Column { name, path, kind: kind_of(other) }),
        }
    }
}

impl IpcFile {
    fn new((schema, messages): (Schema, Messages), is_stream: bool) -> Self {
        let mut columns = Vec::new();
        add_columns(schema.fields(), "", &[], &mut columns);
        Self { schema: schema.into(), is_stream, columns, messages: Some(messages).into() }
    }

    pub fn file(source: Source) -> io::Result<Self> {
        Ok(Self::new(messages::of_file(source)?, false))
    }

    pub fn stream(pieces: Pieces) -> io::Result<Self> {
        Ok(Self::new(messages::of_stream(Joiner::new(pieces))?, true))
    }

    pub fn names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }

    /// The runs of rows, with `columns` decoded. They can be read once.
    pub fn runs(
        self: Arc<Self>,
        columns: &BTreeSet<usize>,
        carry: Carry,
        threads: usize,
        advance: Advance,
    ) -> Runs {
        let roots: BTreeSet<_> = match carry {
            Carry::Nothing => columns.iter().map(|&column| self.columns[column].path[0]).collect(),
            Carry::Chunks | Carry::Values => (0..self.schema.fields().len()).collect(),
        };
        let messages = self.messages.lock().expect("no thread panicked").take();
        let messages = messages.expect("the rows have not been read");
        // To read ahead in a stream would keep a slow producer waiting for its answers.
        let threads = if self.is_stream { 1 } else { threads };
        Runs::new(self, roots.into_iter().collect(), messages, threads, advance)
    }
}
