//! Choosing a cut, finding wrong labels, and help that fits each command.

use serde_json::{Value, json};

use crate::common::{Random, examples};
use crate::numbers::{jsonl, rated};
use crate::scratch::{Scratch, rows};

fn text(scratch: &Scratch, name: &str) -> String {
    String::from_utf8(scratch.read(name)).unwrap()
}

/// Records of four labels, of which each `wrong`th has another's label and an id that says so.
fn records(seed: u64, count: usize, wrong: usize) -> String {
    let mut random = Random(seed);
    let line = |(at, (label, text)): (usize, (String, String))| {
        let is_wrong = at % wrong == wrong - 1;
        let other = (label[1..].parse::<usize>().unwrap() + 2) % 4;
        let (id, label) = if is_wrong {
            (format!("wrong{at}"), format!("c{other}"))
        } else {
            (format!("right{at}"), label)
        };
        // Words of its own let a model learn any label for a record.
        let own: String = (0..6).map(|_| format!(" u{}", random.below(1 << 30))).collect();
        format!("{}\n", json!({"id": id, "text": text + &own, "label": label}))
    };
    examples(seed, count, 4).into_iter().enumerate().map(line).collect()
}

#[test]
fn thresholds_and_average_precision_agree_with_the_scores() {
    let scratch = Scratch::new();
    scratch.write("a.jsonl", records(1, 1200, 10));
    scratch.write("b.jsonl", records(2, 1500, 10));
    scratch.ok("train a.jsonl -o m");
    let metrics = scratch.json("eval m b.jsonl --json");
    assert_eq!(metrics, scratch.json("eval m b.jsonl --json --threads 1"));
    let (printed, truths) =
        (scratch.ok("predict m b.jsonl -k 4 --logits"), rows(&text(&scratch, "b.jsonl")));
    for (name, label) in metrics["labels"].as_object().unwrap() {
        let score = |line: &str| {
            let found = line.split('\t').skip_while(|cell| cell != name).nth(1);
            found.map_or(0.0, |logit| 1.0 / (1.0 + (-logit.parse::<f64>().unwrap()).exp()))
        };
        let scored: Vec<(f64, bool)> = printed
            .lines()
            .zip(&truths)
            .map(|(line, it)| (score(line), it["label"] == **name))
            .collect();
        let at = |least: f64| {
            let kept = || scored.iter().filter(move |it| it.0 >= least);
            (kept().count() as f64, kept().filter(|it| it.1).count() as f64)
        };
        let positives = at(0.0).1;
        let precisions =
            scored.iter().filter(|it| it.1).map(|it| at(it.0)).map(|(kept, hits)| hits / kept);
        let expected = precisions.sum::<f64>() / positives;
        assert!(
            (label["average_precision"].as_f64().unwrap() - expected).abs() < 1e-3,
            "{name}: {expected}"
        );
        let cuts = label["thresholds"].as_array().unwrap();
        assert!(cuts.len() > 15);
        for cut in cuts {
            let (kept, hits) = at(cut["threshold"].as_f64().unwrap());
            assert_eq!(cut["records"].as_f64(), Some(kept), "{name}: {cut}");
            assert!((cut["precision"].as_f64().unwrap() - hits / kept).abs() < 1e-9);
            assert!((cut["recall"].as_f64().unwrap() - hits / positives).abs() < 1e-9);
        }
    }
    assert!(scratch.ok("eval m b.jsonl").contains("Cuts on the score of c3"));
    assert!(scratch.ok("eval m b.jsonl --label c1").contains("Cuts on the score of c1"));
    scratch.refuses("eval m b.jsonl --label c9", "\"c9\"");
}

#[test]
fn wrong_labels_in_the_training_records_come_first() {
    let scratch = Scratch::new();
    scratch.write("a.jsonl", records(1, 2000, 20));
    scratch.write("b.jsonl", records(2, 2000, 20));
    scratch.ok("train a.jsonl --method svm -o m");
    let search = |arguments: &str, stdin: Vec<u8>| {
        let output = scratch.run(&format!("eval m {arguments} --mistakes found.jsonl"), stdin);
        let found = rows(&text(&scratch, "found.jsonl"));
        let wrong =
            found.iter().take(100).filter(|it| it["id"].as_str().unwrap().starts_with("wrong"));
        (String::from_utf8_lossy(&output.stderr).contains("cross-validation"), wrong.count(), found)
    };
    let (is_held_out, wrong, found) = search("a.jsonl", Vec::new());
    assert!(is_held_out && wrong >= 75, "{wrong}");
    let lines = rows(&text(&scratch, "a.jsonl"));
    for mistake in &found {
        let record = &lines[mistake["line"].as_u64().unwrap() as usize - 1];
        assert_eq!((&record["id"], &record["label"]), (&mistake["id"], &mistake["label"]));
        assert_ne!(mistake["label"], mistake["predicted"]);
    }
    let ids = |found: &[Value]| Vec::from_iter(found.iter().map(|it| it["id"].clone()));
    assert_eq!(ids(&search("- --threads 1", scratch.read("a.jsonl")).2), ids(&found));
    assert!(search("a.jsonl --held-out=no", Vec::new()).1 < wrong / 2);

    let (is_held_out, wrong, _) = search("b.jsonl", Vec::new());
    assert!(!is_held_out && wrong >= 60, "{wrong}");
    scratch.write("corrected.jsonl", records(1, 2000, 40));
    assert!(search("corrected.jsonl", Vec::new()).0);
    scratch.refuses("eval m a.jsonl --mistakes a.jsonl", "also an input");
    scratch.refuses("eval m a.jsonl --mistakes x --report x", "two outputs");
    scratch.refuses("eval m a.jsonl --mistakes x --id-field key", "--id-field");
}

#[test]
fn wrong_targets_come_first_with_their_lines() {
    let (scratch, mut records) = (Scratch::new(), rated(1, 1500));
    let wrong = records.iter().rposition(|record| record.1 > 4.0).unwrap();
    records[wrong].1 = 0.0;
    // Blank lines put the records in a later chunk.
    scratch
        .write("a.jsonl", format!("{:1000}\n", "").repeat(2000) + &jsonl(&records, |value| value));
    scratch.ok("train a.jsonl --target-field score -o m");
    let found = rows(&scratch.ok("eval m a.jsonl --target-field score --mistakes -"));
    assert_eq!(
        (&found[0]["id"], &found[0]["target"]),
        (&json!(format!("a.jsonl:{}", wrong + 2001)), &json!(0.0))
    );
}

#[test]
fn a_records_text_stays_text_in_pages_and_tables() {
    let scratch = Scratch::new();
    let evil = "=SUM(1) <script>alert(\"x\")</script>, the striker scored a goal";
    let lines = [json!({"id": "@id", "text": evil, "label": "<b>new</b>", "score": 1})];
    scratch.write("evil.jsonl", format!("{}\n", lines[0]));
    scratch.write("rated.jsonl", jsonl(&rated(1, 50), |value| value));
    scratch.ok("train rated.jsonl evil.jsonl --target-field score -o edu.sbfc");
    scratch.ok("eval topics.sbfc evil.jsonl --report labels.html --mistakes found.csv");
    scratch.ok("eval edu.sbfc evil.jsonl --target-field score --report numbers.html");
    for page in ["labels.html", "numbers.html"].map(|name| text(&scratch, name)) {
        assert!(
            page.contains("&#60;script&#62;")
                && !page.contains("<script")
                && !page.contains("<b>new")
        );
    }
    let table = text(&scratch, "found.csv");
    assert!(
        table
            .starts_with("id,file,line,label,label_score,predicted,score,text\n'@id,evil.jsonl,1,")
    );
    assert!(
        table.ends_with(
            ",\"'=SUM(1) <script>alert(\"\"x\"\")</script>, the striker scored a goal\"\n"
        )
    );
}

#[test]
fn help_lists_only_the_options_that_a_command_uses() {
    let scratch = Scratch::new();
    for (command, used, unused) in [
        ("predict", "--text-field", "--label-field"),
        ("tag", "--on-error", "--max-memory"),
        ("eval", "--target-field", "--weight-field"),
        ("compare", "--max-memory", "--target-field"),
        ("align", "--encoding", "--delimiter"),
        ("wsd train", "--format", "--ignore-values"),
    ] {
        let help = scratch.ok(&format!("{command} --help"));
        assert!(help.contains(used) && !help.contains(unused), "{help}");
    }
    // Scripts that pass one go on working.
    assert_eq!(
        scratch.ok("predict topics.sbfc test.txt --max-memory 1GB"),
        scratch.ok("predict topics.sbfc test.txt")
    );
}
