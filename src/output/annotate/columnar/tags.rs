//! The models' results as Arrow arrays: a struct column for each model.

use std::sync::Arc;

use arrow_array::builder::NullBufferBuilder;
use arrow_array::{
    ArrayRef, Float64Array, RecordBatch, RecordBatchOptions, StringArray, StructArray,
};
use arrow_schema::{ArrowError, DataType, Field, Fields, Schema, SchemaRef};

use crate::model::{BatchResults, Prediction, Tagger};
use crate::output::annotate::Scored;
use crate::output::number::rounded;

/// One model's column.
struct TagColumn {
    labels: Vec<String>,
    fields: Fields,
    score_fields: Fields,
}

impl TagColumn {
    fn new(tagger: &Tagger) -> Self {
        let score = |name: &str| Field::new(name, DataType::Float64, true);
        let score_fields: Fields = tagger.shown_labels().map(score).collect();
        let shown =
            (tagger.shown > 0).then(|| Field::new_struct("scores", score_fields.clone(), false));
        let best = [Field::new("label", DataType::Utf8, true), score("score")];
        let labels = tagger.model.labels().iter().map(|label| label.name.clone()).collect();
        Self { labels, fields: best.into_iter().chain(shown).collect(), score_fields }
    }

    fn build(
        &self,
        scored: Scored,
        results: &BatchResults,
        records: &[u32],
    ) -> Result<ArrayRef, ArrowError> {
        let all = || records.iter().map(|&record| results.of(record as usize));
        // Rounded as in the text formats, so that every format gives the same figures.
        let scores = |score: &dyn Fn(Prediction) -> Option<f64>| -> ArrayRef {
            Arc::new(Float64Array::from_iter(all().map(|it| score(it).map(rounded))))
        };
        let labels =
            StringArray::from_iter(all().map(|it| it.class().map(|class| &self.labels[class])));
        let mut arrays = vec![Arc::new(labels), scores(&|prediction| prediction.score())];
        if !self.score_fields.is_empty() {
            let shown = (0..self.score_fields.len())
                .map(|place| scores(&|prediction| prediction.tracked(place)));
            let shown = StructArray::try_new(self.score_fields.clone(), shown.collect(), None)?;
            arrays.push(Arc::new(shown));
        }
        let mut good = NullBufferBuilder::new(records.len());
        records.iter().for_each(|&record| good.append(!scored.batch.is_bad(record as usize)));
        Ok(Arc::new(StructArray::try_new(self.fields.clone(), arrays, good.finish())?))
    }
}

pub struct Tags {
    columns: Vec<TagColumn>,
    pub schema: SchemaRef,
}

impl Tags {
    pub fn new(taggers: &[Tagger]) -> Self {
        let columns: Vec<_> = taggers.iter().map(TagColumn::new).collect();
        let field = |(tagger, column): (&Tagger, &TagColumn)| {
            Field::new_struct(tagger.name, column.fields.clone(), true)
        };
        let fields: Fields = taggers.iter().zip(&columns).map(field).collect();
        Self { columns, schema: Schema::new(fields).into() }
    }

    pub fn build(&self, scored: Scored, records: &[u32]) -> Result<RecordBatch, ArrowError> {
        let columns = self.columns.iter().zip(scored.results);
        let arrays = columns.map(|(column, results)| column.build(scored, results, records));
        let options = RecordBatchOptions::new().with_row_count(Some(records.len()));
        let arrays = arrays.collect::<Result<_, _>>()?;
        RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options)
    }
}
