//! `tag --report`

use regex::Regex;
use serde_json::json;

use crate::common::*;
use crate::scratch::Scratch;

const MARKUP: &str = "</blockquote><script>alert(1)</script><img src=x>";

fn page(here: &Scratch, arguments: &str) -> String {
    here.ok(&format!("tag -m m.sbfc in -o out --report page.html{arguments}"));
    String::from_utf8(here.read("page.html")).unwrap()
}

fn corpus_with_markup(here: &Scratch, classes: usize) {
    let lines = corpus(1, 2000, classes).concat().replace("__label__c1 ", "__label__<i>c1 ");
    here.piped("train -o m.sbfc", lines);
    for shard in 0..3 {
        let record = |(_, text)| format!("{}\n", json!({"text": format!("{text}\n{MARKUP}")}));
        let records: String = examples(shard + 2, 500, classes).into_iter().map(record).collect();
        here.write(&format!("in/{shard}.jsonl"), records);
    }
}

#[test]
fn each_listed_rule_keeps_what_the_page_says() {
    for (classes, options) in [(2, ""), (5, " --score c0")] {
        let here = Scratch::new();
        corpus_with_markup(&here, classes);
        let page = page(&here, options).replace("&#62;", ">").replace("&#60;", "<");
        let row = r"<bdi>([^ ]*?>=[-\d.]+)</bdi></td><td><bdi>[p\d]*</bdi></td><td><bdi>([\d,]+)<";
        let rows: Vec<_> = Regex::new(row).unwrap().captures_iter(&page).collect();
        assert!(rows.len() > 20, "{page}");
        for row in rows {
            let summary = here.json(&format!("tag -m m.sbfc in -o kept --json --keep {}", &row[1]));
            assert_eq!(summary["kept"].to_string(), row[2].replace(',', ""), "{}", &row[1]);
        }
    }
}

#[test]
fn records_show_as_text_and_stay_out_of_the_markers() {
    let here = Scratch::new();
    corpus_with_markup(&here, 3);
    let first = page(&here, " --sidecar --spans line --threads 1");
    assert!(first.contains("&#60;script&#62;alert(1)") && first.contains("&#60;i&#62;c1"));
    assert!(first.contains("over 1,500 records") && first.contains("over 3,000 spans"));
    assert!(["<script", "<img", "<i>", "://"].iter().all(|markup| !first.contains(markup)));
    for name in here.list("out") {
        assert!(!String::from_utf8(here.read(&format!("out/{name}"))).unwrap().contains("script"));
    }
    // Finished shards give their figures from the markers, and their examples from a short read.
    assert!(page(&here, " --sidecar --spans line") == first);
    assert!(page(&here, " --sidecar --spans line --force --threads 3") == first);
}

#[test]
fn the_page_replaces_no_other_file() {
    let here = Scratch::new();
    corpus_with_markup(&here, 2);
    for (arguments, cause) in [
        ("in/0.jsonl -o a --report in/0.jsonl", "also an input"),
        ("in -o out --report m.sbfc", "also an input"),
        ("in -o out --report in/page.html", "inside the input tree"),
        ("in -o out --report a --summary a", "two outputs"),
        ("in/0.jsonl -o a --report a", "two outputs"),
    ] {
        here.refuses(&format!("tag -m m.sbfc {arguments}"), cause);
    }
}
