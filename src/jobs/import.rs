//! Converting a fastText model to a file that opens at once.

use crate::model::IMPORT_MEMORY;
use crate::{Error, Input, Method, Model, Output, Result};

impl Model {
    /// Writes a fastText `.bin` or `.ftz` to `output` as an sbfc model, and finishes it.
    pub fn import(source: &Input, output: Output) -> Result<Self> {
        let contents = source.open().map_err(Error::io(source))?;
        let model = Self::read(&source.to_string(), contents, Some(IMPORT_MEMORY))?;
        if model.method() != Method::FastText {
            return Err(Error::file(
                source,
                "this is an sbfc model already, and needs no importing",
            ));
        }
        model.write(output).map(|()| model)
    }
}
