//! Reads the instance stream. `docs/file-formats.md` gives the layout.

use std::io;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::blocks::Blocks;
use super::options::{Labels, Reading};
use super::parser::{Cursor, Framing, Parser};
use crate::Fault;
use crate::container::{PACKED, damaged};
use crate::features::pieces::is_too_long;
use crate::features::{FeatureKind, FeatureSettings, Instance};
use crate::record::{Batch, MAX_RECORD_BYTES};
use crate::spill::arrays::{take, take_bytes, take_lists};
use crate::vector::slices::Lists;

/// The most bytes in a block, which only a record of tens of millions of features can reach.
pub const MAX_BLOCK_BYTES: usize = 1 << 30;

/// What each block starts with.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct BlockStart {
    pub magic: [u8; 8],
    pub version: u16,
    /// 1 for the block that ends a stream, so that a cut between blocks is noticed.
    pub is_last: u16,
    /// The bytes that follow.
    pub len: u32,
}

/// The JSON at the front of a block.
#[derive(Serialize, Deserialize)]
pub struct BlockHeader {
    pub features: FeatureSettings,
    pub labels: Vec<String>,
    /// The weights of its first so many records. Any later ones weigh 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub weights: Vec<f64>,
    /// What it holds of its records. Format version 2 has bitmaps alone.
    #[serde(default)]
    pub holds: Contents,
    /// Whether a record changes script, so that any model with pieces would cut it.
    #[serde(default)]
    pub changes_script: bool,
}

/// A bitmap has no order, so a model that cuts a record into pieces needs its text.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Contents {
    #[default]
    Bitmaps,
    Both,
    /// The bitmaps are empty, because a record is too long to be tokenised at once.
    Text,
}

impl BlockHeader {
    /// Whether the block can give records with these features.
    fn serves(&self, wanted: FeatureSettings) -> bool {
        self.features == wanted.uncut()
            || self.holds != Contents::Bitmaps
                && (self.features.kind, wanted.kind) == (FeatureKind::Text, FeatureKind::Text)
    }

    /// Whether its bitmaps give the results of its text, whose records have these lengths.
    fn bitmaps_serve(&self, wanted: FeatureSettings, lengths: &[u32]) -> bool {
        let is_long = |&tokens: &u32| is_too_long(tokens as usize, wanted.piece_tokens as usize);
        let is_cut =
            wanted.piece_tokens > 0 && (self.changes_script || lengths.iter().any(is_long));
        let needs_text = is_cut || wanted.spelling;
        self.features == wanted.uncut() && self.holds != Contents::Text && !needs_text
    }
}

pub struct PackedParser {
    /// The features that are wanted, if the stream can give them, and otherwise its own.
    pub settings: FeatureSettings,
    reads_names: bool,
}

fn broken(detail: &str) -> io::Error {
    io::Error::other(damaged(PACKED, detail))
}

/// The start of the first block and, if it is all there, its contents.
fn first_block(bytes: &[u8]) -> Option<(BlockStart, Option<&[u8]>)> {
    let (start, rest) = bytes.split_at_checked(size_of::<BlockStart>())?;
    let start: BlockStart = bytemuck::pod_read_unaligned(start);
    Some((start, rest.get(..start.len as usize)))
}

/// Takes a block off the front of `bytes`, and returns its header, its format version and the rest
/// of its contents.
fn take_block<'a>(bytes: &mut &'a [u8]) -> io::Result<(BlockHeader, u16, &'a [u8])> {
    let (start, contents) = first_block(bytes).ok_or_else(|| broken("it is cut short"))?;
    if start.magic != PACKED.magic {
        return Err(broken("something other than a block is in it"));
    }
    PACKED.check_version(start.version.into()).map_err(io::Error::other)?;
    let mut contents = contents.ok_or_else(|| broken("it is cut short"))?;
    *bytes = &bytes[size_of::<BlockStart>() + contents.len()..];
    let header =
        take_bytes(&mut contents).and_then(|json| serde_json::from_slice::<BlockHeader>(json).ok());
    let header = header.filter(|header| header.features.checked().is_ok());
    Ok((header.ok_or_else(|| broken("a block's header is not valid"))?, start.version, contents))
}

fn unzipped_lists(frame: &[u8]) -> Option<Lists<u8>> {
    take_lists(&mut &zstd::bulk::decompress(frame, MAX_BLOCK_BYTES).ok()?[..])
}

/// Takes a serialised bitmap of at most `most` ids off the front of `bytes`, as its rising ids.
#[inline]
fn take_instance(bytes: &mut &[u8], most: usize, ids: &mut Vec<u32>) -> Option<()> {
    /// How the portable format starts a bitmap of one container, for the ids below 65,536.
    const ONE_CONTAINER: [u8; 10] = [0x3A, 0x30, 0, 0, 1, 0, 0, 0, 0, 0];
    /// A container of up to this many ids is a sorted array.
    const LARGEST_ARRAY: usize = 4096;
    ids.clear();
    // Nearly every instance is one such array, and reading it in place saves two allocations.
    if let Some([low, high, 16, 0, 0, 0, rest @ ..]) = bytes.strip_prefix(&ONE_CONTAINER)
        && let len @ ..=LARGEST_ARRAY = usize::from(u16::from_le_bytes([*low, *high])) + 1
    {
        let (array, rest) = rest.split_at_checked(2 * len)?;
        ids.extend(array.as_chunks().0.iter().map(|&id| u32::from(u16::from_le_bytes(id))));
        *bytes = rest;
        return ids.array_windows().fold(true, |rising, [a, b]| rising & (a < b)).then_some(());
    }
    ids.extend(&Instance::deserialize_from(bytes).ok().filter(|it| it.len() <= most as u64)?);
    Some(())
}

impl PackedParser {
    pub fn new(blocks: &mut Blocks, reading: &Reading) -> io::Result<Self> {
        let head = blocks.peek(|head| {
            first_block(head)
                .is_some_and(|(start, all)| all.is_some() || start.magic != PACKED.magic)
        })?;
        let (header, ..) = take_block(&mut &head[..])?;
        let settings = reading.features.filter(|&it| header.serves(it)).unwrap_or(header.features);
        Ok(Self { settings, reads_names: reading.labels != Labels::Ignored })
    }

    fn add_bitmaps(
        &self,
        (dictionary, names): (Lists<u64>, &[u8]),
        lengths: Vec<u32>,
        (records, mut bitmaps): (usize, &[u8]),
        batch: &mut Batch,
    ) -> Option<()> {
        let given = batch.given_features(self.settings.groups().count());
        if dictionary.len() != given.ids.len() {
            return None;
        }
        if self.reads_names {
            given.names = unzipped_lists(names)?;
            (given.names.len() == dictionary.items.len()).then_some(())?;
        }
        let mut ids = Vec::new();
        for _ in 0..records {
            take_instance(&mut bitmaps, dictionary.items.len(), &mut ids)?;
            let mut rest = &ids[..];
            for (group, &end) in given.ids.iter_mut().zip(&dictionary.ends) {
                group.push(rest.split_off(..rest.iter().filter(|&&id| id < end).count())?);
            }
            rest.is_empty().then_some(())?;
        }
        (given.keys, given.lengths) = (dictionary.items, lengths);
        Some(())
    }

    fn add_block(
        &self,
        (header, version): (&BlockHeader, u16),
        mut bytes: &[u8],
        line: &mut u32,
        batch: &mut Batch,
    ) -> Option<()> {
        let bytes = &mut bytes;
        let (dictionary, names) = (take_lists::<u64>(bytes)?, take_bytes(bytes)?);
        let (record_labels, bad) = (take_lists::<u32>(bytes)?, take::<u32>(bytes)?);
        let (lengths, texts) = if version < 3 {
            Default::default()
        } else {
            (take::<u32>(bytes)?, take_bytes(bytes)?)
        };
        let texts = if header.bitmaps_serve(self.settings, &lengths) {
            self.add_bitmaps((dictionary, names), lengths, (record_labels.len(), bytes), batch)?;
            None
        } else {
            Some(unzipped_lists(texts).filter(|texts| texts.len() == record_labels.len())?)
        };
        for (record_labels, record) in record_labels.iter().zip(0..) {
            if let Some(texts) = &texts {
                let text =
                    Some(texts.get(record as usize)).filter(|it| it.len() <= MAX_RECORD_BYTES);
                batch.add_text(simdutf8::basic::from_utf8(text?).ok()?);
            }
            for &label in record_labels {
                batch.add_label(header.labels.get(label as usize)?);
            }
            if let Some(&weight) = header.weights.get(record as usize) {
                batch.set_weight(weight).ok()?;
            }
            if bad.binary_search(&record).is_ok() {
                batch.end_bad_record(
                    *line,
                    &[],
                    Fault::Malformed("the record was bad when it was packed".into()),
                );
            } else {
                batch.end_record(*line, &[]);
            }
            *line += 1;
        }
        Some(())
    }
}

impl Parser for PackedParser {
    fn parse(&self, cursor: &mut Cursor, _budget: usize, batch: &mut Batch) -> io::Result<()> {
        let (header, version, contents) = take_block(&mut cursor.rest)?;
        if !header.serves(self.settings) {
            let (first, later) = (self.settings, header.features);
            return Err(io::Error::other(format!(
                "streams packed with {first} and with {later} have been joined"
            )));
        }
        self.add_block((&header, version), contents, &mut cursor.line, batch)
            .ok_or_else(|| broken("a block is inconsistent"))
    }

    fn label_hint(&self) -> String {
        "it had none when it was packed".into()
    }

    fn framing(&self) -> Option<&dyn Framing> {
        Some(self)
    }
}

impl Framing for PackedParser {
    fn whole_len(&self, bytes: &[u8]) -> usize {
        let mut done = 0;
        while let Some((start, contents)) = first_block(&bytes[done..]) {
            let end = done + size_of::<BlockStart>() + start.len as usize;
            if start.magic != PACKED.magic {
                // The parser will say what is wrong.
                return bytes.len();
            }
            // A block that promises another is held back until that one starts.
            if contents.is_none() || start.is_last == 0 && end == bytes.len() {
                break;
            }
            done = end;
        }
        done
    }

    fn limit(&self) -> usize {
        MAX_BLOCK_BYTES
    }

    fn check_rest(&self, rest: &[u8]) -> io::Result<()> {
        if rest.is_empty() { Ok(()) } else { Err(broken("it is cut short")) }
    }
}
