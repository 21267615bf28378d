//! The counts file. `docs/file-formats.md` gives the layout.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::Counts;
use super::block::Block;
use super::labels::Totals;
use super::sample::{Sample, SampleRecord};
use super::shard::{SHARDS, shard_of};
use crate::container::{COUNTS, Sections, damaged};
use crate::features::{FeatureSettings, Instance, unicode_version};
use crate::model::Label;
use crate::model::counts::{Cell, MAX_LABELS, ONE, class_cells};
use crate::spill::arrays::{Encode, put, take};
use crate::spill::{Area, Budget};
use crate::{Error, Input, Result};

/// Sample records are stored in runs of this many, to be coded in parallel.
const SAMPLE_RUN: usize = 512;

#[derive(Serialize, Deserialize)]
struct Header {
    features: FeatureSettings,
    /// Whether fitting may choose among the features.
    #[serde(default)]
    is_open: bool,
    unicode: String,
    #[serde(flatten)]
    totals: Totals,
    labels: Vec<Label>,
    sample_ceiling: u64,
    #[serde(default)]
    lengths: super::Lengths,
}

fn is_row(row: &[Cell], labels: usize) -> bool {
    row.is_sorted_by(|a, b| a.label() < b.label())
        && row.iter().all(|cell| cell.count() > 0)
        && class_cells(row).last().is_some_and(|cell| cell.class() < labels)
}

/// Multiplies stored counts by `unit`, if they stay in range.
fn rescale(cells: &mut [Cell], unit: u64) -> Option<()> {
    for cell in cells {
        let count = Some(cell.count() * unit).filter(|&count| count <= Cell::MAX_COUNT)?;
        *cell = Cell::new(cell.label(), count);
    }
    Some(())
}

fn decode_block(bytes: &mut &[u8], shard: usize, labels: usize, unit: u64) -> Option<Block> {
    let mut block = Block::take(bytes)?;
    rescale(&mut block.rows.items, unit)?;
    let Block { keys, rows, named, names } = &block;
    let sound = keys.is_sorted_by(|a, b| a < b)
        && keys.iter().all(|&key| shard_of(key) == shard)
        && rows.len() == keys.len()
        && rows.iter().all(|row| is_row(row, labels))
        && named.len() == names.len()
        && named.iter().all(|&feature| (feature as usize) < keys.len());
    sound.then_some(block)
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

fn decode_sample(
    bytes: &mut &[u8],
    features: u32,
    labels: usize,
    unit: u64,
) -> Option<Vec<SampleRecord>> {
    let hashes = take::<u64>(bytes)?;
    let record = |hash| {
        let mut row = take(bytes).filter(|row| is_row(row, labels))?;
        rescale(&mut row, unit)?;
        let instance = Instance::deserialize_from(&mut *bytes).ok()?;
        (instance.max()? < features).then_some(SampleRecord { hash, features: instance, row })
    };
    hashes.into_iter().map(record).collect()
}

/// A counts file whose checksums and header have been checked.
struct Opened<'a> {
    name: &'a str,
    sections: Sections,
    header: Header,
    /// What its counts are multiplied by. Version 1 has no weights, and counts whole records.
    unit: u64,
}

fn broken(name: &str, detail: impl std::fmt::Display) -> Error {
    Error::file(name, damaged(COUNTS, detail))
}

impl<'a> Opened<'a> {
    fn new(name: &'a str, file: &Bytes) -> Result<Self> {
        let sections =
            Sections::parse(COUNTS, file).map_err(|problem| Error::file(name, problem))?;
        let json = sections.get("header").map_err(|detail| broken(name, detail))?;
        let mut header: Header =
            serde_json::from_slice(json).map_err(|error| broken(name, error))?;
        header.features.checked().map_err(|error| broken(name, error))?;
        let (totals, mut unit) = (&mut header.totals, 1);
        if Sections::version_of(file) == 1 {
            (totals.weight, totals.heaviest, unit) = (totals.records.saturating_mul(ONE), ONE, ONE);
        }
        if header.labels.len() > MAX_LABELS || totals.weight.max(totals.heaviest) > Cell::MAX_COUNT
        {
            return Err(broken(name, "it has too many labels or records"));
        }
        Ok(Self { name, sections, header, unit })
    }

    /// Decompresses and decodes each section of one name.
    fn decode_all<T: Send>(
        &self,
        section: &str,
        budget: &Budget,
        decode: impl Fn(usize, &mut &[u8]) -> Option<Result<T>> + Sync,
    ) -> Result<Vec<T>> {
        let packed: Vec<_> = self.sections.all(section).collect();
        let largest = packed.iter().map(|bytes| bytes.len()).max().unwrap_or(0);
        budget.map(packed.len(), 8 * largest, |at| {
            let plain = zstd::decode_all(&packed[at][..]).ok();
            let decoded = plain.and_then(|plain| decode(at, &mut &plain[..]));
            decoded.ok_or_else(|| {
                broken(self.name, format!("a section \"{section}\" is inconsistent"))
            })?
        })
    }

    fn read(self, budget: Budget) -> Result<Counts> {
        let (labels, unit) = (self.header.labels.len(), self.unit);
        let blocks = self.decode_all("block", &budget, |at, bytes| {
            let block = decode_block(bytes, at % SHARDS, labels, unit)?;
            let len = block.keys.len();
            Some(budget.keep(block).map(|block| (len, block)))
        })?;
        if blocks.len() != self.header.features.groups().count() * SHARDS {
            return Err(broken(self.name, "it has the wrong number of blocks"));
        }
        let (lens, blocks): (Vec<_>, Vec<_>) = blocks.into_iter().unzip();
        let first_ids = super::first_ids(lens)?;
        let runs = self.decode_all("sample", &budget, |_, bytes| {
            decode_sample(bytes, first_ids[blocks.len()], labels, unit).map(Ok)
        })?;
        let Header {
            features: settings,
            is_open,
            totals,
            labels,
            sample_ceiling: ceiling,
            lengths,
            ..
        } = self.header;
        let sample =
            Sample { records: runs.into_iter().flatten().collect(), ceiling, is_whole: false };
        Ok(Counts {
            settings,
            is_fixed: !is_open,
            labels,
            totals,
            lengths,
            blocks,
            first_ids,
            sample,
            budget,
        })
    }
}

impl Counts {
    /// Reads a counts file.
    pub fn open(path: impl Into<std::path::PathBuf>) -> Result<Self> {
        let input = Input::Path(path.into());
        let file = input.read_stored().map_err(Error::io(&input))?;
        Self::from_file(&input.to_string(), &file, Budget::new(None))
    }

    pub(crate) fn from_file(name: &str, file: &Bytes, budget: Budget) -> Result<Self> {
        Opened::new(name, file)?.read(budget)
    }

    pub(crate) fn settings_of_file(name: &str, file: &Bytes) -> Result<FeatureSettings> {
        Ok(Opened::new(name, file)?.header.features)
    }

    /// Whether a counts file is of numeric targets. `None` if it has no records.
    pub(crate) fn is_file_numeric(name: &str, file: &Bytes) -> Result<Option<bool>> {
        let totals = Opened::new(name, file)?.header.totals;
        Ok((totals.records > 0).then_some(totals.targets.is_some()))
    }

    pub(crate) fn to_sections(&self) -> Result<Sections> {
        let header = Header {
            features: self.settings,
            is_open: !self.is_fixed,
            unicode: unicode_version(),
            totals: self.totals,
            labels: self.labels.clone(),
            sample_ceiling: self.sample.ceiling,
            lengths: self.lengths.clone(),
        };
        let mut sections = Sections::default();
        sections.push("header", serde_json::to_vec(&header).expect("the header is plain data"));
        let compress = |plain: Vec<u8>| {
            Area::copy_of(
                &self.budget,
                &zstd::bulk::compress(&plain, 1).map_err(Error::io("counts"))?,
            )
        };
        for block in self.budget.map_pieces(&self.blocks, |_, block| compress(block.encoded()))? {
            sections.push_area("block", block);
        }
        let runs: Vec<_> = self.sample.records.chunks(SAMPLE_RUN).collect();
        for run in self.budget.map(runs.len(), 0, |at| compress(encode_sample(runs[at])))? {
            sections.push_area("sample", run);
        }
        Ok(sections)
    }
}
