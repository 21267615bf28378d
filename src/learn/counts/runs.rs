//! A shard that outgrows its share of memory goes to disk as a sorted run, and starts again.
//!
//! A feature's count may then reach the level for naming only when runs are added. So runs after
//! the first name everything: one that the first left unnamed and that gets there is in a later run.

use std::sync::Mutex;

use super::block::Block;
use super::shard::{Shard, Slot};
use crate::Result;
use crate::model::counts::Cell;
use crate::spill::{Budget, Spillable};

/// Runs are added up once the later ones are this many times the first, so that disk space grows
/// with the table and not with the input.
const MOST_GROWTH: usize = 12;

/// What the shards of one table have in common.
pub struct Spilling {
    pub budget: Budget,
    shard_bytes: usize,
    /// Adding up runs takes a whole shard's memory, so one thread does it at a time.
    merging: Mutex<()>,
}

impl Spilling {
    pub fn new(budget: Budget, shards: usize) -> Self {
        let shard_bytes = (budget.usable() / shards).max(16 << 10);
        Self { budget, shard_bytes, merging: Mutex::new(()) }
    }
}

/// A shard's counts: those in memory, and the runs before them.
pub struct Runs {
    /// A feature is named when one of its cells gets to this.
    name_at: u64,
    table: Shard,
    runs: Vec<Spillable<Block>>,
}

impl Runs {
    pub fn new(name_at: u64) -> Self {
        Self { name_at, table: Shard::default(), runs: Vec::new() }
    }

    /// Leaves an empty shard in its place.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(self.name_at))
    }

    /// Adds the counts. `name` appends the text of the feature at a position in them.
    pub fn add(
        &mut self,
        spilling: &Spilling,
        counts: &[Slot],
        mut name: impl FnMut(usize, &mut Vec<u8>),
    ) -> Result<()> {
        let mut done = 0;
        loop {
            let name_at = if self.has_spilled() { 1 } else { self.name_at };
            let name = |at, out: &mut _| name(done + at, out);
            done += self.table.add(&counts[done..], name_at, spilling.shard_bytes, name);
            if done == counts.len() {
                return Ok(());
            }
            self.spill(spilling)?;
            if self.bytes() > (1 + MOST_GROWTH) * self.runs[0].bytes
                && let Ok(_alone) = spilling.merging.try_lock()
            {
                let merged = self.take().into_block(|cell| cell)?;
                self.runs.push(spilling.budget.spill(&merged)?);
            }
        }
    }

    pub fn has_spilled(&self) -> bool {
        !self.runs.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.table.bytes() + self.runs.iter().map(|run| run.bytes).sum::<usize>()
    }

    /// Empties the table onto disk.
    pub fn spill(&mut self, spilling: &Spilling) -> Result<()> {
        let run = std::mem::take(&mut self.table).into_block(|cell| cell);
        self.runs.push(spilling.budget.spill(&run)?);
        Ok(())
    }

    /// All of the counts. If any have spilled, all must have.
    pub fn into_block(mut self, relabel: impl Fn(Cell) -> Cell) -> Result<Block> {
        for run in self.runs {
            let run = run.get()?;
            let (slots, name) = run.slots(|cell| cell);
            self.table.add(&slots, self.name_at, usize::MAX, name);
        }
        Ok(self.table.into_block(relabel))
    }
}
