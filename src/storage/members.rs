//! Decodes a gzip file of many members in parallel, as Common Crawl and bgzip write them.
//!
//! Nothing says where a member ends, so the file is cut wherever one seems to start. A piece that
//! starts at a member and decodes to its last byte, checksums included, ends at a member too. From
//! the first piece that does not, the file is decoded as one stream.

use std::sync::Arc;

use bytes::Bytes;

use super::blocks::Blocks;
use super::compression::Compression;
use super::decompress::decompress;
use super::progress::ReadProgress;
use crate::run::ahead::Ahead;
use crate::run::timing::{Stage, within};

const MEMBER_START: &[u8] = b"\x1F\x8B\x08";
const SMALLEST_PIECE: usize = 512 << 10;
const LARGEST_PIECE: usize = 3 << 20;
/// The most that a piece may decode to, since it waits in memory.
const LARGEST_CONTENTS: usize = 16 << 20;

fn piece_len(file: &[u8]) -> Option<usize> {
    let searched = file.get(SMALLEST_PIECE..file.len().min(LARGEST_PIECE))?;
    Some(SMALLEST_PIECE + memchr::memmem::find(searched, MEMBER_START)?)
}

/// The contents of a piece, if it is whole members and not too large.
fn decode(piece: Bytes) -> Option<Vec<Bytes>> {
    let mut len = 0;
    let blocks = decompress(Blocks::from_bytes(piece), Compression::Gzip).ok()?.map(|block| {
        len += block.as_ref().map_or(0, Bytes::len);
        block.ok().filter(|_| len <= LARGEST_CONTENTS)
    });
    blocks.collect()
}

/// The contents of a gzip file that seems to have many members, or `None` for any other file.
pub fn decompress_members(
    file: Bytes,
    threads: usize,
    progress: Arc<ReadProgress>,
) -> Option<Blocks> {
    (threads > 1 && file.starts_with(MEMBER_START)).then(|| piece_len(&file))??;
    let (mut jobs, mut unqueued, mut rest) = (Ahead::new(threads), file.clone(), Some(file));
    let pieces = std::iter::from_fn(move || {
        let undecoded = rest.as_mut()?;
        while !jobs.is_full()
            && let Some(len) = piece_len(&unqueued)
        {
            let piece = unqueued.split_to(len);
            jobs.push(move || Some((len, decode(piece)?)));
        }
        let counted = |bytes| progress.clone().count(Blocks::from_bytes(bytes));
        Some(match within(Stage::Waiting, || jobs.pop()).flatten() {
            Some((len, contents)) => {
                counted(undecoded.split_to(len)).for_each(drop);
                Blocks::new(contents.into_iter().map(Ok))
            }
            None => decompress(counted(rest.take()?), Compression::Gzip)
                .unwrap_or_else(|error| Blocks::new(std::iter::once(Err(error)))),
        })
    });
    Some(Blocks::new(pieces.flatten()))
}
