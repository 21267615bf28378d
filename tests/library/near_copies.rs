//! Near copies in the training data fool neither the fit nor its estimate.

use sbfc::{FeatureOptions, Input, Method, Metrics, Model, Output, TrainOptions};

use crate::common::*;

/// Records whose words say little, and of which a third are rare.
fn noisy(seed: u64, records: usize, words: usize) -> Vec<String> {
    let mut random = Random(seed);
    let mut record = |_| {
        let class = random.below(2);
        let word = |at| match random.below(3) {
            _ if at < 3 => format!("t{}", random.below(30) + 12 * class),
            0 => format!("r{}", random.below(1_000_000)),
            _ => format!("w{}", random.skewed(300)),
        };
        format!("__label__c{class} {}\n", Vec::from_iter((0..words).map(word)).join(" "))
    };
    (0..records).map(&mut record).collect()
}

/// Each line, and so many edited copies of it.
pub fn with_copies(
    lines: &[String],
    copies: usize,
    edit: fn(&mut Vec<String>, usize),
) -> Vec<String> {
    let (mut all, mut random) = (lines.to_vec(), Random(9));
    for line in lines.iter().cycle().take(copies * lines.len()) {
        let mut words: Vec<_> = line.split_whitespace().map(String::from).collect();
        edit(&mut words, random.below(1000));
        all.push(words.join(" ") + "\n");
    }
    all
}

pub const EDITS: [fn(&mut Vec<String>, usize); 3] = [
    |words, _| words.push("Read more".into()),
    |words, number| words.insert(1, format!("n{number}")),
    |words, number| drop(words.remove(1 + number % (words.len() - 1))),
];

fn measure(model: &Model, test: &[String]) -> (Metrics, f64) {
    let metrics = model.evaluate(&text(test), &threads(2)).unwrap().0;
    (metrics, model.describe().held_out_accuracy.unwrap().into())
}

fn assert_not_fooled(rule: Method, plain: &[String], copied: &[String], test: &[String]) {
    let (before, _) = measure(&train(plain, &method(rule)), test);
    let (after, estimate) = measure(&train(copied, &method(rule)), test);
    let (accuracy, ece) = (after.accuracy, after.ece.unwrap());
    assert!((0.7..0.95).contains(&before.accuracy), "{rule} has room to be fooled");
    assert!(accuracy > before.accuracy - 0.03, "{rule}: {accuracy} after {}", before.accuracy);
    assert!((estimate - accuracy).abs() < 0.08, "{rule} estimates {accuracy} as {estimate}");
    assert!(rule == Method::Nb || ece < before.ece.unwrap() + 0.05, "{rule}: {ece}");
}

#[test]
fn near_copies_change_neither_accuracy_nor_its_estimate() {
    let (plain, test) = (noisy(1, 2500, 14), noisy(2, 3000, 14));
    for (edit, copies) in EDITS.into_iter().zip([1, 3, 2]) {
        for rule in [Method::Tuned, Method::Svm, Method::Nb] {
            assert_not_fooled(rule, &plain, &with_copies(&plain, copies, edit), &test);
        }
    }
}

#[test]
fn copies_that_the_sample_lacks_are_seen_in_the_counts() {
    // The sample has room for about half of these records.
    let (plain, test) = (noisy(3, 5000, 120), noisy(4, 2000, 120));
    assert_not_fooled(Method::Tuned, &plain, &with_copies(&plain, 3, EDITS[2]), &test);
}

#[test]
fn shared_boilerplate_makes_no_copies() {
    let footer = Vec::from_iter((0..100).map(|word| format!("footer{word}"))).join(" ");
    let with_footer = |seed, records| {
        Vec::from_iter(
            noisy(seed, records, 6).iter().map(|it| it.replace('\n', &format!(" {footer}\n"))),
        )
    };
    let (metrics, estimate) =
        measure(&train(&with_footer(5, 1500), &TrainOptions::default()), &with_footer(6, 1500));
    assert!(metrics.accuracy > 0.8 && (estimate - metrics.accuracy).abs() < 0.08, "{estimate}");
}

#[test]
fn order_and_sharding_do_not_show() {
    let mut lines = with_copies(&noisy(7, 1200, 14), 2, EDITS[2]);
    let direct = train(&lines, &TrainOptions::default()).to_bytes();
    Random(8).shuffle(&mut lines);
    let count = |part: &[String]| {
        let (counts, _) =
            sbfc::count(&text(part), &FeatureOptions::default(), &threads(1)).unwrap();
        let mut bytes = Vec::new();
        counts.write(Output::writer(&mut bytes)).unwrap();
        Input::bytes(bytes)
    };
    let shards = Vec::from_iter(lines.chunks(1000).map(count));
    let merged = sbfc::train(&shards, &TrainOptions::default(), &threads(3)).unwrap().model;
    assert!(merged.to_bytes() == direct);
}
