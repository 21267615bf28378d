//! Rules on scores, labels and fields, and the options that add scores.

use serde_json::{Value, json};

use crate::common::*;
use crate::scratch::{Scratch, rows};

const RECORDS: &str = r#"{"id":1,"text":"rain and wind","stars":5,"meta":{"site":"a or b"},"tags":["x","y"],"day":"2024-03-01"}
{"id":2,"text":"a late goal","stars":"3.0","meta":{"site":"b"},"tags":[],"ok":true,"day":"2019-12-31"}
{"id":3,"text":"fry the onions","stars":null,"big":9007199254740993}
{"id":4,"text":"zzz","stars":4.5,"ok":false,"big":9007199254740992}
"#;

fn run(here: &Scratch, arguments: &str, rule: &str) -> Result<String, String> {
    let output = here.command(arguments).arg(rule).output().unwrap();
    let [out, said] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    if output.status.success() { Ok(out) } else { Err(said) }
}

fn ids(tagged: &str) -> String {
    rows(tagged).iter().map(|row| row["id"].to_string()).collect()
}

#[test]
fn tests_on_models_and_fields_combine() {
    let here = Scratch::new();
    here.write("in.jsonl", RECORDS);
    for (rule, kept) in [
        ("stars>=4", "14"),
        ("stars==3", "2"),
        ("stars!=3", "14"),
        ("stars==null", "3"),
        ("ok==TRUE", "2"),
        ("big==9007199254740993", "3"),
        ("tags==y", "1"),
        ("tags!=z", "1"),
        ("day>=2020-01-01", "1"),
        ("meta.site=='a or b'", "1"),
        (".absent==1 or id<2", "1"),
        ("t==null", "4"),
        ("t!=sport", "13"),
        ("t==sport or stars>4 and t!=null", "12"),
        ("(t==sport or stars>4) AND id>=2", "24"),
        ("((t.sport>0.5)) or(logit(t.cooking) > 0 and id=3)", "23"),
    ] {
        let tagged = run(&here, "tag -m t=topics.sbfc in.jsonl --keep", rule).unwrap();
        assert_eq!(ids(&tagged), kept, "{rule}");
    }
    // Scores that were written before can be filtered with no model.
    here.ok("tag -m t=topics.sbfc in.jsonl -o tagged.jsonl");
    let filtered = here.ok("tag tagged.jsonl --keep t.label==sport");
    assert_eq!(filtered, here.ok("tag -m t=topics.sbfc in.jsonl --keep t==sport"));

    here.write("in.csv", "Stars;text\r\n4,5;rain\r\n;goal\r\n3;fog\r\n");
    assert_eq!(here.ok("tag in.csv --keep stars>4"), "Stars;text\r\n4,5;rain\r\n");
}

#[test]
fn labels_may_look_like_parts_of_a_rule() {
    let here = Scratch::new();
    here.piped("train -o m.sbfc", "text,label\nsoup,food and drink\ncheap,<=50K\nball,(a) or b\n");
    here.write("in.csv", "id,text\n1,soup\n2,cheap\n3,ball\n");
    for (rule, kept) in [
        ("m==food and drink or m==<=50K", "12"),
        ("m.food and drink>0.4 and id<3", "1"),
        ("(m.<=50K>=0.4 or (a) or b>0.4)", "23"),
    ] {
        let tagged = run(&here, "tag -m m.sbfc in.csv --sidecar --keep", rule).unwrap();
        assert_eq!(ids(&tagged).replace('"', ""), kept, "{rule}");
    }
}

#[test]
fn a_slip_is_refused_and_never_filters_in_silence() {
    let here = Scratch::new();
    here.write("in/a.jsonl", RECORDS);
    here.write("in.csv", "text\nrain\n");
    for (rule, cause) in [
        ("golf>=0.5", "nor a field"),
        ("t.golf>=0.5 and stars>1", "is not a label"),
        ("t==golf", "is not a label"),
        ("sport==1", "needs <"),
        ("stars=>4", "then a value"),
        ("stars>=four", "Put text in quotes"),
        ("t.sport>=p101", "a percentile"),
        ("t.sport>=nan", "a number"),
        ("t.sport>=3", "write 'logit(t.sport)>=3'"),
        ("id==1 && stars>4", "needs `and`"),
        ("(id==1 or stars>4", "unclosed bracket"),
        ("meta.site=='a or b", "unclosed quote"),
        ("t==sport and t==weather", "none can meet"),
        ("id==1 and", "has no comparison"),
        ("", "has no comparison"),
        (&"(".repeat(100), "nests deeper"),
    ] {
        let said = run(&here, "tag -m t=topics.sbfc in -o out --keep", rule).unwrap_err();
        assert!(said.contains(cause) && !here.path("out").exists(), "{rule}: {said}");
    }
    here.refuses("tag -m topics.sbfc in.csv --keep stars>1", "there is no column");
    here.refuses("tag -m topics.sbfc in.csv --logits --keep sport>0", "logit(sport)>0");
    assert!(!here.run("tag -m topics.sbfc --keep golf>0.5", RECORDS).status.success());
}

#[test]
fn log_odds_agree_with_probabilities_and_go_on_where_those_end() {
    let here = Scratch::new();
    for classes in [2, 5, 40] {
        here.piped("train -o m.sbfc --method nb", corpus(1, 3000, classes).concat());
        let long: Vec<_> = (1..=12)
            .map(|len| (0..len).map(|n| format!("Topic{n} Topic{} ", n / 2)).collect::<String>())
            .collect();
        let records = corpus(2, 200, classes).concat() + &long.join("\n");
        let column = |option: &str| -> Vec<f64> {
            let lines = here.piped(&format!("predict m.sbfc -k 3 {option}"), records.clone());
            lines.split(['\t', '\n']).filter_map(|cell| cell.parse().ok()).collect()
        };
        let (scores, log_odds) = (column("--scores"), column("--logits"));
        assert!(scores.len() == log_odds.len() && scores.len() > 300);
        for (score, log_odds) in scores.iter().zip(&log_odds) {
            assert!((1.0 / (1.0 + (-log_odds).exp()) - score).abs() < 3e-6, "{score} {log_odds}");
        }
        let mut sure: Vec<_> = scores
            .iter()
            .zip(log_odds)
            .filter(|it| *it.0 == 1.0)
            .map(|it| it.1.to_bits())
            .collect();
        let all = sure.len();
        sure.sort_unstable();
        sure.dedup();
        assert!(all > 3 && sure.len() * 10 > all * 8, "{} of {all}", sure.len());
    }
}

#[test]
fn the_best_labels_are_those_of_predict() {
    let here = Scratch::new();
    let lines = "a late goal in the rain\nzzz\n";
    for option in ["--scores", "--logits"] {
        let predicted = here.piped(&format!("predict topics.sbfc -k 2 {option}"), lines);
        let command = "tag -m t=topics.sbfc -k 2".to_owned()
            + if option == "--logits" { " --logits" } else { "" };
        let first = predicted.lines().next().unwrap();
        assert_eq!(
            here.piped(&command, lines),
            format!("{first}\ta late goal in the rain\n\t\t\t\tzzz\n")
        );

        let cells: Vec<_> = first.split('\t').collect();
        let top = cells
            .chunks(2)
            .map(|it| json!({"label": it[0], "score": it[1].parse::<f64>().unwrap()}));
        let tagged =
            rows(&here.piped(&command, "{\"text\":\"a late goal in the rain\"}\n{\"text\":\"\"}"));
        assert_eq!(
            [&tagged[0]["t"]["top"], &tagged[1]["t"]["top"]],
            [&top.collect::<Value>(), &json!([])]
        );
    }
    let table = here.piped("tag -m t=topics.sbfc -k 9 --format csv", "text\ngoal\n");
    assert!(
        table.starts_with("text,t_label,t_score,t_label2,t_score2,t_label3,t_score3\ngoal,sport,")
    );
}

#[test]
fn dolma_sidecars_of_many_labels_leave_out_the_unlikely_ones() {
    let here = Scratch::new();
    here.piped("train -o m.sbfc", corpus(1, 6000, 40).concat());
    let attributes = |options: &str| {
        let sidecar = here.piped(
            &format!("tag -m m.sbfc --sidecar=dolma{options}"),
            "Topic0 Topic1 Topic2 Topic3",
        );
        let all = rows(&sidecar).remove(0)["attributes"].take();
        all.as_object()
            .unwrap()
            .iter()
            .map(|(key, spans)| (key.clone(), spans[0][2].as_f64().unwrap()))
            .collect::<Vec<_>>()
    };
    let mut all = attributes(" --all-scores");
    assert!(all.len() > 35 && attributes(" -k 3").len() == 3);
    assert_eq!(attributes(" --score c30")[0].0, "m__m__c30");
    all.retain(|(_, score)| *score >= 0.01);
    assert!(all.len() < 10);
    assert_eq!(attributes(""), all);
}
