//! The counts file. `docs/file-formats.md` gives the layout.

use std::io;

use bytes::Bytes;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cell::{Cell, MAX_LABELS, class_cells};
use super::sample::{Sample, SampleRecord};
use super::shard::{Block, SHARDS, shard_of};
use super::{Counts, Label};
use crate::features::{FeatureSettings, Instance, unicode_version};
use crate::store::arrays::{put, put_lists, take, take_lists};
use crate::store::{COUNTS, Sections, damaged};
use crate::{Error, Input, Result};

/// Sample records are stored in runs of this many, to be coded in parallel.
const SAMPLE_RUN: usize = 512;

#[derive(Serialize, Deserialize)]
struct Header {
    features: FeatureSettings,
    unicode: String,
    records: u64,
    labels: Vec<Label>,
    sample_ceiling: u64,
}

fn encode_block(block: &Block) -> Vec<u8> {
    let mut out = Vec::new();
    put(&mut out, &block.keys);
    put_lists(&mut out, &block.rows);
    put(&mut out, &block.named);
    put_lists(&mut out, &block.names);
    out
}

fn is_row(row: &[Cell], labels: usize) -> bool {
    row.is_sorted_by(|a, b| a.label() < b.label())
        && row.iter().all(|cell| cell.count() > 0)
        && class_cells(row).last().is_some_and(|cell| cell.class() < labels)
}

fn decode_block(bytes: &mut &[u8], shard: usize, labels: usize) -> Option<Block> {
    let (keys, rows) = (take::<u64>(bytes)?, take_lists(bytes)?);
    let (named, names) = (take::<u32>(bytes)?, take_lists(bytes)?);
    let sound = keys.is_sorted_by(|a, b| a < b)
        && keys.iter().all(|&key| shard_of(key) == shard)
        && rows.len() == keys.len()
        && rows.iter().all(|row| is_row(row, labels))
        && named.len() == names.len()
        && named.iter().all(|&feature| (feature as usize) < keys.len());
    sound.then_some(Block { keys, rows, named, names })
}

fn encode_sample(records: &[SampleRecord]) -> Vec<u8> {
    let mut out = Vec::new();
    put(&mut out, &records.iter().map(|record| record.hash).collect::<Vec<_>>());
    for record in records {
        put(&mut out, &record.row);
        record.features.serialize_into(&mut out).expect("writing to memory cannot fail");
    }
    out
}

fn decode_sample(bytes: &mut &[u8], features: u32, labels: usize) -> Option<Vec<SampleRecord>> {
    let hashes = take::<u64>(bytes)?;
    let record = |hash| {
        let row = take(bytes).filter(|row| is_row(row, labels))?;
        let instance = Instance::deserialize_from(&mut *bytes).ok()?;
        (instance.max()? < features).then_some(SampleRecord { hash, features: instance, row })
    };
    hashes.into_iter().map(record).collect()
}

/// Decompresses and decodes each section called `name`.
fn decode_all<T: Send>(
    sections: &Sections,
    name: &str,
    decode: impl Fn(usize, &mut &[u8]) -> Option<T> + Sync,
) -> Result<Vec<T>, String> {
    let packed: Vec<_> = sections.all(name).collect();
    let one = |(index, bytes): (usize, &Bytes)| {
        decode(index, &mut &zstd::decode_all(&bytes[..]).ok()?[..])
    };
    let decoded: Option<_> = packed.into_par_iter().enumerate().map(one).collect();
    decoded.ok_or_else(|| format!("a section \"{name}\" is inconsistent"))
}

fn parse_header(sections: &Sections) -> Result<Header, String> {
    let header: Header =
        serde_json::from_slice(sections.get("header")?).map_err(|error| error.to_string())?;
    header.features.checked().map_err(|error| error.to_string())?;
    if header.labels.len() > MAX_LABELS || header.records > Cell::MAX_COUNT {
        return Err("it has too many labels or records".into());
    }
    Ok(header)
}

fn parse(sections: &Sections) -> Result<Counts, String> {
    let Header { features: settings, records, labels, sample_ceiling, .. } =
        parse_header(sections)?;
    let blocks = decode_all(sections, "block", |index, bytes| {
        decode_block(bytes, index % SHARDS, labels.len())
    })?;
    if blocks.len() != settings.groups().count() * SHARDS {
        return Err("it has the wrong number of blocks".into());
    }
    let first_ids = super::first_ids(&blocks).map_err(|error| error.to_string())?;
    let features = first_ids[blocks.len()];
    let runs =
        decode_all(sections, "sample", |_, bytes| decode_sample(bytes, features, labels.len()))?;
    let sample = Sample {
        records: runs.into_iter().flatten().collect(),
        ceiling: sample_ceiling,
        is_whole: false,
    };
    Ok(Counts { settings, labels, records, blocks, first_ids, sample })
}

fn read<T>(name: &str, file: &Bytes, parse: impl Fn(&Sections) -> Result<T, String>) -> Result<T> {
    let sections = Sections::parse(COUNTS, file);
    let parsed =
        sections.and_then(|sections| parse(&sections).map_err(|detail| damaged(COUNTS, detail)));
    parsed.map_err(|problem| Error::file(name, problem))
}

impl Counts {
    /// Reads a counts file.
    pub fn open(path: impl Into<std::path::PathBuf>) -> Result<Self> {
        let input = Input::Path(path.into());
        Self::from_file(&input.to_string(), &input.read_whole().map_err(Error::io(&input))?)
    }

    pub(crate) fn from_file(name: &str, file: &Bytes) -> Result<Self> {
        read(name, file, parse)
    }

    pub(crate) fn settings_of_file(name: &str, file: &Bytes) -> Result<FeatureSettings> {
        Ok(read(name, file, parse_header)?.features)
    }

    pub(crate) fn to_sections(&self) -> io::Result<Sections> {
        let header = Header {
            features: self.settings,
            unicode: unicode_version(),
            records: self.records,
            labels: self.labels.clone(),
            sample_ceiling: self.sample.ceiling,
        };
        let mut sections = Sections::default();
        sections.push("header", serde_json::to_vec(&header)?);
        let blocks = self.blocks.par_iter().map(|block| ("block", encode_block(block)));
        let runs =
            self.sample.records.par_chunks(SAMPLE_RUN).map(|run| ("sample", encode_sample(run)));
        let packed =
            blocks.chain(runs).map(|(name, plain)| Ok((name, zstd::bulk::compress(&plain, 1)?)));
        for (name, bytes) in packed.collect::<io::Result<Vec<_>>>()? {
            sections.push(name, bytes);
        }
        Ok(sections)
    }
}
