//! Rules with percentiles.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::common::*;
use crate::scratch::{Scratch, rows};

/// Makes `m.sbfc`, and shards of unequal sizes in `in` whose records are sorted by class.
fn sorted_corpus(here: &Scratch, records: usize, shards: usize) {
    here.piped("train -o m.sbfc --method nb", corpus(1, 3000, 2).concat());
    let mut all = examples(2, records, 2);
    all.sort_by(|a, b| a.0.cmp(&b.0));
    let mut files = BTreeMap::<_, String>::new();
    for (id, (_, text)) in all.iter().enumerate() {
        let shard = (id * id * shards) / (records * records);
        *files.entry(shard).or_default() += &format!("{}\n", json!({"id": id, "text": text}));
    }
    files.iter().for_each(|(shard, lines)| here.write(&format!("in/{shard:02}.jsonl"), lines));
}

fn written(here: &Scratch, folder: &str) -> String {
    let shards = here.list(folder).into_iter().filter(|name| !name.starts_with('.'));
    String::from_utf8(shards.flat_map(|name| here.read(&format!("{folder}/{name}"))).collect())
        .unwrap()
}

#[test]
fn the_top_tenth_is_exact_although_its_probabilities_all_round_to_one() {
    let here = Scratch::new();
    sorted_corpus(&here, 4000, 9);
    let summary = here.json("tag -m m.sbfc in -o top --keep m.c0>=p90 --score c0 --json");
    let kept = rows(&written(&here, "top"));
    assert!(kept.iter().all(|row| row["m"]["scores"]["c0"] == 1.0));

    here.ok("tag -m m.sbfc in -o all --score c0 --logits");
    let mut all = rows(&written(&here, "all"));
    let log_odds = |row: &Value| row["m"]["scores"]["c0"].as_f64();
    all.retain(|row| log_odds(row).is_some());
    let mut sorted: Vec<_> = all.iter().filter_map(log_odds).collect();
    sorted.sort_by(f64::total_cmp);
    let cut = sorted[sorted.len() * 9 / 10];
    all.retain(|row| log_odds(row) >= Some(cut));
    assert!(kept.iter().map(|row| &row["id"]).eq(all.iter().map(|row| &row["id"])));
    assert!((390..=410).contains(&kept.len()));

    // The printed rule gives the same on a pipe, and finds the folder finished.
    let rule = format!("logit(m.c0)>={cut}");
    assert_eq!(summary["cuts"][0]["fixed_rule"], rule);
    let again = here.run("tag -m m.sbfc in -o top --keep m.c0>=p90 --score c0", "");
    assert!(String::from_utf8(again.stderr).unwrap().contains(&format!("--keep '{rule}'")));
    let command = format!("tag -m m.sbfc --score c0 --keep {rule}");
    assert_eq!(here.piped(&command, written(&here, "in")), written(&here, "top"));
    assert_eq!(here.json(&format!("{command} in -o top --json"))["shards_done"], 0);

    // A probability with more decimals than are written is compared in log-odds too.
    let strict = here.json("tag -m m.sbfc in -o strict --keep m.c0>=0.999999999 --json");
    assert_eq!(strict["kept"], sorted.iter().filter(|&&it| it >= 1e9_f64.ln()).count());
}

#[test]
fn a_sampled_cut_is_the_same_for_any_threads_and_parts() {
    let here = Scratch::new();
    sorted_corpus(&here, 130_000, 7);
    let command = "tag -m m.sbfc in --keep m.c1>=p90 --sidecar --json -o";
    let whole = here.json(&format!("{command} whole --threads 1"));
    assert_eq!(whole["cuts"][0]["sample_size"], 100_000);
    assert!((12_700..13_200).contains(&whole["kept"].as_u64().unwrap()), "{}", whole["kept"]);
    for (part, threads) in [(0, 2), (1, 3), (2, 32)] {
        let summary = here.json(&format!("{command} parts --part {part}/3 --threads {threads}"));
        assert_eq!(summary["cuts"], whole["cuts"]);
    }
    assert!(written(&here, "parts") == written(&here, "whole"));
}

#[test]
fn fields_and_spans_have_percentiles_too() {
    let here = Scratch::new();
    here.piped("train -o m.sbfc", corpus(1, 3000, 2).concat());
    let texts: Vec<_> = examples(2, 4000, 2).into_iter().map(|(_, text)| text).collect();
    let page = |(id, lines): (usize, &[String])| {
        format!("{}\n", json!({"id": id, "text": lines.join("\n")}))
    };
    here.write("in.jsonl", texts.chunks(4).enumerate().map(page).collect::<String>());

    let mut middle = here.command("tag in.jsonl -o out.jsonl --json --keep");
    let middle: Value =
        serde_json::from_slice(&middle.arg("id>=p25 and id<p75").output().unwrap().stdout).unwrap();
    assert_eq!(
        (&middle["kept"], &middle["cuts"][1]["fixed_rule"]),
        (&json!(500), &json!("id>=250 and id<750"))
    );

    let summary = here.json(
        "tag -m m.sbfc in.jsonl -o out.jsonl --json --spans line --drop-spans c0<p20 --keep c0>=p50",
    );
    let figure = |key: &str| summary[key].as_u64().unwrap();
    assert!(
        (770..=800).contains(&figure("spans_dropped")) && (490..=505).contains(&figure("kept")),
        "{summary}"
    );
}

#[test]
fn a_pipe_is_refused_with_the_remedy() {
    let here = Scratch::new();
    here.refuses("tag -m topics.sbfc --keep sport>=p90", "use the cut that it prints");
    here.write("empty.txt", "");
    assert_eq!(here.ok("tag -m topics.sbfc empty.txt --keep sport>=p90"), "");
}
