//! Jobs over folders that are rerun, divided, broken or killed.

use std::process::Stdio;

use serde_json::json;

use crate::common::*;
use crate::scratch::Scratch;

const JOB: &str = "tag -m topics.sbfc in --json -o";

fn shard(seed: u64) -> Vec<u8> {
    let words = ["rain", "goal", "butter"];
    let record = |(_, text): &(String, String)| {
        format!("{}\n", json!({"text": format!("{text} {}", words[text.len() % 3])}))
    };
    zstd(examples(seed, 60, 3).iter().map(record).collect::<String>())
}

fn corpus_of(shards: u64) -> Scratch {
    let here = Scratch::new();
    (0..shards).for_each(|n| here.write(&format!("in/{}/{n}.jsonl.zst", n % 3), shard(n)));
    here.write("in/README.md", "not a shard");
    here
}

fn tree(here: &Scratch, folder: &str) -> Vec<(Vec<u8>, String)> {
    here.list(folder)
        .into_iter()
        .map(|name| (here.read(&format!("{folder}/{name}")), name))
        .collect()
}

#[test]
fn a_rerun_redoes_only_what_changed() {
    let here = corpus_of(6);
    let done =
        |options: &str| here.json(&format!("{JOB} out{options}"))["shards_done"].as_u64().unwrap();
    let first = here.json(&format!("{JOB} out"));
    let again = here.json(&format!("{JOB} out --threads 1"));
    assert_eq!([&first["shards_done"], &again["shards_skipped"], &again["records"]], [6, 6, 360]);
    assert_eq!(
        (&first["models"], &first["ignored_files"]),
        (&again["models"], &json!(["in/README.md"]))
    );

    here.write("in/0/0.jsonl.zst", shard(99));
    std::fs::remove_file(here.path("out/1/1.jsonl.zst")).unwrap();
    here.write("out/2/2.jsonl.zst", "cut");
    assert_eq!(done(""), 3);
    assert_eq!(
        [done(" --all-scores"), done(" --all-scores"), done(""), done(" --force")],
        [6, 0, 6, 6]
    );
    here.ok("train train.txt -o topics.sbfc");
    assert_eq!(done(""), 0);
    here.ok("train train.txt -o topics.sbfc --ngrams 1");
    assert_eq!(done(""), 6);
}

#[test]
fn parts_from_0_or_from_1_make_the_whole() {
    let here = corpus_of(7);
    here.ok(&format!("{JOB} whole"));
    for (folder, parts) in [("from0", 0..3), ("from1", 1..4)] {
        let done = parts.map(|part| {
            here.json(&format!("{JOB} {folder} --part {part}/3"))["shards_done"].as_u64().unwrap()
        });
        assert_eq!(done.sum::<u64>(), 7);
        assert!(tree(&here, folder) == tree(&here, "whole"));
    }
}

#[test]
fn a_cut_shard_fails_alone_and_leaves_nothing_that_looks_finished() {
    let here = corpus_of(4);
    here.ok(&format!("{JOB} earlier"));
    here.write("in/1/1.jsonl.zst", &shard(1)[..500]);
    for folder in ["earlier", "fresh"] {
        here.refuses(&format!("{JOB} {folder}"), "1.jsonl.zst: the zstd stream is cut short");
        let visible: Vec<_> =
            here.list(folder).into_iter().filter(|name| !name.starts_with(".sbfc/")).collect();
        assert_eq!(visible, ["0/0.jsonl.zst", "0/3.jsonl.zst", "2/2.jsonl.zst"]);
    }
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_leaves_no_file() {
    let here = corpus_of(3);
    // A limit on file size fails writes part-way, as a full disk does.
    let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {JOB} out");
    let mut shell = std::process::Command::new("sh");
    let output = shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_sbfc")])
        .current_dir(here.path("."))
        .output()
        .unwrap();
    assert!(
        output.status.code() == Some(1)
            && String::from_utf8_lossy(&output.stderr).contains("3 shards failed")
    );
    assert_eq!(here.list("out"), [""; 0]);
}

#[test]
fn a_job_killed_again_and_again_ends_with_the_same_bytes() {
    let here = corpus_of(200);
    let mut random = Random(5);
    for options in ["", " --split"] {
        let (whole, killed) =
            (format!("whole{}", options.len()), format!("killed{}", options.len()));
        here.ok(&format!("{JOB} {whole}{options}"));
        let markers =
            || std::fs::read_dir(here.path(&killed).join(".sbfc")).map_or(0, Iterator::count);
        let mut kills = 0;
        while markers() < 190 {
            let mut child = here
                .command(&format!("{JOB} {killed}{options}"))
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            let goal = markers() + 1 + random.below(12);
            while markers() < goal && child.try_wait().unwrap().is_none() {
                std::thread::yield_now();
            }
            std::thread::sleep(std::time::Duration::from_micros(random.below(1500) as u64));
            child.kill().unwrap();
            assert_ne!(child.wait().unwrap().code(), Some(1));
            kills += 1;
        }
        here.ok(&format!("{JOB} {killed}{options}"));
        assert!(tree(&here, &killed) == tree(&here, &whole), "after {kills} kills");
    }
}
