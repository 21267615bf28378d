//! JSON as other programs write it.

use sbfc::{Format, OnError, ReadOptions};
use serde_json::{Value, json};

use crate::common::*;
use crate::reading::*;

fn records() -> (Value, String) {
    let examples = examples(4, 3000, 3);
    let record = |(label, text): &(String, String)| json!({"odd": "]}\\\"{[,", "text": text, "label": [label]});
    (examples.iter().map(record).collect(), corpus(4, 3000, 3).concat())
}

#[test]
fn an_array_or_indented_objects_read_as_json_lines_do() {
    let (array, lines) = records();
    let each = |print: fn(&Value) -> String| {
        array.as_array().unwrap().iter().map(print).collect::<String>()
    };
    let indented = format!("{array:#}");
    for text in [
        array.to_string(),
        indented.replace('\n', "\r\n"),
        each(|record| format!("{record:#}\n")),
        each(|record| format!("{record},\n")),
    ] {
        assert_reads_as(text, Default::default(), &lines);
    }
    assert_reads_as(
        indented.as_bytes().chunks(997).flat_map(zstd).collect::<Vec<_>>(),
        Default::default(),
        &lines,
    );
    assert_reads_as("[]", format(Format::Jsonl), "");
}

#[test]
fn an_arrays_records_keep_their_lines_and_are_tagged_as_json_lines() {
    let array = "[\n {\n  \"text\": \"w1\"\n },\n {\"text\": \"w2\"},\n\n {\n  \"text\": oops\n },\n null\n]";
    assert!(
        message(classified(&one(array), Default::default(), OnError::Stop))
            .starts_with("memory:7: ")
    );
    let summary = classified(&one(array), Default::default(), OnError::Skip).unwrap();
    assert_eq!((summary.records, summary.skipped), (4, 2));

    let out = tagged(&one("[{\"text\": \"a  b\"},\n {\"text\":\n \"w2\"}]"), Default::default());
    let rows: Vec<Value> = out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(rows.iter().map(|row| &row["text"]).eq(&[json!("a  b"), json!("w2")]));
    assert!(rows.iter().all(|row| row["m"].is_object()));
}

#[test]
fn other_json_is_refused_with_its_cause() {
    for (text, cause) in [
        ("{\n \"rows\": [\n  {\"text\": \"a\"},\n  {\"text\": \"b\"}\n ]\n}\n", "jq -c '.rows[]'"),
        ("{\"it's\": [\n{\"text\": \"a\"}\n]}\n", "jq -c '.KEY[]'"),
        (r#"{"text":{"0":"a","1":"b"},"label":{"0":1,"1":2}}"#, "orient=\"records\""),
        (r#"{"text":["a","b"],"label":[1,2]}"#, "by columns"),
        (r#"["a","b"]"#, "something other than objects"),
        ("[{\"text\": \"a\"},\n{\"text\": \"b\"}", "cut short"),
        ("text,label\nred,a\n", "No line is a JSON object"),
        ("{'text': 'a'}\n{'text': 'b'}\n", "a key in double quotes"),
    ] {
        let said = refusal(&one(text), format(Format::Jsonl));
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn a_member_that_is_left_out_is_null() {
    let spark = "{\"id\":1,\"label\":\"a\"}\n{\"id\":2,\"text\":\"w1\",\"label\":\"b\"}\n{\"id\":3,\"label\":\"a\"}\n";
    for read in [ReadOptions::default(), fields(&["text"], "label")] {
        assert_reads_as(line_by_line(spark), read.clone(), "__label__a\n__label__b w1\n__label__a");
        let summary = classified(&one(spark), read, OnError::Stop).unwrap();
        assert_eq!((summary.records, summary.without_text, summary.skipped), (3, 2, 0));
    }
    let parts = "{\"title\":\"a\",\"label\":1}\n{\"body\":\"b\",\"label\":2}\n";
    assert_reads_as(parts, fields(&["title", "body"], "label"), "__label__1 a\n__label__2 b");
    assert!(
        tagged(&one("{\"text\":\"w1\"}\n{}\n"), Default::default())
            .lines()
            .all(|line| serde_json::from_str::<Value>(line).is_ok())
    );

    assert!(
        refusal(&one(spark), fields(&["text", "txet"], "label")).contains("the field \"txet\"")
    );
    assert!(
        message(counted(&one(spark), fields(&["text"], "label,lable")))
            .contains("the field \"lable\"")
    );
    let late = "{\"query\":\"q\"}\n{\"query\":\"q\",\"text\":\"w1\"}\n";
    assert!(
        message(classified(&one(late), Default::default(), OnError::Stop))
            .ends_with("--text-field")
    );
}
