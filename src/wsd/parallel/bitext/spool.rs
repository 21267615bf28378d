//! Blocks of lists in a temporary file, so that passes over a corpus need no memory for it.

use std::marker::PhantomData;
use std::sync::{Arc, RwLock};

use bytemuck::Pod;

use crate::Result;
use crate::spill::arrays;
use crate::spill::file::{Extent, SpillFile, failure};
use crate::vector::slices::Lists;

/// Numbered blocks, which any thread may write or read.
pub struct Spool<T> {
    file: Arc<SpillFile>,
    blocks: RwLock<Vec<Option<Extent>>>,
    items: PhantomData<T>,
}

impl<T: Pod> Spool<T> {
    pub fn new() -> Result<Self> {
        let file = SpillFile::create().map_err(failure)?;
        Ok(Self { file, blocks: RwLock::default(), items: PhantomData })
    }

    pub fn put(&self, block: usize, lists: &Lists<T>) -> Result<()> {
        let mut bytes = Vec::new();
        arrays::put_lists(&mut bytes, lists);
        let extent = self.file.append([&bytes[..]]).map_err(failure)?;
        let mut blocks = self.blocks.write().expect("no holder panics");
        let len = blocks.len().max(block + 1);
        blocks.resize_with(len, || None);
        blocks[block] = Some(extent);
        Ok(())
    }

    /// A block that was never written has no lists.
    pub fn get(&self, block: usize) -> Result<Lists<T>> {
        let blocks = self.blocks.read().expect("no holder panics");
        let Some(Some(extent)) = blocks.get(block) else { return Ok(Lists::default()) };
        Ok(arrays::take_lists(&mut &extent.read().map_err(failure)?[..]).unwrap_or_default())
    }
}
