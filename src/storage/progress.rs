//! Counts the stored bytes of an input as they are taken, and gives a map's pages back behind them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;

use super::blocks::{BLOCK_BYTES, Blocks};
use crate::storage::mapping::Mapped;

/// Pages are given back this many bytes at a time, since each time interrupts every core.
const STRETCH: usize = 8 << 20;

/// How much of one input has been read.
pub struct ReadProgress {
    /// Of all the run's inputs.
    consumed: Arc<AtomicU64>,
    own: AtomicUsize,
    map: Option<Mapped>,
    /// How far behind the reader the workers can be. A page that one still needs comes back.
    lag: usize,
}

impl ReadProgress {
    pub fn new(consumed: Arc<AtomicU64>, map: Option<Mapped>, threads: usize) -> Arc<Self> {
        Arc::new(Self { consumed, own: 0.into(), map, lag: (2 * threads + 8) * BLOCK_BYTES })
    }

    /// The same blocks, counted as they are taken.
    pub fn count(self: Arc<Self>, blocks: Blocks) -> Blocks {
        Blocks::new(blocks.inspect(move |block| self.advance(block.as_ref().map_or(0, Bytes::len))))
    }

    fn advance(&self, len: usize) {
        self.consumed.fetch_add(len as u64, Relaxed);
        let before = self.own.fetch_add(len, Relaxed);
        let [from, to] = [before, before + len].map(|at| at.saturating_sub(self.lag) / STRETCH);
        if let Some(map) = self.map.as_ref().filter(|_| to > from) {
            // Earlier stretches too, for the pages that came back.
            map.release(from.saturating_sub(3) * STRETCH..to * STRETCH);
        }
    }
}
