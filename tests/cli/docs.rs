//! The manual's shell examples run, each page's in order and in a folder of its own.
//!
//! A block marked `sh` has to succeed. In one marked `console`, each `$` line has to print what
//! stands under it, where `…` is any text. A block marked `sh ignore` needs what a test lacks.

use std::path::Path;
use std::process::Command;

use crate::common::fixture;
use crate::scratch::{Scratch, rows};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Stand-ins for what is not sbfc, and the files that the pages take for granted.
const STAND_INS: &str = r#"
    cargo() { [[ "$1 $2 $3" == "run --release --" ]] && shift 3 && sbfc "$@"; }
    curl() { for name in train test; do cp "$SBFC_DATA/as-published/banking77_$name.csv" $name.csv; done; }
    SLURM_ARRAY_TASK_ID=0
"#;
const FILES: &str = r#"
    mkdir -p corpus shards set/documents labelled/0 counts
    for copy in {january,february,march,labelled/0/part}.txt; do cp train.txt $copy; done
    for copy in {lang,topic}.sbfc; do cp topics.sbfc $copy; done
    sed s/__label__cooking/__label__hq/ train.txt | sbfc train -q -o quality.sbfc
    sed s/__label__sport/__label__eng/ train.txt | sbfc train -q -o langid.sbfc
    for copy in {corpus,shards,set/documents}/a.jsonl; do
        printf '{"id":"%s","text":"The striker scored twice","source":"web"}\n' {1..1500} > $copy
    done
    cp fixtures/fasttext/languages.ftz lid.176.ftz
    cp fixtures/fasttext/topics.bin model.bin
    # Profiling refuses a tiny input.
    for _ in {1..40}; do cat january.txt; done > train.txt
    cp fixtures/parallel/banks.en text.en
    cp fixtures/parallel/banks.fr text.fr
"#;

/// Each fenced block's mark and text.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// What a script prints, on stdout and stderr together.
fn run(scratch: &Scratch, script: &str) -> String {
    let folder = Path::new(env!("CARGO_BIN_EXE_sbfc")).parent().unwrap();
    let output = Command::new("bash")
        .args(["-ec", &format!("exec 2>&1; set -o pipefail; {STAND_INS}\n{script}")])
        .env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()))
        .env("HOME", scratch.path("home"))
        .current_dir(scratch.path(""))
        .output()
        .unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{script}\n{printed}");
    printed
}

/// Runs a page's examples, and gives their number and their folder.
fn check(page: &Path) -> (usize, Scratch) {
    let (scratch, text) = (Scratch::new(), std::fs::read_to_string(page).unwrap());
    std::os::unix::fs::symlink(fixture(""), scratch.path("fixtures")).unwrap();
    run(&scratch, FILES);
    if page.ends_with("tutorial.md") {
        // It brings its own shards.
        run(&scratch, "rm -r shards");
    }
    let copies = [
        ("train.txt", "train.txt.zst"),
        ("train.txt", "corpus.txt.zst"),
        ("corpus/a.jsonl", "corpus.jsonl.zst"),
    ];
    for (plain, name) in copies {
        scratch.write(name, zstd::encode_all(&scratch.read(plain)[..], 0).unwrap());
    }
    let examples: Vec<_> = blocks(&text).filter(|it| ["sh", "console"].contains(&it.0)).collect();
    for &(mark, block) in &examples {
        if mark == "sh" {
            run(&scratch, block);
            continue;
        }
        for step in format!("\n{block}").split("\n$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let pattern = format!("^(?s){}$", regex::escape(shown).replace('…', ".*"));
            let printed = run(&scratch, command);
            let is_shown =
                regex::Regex::new(&pattern).unwrap().is_match(printed.trim_end_matches('\n'));
            assert!(is_shown, "{}: {command}\n{printed}", page.display());
        }
    }
    (examples.len(), scratch)
}

fn pages() -> Vec<std::path::PathBuf> {
    let docs =
        std::fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|it| it.unwrap().path());
    let tops = ["README.md", "CHANGELOG.md"].map(|name| Path::new(ROOT).join(name));
    docs.chain(tops).filter(|page| page.extension().is_some_and(|it| it == "md")).collect()
}

#[test]
fn examples_run() {
    let offline = pages()
        .into_iter()
        .filter(|page| !["tutorial.md", "first-model.md"].iter().any(|it| page.ends_with(it)));
    assert!(offline.map(|page| check(&page).0).sum::<usize>() >= 18);
}

#[test]
fn the_tutorial_ends_with_the_best_pages_and_no_boilerplate() {
    let (_, here) = check(&Path::new(ROOT).join("docs/tutorial.md"));
    let pages = |file: &str| rows(&here.ok(&format!("sample {file} -n 600")));
    let ids = |file: &str| pages(file).iter().map(|page| page["id"].clone()).collect::<Vec<_>>();
    assert_eq!(ids("rated.jsonl"), ids("sample.jsonl"));

    let (labelled, best) = (String::from_utf8(here.read("lines.txt")).unwrap(), pages("best"));
    assert!((50..=62).contains(&best.len()) && best.iter().all(|page| page["status"] == 200));
    let lines: Vec<_> =
        best.iter().flat_map(|page| page["text"].as_str().unwrap().lines()).collect();
    assert!(lines.iter().all(|line| labelled.contains(&format!("__label__content {line}\n"))));
    // Only the lines that sell end so, and they are a quarter of the crawl's.
    assert!(lines.iter().filter(|line| line.ends_with('!')).count() * 20 < lines.len());
}

#[test]
#[ignore = "needs SBFC_DATA"]
fn the_first_model_prints_what_its_page_shows() {
    assert!(check(&Path::new(ROOT).join("docs/first-model.md")).0 >= 6);
}

#[test]
fn links_lead_to_files_and_headings() {
    let link = regex::Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for page in pages() {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            let target =
                if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let text = std::fs::read_to_string(target).expect(&found[0]);
            let mut headings = text.lines().filter(|line| line.starts_with('#')).map(anchor);
            let is_there =
                found.get(2).is_none_or(|wanted| headings.any(|it| it == wanted.as_str()));
            assert!(is_there, "{}: {}", page.display(), &found[0]);
        }
    }
}

#[test]
fn bash_completes_commands_options_and_values() {
    let complete = |words: &str| {
        let script = format!(
            r#"source <(sbfc completions bash); COMP_WORDS=(sbfc {words})
            COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _sbfc sbfc "${{COMP_WORDS[@]: -1}}" "${{COMP_WORDS[@]: -2:1}}"
            echo "${{COMPREPLY[@]}}""#
        );
        run(&Scratch::new(), &script)
    };
    assert_eq!(complete("pre"), "predict\n");
    assert_eq!(complete("wsd train --fea"), "--features\n");
    assert_eq!(complete("train --method sb"), "sbfc sbfc1 sbfc2\n");
}

#[test]
fn the_manual_page_has_every_command_with_its_options() {
    let scratch = Scratch::new();
    let page = scratch.ok("man").replace("\\-", "-");
    let options = regex::Regex::new("--[a-z-]+").unwrap();
    for command in ["train", "predict", "tag", "wsd train", "wsd induce"] {
        let section = page.split(&format!(".SH \"SBFC {}\"", command.to_uppercase())).nth(1);
        let section = section.expect(command).split("\n.SH ").next().unwrap();
        let help = scratch.ok(&format!("{command} -h"));
        for option in options.find_iter(&help) {
            assert!(section.contains(option.as_str()), "{command} {}", option.as_str());
        }
    }
}
