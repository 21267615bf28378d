//! Formats that are not read. They are refused by name, or else their lines would be classified.

use std::io;
use std::path::Path;

use super::blocks::Blocks;
use crate::storage::compression::Compression;

const CONVERT: &str = "Convert it to JSONL, CSV or Parquet";
const UNPACK: &str = "Unpack it, or pipe its contents in";
const AS_LINES: &str =
    "Convert it to JSONL, CSV or Parquet, or add --format text to read its lines";
const ARFF: (&str, &str) = ("Weka's ARFF", "Convert it to CSV");

/// How a binary file starts, what it is, and what to do about it.
const MAGICS: &[(&[u8], &str, &str)] = &[
    (b"PK\x03\x04", "a zip archive or a spreadsheet", "Unpack it, or save it as CSV"),
    (b"\xD0\xCF\x11\xE0", "an Excel or Word file", "Save it as CSV or as text"),
    (b"7z\xBC\xAF", "a 7-Zip archive", UNPACK),
    (b"Rar!\x1A", "a RAR archive", UNPACK),
    (b"\x04\x22\x4D\x18", "compressed with LZ4", UNPACK),
    (b"\xFF\x06\0\0sNaPpY", "compressed with Snappy", UNPACK),
    (b"\x1F\x9D", "compressed with `compress`", UNPACK),
    (b"\x1F\x8B", "compressed twice", UNPACK),
    (b"\x28\xB5\x2F\xFD", "compressed twice", UNPACK),
    (b"Obj\x01", "Avro", CONVERT),
    (b"SEQ\x06", "a Hadoop sequence file", CONVERT),
    (b"SQLite format 3\0", "an SQLite database", CONVERT),
    (b"\x89HDF", "HDF5", CONVERT),
    (b"\x93NUMPY", "a NumPy array", CONVERT),
    (b"\x80\x04\x95", "a Python pickle", CONVERT),
    (b"\x80\x05\x95", "a Python pickle", CONVERT),
    (b"\xBA\x16\x4F\x2F", "a fastText model", "Records were expected here"),
];

/// The same for the first line of a file of text, in lower case.
const FIRST_LINES: &[(&str, &str, &str)] = &[
    ("@relation ", ARFF.0, ARFF.1),
    ("%%matrixmarket", "a Matrix Market file", "Convert it to LIBSVM's format"),
    ("%pdf-", "a PDF", "Extract its text"),
    ("<?xml", "XML", AS_LINES),
    ("<!doctype html", "an HTML page", AS_LINES),
    ("version https://git-lfs", "a Git LFS pointer", "Fetch the file itself with `git lfs pull`"),
];

/// The same by extension, for formats that have no sure start.
const EXTENSIONS: &[(&str, &str, &str)] = &[
    ("arff", ARFF.0, ARFF.1),
    ("orc", "ORC", CONVERT),
    ("tfrecord", "a TFRecord file", CONVERT),
    ("tfrecords", "a TFRecord file", CONVERT),
    ("br", "compressed with Brotli", UNPACK),
    ("snappy", "compressed with Snappy", UNPACK),
    ("deflate", "compressed with zlib", UNPACK),
];

fn refusal(what: &str, remedy: &str) -> io::Error {
    io::Error::other(format!("this is {what}, which sbfc does not read as records. {remedy}"))
}

pub fn check_magic(blocks: &mut Blocks) -> io::Result<()> {
    for (magic, what, remedy) in MAGICS {
        if blocks.starts_with(magic)? {
            return Err(refusal(what, remedy));
        }
    }
    Ok(())
}

pub fn check_name(path: &Path) -> io::Result<()> {
    let inner = if Compression::of_path(path).is_some() { &path.with_extension("") } else { path };
    let extension = inner.extension().unwrap_or_default();
    let found = EXTENSIONS.iter().find(|(name, ..)| extension.eq_ignore_ascii_case(name));
    found.map_or(Ok(()), |(_, what, remedy)| Err(refusal(what, remedy)))
}

/// Checks the first line that is not blank.
pub fn check_first_line(line: &[u8]) -> io::Result<()> {
    let line = &line[..line.len().min(1024)];
    if let [0, 1..=0x7F, 0, 1..=0x7F, ..] | [1..=0x7F, 0, 1..=0x7F, 0, ..] = line {
        return Err(io::Error::other(
            "every other byte is zero. If this is UTF-16, add --encoding utf-16le or utf-16be",
        ));
    }
    if memchr::memmem::find(line, b"\0\0").is_some() {
        let is_tar = line.get(257..262) == Some(b"ustar");
        return Err(if is_tar {
            refusal("a tar archive", UNPACK)
        } else {
            refusal("binary data", CONVERT)
        });
    }
    let line = String::from_utf8_lossy(line).to_ascii_lowercase();
    let found = FIRST_LINES.iter().find(|(start, ..)| line.starts_with(start));
    found.map_or(Ok(()), |(_, what, remedy)| Err(refusal(what, remedy)))
}

/// ARFF often starts with comments, so that a later line shows it.
pub fn check_later_line(line: &str) -> io::Result<()> {
    let is_arff = line.get(..10).is_some_and(|start| start.eq_ignore_ascii_case("@relation "));
    if is_arff { Err(refusal(ARFF.0, ARFF.1)) } else { Ok(()) }
}
