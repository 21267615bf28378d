//! `knn` against a plain search of every record.

use std::collections::{BTreeMap, BTreeSet};

use sbfc::{Format, Input, Method, ReadOptions, RunOptions};

use crate::common::*;

const COLUMNS: usize = 6;

/// Values and a class, which depends on the first columns and on chance.
fn records(seed: u64, count: usize) -> Vec<([usize; COLUMNS], usize)> {
    let mut random = Random(seed);
    let record = |_| {
        let values: [usize; COLUMNS] = std::array::from_fn(|column| random.skewed(2 + column));
        (values, (values[0] + values[2] / 2 + random.below(8) / 7) % 3)
    };
    (0..count).map(record).collect()
}

fn entropy<T: Ord>(items: impl Iterator<Item = T>) -> f64 {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_insert(0.0) += 1.0);
    let total: f64 = counts.values().sum();
    counts.values().map(|count| -count / total * (count / total).ln()).sum()
}

#[test]
fn the_search_finds_the_votes_that_a_full_scan_does() {
    type Values = [usize; COLUMNS];
    let training = records(1, 400);
    let columns: fn(&Values) -> Vec<usize> = |values| values.to_vec();
    // As sparse input, a feature is absent or present, and records differ in length.
    let bits: fn(&Values) -> Vec<usize> =
        |values| values.iter().flat_map(|&value| [value & 1, value >> 1 & 1]).chain([1]).collect();
    for (format, view) in [(Format::Timbl, columns), (Format::Libsvm, bits)] {
        let line = |(values, class): &(Values, usize)| match format {
            Format::Timbl => {
                format!("{}{class}\n", values.map(|value| format!("{value},")).concat())
            }
            _ => format!(
                "{class}{}\n",
                view(values)
                    .iter()
                    .zip(1..)
                    .map(|(bit, index)| format!(" {index}:{bit}"))
                    .collect::<String>()
            ),
        };
        let gain_ratio = |at: usize| {
            let split = entropy(training.iter().map(|record| view(&record.0)[at]));
            let joint = entropy(training.iter().map(|record| (view(&record.0)[at], record.1)));
            (entropy(training.iter().map(|record| record.1)) + split - joint) / split.max(1e-3)
        };
        let weights: Vec<f64> = (0..view(&training[0].0).len()).map(gain_ratio).collect();
        let options = RunOptions {
            read: ReadOptions { format: Some(format), ..Default::default() },
            ..threads(2)
        };
        let input = |records: &[_]| [Input::bytes(records.iter().map(line).collect::<String>())];
        let model = sbfc::train(&input(&training), &method(Method::Knn), &options).unwrap().model;

        let (queries, mut checked) = (records(2, 300), 0);
        for ((query, _), found) in
            queries.iter().zip(predictions(&model, &input(&queries), &options).unwrap().lines())
        {
            let distance = |values: &Values| {
                let differing = view(values)
                    .into_iter()
                    .zip(view(query))
                    .zip(&weights)
                    .filter(|((a, b), _)| a != b);
                (differing.map(|(_, weight)| weight).sum::<f64>() * 1e7).round() as u64
            };
            let rings: BTreeSet<u64> = training.iter().map(|record| distance(&record.0)).collect();
            for limit in rings.into_iter().take(2) {
                let votes = [0, 1, 2].map(|class| {
                    training.iter().filter(|it| it.1 == class && distance(&it.0) <= limit).count()
                });
                let most = *votes.iter().max().unwrap();
                if let [class] =
                    (0..3).filter(|&class| votes[class] == most).collect::<Vec<_>>()[..]
                {
                    let fields: Vec<f64> =
                        found.split('\t').map(|field| field.parse().unwrap()).collect();
                    let share = most as f64 / votes.iter().sum::<usize>() as f64;
                    assert!(
                        fields[0] == class as f64 && (fields[1] - share).abs() < 1e-5,
                        "{format}: {votes:?} and {found}"
                    );
                    checked += 1;
                    break;
                }
            }
        }
        assert!(checked > 280);
    }
}

#[test]
fn long_texts_get_the_label_of_their_nearest_record() {
    let texts = |seed, count| {
        let mut random = Random(seed);
        let text = |_| BTreeSet::from_iter((0..20 + random.below(60)).map(|_| random.skewed(150)));
        Vec::from_iter((0..count).map(text))
    };
    let line =
        |words: &BTreeSet<usize>| String::from_iter(words.iter().map(|it| format!(" w{it}")));
    // With a label for each record, an answer says which record was found.
    let training = texts(1, 60);
    let lines =
        training.iter().zip(0..).map(|(words, at)| format!("__label__{at}{}\n", line(words)));
    let mut what = method(Method::Knn);
    what.features.ngrams = Some(1);
    let model = sbfc::train(&[Input::bytes(lines.collect::<String>())], &what, &threads(1));
    let model = model.unwrap().model;
    // Each known word then has a gain ratio of 1, so a distance is a count of words.
    let known: BTreeSet<usize> = training.iter().flatten().copied().collect();
    let mut classifier = model.classifier();
    for query in texts(2, 200).iter().chain(&training) {
        let found: usize = classifier.classify(&line(query)).unwrap().label().parse().unwrap();
        let distance = |words| (query & &known).symmetric_difference(words).count();
        assert_eq!(Some(distance(&training[found])), training.iter().map(distance).min());
    }
}
