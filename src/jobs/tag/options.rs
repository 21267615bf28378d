//! What to add to records, and which of them to keep.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use serde::Serialize;

use crate::output::annotate::{Sidecar, SpanUnit};

/// One of several equal shares of a job's shards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    index: usize,
    of: usize,
}

impl Share {
    /// Whether the shard at this place in the sorted list belongs to it.
    pub(super) fn has(self, shard: usize) -> bool {
        shard % self.of == self.index
    }
}

impl FromStr for Share {
    type Err = &'static str;

    /// Reads `I/N`. `N/N` is `0/N`, so job arrays that count from 0 and from 1 both cover all.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('/').map(|(index, of)| (index.parse::<usize>(), of.parse())) {
            Some((Ok(index), Ok(of))) if of > 0 && index <= of => {
                Ok(Self { index: index % of, of })
            }
            _ => Err("a part is I/N, with I from 0 to N-1 or from 1 to N"),
        }
    }
}

/// What `tag` writes. What is serialised decides whether a finished shard is still up to date.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "cli", command(about = None, long_about = None))]
pub struct TagOptions {
    /// Also write the score of this label
    #[cfg_attr(
        feature = "cli",
        arg(long = "score", value_name = "[NAME.]LABEL", help_heading = "Scores")
    )]
    pub scores: Vec<String>,
    /// Also write the score of every label
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Scores"))]
    pub all_scores: bool,
    /// Also write this many of the best labels, with their scores
    #[cfg_attr(feature = "cli", arg(short, value_name = "N", help_heading = "Scores"))]
    pub k: Option<NonZeroUsize>,
    /// Write log-odds, which still differ where probabilities round to 0 or 1
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Scores"))]
    pub logits: bool,
    /// Also label each line or paragraph of a record
    #[cfg_attr(
        feature = "cli",
        arg(long, value_enum, value_name = "UNIT", help_heading = "Scores")
    )]
    pub spans: Option<SpanUnit>,
    /// Overwrite a field that already has a model's name
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Scores"))]
    pub replace: bool,
    /// Keep only the records that meet every such rule: 'lang.eng>=0.65', 'topic==sport',
    /// 'quality.hq>=p90' (the best tenth), 'edu>=3 and (source==web or stars>4)'
    #[cfg_attr(feature = "cli", arg(long, value_name = "RULE", help_heading = "Filtering"))]
    pub keep: Vec<String>,
    /// Drop the records that meet any such rule
    #[cfg_attr(feature = "cli", arg(long, value_name = "RULE", help_heading = "Filtering"))]
    pub drop: Vec<String>,
    /// Remove the spans that meet any such rule from the text, before the record is scored
    #[cfg_attr(feature = "cli", arg(long, value_name = "RULE", help_heading = "Filtering"))]
    pub drop_spans: Vec<String>,
    /// Write the records that are not kept here, laid out like the output
    #[cfg_attr(feature = "cli", arg(long, value_name = "PATH", help_heading = "Filtering"))]
    #[serde(skip)]
    pub rejects: Option<PathBuf>,
    /// Write one folder for each label of the first model, or of the one named
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME", num_args = 0..=1, require_equals = true, default_missing_value = "", help_heading = "Filtering"))]
    pub split: Option<String>,
    /// Write only ids and scores, as JSONL
    #[cfg_attr(feature = "cli", arg(long, value_enum, value_name = "LAYOUT", num_args = 0..=1, require_equals = true, default_missing_value = "ids", help_heading = "Sidecars"))]
    pub sidecar: Option<Sidecar>,
    /// The field with each record's id [default: id, or else the shard's name and the record's number]
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "NAME", requires = "sidecar", help_heading = "Sidecars")
    )]
    pub id_field: Option<String>,
    /// The first part of dolma's attribute names [default: the output folder's name under
    /// attributes/, or else the model's]
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "NAME", requires = "sidecar", help_heading = "Sidecars")
    )]
    pub experiment: Option<String>,
    /// Do only share I of N of the shards, as one task of a job array
    #[cfg_attr(feature = "cli", arg(long, value_name = "I/N", help_heading = "Large jobs"))]
    #[serde(skip)]
    pub part: Option<Share>,
    /// Redo shards that are finished
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Large jobs"))]
    #[serde(skip)]
    pub force: bool,
    /// Keep excerpts of a few records, for [`TagSummary::to_html`](crate::TagSummary::to_html).
    #[cfg_attr(feature = "cli", arg(skip))]
    #[serde(skip)]
    pub examples: bool,
}
