//! What a rerun needs to know of a shard: what it was made from, and the files that it gave.
//!
//! Markers live in `.sbfc` in the output folder. They hold no times of the run itself, so a job
//! that was killed and rerun leaves the same bytes as one that was not.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize};
use twox_hash::XxHash3_64;

use super::plan::Shard;
use super::tally::Tally;
use crate::storage::guard::Access;
use crate::storage::watch::Stamp;
use crate::storage::{self, Stat};
use crate::{Output, Result};

pub const MARKERS: &str = ".sbfc";

/// This much of each end of an input is hashed. Reading all of it would make a rerun a run.
const PROBE_BYTES: u64 = 64 << 10;

/// Tells whether an input has changed.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    len: u64,
    modified: (u64, u32),
    /// A hash of a file's ends, or of an object's version.
    ends: u64,
}

impl Fingerprint {
    /// `None` for a pipe, which can never be known to be the same, and for what cannot be read.
    pub fn of(shard: &Shard) -> Option<Self> {
        let Stat::File { len, version } = shard.stat else { return None };
        if let Some(ends) = version {
            return Some(Self { len, modified: (0, 0), ends });
        }
        let path = shard.input.source()?;
        let Stamp { len, modified, .. } = Stamp::of(path)?;
        let modified = modified?.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
        let ends = XxHash3_64::oneshot(&storage::read_ends(path, PROBE_BYTES).ok()?);
        Some(Self { len, modified: (modified.as_secs(), modified.subsec_nanos()), ends })
    }

    /// Whether one input could be a copy of the other.
    pub fn is_like(self, other: Self) -> bool {
        (self.len, self.ends) == (other.len, other.ends)
    }
}

/// One of a shard's files.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Target {
    Kept,
    Rejected,
    /// In the folder of this label.
    Label(String),
    /// Records with no label, when splitting.
    Unknown,
    /// Bad records, when splitting.
    Skipped,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Marker {
    /// The input's full name, which tells a shard that has changed from another of the same name.
    pub source: Option<String>,
    pub input: Option<Fingerprint>,
    /// A hash of the models and the options.
    pub job: u64,
    /// Each file and its size.
    pub files: Vec<(Target, u64)>,
    /// Absent while the files are being renamed into place.
    #[serde(deserialize_with = "if_readable")]
    pub tally: Option<Tally>,
}

/// Another release's tally only means that the shard is done again.
fn if_readable<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Tally>, D::Error> {
    Ok(Tally::deserialize(serde_json::Value::deserialize(from)?).ok())
}

impl Marker {
    pub fn path(root: &Path, output_name: &Path) -> PathBuf {
        let hash = twox_hash::XxHash3_128::oneshot(output_name.as_os_str().as_encoded_bytes());
        root.join(MARKERS).join(format!("{hash:032x}.done"))
    }

    /// A marker that a power cut has damaged is read as one that says nothing.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let bytes = storage::if_present(storage::read(path))?;
        Ok(bytes.map(|bytes| serde_json::from_slice(&bytes).unwrap_or_default()))
    }

    pub fn is_damaged(&self) -> bool {
        self.job == 0
    }

    /// Losing a marker to a power cut mostly costs one shard, which is not worth a sync.
    pub fn write(&self, path: &Path, access: Access, is_synced: bool) -> Result<()> {
        let mut output = Output::unguarded(path, access)?;
        output.push(serde_json::to_vec(self).expect("a marker is plain data"))?;
        output.complete()?;
        if is_synced {
            output.sync()?;
        }
        output.commit()
    }
}
