//! What `profile` and `--stats` report. Nothing here depends on how fast the machine is.

use serde_json::Value;

use crate::common::*;
use crate::scratch::Scratch;

fn stages(run: &Value) -> Vec<&str> {
    let all = run["stages"].as_object().unwrap();
    let total: f64 = all.values().map(|seconds| seconds.as_f64().unwrap()).sum();
    assert!((total / run["thread_seconds"].as_f64().unwrap() - 1.0).abs() < 1e-6);
    all.iter()
        .filter(|(_, seconds)| seconds.as_f64().unwrap() > 0.0)
        .map(|(stage, _)| &stage[..])
        .collect()
}

#[test]
fn a_profile_covers_each_thread_count_and_writes_only_its_report() {
    let here = Scratch::new();
    let lines = corpus(1, 3000, 3).concat();
    let mut expected = here.list(".");
    let profile: Value = serde_json::from_str(&here.piped(
        "profile topics.sbfc - --threads 3 --repeats 1 --json --report a.html",
        zstd(&lines),
    ))
    .unwrap();
    let runs = profile["runs"].as_array().unwrap();
    assert!(runs.iter().map(|run| &run["threads"]).eq([1, 2, 3].iter()));
    let copies = profile["copies"].as_u64().unwrap();
    assert!(
        copies > 1
            && profile["records"] == 3000 * copies
            && profile["bytes"] == lines.len() as u64 * copies
    );
    for run in runs {
        assert_eq!(
            stages(run),
            ["decompress", "features", "parse", "read", "score", "waiting", "write"]
        );
        let records =
            run["records_per_second"].as_f64().unwrap() * run["seconds"].as_f64().unwrap();
        assert_eq!(records.round(), 3000.0 * copies as f64);
    }
    expected.insert(0, "a.html".into());
    assert_eq!(here.list("."), expected);
    assert!(String::from_utf8(here.read("a.html")).unwrap().contains("<svg"));
}

#[test]
fn training_and_tagging_can_be_profiled() {
    let here = Scratch::new();
    here.write("in/a.txt.gz", gzip(corpus(1, 3000, 3).concat()));
    let before = here.list(".");
    let trained = here.json("profile --train in --threads 1 --json");
    assert!(
        ["count", "fit", "merge"].iter().all(|stage| stages(&trained["runs"][0]).contains(stage))
    );
    let tagged = here.json("profile --tag topics.sbfc in --threads 1 --json");
    assert!(["compress", "format"].iter().all(|stage| stages(&tagged["runs"][0]).contains(stage)));
    assert_eq!(here.list("."), before);
    here.refuses("profile topics.sbfc test.txt", "too few to time");
    here.refuses("profile topics.sbfc in --report topics.sbfc", "also an input");
}

#[test]
fn stats_go_to_stderr_and_change_no_result() {
    let here = Scratch::new();
    let output = here.run("predict topics.sbfc test.txt --stats", "");
    assert_eq!(output.stdout, here.ok("predict topics.sbfc test.txt").as_bytes());
    assert!(
        ["features", "score", "Bottleneck"]
            .iter()
            .all(|word| String::from_utf8_lossy(&output.stderr).contains(word))
    );
}
