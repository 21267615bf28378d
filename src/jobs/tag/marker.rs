//! What a rerun needs to know of a shard: what it was made from, and the files that it gave.
//!
//! Markers live in `.sbfc` in the output folder. They hold no times of the run itself, so a job
//! that was killed and rerun leaves the same bytes as one that was not.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::tally::Tally;
use crate::{Error, Input, Output, Result};

/// This much of each end of an input is hashed. Reading all of it would make a rerun a run.
const PROBE_BYTES: u64 = 64 << 10;

/// Tells whether an input has changed.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    len: u64,
    modified: (u64, u32),
    ends: u64,
}

impl Fingerprint {
    /// `None` for a pipe, which can never be known to be the same, and for what cannot be read.
    pub fn of(input: &Input) -> Option<Self> {
        let Input::Path(path) = input else { return None };
        let metadata = path.metadata().ok().filter(fs::Metadata::is_file)?;
        let (mut file, mut ends) = (File::open(path).ok()?, Vec::new());
        for start in [0, metadata.len().saturating_sub(PROBE_BYTES)] {
            file.seek(SeekFrom::Start(start)).ok()?;
            (&file).take(PROBE_BYTES).read_to_end(&mut ends).ok()?;
        }
        let modified =
            metadata.modified().ok()?.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
        Some(Self {
            len: metadata.len(),
            modified: (modified.as_secs(), modified.subsec_nanos()),
            ends: XxHash3_64::oneshot(&ends),
        })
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

#[derive(Serialize, Deserialize)]
pub struct Marker {
    pub input: Option<Fingerprint>,
    /// A hash of the models and the options.
    pub job: u64,
    /// Each file and its size.
    pub files: Vec<(Target, u64)>,
    /// Absent while the files are being renamed into place.
    pub tally: Option<Tally>,
}

impl Marker {
    pub fn path(root: &Path, output_name: &Path) -> PathBuf {
        let hash = twox_hash::XxHash3_128::oneshot(output_name.as_os_str().as_encoded_bytes());
        root.join(".sbfc").join(format!("{hash:032x}.done"))
    }

    /// One that cannot be read only means that its shard is done again.
    pub fn read(path: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(path).ok()?).ok()
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let mut output = create(path)?;
        output.push(serde_json::to_vec(self).expect("a marker is plain data"))?;
        output.complete()?;
        // A finished marker that a power cut loses costs one shard, so it is not worth a sync.
        if self.tally.is_none() {
            output.sync()?;
        }
        output.commit()
    }
}

/// Starts a file, and the folders above it.
pub fn create(path: &Path) -> Result<Output<'static>> {
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(Error::io(path.display()))?;
    Output::file(path, &[])
}

pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(Error::io(path.display())(error))
        }
        _ => Ok(()),
    }
}
