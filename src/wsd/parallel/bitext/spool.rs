//! Blocks of lists in a temporary file, so that passes over a corpus need no memory for it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Mutex;

use bytemuck::Pod;

use crate::slices::Lists;
use crate::store::arrays;
use crate::{Error, Result};

/// Numbered blocks, which any thread may write or read. The file has no name, and goes when the
/// process does.
pub struct Spool<T>(Mutex<Contents>, PhantomData<T>);

struct Contents {
    file: File,
    places: Vec<Range<u64>>,
}

fn failed(cause: io::Error) -> Error {
    let folder = std::env::temp_dir();
    Error::io(format_args!("a temporary file in {} (set by TMPDIR)", folder.display()))(cause)
}

impl<T: Pod> Spool<T> {
    pub fn new() -> Result<Self> {
        let file = tempfile::tempfile().map_err(failed)?;
        Ok(Self(Mutex::new(Contents { file, places: Vec::new() }), PhantomData))
    }

    pub fn put(&self, block: usize, lists: &Lists<T>) -> Result<()> {
        let mut bytes = Vec::new();
        arrays::put_lists(&mut bytes, lists);
        let Contents { file, places } = &mut *self.0.lock().expect("no holder panics");
        let start = file.seek(SeekFrom::End(0)).map_err(failed)?;
        places.resize(places.len().max(block + 1), 0..0);
        places[block] = start..start + bytes.len() as u64;
        file.write_all(&bytes).map_err(failed)
    }

    /// A block that was never written has no lists.
    pub fn get(&self, block: usize) -> Result<Lists<T>> {
        let mut contents = self.0.lock().expect("no holder panics");
        let place = contents.places.get(block).cloned().unwrap_or_default();
        let mut bytes = vec![0; (place.end - place.start) as usize];
        contents.file.seek(SeekFrom::Start(place.start)).map_err(failed)?;
        contents.file.read_exact(&mut bytes).map_err(failed)?;
        drop(contents);
        Ok(arrays::take_lists(&mut &bytes[..]).unwrap_or_default())
    }
}
