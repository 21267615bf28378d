//! `tag --spans` and `--drop-spans`.

use serde_json::{Value, json};

use crate::scratch::{Scratch, rows};

const PAGE: &str = "rain 🌧 and wind\r\n\r\na late goal\nthe café team won\n \nfry the onions\n";

fn page() -> String {
    json!({"id": "p", "text": PAGE}).to_string()
}

/// Each span's text, cut out by characters, and its label.
fn spans(text: &str, tag: &Value) -> Vec<(String, Value)> {
    let span = |span: &Value| {
        let [start, end] = ["start", "end"].map(|key| span[key].as_u64().unwrap() as usize);
        (text.chars().take(end).skip(start).collect(), span["label"].clone())
    };
    tag["spans"].as_array().unwrap().iter().map(span).collect()
}

#[test]
fn each_span_scores_as_a_record_of_its_text_would() {
    let here = Scratch::new();
    let tag = |options: &str, records: String| {
        rows(&here.piped(&format!("tag -m t=topics.sbfc --all-scores -k 2{options}"), records))
    };
    let records = page() + "\n{\"text\":\"\"}\n{\"text\":\"zzz\"}\n{\"text\":\"some rain\"}\n";
    let whole = tag("", records.clone());
    for (unit, expected) in [
        ("line", &["rain 🌧 and wind", "a late goal", "the café team won", "fry the onions"][..]),
        ("paragraph", &["rain 🌧 and wind", "a late goal\nthe café team won", "fry the onions"]),
    ] {
        let mut tagged = tag(&format!(" --spans {unit}"), records.clone());
        assert!(spans(PAGE, &tagged[0]["t"]).iter().map(|span| &span.0).eq(expected));
        assert_eq!(spans("zzz", &tagged[2]["t"]), [("zzz".into(), Value::Null)]);
        assert_eq!(tagged[1]["t"]["spans"], json!([]));

        let alone =
            tag("", expected.iter().map(|it| format!("{}\n", json!({"text": it}))).collect());
        for (span, alone) in tagged[0]["t"]["spans"].as_array().unwrap().iter().zip(&alone) {
            assert!(
                ["label", "score", "scores", "top"].iter().all(|key| span[key] == alone["t"][key])
            );
        }
        tagged.iter_mut().for_each(|row| drop(row["t"].as_object_mut().unwrap().remove("spans")));
        assert_eq!(tagged, whole);
    }
}

#[test]
fn dropping_spans_changes_only_the_text_and_scores_what_is_left() {
    let here = Scratch::new();
    let record = r#"{ "n":1.50, "page": {"body": "\u0072ain\/wind \ud83c\udf27\r\ngoal \ud800 team\u000Afog\ngoal"}, "s":"\u00e9" }"#;
    let command = "tag -m t=topics.sbfc --text-field page.body --spans line";
    let cleaned = here.piped(&format!("{command} --drop-spans t==sport"), record);
    let left =
        r#"{ "n":1.50, "page": {"body": "\u0072ain\/wind \ud83c\udf27\r\nfog"}, "s":"\u00e9" }"#;
    assert_eq!(cleaned, here.piped(command, left));

    // The whole page is about sport, and what is left of it is not.
    let kept = |rule: &str| {
        let command =
            format!("tag -m t=topics.sbfc --spans paragraph --drop-spans {rule} --keep t==weather");
        let text = "fog\n\nthe striker scored a late goal and the team won the match";
        rows(&here.piped(&command, json!({"text": text, "site": "a"}).to_string()))
    };
    assert_eq!(kept("t.sport>0.5")[0]["text"], "fog");
    assert!(kept("t==cooking").is_empty() && kept("site==a").is_empty());
}

#[test]
fn spans_without_a_label_can_be_dropped_and_are_counted() {
    let here = Scratch::new();
    here.write("in.jsonl", "{\"text\":\"zzz\\nrain\\nqqq\"}\n{\"text\":\"zzz\"}\n{bad\n");
    let summary = here.json(
        "tag -m t=topics.sbfc in.jsonl -o out.jsonl --spans line --drop-spans t==null --json --on-error skip",
    );
    assert_eq!([&summary["spans"], &summary["spans_dropped"], &summary["kept"]], [4, 3, 3]);
    let written = String::from_utf8(here.read("out.jsonl")).unwrap();
    let tagged = rows(written.strip_suffix("{bad\n").unwrap());
    assert_eq!([&tagged[0]["text"], &tagged[1]["text"]], ["rain", ""]);
    assert_eq!(tagged[1]["t"], json!({"label": null, "score": null, "spans": []}));
}

#[test]
fn sidecars_and_tables_have_the_same_spans() {
    let here = Scratch::new();
    let command = "tag -m t=topics.sbfc --spans line";
    let tag = rows(&here.piped(&format!("{command} --score sport"), page())).remove(0)["t"].take();
    let sidecar = rows(&here.piped(&format!("{command} --score sport --sidecar"), page()));
    assert_eq!(sidecar, [json!({"id": "p", "t": tag})]);

    let dolma = rows(&here.piped(&format!("{command} --sidecar=dolma"), page()));
    let marked = dolma[0]["attributes"]["t__t__sport"].as_array().unwrap();
    assert_eq!(marked.len(), 4);
    for (marked, span) in marked.iter().zip(tag["spans"].as_array().unwrap()) {
        assert_eq!([&marked[0], &marked[1]], [&span["start"], &span["end"]]);
        let scores = [&marked[2], &span["scores"]["sport"]].map(|it| it.as_f64().unwrap());
        assert!((scores[0] - scores[1]).abs() < 1e-5);
    }

    here.write("in.csv", "id,text,note\n1,\"goal\n=rain, \"\"wind\"\"\",\"x\"\n");
    let table = here.ok(&format!("{command} in.csv --drop-spans t==sport"));
    let without_scores = regex::Regex::new(r"[01]\.\d{6}").unwrap().replace_all(&table, "P");
    let span = r#""[{""start"":0,""end"":13,""label"":""weather"",""score"":P}]""#;
    let row = format!("1,\"'=rain, \"\"wind\"\"\",\"x\",weather,P,{span}\n");
    assert_eq!(without_scores, format!("id,text,note,t_label,t_score,t_spans\n{row}"));
}

#[test]
fn what_cannot_be_cut_is_refused() {
    let here = Scratch::new();
    here.write("in.jsonl", "{\"title\":\"a\",\"text\":[\"goal\",\"team\"]}\n");
    for (arguments, cause) in [
        ("test.txt --spans line", "each record is one line"),
        ("in.jsonl --drop-spans sport>0.5", "needs --spans"),
        ("in.jsonl --spans line --drop-spans sport>0.5 --sidecar", "no text to remove"),
        ("in.jsonl --spans line --drop-spans sport>0.5 --text-field title,text", "in one field"),
        ("in.jsonl --spans line --drop-spans sport>0.5", "one string"),
    ] {
        here.refuses(&format!("tag -m topics.sbfc {arguments}"), cause);
    }
}
