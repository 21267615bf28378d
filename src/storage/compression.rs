//! The compression formats, as both input and output know them.

use std::fmt;
use std::path::Path;

/// A compression format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compression {
    Zstd,
    Gzip,
    Xz,
    Bzip2,
}

impl Compression {
    /// The bytes that a stream can start with.
    pub fn magics() -> impl Iterator<Item = (Vec<u8>, Self)> {
        // "BZh" could start a line of text, so the block size and the next marker are part of it.
        let bzip2 = (b'1'..=b'9').flat_map(|size| {
            [b"1AY&SY", b"\x17\x72\x45\x38\x50\x90"]
                .map(|marker| ([&b"BZh"[..], &[size], marker].concat(), Self::Bzip2))
        });
        let skippable_frames =
            (0x50..=0x5F).map(|first| (vec![first, 0x2A, 0x4D, 0x18], Self::Zstd));
        [
            (vec![0x28, 0xB5, 0x2F, 0xFD], Self::Zstd),
            (vec![0x1F, 0x8B], Self::Gzip),
            (b"\xFD7zXZ\0".into(), Self::Xz),
        ]
        .into_iter()
        .chain(skippable_frames)
        .chain(bzip2)
    }

    /// The compression that a file name asks for.
    pub fn of_path(path: &Path) -> Option<Self> {
        match super::location::public(path).extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "zst" | "zstd" => Some(Self::Zstd),
            "gz" | "gzip" | "bgz" | "bgzf" => Some(Self::Gzip),
            "xz" => Some(Self::Xz),
            "bz2" | "bzip2" => Some(Self::Bzip2),
            _ => None,
        }
    }
}

impl fmt::Display for Compression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Zstd => "zstd",
            Self::Gzip => "gzip",
            Self::Xz => "xz",
            Self::Bzip2 => "bzip2",
        })
    }
}
