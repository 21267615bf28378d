//! A record in which the model knows nothing gets no label, in every command.

use serde_json::{Value, json};

use crate::scratch::Scratch;

const LINES: &str = "rain and wind\n\nzzz qqq\n";
const RECORDS: &str = "{\"text\":\"rain and wind\"}\n{\"text\":null}\n{\"text\":\"zzz qqq\"}\n";

fn last_row(text: &str) -> Value {
    serde_json::from_str(text.lines().last().unwrap()).unwrap()
}

#[test]
fn predict_prints_an_empty_line() {
    let here = Scratch::new();
    for method in ["tuned", "svm", "nb", "knn"] {
        here.ok(&format!("train train.txt --method {method} -o m.sbfc"));
        for options in ["", " --scores", " -k 2", " --threshold 0"] {
            let lines = here.piped(&format!("predict m.sbfc{options}"), LINES);
            let is_empty: Vec<_> = lines.lines().map(str::is_empty).collect();
            assert_eq!(is_empty, [false, true, true], "{method}{options}");
        }
    }
    for method in ["sbfc", "sbfc1", "sbfc2", "baseline"] {
        here.ok(&format!("train train.txt --method {method} -o m.sbfc"));
        assert_eq!(here.piped("predict m.sbfc", "zzz\n"), "cooking\n", "{method}");
    }
}

#[test]
fn tag_writes_nulls_or_empty_cells() {
    let here = Scratch::new();
    let tag =
        |options: &str, records| here.piped(&format!("tag -m t=topics.sbfc{options}"), records);
    assert!(tag("", RECORDS).ends_with(",\"t\":{\"label\":null,\"score\":null}}\n"));
    assert_eq!(
        last_row(&tag(" --sidecar --score sport", RECORDS))["t"],
        json!({"label": null, "score": null, "scores": {"sport": null}})
    );
    assert_eq!(
        last_row(&tag(" --sidecar=dolma --score sport", RECORDS))["attributes"],
        json!({"t__t__sport": [[0, 7, 0.0]]})
    );
    assert!(tag(" --score sport", LINES).ends_with("\n\t\t\tzzz qqq\n"));
    assert!(tag(" --format csv", "id,text\n1,rain\n2,zzz\n").ends_with("\n2,zzz,,\n"));
}

#[test]
fn split_has_a_folder_for_them() {
    let here = Scratch::new();
    here.write("in/a.jsonl", RECORDS);
    let summary =
        last_row(&here.ok("tag -m topics.sbfc in -o out --split --json").replace('\n', ""));
    assert_eq!(here.list("out/%unknown"), ["a.jsonl"]);
    assert_eq!(here.read("out/%unknown/a.jsonl").split(|&byte| byte == b'\n').count(), 3);
    let found = &summary["models"]["topics"];
    assert_eq!((&found["unknown"], found["labels"].as_object().unwrap().len()), (&json!(2), 1));
    assert_eq!(found["labels"]["weather"]["share"], 1.0 / 3.0);
}

#[test]
fn eval_counts_them_as_wrong_and_explain_says_so() {
    let here = Scratch::new();
    here.write("gold.txt", "__label__weather rain and wind\n__label__cooking zzz\n");
    let metrics = last_row(&here.ok("eval topics.sbfc gold.txt --json").replace('\n', ""));
    assert_eq!((&metrics["records"], &metrics["accuracy"]), (&json!(2), &json!(0.5)));
    assert_eq!(metrics["top_k_accuracy"]["5"], 0.5);
    assert_eq!(last_row(&here.piped("explain topics.sbfc --json", LINES))["label"], Value::Null);
    assert!(here.piped("explain topics.sbfc", "zzz\n").starts_with("(no label)"));
}
