//! Word vectors, and corpora that are fitted in several batches.

use std::fmt::Write;

use crate::common::Random;
use crate::remarks;
use crate::scratch::Scratch;

/// The words of each sense. Training has only the first half of them.
const WORDS: usize = 300;

fn word(sense: usize, number: usize) -> String {
    let mut random = Random((sense * WORDS + number) as u64);
    (0..5).map(|_| char::from(b'a' + random.below(26) as u8)).collect()
}

/// A lexical sample with its answers, whose contexts have `len` words from one half.
fn sample(items: usize, instances: usize, (half, len): (usize, usize)) -> String {
    let (mut xml, mut random) = (String::new(), Random(half as u64));
    for item in 0..items {
        write!(xml, "<lexelt item=\"w{item}.n\">").unwrap();
        for instance in 0..instances {
            let sense = instance % 2;
            let mut words = || {
                let one = |_| word(sense, half * WORDS / 2 + random.below(WORDS / 2));
                Vec::from_iter((0..len / 2).map(one)).join(" ")
            };
            let (before, after) = (words(), words());
            writeln!(xml, "<instance id=\"{item}.{instance}\"><answer senseid=\"s{sense}\"/><context>{before} <head>w{item}</head> {after}</context></instance>").unwrap();
        }
        xml += "</lexelt>";
    }
    xml
}

/// If they are `telling`, the vectors of a sense's words lie together.
fn vector_file(telling: bool) -> String {
    let mut random = Random(5);
    let line = |at: usize| {
        let [a, b, c] = [0; 3].map(|_| random.below(100) as i32 - 50);
        let lean = i32::from(telling) * [-60, 60][at % 2];
        format!("{} {} {b} {c}\n", word(at % 2, at / 2), a + lean)
    };
    (0..2 * WORDS).map(line).collect()
}

fn recall(scratch: &Scratch, test: &str) -> f64 {
    scratch.ok(&format!("wsd tag m {test} -o answers"));
    scratch.json(&format!("wsd score answers {test} --json"))["recall"].as_f64().unwrap()
}

#[test]
fn words_that_training_lacks_point_to_their_neighbours_sense() {
    let scratch = Scratch::new();
    scratch.write("train.xml", sample(3, 40, (0, 4)));
    scratch.write("test.xml", sample(3, 40, (1, 4)));
    for features in ["default", "umd"] {
        scratch.write("v", vector_file(true));
        scratch.ok(&format!("wsd train train.xml --features {features} --vectors v -o m"));
        scratch.refuses("wsd train train.xml --vectors v -o v", "v");
        scratch.write("v", vector_file(false));
        assert!(recall(&scratch, "test.xml") > 0.9, "{features}");
        assert!(scratch.ok("inspect m").contains("vectors     folded into"));
    }
    assert!(remarks(&scratch, "wsd train train.xml --vectors v -o m").contains("did not help"));
    assert!(recall(&scratch, "test.xml") < 0.7);
    scratch.refuses("wsd train train.xml --vectors v --method svm -o m", "does not go with");
}

#[test]
fn batches_give_the_same_model_within_any_memory() {
    let scratch = Scratch::new();
    // These have more features than one batch takes.
    scratch.write("train.xml", sample(40, 30, (0, 1800)));
    scratch.write("test.xml", sample(40, 4, (0, 20)));
    scratch.ok("wsd train train.xml -o m");
    scratch.ok("wsd train train.xml -o tight --max-memory 1MB --threads 1");
    assert!(scratch.read("m") == scratch.read("tight"));
    assert!(recall(&scratch, "test.xml") > 0.98);
}
