//! Tokenises a corpus once, into a stream that can be trained on and scored many times.

use super::options::{RunOptions, Summary};
use super::task::{Task, run};
use crate::input::{Format, Labels, Stream, Streams};
use crate::output::pack_block;
use crate::record::Batch;
use crate::run::ahead::Ahead;
use crate::run::timing::{Stage, within};
use crate::{Error, FeatureOptions, FeatureSettings, Input, Output, Result};

/// A block ends with the record that takes it past this much text, however the input arrived.
pub(super) const BLOCK_TEXT_BYTES: usize = 160 << 10;

/// Only parses. Blocks do not line up with chunks, so the rest is done once they have been cut.
pub(super) struct Collect;

impl Task for Collect {
    type Worker = ();
    type Output = Batch;

    fn worker(&self) {}

    fn batch(&self, (): &mut (), batch: &Batch, all: &mut Batch) -> Result<()> {
        if batch.given().is_some() {
            return Err(already_packed("an input"));
        }
        if !batch.soft_labels.is_empty() {
            return Err(Error::Data(
                "only `train`, `count` and `eval` take soft labels. Give them the records themselves".into(),
            ));
        }
        (0..batch.len()).for_each(|record| all.copy_record(batch, record));
        Ok(())
    }
}

fn already_packed(name: &str) -> Error {
    Error::file(name, "it is packed already, and the records themselves are needed here")
}

/// Settles the features that the records will be packed with.
pub(super) fn settings_for(
    streams: &mut Streams,
    features: &FeatureOptions,
) -> Result<FeatureSettings> {
    let settings = features.over(match streams.first() {
        Some(Stream::Records { origin, .. }) if origin.format == Format::Packed => {
            return Err(already_packed(&origin.name));
        }
        Some(Stream::Records { origin, .. }) => origin.features,
        _ => Default::default(),
    })?;
    streams.require(settings)?;
    Ok(settings)
}

/// Writes the records of `inputs` as an instance stream, and finishes `output`.
pub fn pack(
    inputs: &[Input],
    mut output: Output,
    features: &FeatureOptions,
    options: &RunOptions,
) -> Result<Summary> {
    let mut streams = Streams::open(inputs, options.reading(Labels::Optional, None))?;
    let settings = settings_for(&mut streams, features)?;
    output.skip_zstd();
    let mut frames = Ahead::new(options.thread_count() * 2 - 1);
    let mut send = |block: Batch, is_last: bool| {
        frames.push(move || within(Stage::Features, || pack_block(settings, &block, is_last)));
        while let Some(frame) = if is_last { frames.pop() } else { frames.pop_if_full() } {
            output.push(frame.map_err(|cause| output.error(cause))?)?;
        }
        Ok(())
    };
    let mut block = Batch::default();
    let (summary, _) = run(&Collect, streams, options, |records| {
        for record in 0..records.len() {
            block.copy_record(&records, record);
            if block.text().len() >= BLOCK_TEXT_BYTES {
                send(std::mem::take(&mut block), false)?;
            }
        }
        Ok(())
    })?;
    send(block, true)?;
    output.finish()?;
    Ok(summary)
}
