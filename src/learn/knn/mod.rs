//! Memory-based learning, as TiMBL does it by default: the records at the least distance vote, and
//! distance is the sum of the gain ratios of the features that differ.

mod gain;

use std::collections::VecDeque;

use rayon::prelude::*;

use super::Fitting;
use super::counts::SampleRecord;
use super::held_out::{Candidate, HeldOutScores};
use crate::model::counts::{add_cell, class_cells, push_row};
use crate::model::neighbours::Neighbours;
use crate::model::neighbours::postings::Postings;
use crate::model::neighbours::trie::{END, Feature, Node, Search, Trie};
use crate::model::weights::{GroupWeights, Rows, Weights};
use crate::{Error, Result};

/// The estimate of accuracy makes about this many steps if no search can leave a branch out.
const ESTIMATE_STEPS: usize = 200_000_000;

/// Builds the trie from paths in sorted order.
fn build(paths: &[(Vec<u32>, &SampleRecord)], features: Vec<Feature>) -> Result<Neighbours> {
    let mut trie =
        Neighbours { nodes: vec![Node { feature: 0, children: 0 }], features, votes: Vec::new() };
    // For each node still to be given children: the paths through it, and its depth.
    let (mut waiting, mut node) = (VecDeque::from([(paths, 0)]), 0);
    while let Some((paths, depth)) = waiting.pop_front() {
        if trie.nodes.len().max(trie.votes.len()) + paths.len() >= END as usize / 2 {
            return Err(Error::Data(
                "there are too many records for `knn`. Use another method".into(),
            ));
        }
        trie.nodes[node].children = trie.nodes.len() as u32;
        node += 1;
        let (ending, longer) = paths.split_at(paths.partition_point(|path| path.0.len() == depth));
        for same in longer.chunk_by(|a, b| a.0[depth] == b.0[depth]) {
            trie.nodes.push(Node { feature: same[0].0[depth], children: 0 });
            waiting.push_back((same, depth + 1));
        }
        if !ending.is_empty() {
            let mut votes = Vec::new();
            ending
                .iter()
                .flat_map(|path| class_cells(&path.1.row))
                .for_each(|&cell| add_cell(&mut votes, cell));
            trie.nodes.push(Node { feature: END | push_row(&mut trie.votes, &votes), children: 0 });
            waiting.push_back((&[], 0));
        }
    }
    trie.nodes.push(Node { feature: 0, children: trie.nodes.len() as u32 });
    Ok(trie)
}

pub(super) fn fit(fitting: &Fitting) -> Result<(Weights, HeldOutScores)> {
    let (features, places) = gain::weigh(fitting)?;
    let path = |record: usize| {
        let mut path = Vec::new();
        for (sampled, places) in fitting.sampled.iter().zip(&places) {
            let features = sampled.of_record.get(record).iter();
            path.extend(features.filter_map(|&feature| places[feature as usize]));
        }
        path.sort_unstable();
        path
    };
    let records = fitting.records;
    let mut paths: Vec<_> = records.par_iter().enumerate().map(|(at, it)| (path(at), it)).collect();
    paths.par_sort_unstable_by(|a, b| a.0.cmp(&b.0));
    let neighbours = build(&paths, features)?;

    let trie = Trie {
        nodes: &neighbours.nodes,
        features: &neighbours.features,
        votes: &neighbours.votes,
        postings: None,
    };
    let postings = Postings::of(trie);
    let trie = Trie { postings: postings.as_ref(), ..trie };
    let leave_out = |search: &mut Search, (at, record): (usize, &SampleRecord)| {
        search.query = path(at);
        let class = search.classify(trie, fitting.counts.labels().len(), 1);
        [Candidate {
            record: 0,
            class: class as u16,
            score: 0.0,
            truth: record.share_of(class),
            weight: 1.0,
        }]
    };
    let tried = (ESTIMATE_STEPS / trie.nodes.len()).clamp(200, 10_000).min(records.len());
    let answers: Vec<_> =
        records[..tried].par_iter().enumerate().map_init(Search::default, leave_out).collect();

    let mut groups = Vec::new();
    for ((statistics, sampled), places) in fitting.groups.iter().zip(fitting.sampled).zip(&places) {
        let place = |feature, _| places[sampled.members.find(feature)?];
        groups.push(GroupWeights {
            min_count: fitting.selection.min_count,
            features: fitting.selection.features(statistics, place)?,
            rows: Rows::Numbered(trie.features.len() as u32),
        });
    }
    Ok((
        Weights { groups, neighbours: Some(neighbours), ..fitting.baseline() },
        answers.iter().map(|answer| &answer[..]).collect(),
    ))
}
