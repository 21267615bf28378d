//! Bulk tagging of running text and JSONL.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use sbfc::wsd::{Corpus, SenseModel, SenseOptions, SenseTagOptions, Sources};
use sbfc::{Input, Output};
use serde_json::Value;

use crate::common::{Random, fixture, threads};
use crate::folder;

fn senses(line: &str) -> Vec<Value> {
    serde_json::from_str::<Value>(line).unwrap()["senses"].as_array().unwrap().clone()
}

fn brief(line: &str) -> Vec<String> {
    let brief =
        |it: &Value| format!("{} {} {} {}", it["text"], it["word"], it["sense"], it["start"]);
    senses(line).iter().map(|it| brief(it).replace('"', "")).collect()
}

fn model() -> SenseModel {
    let corpus = Corpus::read(&[Input::Path(fixture("wsd/train.xml"))], &threads(1)).unwrap();
    SenseModel::train(&corpus, &SenseOptions::default(), &threads(1)).unwrap().model
}

fn tag(model: &SenseModel, text: &str, count: usize) -> String {
    let (run, mut out) = (threads(count), Vec::new());
    let sources = Sources::open(&[Input::bytes(text.to_owned())], &run).unwrap();
    model.tag(sources, Output::writer(&mut out), &SenseTagOptions::default(), &run).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn every_form_is_found_and_a_shared_one_gets_its_item() {
    let text = "Power PLANTS line the river bank.\n\n__label__x You can bank on it; bankers can't.";
    let lines: Vec<_> = tag(&model(), text, 1).lines().map(brief).collect();
    assert_eq!(
        lines,
        [&["PLANTS plant.n factory 6", "bank bank.n shore 28"][..], &[], &["bank bank.v rely 19"]]
    );
}

#[test]
fn the_longest_form_wins_and_rarely_marked_ones_are_left() {
    let scratch = folder();
    let word =
        |form: &str, lemma: &str| format!("<wf pos=NN lemma={lemma} lexsn=1:00:00::>{form}</wf>");
    let words =
        [word("river", "river"), word("river_boat_trips", "river_boat_trip"), word("in", "inch")];
    scratch.write(
        "a",
        format!("<contextfile><s>{}{}</s></contextfile>", words.concat(), "<wf>in</wf>".repeat(30)),
    );
    scratch.ok("wsd train a -o m --no-wordnet");
    let found = senses(&scratch.piped("wsd tag m", "River\tboat trips in a river boat, an inch"));
    assert_eq!(
        found.iter().map(|it| &it["text"]).collect::<Vec<_>>(),
        ["River\tboat trips", "river", "inch"]
    );
}

/// Lower-casing and composing move bytes, and positions are in the text as it was written.
#[test]
fn positions_are_code_points_and_threads_change_nothing() {
    let pieces = [
        "bank",
        "Banks",
        "plant",
        "İİ",
        "e\u{301}\u{323}",
        "ΟΔΟΣ",
        "\u{1112}\u{1161}\u{11AB}",
        "😀",
        "\u{212A}",
        "river",
    ];
    let (mut random, model) = (Random(5), model());
    let mut line = |_| {
        let picks: Vec<_> = (0..random.below(40)).map(|_| random.below(pieces.len())).collect();
        let text: String = picks
            .iter()
            .map(|&it| pieces[it].to_owned() + ["  ", "，", "\"", "\u{A0}", "中"][random.below(5)])
            .collect();
        (text, picks.iter().filter(|&&it| it < 3).count())
    };
    let lines: Vec<_> = (0..5000).map(&mut line).collect();
    let text: String = lines.iter().map(|line| line.0.clone() + "\n").collect();
    let tagged = tag(&model, &text, 1);
    assert!(tagged == tag(&model, &text, 3) && tagged.lines().count() == lines.len());
    for ((text, count), found) in lines.iter().zip(tagged.lines().map(senses)) {
        assert_eq!(found.len(), *count, "{text}");
        for word in found {
            let [start, end] = ["start", "end"].map(|name| word[name].as_u64().unwrap() as usize);
            assert_eq!(word["text"], text.chars().take(end).skip(start).collect::<String>());
            assert!(pieces[..3].iter().any(|piece| word["text"] == *piece), "{word}");
        }
    }
}

#[test]
fn a_marked_word_and_the_same_word_in_a_stream_score_alike() {
    let (model, run) = (model(), threads(1));
    let corpus = Corpus::read(&[Input::Path(fixture("wsd/test.xml"))], &run).unwrap();
    let answers = model.answer(&corpus, 1, &run).unwrap().answers;
    for (passage, answer) in corpus.passages.iter().zip(answers).skip(3) {
        let (found, (sense, score)) =
            (&senses(&tag(&model, &passage.text, 1))[0], &answer.senses[0]);
        assert!(
            found["sense"] == **sense && (found["score"].as_f64().unwrap() - score).abs() < 1e-6
        );
    }
}

#[test]
fn jsonl_keeps_its_records() {
    let scratch = folder();
    scratch.write(
        "a.jsonl",
        "{\"id\": 1.50, \"body\": \"caf\\u00e9\\nriver bank\"}\r\nbroken\n{\"body\":\"\"}",
    );
    scratch.refuses("wsd tag m a.jsonl --text-field body", "a.jsonl:2");
    scratch.ok("wsd tag m a.jsonl --text-field body --on-error skip -o b.jsonl.zst");
    let tagged =
        String::from_utf8(zstd::decode_all(&scratch.read("b.jsonl.zst")[..]).unwrap()).unwrap();
    let lines: Vec<_> = tagged.lines().collect();
    assert!(
        lines[0].starts_with("{\"id\": 1.50, \"body\": \"caf\\u00e9\\nriver bank\",\"senses\":[")
    );
    assert_eq!(brief(lines[0]), ["bank bank.n shore 11"]);
    assert_eq!(lines[1..], ["broken", "{\"body\":\"\",\"senses\":[]}"]);
    scratch.refuses("wsd tag m b.jsonl.zst --text-field body", "already has a field \"senses\"");
    assert!(
        scratch
            .ok("wsd tag m b.jsonl.zst --text-field body --on-error skip --name again")
            .contains("\"again\":[{")
    );
    scratch.refuses("wsd tag m a.jsonl -o a.jsonl", "also an input");
}

#[test]
fn a_slow_producer_gets_each_answer_at_once() {
    let scratch = folder();
    for record in ["the river bank\n", "1\tbank\tbank\tNOUN\t_\t_\t0\troot\t_\t_\n\n"] {
        let mut child = scratch
            .command("wsd tag m -q")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut stdin, mut line) = (child.stdin.take().unwrap(), String::new());
        stdin.write_all(record.as_bytes()).unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert!(line.to_lowercase().contains("sense"), "{line}");
        drop(stdin);
        assert!(child.wait().unwrap().success());
    }
}
