//! Parquet files, read at the level of their pages and physical values.
//!
//! Only the leaves that a job asks for are fetched and decoded, and nothing is converted to another
//! type, so whatever a writer stored can be stored again as it was. The `parquet` crate decompresses
//! and decodes pages. The footer is kept as Thrift, since that crate's types would change it.

pub mod declared;
mod decoder;
pub mod footer;
mod groups;
pub mod ids;
pub mod pages;
mod runs;
pub mod schema;
mod text;
pub mod thrift;
mod values;

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use parquet::arrow::ARROW_SCHEMA_META_KEY;
use parquet::errors::ParquetError;

use self::declared::Declared;
use self::footer::Footer;
pub use self::groups::Group;
use self::groups::Plan;
pub use self::runs::{Run, Runs};
pub use self::text::Cells;
use self::text::LeafKind;
pub use self::values::Values;
use super::columnar::{Advance, Carry, Source, guarded};

pub struct ParquetFile {
    pub footer: Arc<Footer>,
    /// One for each leaf.
    declared: Vec<Declared>,
}

fn damaged(cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("the Parquet file is cut short or damaged ({cause})"))
}

fn decode<T>(step: impl FnOnce() -> Result<T, ParquetError>) -> io::Result<T> {
    guarded(step).ok_or_else(|| damaged("a page cannot be decoded"))?.map_err(|error| match error {
        // The errors of fetching and checking pages come back through the decoder, and say enough.
        ParquetError::External(cause) => {
            cause.downcast::<decoder::FeedError>().map_or_else(damaged, |it| it.0)
        }
        error => damaged(error),
    })
}

impl ParquetFile {
    pub fn open(source: Source) -> io::Result<Self> {
        let footer = Footer::read(source)?;
        let leaves = footer.schema.leaves.len();
        let declared = footer.value_of(ARROW_SCHEMA_META_KEY).and_then(|it| declared::leaves(&it));
        let declared = declared.filter(|declared| declared.len() == leaves);
        Ok(Self {
            footer: footer.into(),
            declared: declared.unwrap_or_else(|| vec![Declared::default(); leaves]),
        })
    }

    pub fn names(&self) -> Vec<String> {
        self.footer.schema.columns.iter().map(|(name, _)| name.clone()).collect()
    }

    /// A column's leaf, unless it has several or none.
    pub fn leaf_of(&self, column: usize) -> Option<usize> {
        let leaves = &self.footer.schema.columns[column].1;
        (leaves.len() == 1).then_some(leaves.start)
    }

    fn kind(&self, leaf: usize) -> LeafKind {
        LeafKind::of(&self.footer.schema.leaves[leaf], self.declared[leaf].is_integer)
    }

    /// The runs of rows, with `columns` decoded. `text` is among them.
    pub fn runs(
        self: Arc<Self>,
        columns: &BTreeSet<usize>,
        text: &[usize],
        carry: Carry,
        threads: usize,
        advance: Advance,
    ) -> Runs {
        let all = || (0..self.declared.len()).collect::<Vec<_>>();
        let text: Vec<_> = text.iter().filter_map(|&column| self.leaf_of(column)).collect();
        let decoded: Vec<_> = match carry {
            Carry::Values => all(),
            _ => columns.iter().filter_map(|&column| self.leaf_of(column)).collect(),
        };
        // Readers take a categorical string's categories from its dictionary. That of the text is
        // kept only for its order, since it would still hold the text of the dropped rows.
        let is_categorical = |&leaf: &usize| {
            let Declared { is_categorical, is_ordered, .. } = self.declared[leaf];
            is_categorical
                && self.footer.schema.leaves[leaf].width().is_none()
                && (is_ordered || !text.contains(&leaf))
        };
        let categorical = decoded.iter().copied().filter(is_categorical).collect();
        let fetched = if carry == Carry::Chunks { all() } else { decoded.clone() };
        Runs::new(self, Plan { decoded, fetched, text, categorical }, threads, advance)
    }
}
