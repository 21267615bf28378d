//! Common Crawl's WET files.

use sbfc::{Format, OnError, ReadOptions};
use serde_json::{Value, json};

use crate::common::*;
use crate::reading::*;

fn record(kind: &str, number: usize, content: &[u8]) -> Vec<u8> {
    let header = format!(
        "WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: http://site.example/{number}\r\n\
         WARC-Date: 2024-05-18T01:58:10Z\r\nWARC-Record-ID: <urn:uuid:{number}>\r\n\
         Content-Type: text/plain\r\nContent-Length: {}\r\n\r\n",
        content.len()
    );
    [header.as_bytes(), content, b"\r\n\r\n"].concat()
}

/// Pages that are hard to frame or to escape, and then many ordinary ones.
fn pages() -> Vec<String> {
    let odd =
        ["", "a \"b\" \\ c\n", "\r\n\r\nWARC/1.0\r\nContent-Length: 1\r\n\r\n", "tab\t\u{1}é"];
    let usual = examples(1, 8000, 2).into_iter().map(|(_, text)| text.replacen(' ', "\n", 3));
    odd.map(String::from).into_iter().chain(usual).collect()
}

fn records(pages: &[String]) -> Vec<Vec<u8>> {
    let each = pages.iter().enumerate().map(|(at, page)| record("conversion", at, page.as_bytes()));
    [record("warcinfo", 0, b"software: none\r\n")].into_iter().chain(each).collect()
}

#[test]
fn pages_are_tagged_as_json_lines_with_their_fields() {
    let pages = pages();
    let object = |(at, page): (usize, &String)| {
        let (id, url) = (format!("<urn:uuid:{at}>"), format!("http://site.example/{at}"));
        json!({"text": page, "id": id, "url": url, "date": "2024-05-18T01:58:10Z"}).to_string()
            + "\n"
    };
    let parsed = |out: String| -> Vec<Value> {
        out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let jsonl: String = pages.iter().enumerate().map(object).collect();
    let expected = parsed(tagged(&one(jsonl), Default::default()));
    let records = records(&pages);
    let in_pieces = records.concat().chunks(1009).flat_map(zstd).collect();
    for bytes in [records.concat(), records.iter().flat_map(gzip).collect(), in_pieces] {
        assert!(parsed(tagged(&one(bytes), Default::default())) == expected);
    }
}

#[test]
fn any_field_can_be_read_and_headers_are_taken_as_other_readers_take_them() {
    let wet = "WARC/1.1\nwarc-type: conversion\nWARC-Target-URI: <http://a.example/b c>\n\
               warc-date: today\ncontent-length:3\n\none\n\n";
    assert_reads_as(wet, fields(&["text"], "date"), "__label__today one");
    assert!(tagged(&one(wet), format(Format::Wet)).contains(r#""url":"http://a.example/b%20c""#));
    assert!(
        refusal(&one(wet), fields(&["body"], "date"))
            .contains("\"text\", \"id\", \"url\", \"date\"")
    );
    assert!(classified(&one("WARC/1.0 is a format\n"), Default::default(), OnError::Stop).is_ok());
}

#[test]
fn a_page_that_is_not_utf8_is_a_bad_record_named_by_its_position() {
    let wet =
        [&b"one"[..], b"caf\xE9", b"three"].map(|page| record("conversion", 0, page)).concat();
    assert!(
        message(classified(&one(wet.clone()), Default::default(), OnError::Stop))
            .starts_with("memory:2: ")
    );
    let summary = classified(&one(wet), Default::default(), OnError::Skip).unwrap();
    assert_eq!((summary.records, summary.skipped), (3, 1));
}

#[test]
fn raw_warc_and_damage_are_refused() {
    let (info, page) = (record("warcinfo", 0, b"a: b"), record("conversion", 1, b"some words"));
    let changed =
        |from: &str, to: &str| String::from_utf8_lossy(&page).replace(from, to).into_bytes();
    for (rest, cause) in [
        (record("response", 1, b"HTTP/1.1 200 OK\r\n\r\n<html>"), "WARC file of raw HTML"),
        ([page.clone(), record("request", 1, b"GET /")].concat(), "WARC file of raw HTML"),
        (
            String::from_utf8_lossy(&record("metadata", 1, b"{}"))
                .replace("text/plain", "application/json")
                .into_bytes(),
            "WAT",
        ),
        (page[..page.len() - 8].into(), "cut short"),
        (page[..30].into(), "cut short"),
        (changed("Length: 10", "Length: 7"), "Content-Length"),
        (changed("Length: 10", "Length: x"), "Content-Length"),
        (changed("Length: 10", "Length: 99999999999"), "longer than the limit"),
    ] {
        let said = refusal(&one([info.clone(), rest].concat()), ReadOptions::default());
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn a_tagged_folder_names_its_files_as_json_lines() {
    let (_, folder) =
        files(&[("in/a.warc.wet", str::from_utf8(&record("conversion", 1, b"w1")).unwrap())]);
    let models = [("m".into(), train(&corpus(1, 50, 2), &Default::default()))];
    let (inputs, out) = ([sbfc::Input::Path(folder.path().join("in"))], folder.path().join("out"));
    sbfc::tag(&models, &inputs, Some(&out), &Default::default(), &threads(1)).unwrap();
    assert!(std::fs::read(out.join("a.warc.jsonl")).unwrap().starts_with(br#"{"text":"w1","id""#));
}
