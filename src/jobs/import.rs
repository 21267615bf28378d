//! Converting a fastText model to a file that opens at once.

use crate::{Error, Input, Method, Model, Output, Result};

/// Past this, the converted rows wait in a temporary file.
const MAX_MEMORY: u64 = 896 << 20;

impl Model {
    /// Writes a fastText `.bin` or `.ftz` to `output` as an sbfc model, and finishes it.
    pub fn import(source: &Input, output: Output) -> Result<Self> {
        let model = Self::read(source, Some(MAX_MEMORY))?;
        if model.method() != Method::FastText {
            return Err(Error::file(
                source,
                "this is an sbfc model already, and needs no importing",
            ));
        }
        model.write(output).map(|()| model)
    }
}
