//! Figures on public data. Run with `SBFC_DATA=… cargo test -- --ignored`.

use std::collections::HashSet;

use crate::{Scratch, text};

/// A folder with copies of these files of the data, under their own names.
fn with_data(paths: &[&str]) -> (Scratch, std::path::PathBuf) {
    let data = std::path::PathBuf::from(std::env::var("SBFC_DATA").expect("SBFC_DATA is set"));
    let scratch = Scratch::new();
    for path in paths {
        let bytes = std::fs::read(data.join(path)).unwrap();
        let name = path.rsplit('/').next().unwrap();
        match name.strip_suffix(".zst") {
            Some(name) => scratch.write(name, zstd::decode_all(&bytes[..]).unwrap()),
            None => scratch.write(name, bytes),
        }
    }
    (scratch, data)
}

#[test]
#[ignore = "needs SBFC_DATA"]
fn the_scorer_gives_the_official_figures() {
    let (scratch, data) = with_data(&[]);
    let figures = [
        ("de", "best", "20.82"),
        ("de", "oof", "43.24"),
        ("nl", "best", "23.61"),
        ("nl", "oof", "47.62"),
    ];
    for (language, measure, official) in figures {
        let folders =
            ["wsd2-run", "gold"].map(|it| data.join("wsd/semeval2013").join(it).join(language));
        let output =
            scratch.command(&format!("wsd score --measure {measure}")).args(folders).output();
        let printed = String::from_utf8(output.unwrap().stdout).unwrap();
        assert!(printed.lines().take(2).all(|line| line.contains(official)), "{printed}");
    }
}

#[test]
#[ignore = "needs SBFC_DATA"]
fn the_hansards_pairs_are_aligned_well_with_a_little_of_europarl() {
    let (scratch, _) = with_data(&[
        "parallel/hansards.en-fr",
        "parallel/hansards.gold",
        "parallel/europarl-nouns20.en.zst",
        "parallel/europarl-nouns20.fr.zst",
    ]);
    for (side, language) in ["en", "fr"].into_iter().enumerate() {
        let [hansards, europarl] = ["hansards.en-fr", &format!("europarl-nouns20.{language}")]
            .map(|it| text(&scratch, it));
        let lines = hansards.lines().map(|line| line.split("|||").nth(side).unwrap());
        let lines: Vec<&str> = lines.chain(europarl.lines().take(4000)).collect();
        scratch.write(language, lines.join("\n"));
    }
    let (mut right, mut all) = (0, 0);
    let (found, gold) = (scratch.ok("align en fr --tokenized"), text(&scratch, "hansards.gold"));
    for (found, gold) in found.lines().zip(gold.lines()) {
        let links = |line: &str, joiners: &[char], first: u32| -> HashSet<[u32; 2]> {
            let pairs = line.split_whitespace().filter_map(|link| link.split_once(joiners));
            pairs.map(|(i, j)| [i, j].map(|place| place.parse::<u32>().unwrap() - first)).collect()
        };
        let (found, sure) = (links(found, &['-'], 0), links(gold, &['-'], 1));
        right += (&found & &sure).len() + (&found & &links(gold, &['-', 'p'], 1)).len();
        all += found.len() + sure.len();
    }
    let error = 1.0 - right as f64 / all as f64;
    assert!(error < 0.075, "{error}");
}

#[test]
#[ignore = "needs SBFC_DATA"]
fn each_language_can_be_the_target_with_the_other_four_as_features() {
    let names = ["src.eng", "ref.fra", "ref.spa", "ref.ita", "ref.deu", "ref.nld"];
    let paths = names.map(|name| format!("parallel/ntrex/newstest2019-{name}.txt"));
    let (scratch, _) = with_data(&paths.each_ref().map(String::as_str));
    let files = names.map(|name| (&name[4..], format!("newstest2019-{name}.txt")));
    let all: String =
        files[1..].iter().map(|(name, file)| format!(" --translation {name}={file}")).collect();
    for (language, target) in &files[1..] {
        let text = format!("--source {} --target {target} --language {language}", files[0].1);
        let examples =
            scratch.ok(&format!("wsd examples {text} --words time,way,people,game{all}"));
        assert_eq!(
            examples.matches("<translation ").count(),
            4 * examples.matches("<head>").count()
        );
        scratch.write("examples.xml", examples);
        let found = scratch.json("wsd validate examples.xml --folds 3 --json");
        assert!(found["recall"].as_f64() > found["most_frequent"].as_f64(), "{language}: {found}");
    }
}
