//! The decoded leaves of a file, in runs of rows that are bounded by their bytes.

use std::io;
use std::sync::Arc;

use super::decoder::Decoder;
use super::footer::Style;
use super::groups::{Group, Groups, Plan};
use super::text::Cells;
use super::values::Values;
use super::{ParquetFile, damaged, ids};
use crate::input::blocks::BLOCK_BYTES;
use crate::input::columnar::Advance;

/// The least that a run holds for each leaf, so that a wide table is not read a row at a time.
const LEAF_BYTES: usize = 512;

/// About how many values wait in all the decoders together.
const READY_VALUES: usize = 1 << 18;

/// Some rows of one row group.
pub struct Run {
    file: Arc<ParquetFile>,
    plan: Arc<Plan>,
    pub group: Arc<Group>,
    /// The rows of the file that came before.
    pub before: u64,
    pub rows: usize,
    /// One for each decoded leaf.
    pub leaves: Vec<Values>,
    pub styles: Arc<[Style]>,
}

impl Run {
    /// The values of a column that was asked for before the first row was read.
    pub fn cells(&self, column: usize) -> Cells<'_> {
        let (name, leaves) = &self.file.footer.schema.columns[column];
        let slot =
            self.plan.decoded.binary_search(&leaves.start).ok().filter(|_| leaves.len() == 1);
        match slot {
            Some(slot) => Cells::new(&self.leaves[slot], self.file.kind(leaves.start), name),
            None => Cells::unreadable(name),
        }
    }
}

/// A row group that is being decoded.
struct Current {
    group: Arc<Group>,
    decoders: Vec<Decoder>,
    styles: Arc<[Style]>,
    rows_left: u64,
}

pub struct Runs {
    file: Arc<ParquetFile>,
    plan: Arc<Plan>,
    groups: Groups,
    current: Option<Current>,
    before: u64,
    total: u64,
    advance: Advance,
}

impl Current {
    /// How many rows every leaf has ready, which is 0 only at the end of the row group.
    fn ready(&mut self) -> io::Result<usize> {
        let mut rows = self.rows_left.min(READY_VALUES as u64) as usize;
        for decoder in &mut self.decoders {
            let own = decoder.ready()?;
            if (own == 0) != (self.rows_left == 0) {
                return Err(damaged("a column and its row group differ in their number of rows"));
            }
            rows = rows.min(own);
        }
        Ok(rows)
    }

    /// Moves about `room` bytes of rows to `leaves`, and at least one row. Returns how many.
    fn take(&mut self, mut room: usize, leaves: &mut [Values]) -> io::Result<usize> {
        let mut total = 0;
        while let ready @ 1.. = self.ready()? {
            let size = |rows| self.decoders.iter().fold(rows, |size, it| size + it.size_of(rows));
            let mut rows = ready;
            while rows > 1 && size(rows) > room {
                rows /= 2;
            }
            let size = size(rows);
            if size > room && total > 0 {
                break;
            }
            self.decoders
                .iter_mut()
                .zip(&mut *leaves)
                .try_for_each(|(it, to)| it.take(rows, to))?;
            (room, total) = (room.saturating_sub(size), total + rows);
            self.rows_left -= rows as u64;
        }
        Ok(total)
    }
}

impl Runs {
    pub fn new(file: Arc<ParquetFile>, plan: Plan, threads: usize, advance: Advance) -> Self {
        let plan = Arc::new(plan);
        let groups = Groups::new(file.footer.clone(), plan.clone(), threads);
        let total = file.footer.metadata.size(ids::file::NUM_ROWS).unwrap_or(0);
        Self { file, plan, groups, current: None, before: 0, total, advance }
    }

    pub fn next(&mut self) -> io::Result<Option<Run>> {
        let (file, plan) = (self.file.clone(), self.plan.clone());
        let all = &file.footer.schema.leaves;
        let mut current = match self.current.take() {
            Some(current) => current,
            None => {
                let Some((group, pages)) = self.groups.next().transpose()? else { return Ok(None) };
                let step = (READY_VALUES / plan.decoded.len().max(1)).clamp(16, 1024);
                let decoder = |(&leaf, pages): (&usize, _)| {
                    Decoder::new(&all[leaf], plan.chunk(&group, leaf), pages, step)
                };
                let decoders = plan.decoded.iter().zip(pages).map(decoder).collect();
                let style = |&leaf: &usize| Style::of(plan.chunk(&group, leaf), &all[leaf]);
                let styles = plan.decoded.iter().map(style).collect::<io::Result<_>>()?;
                Current { rows_left: group.rows, group: group.into(), decoders, styles }
            }
        };
        let mut leaves: Vec<_> =
            plan.decoded.iter().map(|&leaf| Values::new(all[leaf].width())).collect();
        let rows = current.take(BLOCK_BYTES.max(LEAF_BYTES * leaves.len()), &mut leaves)?;
        for ((values, decoder), &leaf) in
            leaves.iter_mut().zip(&current.decoders).zip(&plan.decoded)
        {
            if plan.categorical.binary_search(&leaf).is_ok() {
                values.categories = decoder.dictionary();
            }
        }
        let (group, styles, before) = (current.group.clone(), current.styles.clone(), self.before);
        self.current = Some(current).filter(|current| current.rows_left > 0);
        self.advance.by(rows as u64, self.total.saturating_sub(before));
        self.before += rows as u64;
        Ok(Some(Run { file, plan, group, before, rows, leaves, styles }))
    }
}
