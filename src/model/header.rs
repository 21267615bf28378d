//! The model's small JSON section.

use serde::{Deserialize, Serialize};

use crate::features::FeatureSettings;
use crate::model::Label;
use crate::model::Link;
use crate::model::Method;

#[derive(Clone, Serialize, Deserialize)]
pub struct Header {
    pub method: Method,
    pub features: FeatureSettings,
    pub unicode: String,
    pub records: u64,
    /// The sum of their weights, if they had any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weight: Option<f64>,
    pub link: Link,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<super::Target>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coverage: Option<super::coverage::CoverageCurve>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vectors: Option<super::VectorUse>,
    pub held_out_accuracy: Option<f32>,
    pub labels: Vec<Label>,
    pub groups: Vec<GroupHeader>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<super::Choice>,
}

impl Header {
    /// For a model that was trained elsewhere, and reads text by itself.
    pub fn imported(method: Method, link: Link, labels: Vec<Label>) -> Self {
        Self {
            method,
            features: FeatureSettings::WHOLE_TEXT,
            unicode: String::new(),
            records: labels.iter().fold(0, |sum, label| sum.saturating_add(label.records)),
            weight: None,
            link,
            target: None,
            coverage: None,
            vectors: None,
            held_out_accuracy: None,
            labels,
            groups: Vec::new(),
            choices: Vec::new(),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct GroupHeader {
    pub features: usize,
    pub rows: usize,
    pub min_count: u64,
    pub scale: f32,
}
