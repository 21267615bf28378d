//! The models' results as Arrow arrays: a struct column for each model, shaped like its JSON.

use std::sync::Arc;

use arrow_array::builder::{ListBuilder, NullBufferBuilder, NullBuilder};
use arrow_array::{
    ArrayRef, Float64Array, Int32Array, ListArray, RecordBatch, RecordBatchOptions, StringArray,
    StructArray,
};
use arrow_schema::{ArrowError, Field, Fields, Schema, SchemaRef};

use crate::model::{Prediction, Tagger};
use crate::output::annotate::Scored;
use crate::output::annotate::spans::Span;
use crate::output::number::rounded;

type Members<'a> = Vec<(&'a str, ArrayRef)>;

fn split(members: Members) -> (Fields, Vec<ArrayRef>) {
    let field =
        |(name, array): &(&str, ArrayRef)| Field::new(*name, array.data_type().clone(), true);
    (members.iter().map(field).collect(), members.into_iter().map(|(_, array)| array).collect())
}

fn structure(members: Members) -> ArrayRef {
    let (fields, arrays) = split(members);
    Arc::new(StructArray::new(fields, arrays, None))
}

fn lists(lens: impl Iterator<Item = usize>, items: Members) -> ArrayRef {
    let (mut empty, items) = (ListBuilder::new(NullBuilder::new()), structure(items));
    for len in lens {
        empty.values().append_nulls(len);
        empty.append(true);
    }
    let item = Field::new("element", items.data_type().clone(), true);
    Arc::new(ListArray::new(item.into(), empty.finish().offsets().clone(), items, None))
}

/// One model's column.
struct TagColumn {
    name: String,
    labels: Vec<String>,
    shown: Vec<String>,
    is_numeric: bool,
    has_top: bool,
    has_spans: bool,
    /// As in the text formats, so that every file has the same figures.
    is_rounded: bool,
}

impl TagColumn {
    fn new(tagger: &Tagger) -> Self {
        Self {
            name: tagger.name.into(),
            labels: tagger.model.labels().iter().map(|label| label.name.clone()).collect(),
            shown: tagger.shown_labels().map(Into::into).collect(),
            is_numeric: tagger.model.is_numeric(),
            has_top: tagger.top().is_some(),
            has_spans: tagger.has_spans,
            is_rounded: true,
        }
    }

    fn scores(&self, all: impl Iterator<Item = Option<f64>>) -> ArrayRef {
        let written = |score| if self.is_rounded { rounded(score) } else { score };
        Arc::new(Float64Array::from_iter(all.map(|score| score.map(written))))
    }

    fn names(&self, classes: impl Iterator<Item = Option<usize>>) -> ArrayRef {
        Arc::new(StringArray::from_iter(classes.map(|class| Some(&self.labels[class?]))))
    }

    /// The members that a record's struct and a span's have in common.
    fn members<'a>(&self, all: impl Iterator<Item = Prediction<'a>> + Clone) -> Members<'_> {
        let best = self.scores(all.clone().map(Prediction::score));
        if self.is_numeric {
            return vec![("value", best)];
        }
        let mut members =
            vec![("label", self.names(all.clone().map(Prediction::class))), ("score", best)];
        if !self.shown.is_empty() {
            let shown = self.shown.iter().enumerate();
            let shown = shown
                .map(|(at, name)| (&name[..], self.scores(all.clone().map(|it| it.tracked(at)))));
            members.push(("scores", structure(shown.collect())));
        }
        if self.has_top {
            let ranked = || all.clone().flat_map(Prediction::ranked);
            let labels = self.names(ranked().map(|it| Some(it.0)));
            let items =
                vec![("label", labels), ("score", self.scores(ranked().map(|it| Some(it.1))))];
            members.push(("top", lists(all.map(|it| it.ranked().len()), items)));
        }
        members
    }

    /// `spans` are those of all `records`, and `span_lens` says how many each has.
    fn build<'a>(
        &self,
        records: impl Iterator<Item = (Prediction<'a>, bool)> + Clone,
        spans: &[(Span, Prediction)],
        span_lens: impl Iterator<Item = usize>,
    ) -> ArrayRef {
        let mut members = self.members(records.clone().map(|(prediction, _)| prediction));
        if self.has_spans {
            let offsets = |of: fn(Span) -> u32| -> ArrayRef {
                Arc::new(Int32Array::from_iter_values(spans.iter().map(|it| of(it.0) as i32)))
            };
            let mut items = vec![("start", offsets(|it| it.start)), ("end", offsets(|it| it.end))];
            items.extend(self.members(spans.iter().map(|it| it.1)));
            members.push(("spans", lists(span_lens, items)));
        }
        let (mut good, (fields, arrays)) = (NullBufferBuilder::new(0), split(members));
        records.for_each(|(_, is_good)| good.append(is_good));
        Arc::new(StructArray::new(fields, arrays, good.finish()))
    }
}

pub struct Tags {
    columns: Vec<TagColumn>,
    pub schema: SchemaRef,
}

impl Tags {
    pub fn new(taggers: &[Tagger]) -> Self {
        let columns: Vec<_> = taggers.iter().map(TagColumn::new).collect();
        let empty = |column: &TagColumn| column.build([].into_iter(), &[], [].into_iter());
        let (fields, _) = split(columns.iter().map(|it| (&it.name[..], empty(it))).collect());
        Self { columns, schema: Schema::new(fields).into() }
    }

    pub fn unrounded(mut self) -> Self {
        self.columns.iter_mut().for_each(|column| column.is_rounded = false);
        self
    }

    /// A bad record's structs are null.
    pub fn build(&self, scored: Scored, records: &[u32]) -> Result<RecordBatch, ArrowError> {
        let all = records.iter().map(|&record| record as usize);
        let array = |(tagger, column): (usize, &TagColumn)| {
            let own = |record| (scored.results[tagger].of(record), !scored.batch.is_bad(record));
            let spans: Vec<_> =
                all.clone().flat_map(|record| scored.spans(tagger, record)).collect();
            column.build(
                all.clone().map(own),
                &spans,
                all.clone().map(|it| scored.spans(tagger, it).len()),
            )
        };
        let options = RecordBatchOptions::new().with_row_count(Some(records.len()));
        let arrays = self.columns.iter().enumerate().map(array).collect();
        RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options)
    }
}
