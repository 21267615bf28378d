//! What every streaming run takes and reports.

use std::num::NonZeroUsize;
use std::sync::Arc;

use crate::input::{Labels, ReadOptions, Reading};
use crate::run::timing::{Stage, cores, within_pool};
use crate::{Error, FeatureSettings, Interrupt, Result};

/// More threads than any machine can use.
const MAX_THREADS: usize = 1024;

/// What to do at a bad record.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumMessage,
    strum::EnumString,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum OnError {
    /// End the run with an error.
    #[default]
    Stop,
    /// Keep the record's place in the output, count it, and go on.
    Skip,
}

/// How far a run has got.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress {
    /// Records are being read.
    Reading {
        /// Bytes read, as they are stored.
        bytes: u64,
        /// Stored bytes in all, unless an input is a pipe.
        total: Option<u64>,
        /// Records done.
        records: u64,
    },
    /// The input has been counted, and weights are being fitted.
    Fitting,
    /// A job is being timed.
    Profiling {
        /// On this many threads.
        threads: usize,
    },
}

/// How to run. No result depends on the threads.
#[derive(Clone, Default)]
pub struct RunOptions {
    /// Worker threads; by default, one for each core that the process may use.
    pub threads: Option<NonZeroUsize>,
    /// How to read records.
    pub read: ReadOptions,
    /// What to do at a bad record.
    pub on_error: OnError,
    /// The bytes of memory that counting and training keep within, by using a temporary file. By
    /// default, three quarters of what the machine or the process's control group has.
    pub max_memory: Option<u64>,
    /// Ends the run early, from another thread.
    pub interrupt: Interrupt,
    /// Called as the run advances.
    pub progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
}

impl RunOptions {
    /// The number of worker threads.
    pub fn thread_count(&self) -> usize {
        self.threads.map_or_else(cores, NonZeroUsize::get).min(MAX_THREADS)
    }

    pub(crate) fn has_targets(&self) -> bool {
        self.read.has_targets || self.read.target_field.is_some()
    }

    pub(crate) fn reading(&self, labels: Labels, features: Option<FeatureSettings>) -> Reading {
        // A target is read as a label is.
        let label_field = self.read.target_field.clone().or_else(|| self.read.label_field.clone());
        let options =
            ReadOptions { label_field, has_targets: self.has_targets(), ..self.read.clone() };
        Reading {
            options,
            labels,
            features,
            threads: self.thread_count(),
            is_shard: labels == Labels::Optional,
            is_text_only: false,
            folder: Default::default(),
            id_field: None,
        }
    }

    pub(crate) fn report(&self, progress: Progress) {
        if let Some(callback) = &self.progress {
            callback(progress);
        }
    }

    /// Runs `work` with its data-parallel steps on these threads.
    pub(crate) fn in_pool<T: Send>(
        &self,
        stage: Stage,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        let threads = self.thread_count();
        within_pool(stage, threads, || self.interrupt.in_pool(threads, work))
    }
}

/// What a run read.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// Records, bad ones included.
    pub records: u64,
    /// Their bytes, after decompression.
    pub bytes: u64,
    /// Bad records that were passed over.
    pub skipped: u64,
    /// The first of those.
    pub first_skipped: Option<Error>,
    /// Records in which the model knew no feature.
    pub unknown: u64,
    /// JSON records that lacked the text field, and so had no text.
    pub without_text: u64,
    /// The folders whose names were the labels, if any were.
    pub label_folders: Vec<String>,
}
