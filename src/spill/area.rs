//! A section that is filled in place: in memory or, past the budget, in a map of the temporary file.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use bytes::Bytes;
use memmap2::MmapMut;
use rayon::prelude::*;

use super::budget::{Budget, Claim};
use super::file::{Extent, failure};
use crate::Result;
use crate::storage::mapping::release;

#[repr(C, align(64))]
#[derive(Clone, Copy, Pod, Zeroable)]
struct CacheLine([u8; 64]);

enum Backing {
    Memory { lines: Vec<CacheLine>, _claim: Claim },
    Disk { map: MmapMut, _extent: Extent },
}

/// Bytes that start as zeros, on a cache line.
pub struct Area {
    budget: Budget,
    len: usize,
    backing: Backing,
}

impl Area {
    /// Room for this many of `T`.
    pub fn new<T>(budget: &Budget, items: usize) -> Result<Self> {
        let len = items * size_of::<T>();
        let on_disk = || {
            // Writing the zeros shows a full disk as an error. Through the map it would be a crash.
            let zeros = vec![0; len.min(1 << 20)];
            let slices =
                (0..len).step_by(zeros.len()).map(|at| &zeros[..zeros.len().min(len - at)]);
            let extent = budget.file()?.append(slices)?;
            Ok(Backing::Disk { map: extent.map()?, _extent: extent })
        };
        let backing = match budget.claim(len) {
            Some(_claim) => {
                let lines = rayon::iter::repeat_n(CacheLine::zeroed(), len.div_ceil(64));
                Backing::Memory { lines: lines.with_min_len(1 << 12).collect(), _claim }
            }
            None => on_disk().map_err(failure)?,
        };
        Ok(Self { budget: budget.clone(), len, backing })
    }

    pub fn copy_of(budget: &Budget, bytes: &[u8]) -> Result<Self> {
        let mut area = Self::new::<u8>(budget, bytes.len())?;
        area.items().copy_from_slice(bytes);
        area.release(0..bytes.len());
        Ok(area)
    }

    pub fn items<T: Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(match &mut self.backing {
            Backing::Memory { lines, .. } => &mut bytemuck::cast_slice_mut(lines)[..self.len],
            Backing::Disk { map, .. } => &mut map[..],
        })
    }

    fn release(&self, range: Range<usize>) {
        if let Backing::Disk { map, .. } = &self.backing {
            release(map, range);
        }
    }

    /// Fills the stretch between each two neighbours of `bounds`, by parallel jobs that need about
    /// `bytes` each.
    pub fn fill<T: Pod + Send, R: Send>(
        &mut self,
        bounds: &[usize],
        bytes: usize,
        job: impl Fn(usize, &mut [T]) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let lens: Vec<usize> = bounds.array_windows().map(|[start, end]| end - start).collect();
        let largest = lens.iter().max().map_or(0, |len| len * size_of::<T>());
        let mut results = Vec::new();
        for wave in self.budget.waves(lens.len(), bytes + largest) {
            let mut rest = &mut self.items()[bounds[wave.start]..];
            let stretch =
                |at: usize| (at, rest.split_off_mut(..lens[at]).expect("within the area"));
            let stretches: Vec<_> = wave.map(stretch).collect();
            let done = stretches.into_par_iter().map(|(at, stretch)| job(at, stretch));
            results.extend(done.collect::<Result<Vec<_>>>()?);
            self.release(0..self.len);
        }
        Ok(results)
    }

    /// Some of its bytes. On disk, they take memory only until the result is dropped.
    pub fn view(self: &Arc<Self>, range: Range<usize>) -> Bytes {
        Bytes::from_owner(View(self.clone(), range))
    }

    pub fn len(&self) -> usize {
        self.len
    }
}

struct View(Arc<Area>, Range<usize>);

impl AsRef<[u8]> for View {
    fn as_ref(&self) -> &[u8] {
        let all: &[u8] = match &self.0.backing {
            Backing::Memory { lines, .. } => bytemuck::cast_slice(lines),
            Backing::Disk { map, .. } => map,
        };
        &all[self.1.clone()]
    }
}

impl Drop for View {
    fn drop(&mut self) {
        self.0.release(self.1.clone());
    }
}
