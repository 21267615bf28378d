//! No output replaces an input, another output or another job's results, or is more open than they.

use std::io::{Read, Write};
use std::process::Stdio;

use serde_json::json;

use crate::common::*;
use crate::scratch::Scratch;

const RAIN: &str = "{\"text\":\"rain and wind\"}\n";
const GOAL: &str = "{\"text\":\"a late goal\"}\n";

fn with_shards(names: &[&str]) -> Scratch {
    let here = Scratch::new();
    names
        .iter()
        .for_each(|name| here.write(name, format!("{RAIN}{GOAL}{{\"text\":\"{name}\"}}\n")));
    here
}

/// The exit code and stderr of a command.
fn outcome(here: &Scratch, arguments: &str) -> (i32, String) {
    let output = here.run(arguments, "");
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

/// The same for a line of bash, in which `$0` is the command.
#[cfg(unix)]
fn in_bash(here: &Scratch, script: &str) -> (i32, String) {
    let mut shell = std::process::Command::new("bash");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_sbfc")]).current_dir(here.path("."));
    let output = shell.output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn no_output_takes_the_name_of_an_input_or_of_another_output() {
    let here = with_shards(&["c/s1.jsonl", "c/s2.jsonl"]);
    let before = (here.list("."), here.read("c/s1.jsonl"));
    for (arguments, cause) in [
        ("c -o O --summary c/s1.jsonl", "inside the input tree"),
        ("c -o O --summary c/new.json", "inside the input tree"),
        ("c -o O --summary topics.sbfc", "also an input"),
        ("c -o O --summary O/s2.jsonl", "two outputs"),
        ("c -o O --summary O/s2.jsonl --part 0/2", "two outputs"),
        ("c -o O --split --summary O/sport/s1.jsonl", "two outputs"),
        ("c -o O --keep sport>0.5 --rejects R --summary R/s1.jsonl", "two outputs"),
        ("c -o O --keep sport>0.5 --rejects c", "inside the input tree"),
        ("c/s1.jsonl -o o.json --summary ./o.json", "two outputs"),
        ("c/s1.jsonl --keep sport>0.5 --rejects r.json --summary r.json", "two outputs"),
        ("c/s1.jsonl --keep sport>0.5 --rejects c/s1.jsonl", "also an input"),
    ] {
        here.refuses(&format!("tag -m topics.sbfc {arguments}"), cause);
    }
    here.refuses("align train.txt test.txt -o links --tokens links", "two outputs");
    assert_eq!((here.list("."), here.read("c/s1.jsonl")), before);
}

#[test]
#[cfg(unix)]
fn links_and_redirections_do_not_get_past_the_guard() {
    let here = with_shards(&["c/s1.jsonl", "elsewhere.jsonl"]);
    std::os::unix::fs::symlink("../elsewhere.jsonl", here.path("c/s2.jsonl")).unwrap();
    here.refuses("tag -m topics.sbfc c -o O --summary elsewhere.jsonl", "also an input");
    for (script, cause) in [
        ("$0 tag -m topics.sbfc c/s1.jsonl --summary o.json > o.json", "two outputs"),
        ("$0 predict topics.sbfc -o c/s1.jsonl < c/s1.jsonl", "also an input"),
        ("$0 predict topics.sbfc c >> c/s1.jsonl", "also an input"),
    ] {
        let (code, said) = in_bash(&here, script);
        assert!(code == 1 && said.contains(cause), "{script}: {said}");
    }
}

#[test]
#[cfg(unix)]
fn only_stdout_may_be_closed_early() {
    let here = with_shards(&["a.jsonl"]);
    let closed = "exec 3> >(false); wait $!; $0";
    for command in ["train train.txt -o", "tag -m topics.sbfc a.jsonl --keep 'sport>0.5' --rejects"]
    {
        let (code, said) = in_bash(&here, &format!("{closed} {command} /dev/fd/3"));
        assert!(code == 1 && said.contains("ended before the output did"), "{command}: {said}");
    }
    let quiet = format!("{closed} predict topics.sbfc a.jsonl -o /dev/stdout >&3");
    assert_eq!(in_bash(&here, &quiet), (0, String::new()));
}

#[test]
fn another_corpus_does_not_replace_results_without_force() {
    let here = with_shards(&["en/part0.jsonl", "de/part0.jsonl", "de/part1.jsonl"]);
    for (options, result) in [("H", "H/part0.jsonl"), ("S --split", "S/sport/part0.jsonl")] {
        here.ok(&format!("tag -m topics.sbfc en -o {options}"));
        let before = (here.list(&options[..1]), here.read(result));
        here.refuses(&format!("tag -m topics.sbfc de -o {options}"), "en/part0.jsonl. Choose");
        assert_eq!((here.list(&options[..1]), here.read(result)), before);
        here.ok(&format!("tag -m topics.sbfc de -o {options} --force"));

        std::fs::remove_dir_all(here.path(&options[..1]).join(".sbfc")).unwrap();
        here.refuses(&format!("tag -m topics.sbfc de -o {options}"), "no note that sbfc wrote");
        here.ok(&format!("tag -m topics.sbfc de -o {options} --force"));
    }
    here.refuses("tag -m topics.sbfc en -o de", "no note that sbfc wrote");
    here.refuses("tag -m topics.sbfc en/part0.jsonl -o H/", "--force");

    here.piped("tag -m topics.sbfc -o P --split", RAIN);
    here.refuses("tag -m topics.sbfc -o P --split", "another input");

    // A corpus that has moved is still the same.
    std::fs::rename(here.path("de"), here.path("moved")).unwrap();
    assert_eq!(here.json("tag -m topics.sbfc moved -o H --json")["shards_skipped"], 2);
}

#[test]
fn stale_results_are_named_and_fail_a_whole_run() {
    let here = with_shards(&["c/a.jsonl", "c/b.jsonl", "c/c.jsonl"]);
    let job = "tag -m topics.sbfc c -o O --keep sport>0.5 --rejects O/no";
    here.ok(&format!("{job} --summary O/first.json"));
    here.write("O/README.md", "notes");
    here.write("O/.gone.jsonl.sbfc-tmp", "left by a kill");
    here.write("c/b.jsonl.zst", zstd(here.read("c/b.jsonl")));
    ["c/a.jsonl", "c/b.jsonl"].iter().for_each(|it| std::fs::remove_file(here.path(it)).unwrap());

    let stale = ["O/a.jsonl", "O/b.jsonl", "O/no/a.jsonl", "O/no/b.jsonl"];
    for (options, expected) in [(" --part 0/2 -q", 0), (" -q --summary s.json", 1)] {
        let (code, said) = outcome(&here, &format!("{job}{options}"));
        assert!(code == expected && stale.iter().all(|name| said.contains(name)), "{said}");
    }
    let summary: serde_json::Value = serde_json::from_slice(&here.read("s.json")).unwrap();
    assert_eq!(summary["other_files"], json!(stale));
    assert!(here.list("O").iter().all(|name| !name.ends_with(".sbfc-tmp")));

    stale.iter().for_each(|name| std::fs::remove_file(here.path(name)).unwrap());
    assert_eq!(here.json(&format!("{job} --json"))["shards_skipped"], 2);
    assert_eq!(here.list("O/.sbfc").len(), 2);
}

#[test]
fn a_part_with_other_options_names_the_other_parts_files() {
    let here = with_shards(&["c/a.jsonl", "c/b.jsonl"]);
    let job = "tag -m topics.sbfc c -o O -q --keep";
    here.ok(&format!("{job} sport>0.5 --part 0/2"));
    assert_eq!(outcome(&here, &format!("{job} sport>0.5 --part 1/2")), (0, String::new()));
    let (code, said) = outcome(&here, &format!("{job} sport<0.5 --part 1/2"));
    assert!(code == 0 && said.contains("not results of this job: O/a.jsonl\n"), "{said}");
    let (code, said) = outcome(&here, &format!("{job} sport<0.5"));
    assert!(code == 0 && said.contains("replaced the results of 1 shard"), "{said}");
}

#[test]
fn a_loop_over_files_can_fill_one_folder() {
    let here = with_shards(&["a.jsonl", "b.jsonl"]);
    for name in ["a.jsonl", "b.jsonl"] {
        assert_eq!(outcome(&here, &format!("tag -m topics.sbfc {name} -o O/ -q")), (0, "".into()));
    }
    assert_eq!(here.json("tag -m topics.sbfc a.jsonl b.jsonl -o O --json")["shards_skipped"], 2);
}

#[test]
#[cfg(unix)]
fn outputs_are_no_more_open_than_their_inputs() {
    use std::os::unix::fs::PermissionsExt;
    let here = Scratch::new();
    here.write("c/a.txt", here.read("train.txt"));
    let mode = |name: &str| here.path(name).metadata().unwrap().permissions().mode() & 0o777;
    for (given, expected) in [(0o444, 0o644), (0o640, 0o640), (0o600, 0o600)] {
        std::fs::set_permissions(here.path("c/a.txt"), PermissionsExt::from_mode(given)).unwrap();
        let script = "umask 022; set -e; $0 count c test.txt -o n.counts; $0 pack -o p < c/a.txt
            $0 train c -o m; $0 tag -m topics.sbfc c -o O --force
            $0 tag -m topics.sbfc c -o S --split --force; $0 tag -m topics.sbfc c/a.txt -o t";
        assert_eq!(in_bash(&here, script).0, 0);
        for name in ["n.counts", "p", "m", "O/a.txt", "S/sport/a.txt", "t"] {
            assert_eq!(mode(name), expected, "{name}");
        }
    }
}

#[test]
fn long_names_and_missing_folders_work() {
    let long = format!("c/{}.jsonl", "n".repeat(245));
    let here = with_shards(&[&long]);
    here.ok("tag -m topics.sbfc c -o O");
    assert!(here.path(long.replace("c/", "O/")).exists());
    here.ok("count train.txt -o counts/deep/0.counts");
    assert_eq!(here.list("counts"), ["deep/0.counts"]);
}

#[test]
fn a_folder_keeps_each_files_compression_whatever_its_name() {
    let here = Scratch::new();
    here.write("c/part-0000", zstd(RAIN));
    here.write("c/part-0001.jsonl", gzip(RAIN));
    here.write("c/shard.jsonl.bgz", gzip(RAIN.repeat(5000)));
    here.ok("tag -m topics.sbfc c -o O");
    let gunzip = |name| {
        std::io::read_to_string(flate2::read::MultiGzDecoder::new(&here.read(name)[..])).unwrap()
    };
    let tagged = here.piped("tag -m topics.sbfc", RAIN);
    assert_eq!(zstd::decode_all(&here.read("O/part-0000")[..]).unwrap(), tagged.as_bytes());
    assert_eq!(gunzip("O/part-0001.jsonl"), tagged);
    assert_eq!(gunzip("O/shard.jsonl.bgz"), tagged.repeat(5000));

    // Each BGZF member gives its own size, and the last is empty.
    let (file, mut sizes) = (here.read("O/shard.jsonl.bgz"), Vec::new());
    while let rest @ [_, ..] = &file[sizes.iter().sum()..] {
        assert_eq!(rest[12..16], *b"BC\x02\0");
        sizes.push(usize::from(u16::from_le_bytes([rest[16], rest[17]])) + 1);
    }
    assert!(sizes.len() > 2 && sizes.last() == Some(&28));
}

#[test]
#[cfg(unix)]
fn every_command_names_what_it_passes_over() {
    let here = Scratch::new();
    let doubtful = ["server.log", "_temporary/0/part-1", "part-2._COPYING_", ".draft.jsonl"];
    for name in ["part-0", "dataset_infos.json", "_SUCCESS"].iter().chain(&doubtful) {
        here.write(&format!("c/{name}"), here.read("train.txt"));
    }
    assert_eq!(in_bash(&here, "mkfifo c/pipe").0, 0);
    assert_eq!(here.ok("predict topics.sbfc c"), here.ok("predict topics.sbfc train.txt"));
    for command in
        ["train -o m", "count -o n", "predict topics.sbfc", "eval topics.sbfc", "tag -m m -o O"]
    {
        for quiet in ["", " -q"] {
            let (code, said) = outcome(&here, &format!("{command} c{quiet}"));
            let names = ["c/server.log", "c/_temporary/", "c/part-2._COPYING_", "c/pipe", ".draft"];
            assert!(code == 0 && names.iter().all(|name| said.contains(name)), "{command}: {said}");
            assert_eq!(said.contains("c/dataset_infos.json"), quiet.is_empty());
        }
    }
}

#[test]
#[cfg(unix)]
fn a_split_into_many_labels_needs_few_files() {
    let here = Scratch::new();
    let line = |n: usize| format!("__label__l{} w{}\n", n % 600, n % 600);
    here.piped("train -o m.sbfc --method nb", (0..3000).map(line).collect::<String>());
    // Some labels grow large enough to be opened, and the rest pass the room in memory.
    let padding = " ".repeat(2000);
    let record =
        |n: usize| format!("w{}{padding}{n}\n", if n.is_multiple_of(4) { n % 40 } else { n % 600 });
    here.write("c/a.txt.zst", zstd((0..9000).map(record).collect::<String>()));
    here.write("c/b.txt", "w1\n");
    let script = "ulimit -n 48 -v 2000000; $0 tag -m m.sbfc c -o O --split --threads 32";
    let (code, said) = in_bash(&here, script);
    assert_eq!(code, 0, "{said}");

    let mut expected = std::collections::BTreeMap::<String, String>::new();
    for line in here.ok("tag -m m.sbfc c/a.txt.zst").split_inclusive('\n') {
        *expected.entry(line.split('\t').next().unwrap().into()).or_default() += line;
    }
    assert!(expected.len() > 400);
    for (label, lines) in expected {
        let file = here.read(&format!("O/{label}/a.txt.zst"));
        assert!(zstd::decode_all(&file[..]).unwrap() == lines.as_bytes(), "{label}");
    }
}

#[test]
fn a_corpus_in_a_models_place_is_refused_at_its_first_bytes() {
    let here = Scratch::new();
    // Reading on would find the damage, and report that.
    here.write("corpus.zst", [zstd(RAIN.repeat(100_000)), b"damage".into()].concat());
    here.refuses("predict corpus.zst topics.sbfc", "this is not an sbfc model");
}

#[test]
fn wide_results_are_the_same_in_every_format() {
    let here = Scratch::new();
    here.piped("train -o m.sbfc --method nb", corpus(1, 6000, 1500).concat());
    let (records, few) = (examples(2, 1200, 1500), "predict m.sbfc --scores -k 2");
    here.write("a.txt", records.iter().map(|it| format!("{}\n", it.1)).collect::<String>());
    let quoted = records.iter().map(|it| format!("\"{}\"\n", it.1.replacen(' ', "\n", 1)));
    here.write("a.csv", format!("text\n{}", quoted.collect::<String>()));
    here.ok("pack a.txt -o a.pack");
    #[cfg(feature = "parquet")]
    here.write("a.parquet", parquet_file(&records));
    let (best, all) =
        (here.ok(&format!("{few} a.txt")), here.ok("predict m.sbfc --scores -k 1500 a.txt"));
    assert!(all.len() > 16 << 20 && all.lines().count() == 1200);
    assert!(all.lines().zip(best.lines()).all(|(all, best)| all.starts_with(best)));
    for name in ["a.csv", "a.pack", "a.parquet"].iter().filter(|it| here.path(it).exists()) {
        assert!(here.ok(&format!("predict m.sbfc --scores -k 1500 {name}")) == all, "{name}");
    }
    here.write("bad.txt", [&here.read("a.txt")[..], b"\xFF\n"].concat());
    here.refuses("tag -m m.sbfc bad.txt --all-scores -o out.txt", "bad.txt:1201:");
}

#[test]
fn an_input_that_is_rewritten_under_a_run_ends_it() {
    let here = Scratch::new();
    for replacement in [GOAL.repeat(400_000), String::new()] {
        here.write("a.jsonl", RAIN.repeat(300_000));
        let mut command = here.command("tag -m topics.sbfc a.jsonl --keep weather>0.5 --rejects r");
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // The run has begun, and now waits for its reader.
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        here.write("a.jsonl", replacement);
        let output = child.wait_with_output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && said.contains("a.jsonl: the file changed"),
            "{said}"
        );
        assert!(!here.path("r").exists());
    }
}

#[test]
fn a_model_that_is_rewritten_under_a_run_ends_it() {
    let here = Scratch::new();
    here.piped("train -o other.sbfc", corpus(1, 2000, 5).concat());
    for replacement in [here.read("other.sbfc"), Vec::new()] {
        here.piped("train -o m.sbfc", corpus(2, 2000, 5).concat());
        let mut command = here.command("predict m.sbfc -o labels.txt");
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut stdin, text) = (child.stdin.take().unwrap(), corpus(3, 30_000, 5).concat());
        // More than a pipe holds, so the run has begun.
        stdin.write_all(text.as_bytes()).unwrap();
        here.write("m.sbfc", replacement);
        let _ = stdin.write_all(text.as_bytes());
        drop(stdin);
        let output = child.wait_with_output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && said.contains("m.sbfc: the file changed"),
            "{said}"
        );
        assert!(!here.path("labels.txt").exists());
    }
}
