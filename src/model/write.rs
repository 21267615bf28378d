//! Lays fitted weights out as a model's sections.

use super::header::{GroupHeader, Header};
use super::linear::rows::{self, Layout};
use super::{Model, table};
use crate::Result;
use crate::container::{MODEL, Sections};
use crate::features::unicode_version;
use crate::model::weights::{FeatureRun, GroupWeights, Rows, Weights};
use crate::spill::arrays::Encode;
use crate::spill::{Area, Budget};

fn group_sections(
    budget: &Budget,
    (index, group): (usize, GroupWeights),
    layout: Layout,
) -> Result<(GroupHeader, Sections)> {
    let mut sections = Sections::default();
    let name = |kind: &str| format!("{kind}{index}");
    let GroupWeights { min_count, features, rows } = group;
    let (scale, numbers) = match rows {
        Rows::Linear { runs, vectors } => {
            let stored = rows::quantise(budget, &runs, &vectors, layout)?;
            sections.push_area(name("dense"), stored.dense);
            sections.push_area(name("sparse"), stored.sparse);
            sections.push(name("vectors"), stored.vectors);
            (stored.scale, stored.numbers)
        }
        Rows::Numbered(count) => (1.0, (1..=count).collect()),
        Rows::Counts(runs) => {
            let (cells, numbers) = rows::pack_counts(budget, &runs)?;
            sections.push_area(name("counts"), cells);
            (1.0, numbers)
        }
    };
    sections
        .push_area(name("table"), table::build(budget, &features, &numbers, layout.is_compact)?);

    let names = |_, run: &FeatureRun| {
        let bytes = || Area::copy_of(budget, &[run.named.encoded(), run.names.encoded()].concat());
        (!run.named.is_empty()).then(bytes).transpose()
    };
    for names in budget.map_pieces(&features.runs, names)?.into_iter().flatten() {
        sections.push_area(name("names"), names);
    }
    Ok((GroupHeader { features: features.len, rows: numbers.len(), min_count, scale }, sections))
}

impl Model {
    pub(crate) fn from_weights(weights: Weights) -> Result<Self> {
        let width = rows::width(weights.labels.len(), weights.link);
        let layout = Layout { width, is_compact: weights.is_compact };
        let groups = weights.groups.into_iter().enumerate();
        let (groups, parts): (Vec<_>, Vec<_>) = groups
            .map(|group| group_sections(&weights.budget, group, layout))
            .collect::<Result<_>>()?;
        let header = Header {
            method: weights.method,
            features: weights.settings,
            unicode: unicode_version(),
            records: weights.records,
            weight: weights.weight,
            link: weights.link,
            target: weights.target,
            coverage: weights.coverage,
            vectors: weights.vectors,
            held_out_accuracy: weights.held_out_accuracy.map(|accuracy| accuracy as f32),
            labels: weights.labels,
            groups,
            choices: weights.choices,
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
        Ok(Self::from_sections(sections, MODEL.version).expect("the writer and the reader agree"))
    }
}
