//! Lays fitted weights out as a model's sections.

use rayon::prelude::*;

use super::header::{GroupHeader, Header};
use super::{Model, rows, table};
use crate::features::unicode_version;
use crate::learn::weights::{GroupWeights, Rows, Weights};
use crate::slices::Lists;
use crate::store::Sections;
use crate::store::arrays::{put, put_lists};
use crate::{Error, Result};

fn group_sections(
    index: usize,
    group: GroupWeights,
    width: usize,
) -> Result<(GroupHeader, Sections)> {
    let mut sections = Sections::default();
    let name = |kind: &str| format!("{kind}{index}");
    let (scale, numbers, offsets) = match &group.rows {
        Rows::Linear { rows, vectors } => {
            let stored = rows::quantise(rows, vectors, width);
            let offsets = stored.sparse.len();
            sections.push(name("dense"), stored.dense);
            sections.push(name("sparse"), stored.sparse);
            sections.push(name("vectors"), stored.vectors);
            (stored.scale, stored.numbers, offsets)
        }
        Rows::Numbered(count) => (1.0, (1..=*count).collect(), *count as usize),
        Rows::Counts(rows) => {
            let (cells, numbers) = rows::pack_counts(rows);
            let offsets = cells.len();
            sections.push(name("counts"), cells);
            (1.0, numbers, offsets)
        }
    };
    if offsets >= rows::SPARSE as usize - 1 {
        return Err(Error::Data("the model would have too many weights. Raise --min-count".into()));
    }
    sections.push(name("table"), table::build(&group.features.entries, &numbers));

    let runs = &group.features.names;
    let mut names = Vec::new();
    put(&mut names, &runs.iter().flat_map(|(keys, _)| keys).copied().collect::<Vec<u64>>());
    put_lists(&mut names, &runs.iter().flat_map(|(_, names)| names.iter()).collect::<Lists<u8>>());
    sections.push(name("names"), names);

    let features = group.features.entries.iter().map(Vec::len).sum();
    Ok((GroupHeader { features, rows: numbers.len(), min_count: group.min_count, scale }, sections))
}

impl Model {
    pub(crate) fn from_weights(weights: Weights) -> Result<Self> {
        let width = rows::width(weights.labels.len(), weights.link);
        let groups = weights
            .groups
            .into_par_iter()
            .enumerate()
            .map(|(index, group)| group_sections(index, group, width));
        let (groups, parts): (Vec<_>, Vec<_>) =
            groups.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let header = Header {
            method: weights.method,
            features: weights.settings,
            unicode: unicode_version(),
            records: weights.records,
            link: weights.link,
            held_out_accuracy: weights.held_out_accuracy.map(|accuracy| accuracy as f32),
            labels: weights.labels,
            groups,
        };
        let mut sections = Sections::default();
        sections.push("header", serde_json::to_vec(&header).expect("the header is plain data"));
        sections.push("bias", weights.bias);
        sections.push("costs", weights.costs);
        if let Some(neighbours) = weights.neighbours {
            sections.push("nodes", neighbours.nodes);
            sections.push("features", neighbours.features);
            sections.push("votes", neighbours.votes);
        }
        parts.into_iter().for_each(|part| sections.append(part));
        Ok(Self::from_sections(sections).expect("the writer and the reader agree"))
    }
}
