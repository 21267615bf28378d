//! What a model says about itself.

use serde::Serialize;

use super::{Choice, Model};
use crate::features::{FeatureKind, FeatureSettings, Group};
use crate::model::Label;
use crate::model::Method;

/// A model's settings, labels and sizes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Description {
    /// The version of the file format.
    pub format_version: u64,
    /// The method that made it.
    pub method: Method,
    /// The features that it takes.
    #[serde(flatten)]
    pub settings: FeatureSettings,
    /// The options that a fastText model was trained with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fasttext: Option<super::FastTextSettings>,
    /// The Unicode version of the tokeniser that it was trained with.
    pub unicode: String,
    /// How many records it was trained on.
    pub records: u64,
    /// Its accuracy on training records that it was fitted without.
    pub held_out_accuracy: Option<f32>,
    /// What word vectors gave it, if it was trained with any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vectors: Option<super::VectorUse>,
    /// Whether each label has a probability of its own.
    pub multi_label: bool,
    /// See [`Model::cut`].
    pub cut: Option<f64>,
    /// See [`Model::target`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<super::Target>,
    /// How many features it knows.
    pub features: usize,
    /// The size of its file.
    pub bytes: usize,
    /// Its groups of features.
    pub groups: Vec<GroupDescription>,
    /// The features that training kept or left out by itself.
    pub choices: Vec<Choice>,
    /// See [`Model::labels`].
    pub labels: Vec<Label>,
}

/// One group of a model's features.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct GroupDescription {
    /// What its features are.
    pub name: String,
    /// How many it has.
    pub features: usize,
    /// How many distinct rows of weights they share.
    pub rows: usize,
    /// Features of fewer training records than this were left out.
    pub min_count: u64,
}

impl Model {
    /// Its settings, labels and sizes.
    pub fn describe(&self) -> Description {
        let header = self.header.clone();
        let name = |group: Group| match header.features.kind {
            FeatureKind::Text | FeatureKind::Context(_) => group.to_string(),
            kind => kind.to_string(),
        };
        let spelling = header.features.spelling.then(|| "spelling of unknown words".into());
        let names = header.features.groups().map(name).chain(spelling);
        let groups = names.zip(&header.groups).map(|(name, stored)| GroupDescription {
            name,
            features: stored.features,
            rows: stored.rows,
            min_count: stored.min_count,
        });
        let mut description = Description {
            fasttext: None,
            format_version: self.version,
            method: header.method,
            settings: header.features,
            records: header.records,
            held_out_accuracy: header.held_out_accuracy,
            vectors: header.vectors,
            multi_label: self.cut().is_some(),
            cut: self.cut(),
            target: self.target().copied(),
            features: header.groups.iter().map(|group| group.features).sum(),
            bytes: self.sections.file_len(),
            groups: groups.collect(),
            choices: header.choices,
            unicode: header.unicode,
            labels: self.labels().to_vec(),
        };
        self.engine.describe(&mut description);
        description
    }
}
