//! Opens a run's inputs in turn, and those behind URLs a few ahead, to hide a server's latency.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use super::{Input, Reading, Stream};
use crate::Result;
use crate::run::ahead::{Ahead, Helpers};
use crate::storage::location::is_url;

const URLS_AHEAD: usize = 16;

type Opening = Ahead<Result<Stream>>;

pub struct Opener {
    inputs: Vec<Input>,
    reading: Arc<Reading>,
    consumed: Arc<AtomicU64>,
    helpers: Helpers,
    /// How many inputs have been considered, and those of them that are being opened.
    started: Mutex<(usize, BTreeMap<usize, Opening>)>,
}

impl Opener {
    pub fn new(inputs: Vec<Input>, reading: Reading, consumed: Arc<AtomicU64>) -> Self {
        let (helpers, started) = (Helpers::new(URLS_AHEAD), Mutex::default());
        Self { inputs, reading: reading.into(), consumed, helpers, started }
    }

    /// Each input is asked for once.
    pub fn open(&self, index: usize) -> Result<Stream> {
        let mut started = self.started.lock().expect("no thread panicked");
        let (considered, opening) = &mut *started;
        let end = self.inputs.len().min(index + 1 + URLS_AHEAD).max(*considered);
        for next in std::mem::replace(considered, end)..end {
            if self.inputs[next].source().is_some_and(is_url) {
                let (input, reading, consumed) =
                    (self.inputs[next].clone(), self.reading.clone(), self.consumed.clone());
                let job = opening.entry(next).or_insert(Ahead::on(self.helpers.clone(), 0));
                job.push(move || Stream::open(&input, &reading, consumed));
            }
        }
        let job = opening.remove(&index);
        drop(started);
        job.and_then(|mut job| job.pop()).unwrap_or_else(|| {
            Stream::open(&self.inputs[index], &self.reading, self.consumed.clone())
        })
    }
}
