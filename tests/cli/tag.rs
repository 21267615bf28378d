//! What `tag` writes, and what it refuses.

use serde_json::{Value, json};

use crate::common::*;
use crate::scratch::Scratch;

const RECORDS: &str = concat!(
    "{\"id\":\"a\", \"text\": \"rain and wind\", \"n\": 1.50, \"s\": \"\\ud800\\/\" }\r\n",
    "{\"text\":\"a late goal – é\",\"id\":7,\"source\":\"web\"}\n",
    "{\"text\":\"zzz\"}",
);

fn rows(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(&line.replace("\\ud800", "")).unwrap()).collect()
}

fn text_of(here: &Scratch, name: &str) -> String {
    String::from_utf8(here.read(name)).unwrap()
}

#[test]
fn json_keeps_every_other_byte() {
    let here = Scratch::new();
    let tagged = here.piped("tag -m topics.sbfc", RECORDS);
    let predicted = here.piped("predict topics.sbfc --scores", RECORDS);
    for ((tagged, record), predicted) in
        tagged.split_inclusive('\n').zip(RECORDS.split('\n')).zip(predicted.lines())
    {
        let (label, score) = predicted.split_once('\t').unzip();
        let (label, score) = (json!(label), score.unwrap_or("null"));
        let added = format!(",\"topics\":{{\"label\":{label},\"score\":{score}}}");
        assert!(tagged.contains(&added));
        assert_eq!(tagged.replace(&added, ""), format!("{record}\n"));
    }
    assert_eq!(tagged.lines().count(), 3);

    here.write("escaped.jsonl", r#"{"text": "a", "t\u006Fpics": 1}"#);
    here.refuses("tag -m topics.sbfc escaped.jsonl", "already has a field");
    here.write("tagged.jsonl", &tagged);
    here.refuses(
        "tag -m topics.sbfc tagged.jsonl --on-error skip",
        "already has a field \"topics\"",
    );
    assert_eq!(here.ok("tag -m topics.sbfc tagged.jsonl --replace"), tagged);
}

#[test]
fn models_of_any_settings_share_a_pass() {
    let here = Scratch::new();
    let settings = [
        ("words", "--ngrams 1"),
        ("chars", "--ngrams 1 --chars 4"),
        ("long", "--ngrams 3 --chars 4"),
        ("paper", "--method sbfc"),
    ];
    settings.iter().for_each(|(name, options)| {
        drop(here.ok(&format!("train train.txt -o {name}.sbfc {options}")))
    });
    let all =
        "tag -m words.sbfc -m chars.sbfc -m long.sbfc -m paper.sbfc -m t=topics.sbfc --all-scores";
    let together = rows(&here.piped(all, RECORDS));
    for name in ["words", "chars", "long", "paper"] {
        let alone = rows(&here.piped(&format!("tag -m {name}.sbfc --all-scores"), RECORDS));
        assert!(
            alone.iter().zip(&together).all(|(alone, together)| alone[name] == together[name]),
            "{name}"
        );
    }
    assert_eq!(together[0]["t"]["scores"]["weather"], together[0]["t"]["score"]);
    let named = rows(&here.piped("tag -m t=topics.sbfc --score t.sport", RECORDS));
    assert_eq!(named[0]["t"]["scores"], json!({"sport": together[0]["t"]["scores"]["sport"]}));
}

#[test]
fn rules_keep_drop_and_save_rejects() {
    let here = Scratch::new();
    here.write("in.jsonl", RECORDS);
    let ids = |text: String| {
        rows(&text).iter().map(|row| row["id"].to_string()).collect::<Vec<_>>().join(" ")
    };
    let kept = |rule: &[&str]| {
        ids(String::from_utf8(
            here.command("tag -m t=topics.sbfc in.jsonl").args(rule).output().unwrap().stdout,
        )
        .unwrap())
    };
    assert_eq!(kept(&["--keep", "t.weather>=0.5"]), "\"a\"");
    assert_eq!(kept(&["--keep", "t.weather >= 0.5 or t==sport"]), "\"a\" 7");
    assert_eq!(kept(&["--keep", "weather<0.5", "--keep", "t>0.1"]), "7");
    // The record with no known feature meets no rule.
    assert_eq!(kept(&["--drop", "t.weather>=0"]), "null");

    let summary = here.json(
        "tag -m t=topics.sbfc in.jsonl -o out.jsonl --keep t.sport>0.5 --rejects no.jsonl --json",
    );
    assert_eq!(
        (ids(text_of(&here, "out.jsonl")), ids(text_of(&here, "no.jsonl"))),
        ("7".into(), "\"a\" null".into())
    );
    assert_eq!(
        [
            &summary["records"],
            &summary["kept"],
            &summary["errors"],
            &summary["models"]["t"]["unknown"]
        ],
        [3, 1, 0, 1]
    );
    assert_eq!(summary["models"]["t"]["labels"]["sport"]["share"], 1.0 / 3.0);
    let best = rows(&text_of(&here, "out.jsonl"))[0]["t"]["score"].as_f64().unwrap();
    assert_eq!(
        summary["models"]["t"]["score_quantiles"]["sport"]["99"],
        (best * 1000.0).floor() / 1000.0
    );
}

#[test]
fn mistakes_are_refused_before_anything_is_written() {
    let here = Scratch::new();
    here.write("in/a.jsonl", RECORDS);
    here.ok("train train.txt -o paper.sbfc --method sbfc");
    let before = here.list(".");
    for (arguments, cause) in [
        ("in -o out --keep topics.sport", "has no comparison"),
        ("in -o out --keep topics.golf>=0.5", "is not a label"),
        ("in -o out --keep topics.sport>=65", "from 0 to 1"),
        ("in -o out --keep sport>=0.6 --keep weather>=0.6", "none can meet"),
        ("in -o out -m paper.sbfc --keep paper.sport>0.5", "a threshold is a probability"),
        ("in -o out -m topics.sbfc", "a name of its own"),
        ("in -o in/out", "inside the input tree"),
        ("in -o out/../in", "inside the input tree"),
        ("in -o out --keep sport>0.5 --rejects out", "would share"),
        ("in/a.jsonl -o in/a.jsonl", "also an input"),
        ("in/a.jsonl -o in", "also an input"),
        ("in/a.jsonl -o topics.sbfc", "also an input"),
        ("in/a.jsonl -o a.csv", "does not convert"),
        ("in/a.jsonl in/a.jsonl -o out", "would both be written"),
        ("in -o out --sidecar=dolma --keep sport>0.5", "a row for every record"),
        ("in -o out --part 3/2", "I/N"),
        ("in", "Name a folder"),
    ] {
        here.refuses(&format!("tag -m topics.sbfc {arguments}"), cause);
    }
    assert_eq!(here.list("."), before);
}

#[test]
fn tables_gain_columns_that_are_never_formulas() {
    let here = Scratch::new();
    here.piped("train -o m.sbfc", "text,label\nsum,=1+1\nmail,\"@a,\"\"b\"\"\"\nminus,-1\n");
    here.write(
        "in.csv",
        "\u{FEFF}Export\r\nid;text;note\r\n1;\"sum\nup\";=keep\r\n2;mail\r\n3;minus;x",
    );
    let tagged = here.ok("tag -m m.sbfc in.csv");
    let without_scores = regex::Regex::new(r"[01]\.\d{6}").unwrap().replace_all(&tagged, "P");
    let expected = "\u{FEFF}Export\r\nid;text;note;m_label;m_score\r\n1;\"sum\nup\";=keep;'=1+1;P\r\n2;mail;;\"'@a,\"\"b\"\"\";P\r\n3;minus;x;-1;P\n";
    assert_eq!(without_scores, expected);
    here.write("tagged.csv", &tagged);
    here.refuses("tag -m m.sbfc tagged.csv", "already has");
    assert_eq!(here.ok("tag -m m.sbfc tagged.csv --replace"), tagged);
}

#[test]
fn sidecars_hold_ids_and_scores() {
    let here = Scratch::new();
    here.write("set/documents/x/a.jsonl.gz", gzip(RECORDS));
    here.write("set/documents/b.csv", "id,text\nr1,rain\n");
    here.ok("tag -m topics.sbfc set/documents -o ids --sidecar");
    let read = |name: &str| {
        rows(&std::io::read_to_string(flate2::read::GzDecoder::new(&here.read(name)[..])).unwrap())
    };
    let ids: Vec<_> = read("ids/x/a.jsonl.gz").iter().map(|row| row["id"].clone()).collect();
    assert_eq!(ids, [json!("a"), json!(7), json!("x/a.jsonl.gz/2")]);
    let row = &rows(&text_of(&here, "ids/b.jsonl"))[0];
    assert_eq!(
        (&row["id"], &row["topics"]["label"], row.as_object().unwrap().len()),
        (&json!("r1"), &json!("weather"), 2)
    );

    here.piped("train -o 2way.sbfc", "__label__0 rain\n__label__a-b goal\n");
    here.ok("tag -m 2way.sbfc set/documents -o set/attributes/run1 --sidecar=dolma");
    let row = &read("set/attributes/run1/x/a.jsonl.gz")[1];
    assert_eq!((&row["id"], &row["source"]), (&json!("7"), &json!("web")));
    let attributes = row["attributes"].as_object().unwrap();
    assert!(
        attributes.keys().eq(["run1__model_2way__a_b", "run1__model_2way__label_0"]),
        "{attributes:?}"
    );
    let span = attributes["run1__model_2way__a_b"][0].as_array().unwrap();
    assert!(span[..2] == [0, 15] && span[2].as_f64().unwrap() > 0.5, "{span:?}");
}

#[test]
fn made_up_ids_count_records_across_chunks() {
    let here = Scratch::new();
    let ids = rows(
        &here.piped("tag -m topics.sbfc --sidecar --threads 3", "some rain here\n".repeat(90_000)),
    );
    assert!(
        ids.iter()
            .map(|row| row["id"].as_str().unwrap())
            .eq((0..90_000).map(|n| format!("stdin/{n}")))
    );
}

#[test]
fn splitting_makes_one_safe_folder_for_each_label() {
    let here = Scratch::new();
    here.piped("train -o m.sbfc", "__label__../up rain\n__label__sport goal\n");
    here.write("in/a.txt", b"rain\ngoal\n\xFF\nmore rain\n");
    here.ok("tag -m m.sbfc in -o out --split --on-error skip");
    assert_eq!(here.list("out")[..2], ["%2E.%2Fup/a.txt", "%skipped/a.txt"]);
    assert_eq!(text_of(&here, "out/%2E.%2Fup/a.txt").lines().count(), 2);
    assert_eq!(here.read("out/%skipped/a.txt"), b"\t\t\xFF\n");
    assert!(text_of(&here, "out/sport/a.txt").starts_with("sport\t0."));

    // Another model's run takes away the folders' files that it does not write.
    here.ok("tag -m topics.sbfc in -o out --split --on-error skip");
    assert!(!here.path("out/%2E.%2Fup/a.txt").exists() && here.path("out/weather/a.txt").exists());
}

#[test]
#[cfg(feature = "parquet")]
fn parquet_gains_a_struct_column() {
    let here = Scratch::new();
    here.write("train.parquet", parquet_file(&examples(1, 12_000, 3)));
    here.ok("train train.parquet -o m.sbfc");
    here.ok("tag -m m.sbfc train.parquet -o all.parquet --all-scores");
    here.ok("tag -m m.sbfc train.parquet -o again.parquet --all-scores --threads 1");
    assert!(here.read("all.parquet") == here.read("again.parquet"));
    assert_eq!(here.json("eval m.sbfc all.parquet --label-field m.label --json")["accuracy"], 1.0);
    assert_eq!(here.ok("eval m.sbfc all.parquet"), here.ok("eval m.sbfc train.parquet"));

    let kept =
        here.json("tag -m m.sbfc all.parquet -o c1.parquet --replace --keep m==c1 --json")["kept"]
            .clone();
    assert_eq!(
        here.json("eval m.sbfc c1.parquet --label-field m.label --json")["labels"]["c1"]["records"],
        kept
    );
    assert_eq!(rows(&here.ok("tag -m m.sbfc train.parquet --sidecar"))[11_999]["id"], 11_999);
    here.write("cut.parquet", &here.read("all.parquet")[..5000]);
    here.refuses("predict m.sbfc cut.parquet", "cut short or damaged");
}

#[test]
fn a_sidecar_is_strict_json_whatever_the_ids_are() {
    let here = Scratch::new();
    let records = "{\"id\":NaN,\"text\":\"\"}\n{\"id\":\"a\tb\",\"text\":\"\"}\n";
    let sidecar = rows(&here.piped("tag -m topics.sbfc --sidecar", records));
    assert_eq!([&sidecar[0]["id"], &sidecar[1]["id"]], ["stdin/0", "a\tb"]);
}

#[test]
fn a_declared_delimiter_stays_above_a_table_without_a_header() {
    let here = Scratch::new();
    let tagged = here.piped("tag -m topics.sbfc --text-field 2", "sep=;\n1;rain and wind\n");
    assert!(tagged.starts_with("sep=;\n1;rain and wind;weather;"), "{tagged}");
}
