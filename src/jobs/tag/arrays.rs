//! Tags texts that are in memory, and gives the results as Arrow arrays.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, RecordBatch, StringArray};
use arrow_schema::ArrowError;
use arrow_select::concat::{concat, concat_batches};

use super::rules::{FieldValues, Rules, Subject};
use super::scorer::BatchScorer;
use crate::input::{Labels, Streams};
use crate::jobs::task::{Task, run};
use crate::model::Tagger;
use crate::output::annotate::columnar::Tags;
use crate::record::Batch;
use crate::{Columns, Error, Input, Model, Result, RunOptions, Summary, TagOptions};

/// What [`tag_texts`] gives. Each array has a row for every text.
#[non_exhaustive]
pub struct TaggedTexts {
    /// A struct column for each model, as in a tagged Parquet file. Its scores are not rounded.
    pub tags: RecordBatch,
    /// Whether the rules keep the text, if there are any.
    pub kept: Option<ArrayRef>,
    /// What is left of the text, if there are rules that drop spans.
    pub text: Option<ArrayRef>,
}

struct TagTexts<'a> {
    taggers: &'a [Tagger<'a>],
    rules: &'a Rules,
    what: &'a TagOptions,
    tags: Tags,
}

fn failure(error: ArrowError) -> Error {
    Error::Data(error.to_string())
}

impl<'a> Task for TagTexts<'a> {
    type Worker = BatchScorer<'a>;
    type Output = Vec<TaggedTexts>;

    fn worker(&self) -> BatchScorer<'a> {
        BatchScorer::new(self.taggers, self.rules, self.what.spans, false)
    }

    fn batch(
        &self,
        scorer: &mut BatchScorer<'a>,
        batch: &Batch,
        out: &mut Self::Output,
    ) -> Result<()> {
        let (fields, rules, all) = (&FieldValues::default(), self.rules, 0..batch.len());
        scorer.score(batch, fields);
        let (scored, records) = (scorer.scored(batch), Vec::from_iter(0..batch.len() as u32));
        let keeps =
            |it| rules.keeps(Subject { results: scored.results, index: it, fields, record: it });
        let kept = || Arc::new(BooleanArray::from_iter(all.clone().map(|it| Some(keeps(it))))) as _;
        let left = |it| (!batch.is_bad(it)).then(|| scored.remaining_text(it).collect::<String>());
        let text = || Arc::new(StringArray::from_iter(all.clone().map(left))) as _;
        out.push(TaggedTexts {
            tags: self.tags.build(scored, &records).map_err(failure)?,
            kept: rules.filters().then(kept),
            text: scored.drops_spans().then(text),
        });
        Ok(())
    }
}

/// Does for a column of texts what [`tag`](super::tag) does for files. Rules can test neither
/// fields nor percentiles, and the options about files are ignored.
pub fn tag_texts(
    models: &[(String, Model)],
    texts: Columns,
    what: &TagOptions,
    options: &RunOptions,
) -> Result<(TaggedTexts, Summary)> {
    let (taggers, rules) = what.prepare(models)?;
    if rules.has_percentiles() {
        return Err(Error::Options(
            "a percentile needs the whole corpus, and this is a batch of it. Tag files, or use the cut that doing so gives".into(),
        ));
    }
    rules.fields.iter().try_for_each(|field| Err(field.unknown("only their texts are given")))?;
    let task =
        TagTexts { taggers: &taggers, rules: &rules, what, tags: Tags::new(&taggers).unrounded() };
    let reading = options.reading(Labels::Ignored, taggers.first().map(|it| it.model.settings()));

    // An empty batch gives every array its type, even if there are no texts.
    let mut parts = Vec::new();
    task.batch(&mut task.worker(), &Batch::default(), &mut parts)?;
    let (summary, _) =
        run(&task, Streams::open(&[Input::Columns(texts)], reading)?, options, |more| {
            parts.extend(more);
            Ok(())
        })?;
    let joined = |of: fn(&TaggedTexts) -> &Option<ArrayRef>| {
        let arrays: Option<Vec<_>> = parts.iter().map(|part| of(part).as_deref()).collect();
        arrays.map(|arrays| concat(&arrays)).transpose().map_err(failure)
    };
    let tags = concat_batches(&task.tags.schema, parts.iter().map(|part| &part.tags));
    let (kept, text) = (joined(|it| &it.kept)?, joined(|it| &it.text)?);
    Ok((TaggedTexts { tags: tags.map_err(failure)?, kept, text }, summary))
}
