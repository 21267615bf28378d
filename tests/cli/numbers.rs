//! Numeric targets and soft labels.

use serde_json::{Value, json};

use crate::common::Random;
use crate::scratch::{Scratch, rows};

/// Texts, each with the mean worth of its rated words: from 0 for `0rated` to 5 for `20rated`.
pub fn rated(seed: u64, records: usize) -> Vec<(String, f64)> {
    let mut random = Random(seed);
    let mut record = |_| {
        let middle = 2 + random.below(17);
        let levels = [(); 4].map(|()| middle + random.below(5) - 2);
        let mut words = levels.map(|level| format!("{level}rated{}", random.below(3))).to_vec();
        words.extend((0..random.below(8)).map(|_| format!("w{}", random.skewed(500))));
        random.shuffle(&mut words);
        (words.join(" "), levels.iter().sum::<usize>() as f64 / 16.0)
    };
    (0..records).map(&mut record).collect()
}

pub fn jsonl(records: &[(String, f64)], scale: impl Fn(f64) -> f64) -> String {
    let line = |(text, value): &(String, f64)| json!({"text": text, "score": scale(*value)});
    records.iter().map(|record| format!("{}\n", line(record))).collect()
}

/// A folder with `rated.jsonl`, `new.jsonl`, and the model `edu.sbfc` of the first.
fn trained(scale: impl Fn(f64) -> f64) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("rated.jsonl", jsonl(&rated(1, 1500), &scale));
    scratch.write("new.jsonl", jsonl(&rated(2, 400), &scale));
    scratch.ok("train rated.jsonl --target-field score -o edu.sbfc");
    scratch
}

fn number(value: &Value) -> f64 {
    value.as_f64().expect("a number")
}

#[test]
fn eval_measures_the_numbers_that_predict_prints() {
    let scratch = trained(|value| value - 3.0);
    let predicted = scratch.ok("predict edu.sbfc new.jsonl");
    let predicted = predicted.lines().map(|line| line.parse::<f64>().unwrap());
    let errors: Vec<f64> =
        predicted.zip(rated(2, 400)).map(|(it, true_)| it - (true_.1 - 3.0)).collect();
    let mae = errors.iter().map(|error| error.abs()).sum::<f64>() / 400.0;
    let rmse = (errors.iter().map(|error| error * error).sum::<f64>() / 400.0).sqrt();
    let metrics = scratch.json("eval edu.sbfc new.jsonl --target-field score --json");
    assert!((number(&metrics["mae"]) - mae).abs() < 1e-5 && mae < 0.3, "{metrics}");
    assert!((number(&metrics["rmse"]) - rmse).abs() < 1e-5);
    assert!(number(&metrics["pearson"]).min(number(&metrics["spearman"])) > 0.95, "{metrics}");
    assert_eq!(scratch.piped("predict edu.sbfc", "???\n"), "\n");
}

#[test]
fn the_scale_of_the_targets_hardly_matters() {
    let scales: [(f64, f64); _] = [(1e-3, 0.0), (6.0, 1990.0), (-1e9, 0.0), (20.0, 0.0)];
    for (factor, offset) in scales {
        let scratch = trained(|value| value * factor + offset);
        let metrics = scratch.json("eval edu.sbfc new.jsonl --target-field score --json");
        assert!(number(&metrics["mae"]) < 0.3 * factor.abs(), "{factor}: {metrics}");
        let printed = scratch.ok("predict edu.sbfc new.jsonl");
        assert!(printed.lines().collect::<std::collections::BTreeSet<_>>().len() > 300);
    }
    let scratch = Scratch::new();
    scratch.write("close.jsonl", jsonl(&rated(1, 50), |value| 1e6 + value));
    scratch.refuses("train close.jsonl --target-field score -o m", "Subtract a constant");
    scratch.write("tiny.jsonl", jsonl(&rated(1, 50), |value| value / 1e5));
    scratch.refuses("train tiny.jsonl --target-field score -o m", "Scale them up");
    scratch.write("same.jsonl", jsonl(&rated(1, 50), |_| 2.5));
    scratch.ok("train same.jsonl --target-field score -o m");
    assert!(scratch.ok("predict m same.jsonl").lines().all(|line| line == "2.500000"));
}

#[test]
fn one_wild_target_does_not_spoil_the_rest() {
    let scratch = trained(|value| value);
    scratch.write("wild.jsonl", "{\"text\":\"w1 w2\",\"score\":99999}\n");
    scratch.ok("train rated.jsonl wild.jsonl --target-field score -o wild.sbfc");
    let metrics = scratch.json("eval wild.sbfc new.jsonl --target-field score --json");
    assert!(number(&metrics["mae"]) < 0.3, "{metrics}");
}

#[test]
fn near_copies_do_not_flatter_the_estimate() {
    let (scratch, mut random) = (Scratch::new(), Random(3));
    let mut record = |_| {
        let words: String = (0..12).map(|_| format!("u{} ", random.below(3000))).collect();
        let noise = random.below(6) as f64;
        [(words.clone(), noise), (words + "Read more", noise)]
    };
    scratch.write("noise.jsonl", jsonl(&Vec::from_iter((0..600).flat_map(&mut record)), |it| it));
    scratch.ok("train noise.jsonl --target-field score -o m");
    let estimate = &scratch.json("inspect m --json")["target"]["held_out"];
    assert!(number(&estimate["mae"]) > 1.3, "{estimate}");
}

#[test]
fn any_order_sharding_and_memory_give_the_same_bytes() {
    let scale = |value: f64| (value - 1.0) / 3.0;
    let (scratch, mut records) = (trained(scale), rated(1, 1500));
    Random(7).shuffle(&mut records);
    for (part, records) in records.chunks(600).enumerate() {
        scratch.write(&format!("{part}.jsonl"), jsonl(records, scale));
        scratch.ok(&format!("count {part}.jsonl --target-field score -o {part}.counts"));
    }
    scratch.ok("count 2.counts 0.counts -o sum.counts");
    scratch.ok("pack rated.jsonl --target-field score -o rated.pack");
    for inputs in [
        "1.counts sum.counts",
        "1.jsonl sum.counts --target-field score --threads 3",
        "2.jsonl 1.jsonl 0.jsonl --target-field score --threads 1 --max-memory 100KB",
        "rated.pack --target-field score",
    ] {
        scratch.ok(&format!("train {inputs} -o again.sbfc"));
        assert!(scratch.read("again.sbfc") == scratch.read("edu.sbfc"), "{inputs}");
    }
    scratch.refuses("train train.txt 0.counts -o m", "cannot be added");
}

#[test]
fn a_spreadsheets_decimal_commas_give_the_same_model() {
    let scratch = trained(|value| value);
    let row = |(text, value): &(String, f64)| {
        format!("{text};{}\r\n", format!("{value}").replace('.', ","))
    };
    scratch.write(
        "sheet.csv",
        "Text;Score\r\n".to_owned() + &rated(1, 1500).iter().map(row).collect::<String>(),
    );
    scratch.ok("train sheet.csv --target-field score -o sheet.sbfc");
    assert!(scratch.read("sheet.sbfc") == scratch.read("edu.sbfc"));
    scratch.write("ledger.csv", "text,score\na gain,2\na loss,(0.5)\n");
    scratch.refuses("train ledger.csv --target-field score -o m", "minus sign");
}

#[test]
fn an_explanation_adds_up_to_the_number() {
    let scratch = trained(|value| value);
    let printed = scratch.ok("predict edu.sbfc new.jsonl");
    for (line, explanation) in
        printed.lines().zip(rows(&scratch.ok("explain edu.sbfc new.jsonl --json")))
    {
        let parts = explanation["features"].as_array().unwrap().iter();
        let parts: Vec<f64> = parts.map(|it| number(&it["contribution"])).collect();
        let (sum, value) = (
            parts.iter().sum::<f64>() + number(&explanation["bias"]),
            line.parse::<f64>().unwrap(),
        );
        assert!((sum - value).abs() < 1e-3 && (number(&explanation["value"]) - value).abs() < 1e-5);
        assert!(parts.is_sorted_by(|a, b| a >= b), "{explanation}");
    }
    let about = scratch.json("inspect edu.sbfc --json");
    assert!(number(&about["target"]["held_out"]["spearman"]) > 0.95);
    assert!(about["labels"][1]["strongest_features"][0].as_str().unwrap().starts_with(['1', '2']));
    assert!(scratch.ok("inspect edu.sbfc").contains("a number from"));
}

#[test]
fn labels_and_targets_are_not_taken_for_each_other() {
    let scratch = trained(|value| value);
    scratch
        .write("bad.jsonl", "{\"text\":\"a\",\"score\":1}\n{\"text\":\"b\",\"score\":\"n/a\"}\n");
    for (arguments, cause) in [
        ("train rated.jsonl --label-field score -o m", "--target-field"),
        (
            "train bad.jsonl --target-field score -o m",
            "bad.jsonl:2: the target \"n/a\" is not a number",
        ),
        ("eval edu.sbfc bad.jsonl --target-field score", "bad.jsonl:2"),
        ("train rated.jsonl --target-field score --method svm -o m", "is for labels"),
        ("compare rated.jsonl --target-field score", "is for labels"),
        ("eval topics.sbfc rated.jsonl --target-field score", "predicts labels"),
        ("predict edu.sbfc new.jsonl -k 2", "predicts a number"),
    ] {
        scratch.refuses(arguments, cause);
    }
    scratch.ok("train rated.jsonl --label-field score --multi-label=no -o m");
    scratch.ok("train bad.jsonl --target-field score --on-error skip -o m");
    assert_eq!(scratch.json("inspect m --json")["records"], 1);
}

#[test]
fn labels_that_are_numbers_are_listed_in_numeric_order() {
    let scratch = Scratch::new();
    let lines = |prefix: &str| -> String {
        let line = |(text, value): &(String, f64)| {
            format!("__label__{prefix}{} {text}\n", (value * value) as i32 - 3)
        };
        rated(1, 1500).iter().map(line).collect()
    };
    scratch.write("numbers.txt", lines(""));
    scratch.write("names.txt", lines("x"));
    for method in ["tuned", "svm", "nb", "baseline"] {
        let [numbers, names] = ["numbers", "names"].map(|name| {
            scratch.ok(&format!("train {name}.txt --method {method} -o {name}.sbfc"));
            scratch.ok(&format!("predict {name}.sbfc names.txt")).replace('x', "")
        });
        let differing = numbers.lines().zip(names.lines()).filter(|(a, b)| a != b).count();
        assert!(differing <= 3, "{method}: {differing}");
        let about = scratch.json("inspect numbers.sbfc --json");
        let labels = about["labels"].as_array().unwrap().iter();
        assert!(labels.map(|it| it["name"].as_str().unwrap().parse::<i32>().unwrap()).is_sorted());
    }
}

#[test]
fn soft_labels_teach_their_probabilities() {
    let scratch = Scratch::new();
    let good = |value: f64| 0.55 + value / 12.5;
    let line = |(text, value): &(String, f64)| {
        format!(
            "{}\n",
            json!({"text": text, "label": {"good": good(*value), "bad": 1.0 - good(*value)}})
        )
    };
    let row = |(text, value): &(String, f64)| {
        format!("{text},\"{{'good': {}, 'bad': {}}}\"\n", good(*value), 1.0 - good(*value))
    };
    scratch.write("soft.jsonl", rated(1, 1500).iter().map(line).collect::<String>());
    scratch.write(
        "soft.csv",
        "text,label\n".to_owned() + &rated(1, 1500).iter().map(row).collect::<String>(),
    );
    scratch.write("new.jsonl", rated(2, 400).iter().map(line).collect::<String>());
    scratch.ok("train soft.jsonl -o soft.sbfc");
    scratch.ok("train soft.csv -o again.sbfc");
    assert!(scratch.read("soft.sbfc") == scratch.read("again.sbfc"));
    assert_eq!(scratch.json("inspect soft.sbfc --json")["multi_label"], false);

    // `good` is always the likelier, so hard labels would have taught nothing.
    let printed = scratch.ok("predict soft.sbfc new.jsonl --scores");
    let scores = printed
        .lines()
        .map(|line| line.strip_prefix("good\t").map_or(0.5, |it| it.parse().unwrap()));
    let error: f64 = scores.zip(rated(2, 400)).map(|(score, it)| (score - good(it.1)).abs()).sum();
    assert!(error / 400.0 < 0.04, "{}", error / 400.0);
    assert_eq!(scratch.json("eval soft.sbfc new.jsonl --json")["labels"]["good"]["records"], 400);

    scratch.write("votes.jsonl", "{\"text\":\"a\",\"label\":{\"x\":3,\"y\":1}}\n");
    scratch.refuses("train votes.jsonl -o m", "not a probability");
    scratch.refuses("pack soft.jsonl -o m", "soft labels");
}
