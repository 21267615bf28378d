//! Copies of pipes, for jobs that read their input more than once.

use std::fs::File;
use std::io;

use bytes::Bytes;

use super::Input;
use crate::storage::mapping::Mapped;
use crate::{Error, Result};

fn spool(mut pipe: impl io::Read) -> io::Result<Bytes> {
    let mut file = tempfile::tempfile()?;
    Ok(match io::copy(&mut pipe, &mut file)? {
        0 => Bytes::new(),
        _ => Bytes::from_owner(Mapped::new(&file)?),
    })
}

impl Input {
    /// The same inputs, with each pipe copied to a nameless file in `TMPDIR`.
    pub(crate) fn rereadable(inputs: &[Self]) -> Result<Vec<Self>> {
        let one = |input: &Self| {
            let copy = match input {
                Self::Stdin => spool(io::stdin().lock()),
                Self::Path(path) if input.stored_len()?.is_none() && path.exists() => {
                    File::open(path).and_then(spool)
                }
                _ => return Ok(input.clone()),
            };
            Ok(Self::Named(input.to_string(), copy.map_err(Error::io(input))?))
        };
        inputs.iter().map(one).collect()
    }
}
