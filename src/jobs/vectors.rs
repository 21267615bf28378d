//! Reading word vectors from any input.

use crate::input::decode::{to_newlines, to_utf8};
use crate::learn::vectors::text;
use crate::spill::Budget;
use crate::{Error, Input, Result, RunOptions, WordVectors};

impl WordVectors {
    /// Reads the text format of word2vec, GloVe or fastText, plain or compressed. It is in UTF-8,
    /// whatever the encoding of the records.
    pub fn read(input: &Input, run: &RunOptions) -> Result<Self> {
        input.stored_len()?;
        let threads = run.thread_count();
        let blocks = input.blocks(threads, Default::default());
        let text = blocks.and_then(|blocks| to_newlines(to_utf8(blocks, None)?.0, false));
        // Training has the rest of the memory.
        let budget = Budget::new(Some(Budget::new(run.max_memory).usable() as u64));
        let reader = text.map_err(Error::io(input))?;
        run.interrupt.in_pool(1, || {
            text::read(&input.to_string(), reader, (threads, &run.interrupt), budget)
        })
    }
}
