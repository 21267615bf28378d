//! Encodes column chunks. The `parquet` crate writes each as a small file in memory, from which it
//! is then taken as the input's own chunks are.

use std::io;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::{Compression, GzipLevel, Repetition, SortOrder, Type as Physical};
use parquet::column::writer::{ColumnWriter, ColumnWriterImpl};
use parquet::data_type::{ByteArray, DataType, Int96};
use parquet::errors::Result as ParquetResult;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{Type, TypePtr};

use crate::input::columnar::Source;
use crate::input::parquet::Values;
use crate::input::parquet::footer::{Chunk, Footer, Style};
use crate::input::parquet::ids::column;
use crate::input::parquet::pages::StoredPages;
use crate::input::parquet::schema::Leaf;
use crate::input::parquet::thrift::Value;

/// The rows in a page of a categorical column, unless it has more categories than that.
const CATEGORICAL_PAGE_ROWS: usize = 8192;

fn properties(compression: Compression) -> WriterPropertiesBuilder {
    // As for whole files, the level favours speed.
    let compression = match compression {
        Compression::GZIP(_) => Compression::GZIP(GzipLevel::try_new(3).unwrap_or_default()),
        other => other,
    };
    WriterProperties::builder().set_compression(compression)
}

fn chunks(file: Vec<u8>) -> io::Result<(Footer, Vec<Chunk>)> {
    let footer = Footer::read(Source::Memory(file.into()))?;
    let all = 0..footer.schema.leaves.len();
    let chunks = footer.groups.first().map(|group| footer.chunks(&group.fields(), all));
    Ok((footer, chunks.transpose()?.unwrap_or_default()))
}

/// Encodes the added columns as one row group.
pub fn added(
    schema: &SchemaRef,
    batches: &[RecordBatch],
    compression: Compression,
    has_page_index: bool,
) -> io::Result<(Footer, Vec<Chunk>)> {
    let statistics =
        if has_page_index { EnabledStatistics::Page } else { EnabledStatistics::Chunk };
    let mut properties = properties(compression)
        .set_max_row_group_row_count(None)
        .set_statistics_enabled(statistics)
        .set_offset_index_disabled(!has_page_index)
        .set_dictionary_enabled(false);
    // Labels repeat, and scores seldom do.
    let parquet_schema = parquet::arrow::ArrowSchemaConverter::new().convert(schema)?;
    for leaf in parquet_schema.columns() {
        if leaf.physical_type() == Physical::BYTE_ARRAY {
            properties = properties.set_column_dictionary_enabled(leaf.path().clone(), true);
        }
    }
    let options = ArrowWriterOptions::new()
        .with_properties(properties.build())
        .with_parquet_schema(parquet_schema)
        .with_skip_arrow_metadata(true);
    let mut writer = ArrowWriter::try_new_with_options(Vec::new(), schema.clone(), options)?;
    batches.iter().try_for_each(|batch| writer.write(batch))?;
    chunks(writer.into_inner()?)
}

/// A schema with one leaf, which has the type and the greatest levels of this one.
fn schema_of(leaf: &Leaf) -> ParquetResult<TypePtr> {
    let (descriptor, mut inner) = (&leaf.descriptor, leaf.descriptor.self_type_ptr());
    let own = inner.get_basic_info().repetition();
    let repeated = descriptor.max_rep_level() - i16::from(own == Repetition::REPEATED);
    let defined = descriptor.max_def_level() - i16::from(own != Repetition::REQUIRED);
    for level in 0..defined {
        let repetition = if level < repeated { Repetition::REPEATED } else { Repetition::OPTIONAL };
        let group = Type::group_type_builder("group").with_repetition(repetition);
        inner = group.with_fields(vec![inner]).build()?.into();
    }
    Ok(Type::group_type_builder("schema").with_fields(vec![inner]).build()?.into())
}

fn write_as<T: DataType>(
    writer: &mut ColumnWriterImpl<T>,
    mut values: Values,
    typed: impl Fn(&Bytes, std::ops::Range<usize>) -> T::T,
) -> ParquetResult<()> {
    let bytes = values.take_bytes();
    let all = values.values_of(0..values.rows()).map(|at| typed(&bytes, values.span(at..at + 1)));
    let [definitions, repetitions] =
        [&values.definitions, &values.repetitions].map(|it| (!it.is_empty()).then_some(&it[..]));
    writer.write_batch(&all.collect::<Vec<_>>(), definitions, repetitions).map(drop)
}

fn write(writer: &mut ColumnWriter, values: Values) -> ParquetResult<()> {
    fn number<T: bytemuck::Pod>(bytes: &Bytes, span: std::ops::Range<usize>) -> T {
        bytemuck::pod_read_unaligned(&bytes[span])
    }
    match writer {
        ColumnWriter::BoolColumnWriter(it) => write_as(it, values, |all, at| all[at.start] != 0),
        ColumnWriter::Int32ColumnWriter(it) => write_as(it, values, number),
        ColumnWriter::Int64ColumnWriter(it) => write_as(it, values, number),
        ColumnWriter::FloatColumnWriter(it) => write_as(it, values, number),
        ColumnWriter::DoubleColumnWriter(it) => write_as(it, values, number),
        ColumnWriter::Int96ColumnWriter(it) => write_as(it, values, |all, at| {
            let (mut value, [a, b, c]) = (Int96::new(), number(all, at));
            value.set_data(a, b, c);
            value
        }),
        ColumnWriter::ByteArrayColumnWriter(it) => {
            write_as(it, values, |all, at| all.slice(at).into())
        }
        ColumnWriter::FixedLenByteArrayColumnWriter(it) => {
            write_as(it, values, |all, at| ByteArray::from(all.slice(at)).into())
        }
    }
}

/// The strings in a dictionary page, each of which follows its length.
fn entries(page: &Bytes) -> Vec<ByteArray> {
    let mut rest = &page[..];
    let mut next = || {
        let len = u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?);
        Some(page.slice_ref(rest.split_off(..len as usize)?).into())
    };
    std::iter::from_fn(&mut next).collect()
}

/// Takes the first data page, of `rows` rows, out of a chunk that starts with a dictionary.
fn without_first_page(mut chunk: Chunk, rows: usize) -> io::Result<Chunk> {
    let mut pages = StoredPages::new(&chunk).collect::<io::Result<Vec<_>>>()?;
    let removed = pages.remove(1);
    let pages: Vec<_> = pages.into_iter().map(|page| page.bytes).collect();
    for (id, less) in [
        (column::NUM_VALUES, rows as u64),
        (column::TOTAL_UNCOMPRESSED_SIZE, removed.uncompressed_len),
        (column::TOTAL_COMPRESSED_SIZE, removed.bytes.len() as u64),
    ] {
        let size = chunk.metadata.size(id)? - less;
        chunk.metadata.set(id, Value::i64(size as i64));
    }
    chunk.metadata.set(column::ENCODING_STATS, None);
    chunk.range.end -= removed.bytes.len() as u64;
    Ok(Chunk { held: Some(pages.concat().into()), ..chunk })
}

/// Encodes one leaf's values again, as the input stores them. They all have the same categories.
pub fn rewritten(leaf: &Leaf, style: Style, parts: Vec<Values>) -> io::Result<Chunk> {
    let descriptor = &leaf.descriptor;
    // The crate numbers a dictionary's entries as it meets them. So a first page lists all the
    // categories in their order, and is taken out afterwards.
    let categories = parts.first().and_then(|it| it.categories.as_ref()).map(entries);
    let categories = categories.unwrap_or_default();
    let page_rows = categories.len().max(CATEGORICAL_PAGE_ROWS);
    let is_ordered = leaf.is_understood
        && descriptor.physical_type() != Physical::INT96
        && descriptor.sort_order() != SortOrder::UNDEFINED;
    let has_statistics = is_ordered && categories.is_empty();
    let mut properties = properties(style.compression)
        .set_encoding(style.encoding)
        .set_dictionary_enabled(style.has_dictionary || !categories.is_empty())
        .set_statistics_enabled(if has_statistics {
            EnabledStatistics::Chunk
        } else {
            EnabledStatistics::None
        })
        .set_offset_index_disabled(true);
    if !categories.is_empty() {
        properties = properties
            .set_data_page_row_count_limit(page_rows)
            .set_data_page_size_limit(i32::MAX as usize)
            .set_dictionary_page_size_limit(i32::MAX as usize);
    }

    let mut file =
        SerializedFileWriter::new(Vec::new(), schema_of(leaf)?, Arc::new(properties.build()))?;
    let mut group = file.next_row_group()?;
    let mut writer = group.next_column()?.expect("the schema has a leaf");
    if let ColumnWriter::ByteArrayColumnWriter(writer) = writer.untyped()
        && let Some(shortest) = categories.iter().min_by_key(|entry| entry.len())
    {
        let mut page = categories.clone();
        page.resize(page_rows, shortest.clone());
        let levels = |max: i16, level: i16| (max > 0).then(|| vec![level; page_rows]);
        let definitions = levels(descriptor.max_def_level(), descriptor.max_def_level());
        let repetitions = levels(descriptor.max_rep_level(), 0);
        writer.write_batch(&page, definitions.as_deref(), repetitions.as_deref())?;
    }
    parts.into_iter().try_for_each(|values| write(writer.untyped(), values))?;
    writer.close()?;
    group.close()?;

    let mut chunk = chunks(file.into_inner()?)?.1.pop().expect("the file has a chunk");
    let path: Vec<_> =
        descriptor.path().parts().iter().map(|it| Value::binary(it.as_bytes())).collect();
    chunk.metadata.set(column::PATH_IN_SCHEMA, Value::list(&path));
    if categories.is_empty() { Ok(chunk) } else { without_first_page(chunk, page_rows) }
}
