//! Corpora as they are published, and what is said of those that are broken.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use sbfc::wsd::Corpus;
use sbfc::{Input, RunOptions};

use crate::common::fixture;
use crate::{folder, remarks, text};

fn read(bytes: impl Into<Vec<u8>>) -> sbfc::Result<Corpus> {
    Corpus::read(&[Input::bytes(bytes.into())], &RunOptions::default())
}

/// Each target as `item id head senses`.
fn targets(corpus: &Corpus) -> Vec<String> {
    let line = |(passage, it): (&sbfc::wsd::Passage, &sbfc::wsd::Target)| {
        format!("{} {} {} {}", it.item, it.id, &passage.text[it.span.clone()], it.senses.join("+"))
    };
    corpus.targets().map(line).collect()
}

#[test]
fn invalid_xml_in_declared_latin1_is_read() {
    let corpus = read(
        &b"<?xml version='1.0' encoding='iso-8859-1' ?>\r\n<!DOCTYPE corpus SYSTEM 'x.dtd'>\r\n\
        <LEXELT item='call.v'><!-- <instance id='0'> --><instance id=1 docsrc='a>b'>\r\n\
        <answer senseid=\"P\"/><answer senseid='call%2:32:05::'/><context>\r\n\
        &bquo;R&D <head sats='x'>called</head><sat id='x'>for</sat> caf\xE9s, <p>1 < 2&frac12 ; x<y\r\n\
        and <head>calls</head><![CDATA[ <b> ]]></context></instance></LEXELT>"[..],
    )
    .unwrap();
    assert_eq!(corpus.passages[0].text, "\"R&D called for cafés, 1 < 2&frac12 ; x<y and calls <b>");
    assert_eq!(targets(&corpus), ["call.v 1 called P+call%2:32:05::"]);
}

#[test]
fn a_sample_gives_the_same_model_however_it_is_saved() {
    let scratch = folder();
    let clean = text(&scratch, "train.xml");
    let utf16 = format!("\u{FEFF}<?xml version='1.0' encoding='UTF-16'?>{clean}");
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_path_with_name(fixture("wsd/train.xml"), "task/train").unwrap();
    archive.append_path_with_name(fixture("wsd/README.md"), "task/README").unwrap();
    for bytes in [
        format!("\u{FEFF}\r\n{}", clean.replace('\n', "\r\n")).into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        clean.replace('é', "e\u{301}").into_bytes(),
        clean.replace('é', "&eacute;").into_bytes(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        zstd::encode_all(&archive.into_inner().unwrap()[..], 1).unwrap(),
    ] {
        scratch.piped("wsd train -o again", bytes);
        assert!(scratch.read("again") == scratch.read("m"));
    }
}

#[test]
fn semcor_gives_its_words_and_not_its_names() {
    let corpus = read(std::fs::read(fixture("wsd/semcor.sgml")).unwrap()).unwrap();
    assert_eq!(corpus.passages[0].text, "Miss O'Hara took part at six o'clock .");
    let found = targets(&corpus);
    assert_eq!(found[0], "take_part.v doc.s1.t000 took part take_part%2:41:00::");
    assert_eq!(found[1], "o'clock.r doc.s1.t001 o'clock o'clock%4:02:00::");
    assert_eq!(found[4], "bank.n doc.s2.t002 banks bank%1:14:00::+bank%1:06:00::");
}

#[test]
fn unseen_words_get_wordnets_first_sense_or_are_reported() {
    let scratch = folder();
    scratch.ok("wsd train semcor.sgml -o m --no-wordnet");
    assert!(
        remarks(&scratch, "wsd tag m all-words.xml -o answers -q")
            .contains("no answer for 1 instance")
    );
    assert_eq!(
        text(&scratch, "answers"),
        "d0.s0.t0 river%1:17:00::\nd0.s0.t1 bank%1:17:01::\nd0.s0.t2\n"
    );
    scratch.write("dict/index.sense", "crumble%2:30:00:: 7 2 0\ncrumble%2:30:01:: 9 1 3\n");
    scratch.ok("wsd train semcor.sgml -o m --wordnet dict");
    scratch.ok("wsd tag m all-words.xml -o answers");
    assert_eq!(scratch.json("wsd score answers all-words.key --json")["recall"], 1.0);
}

#[test]
fn a_key_among_the_inputs_gives_the_senses() {
    let scratch = folder();
    for (sample, key) in [("test.xml", "test.key"), ("all-words.xml", "all-words.key")] {
        scratch.refuses(&format!("wsd train {sample} -o m"), "has no answer");
        scratch.ok(&format!("wsd train {key} {sample} -o m --no-wordnet"));
        scratch.ok(&format!("wsd tag m {sample} -o answers"));
        assert_eq!(scratch.json(&format!("wsd score answers {key} --json"))["recall"], 1.0);
    }
    scratch.refuses(
        "wsd train test.xml all-words.key -o m",
        "all-words.key: this key is for another task",
    );
    // The all-words tasks number their instances alike.
    scratch.write(
        "other.key",
        "d0.s0.t0 say%2:32:00::\nd0.s0.t1 man%1:18:00::\nd0.s0.t2 be%2:42:03::\n",
    );
    scratch.refuses("wsd train all-words.xml other.key -o m", "another task");
    scratch.refuses("wsd score answers other.key", "another task");
}

#[test]
fn a_bad_instance_stops_the_run_or_keeps_its_place() {
    let scratch = folder();
    let (sample, key) = (text(&scratch, "test.xml"), text(&scratch, "test.key"));
    scratch.write("headless.xml", sample.replacen("<head>bank</head>", "bank", 1));
    scratch
        .refuses("wsd tag m headless.xml -o out", "headless.xml:3: instance bank.n.t1 has no head");
    assert!(!scratch.path("out").exists());
    assert_eq!(scratch.ok("wsd tag m headless.xml --on-error skip"), key.replace(" money", ""));

    scratch.write("unknown.xml", sample.replace("item=\"plant.n", "item=\"tree.n"));
    scratch.refuses("wsd tag m unknown.xml", "not trained on the word \"tree.n\"");
    assert!(scratch.ok("wsd tag m unknown.xml --on-error skip").ends_with("\ntree.n plant.n.t2\n"));

    scratch.write(
        "latin1.xml",
        sample
            .replace("camped", "\0")
            .bytes()
            .map(|it| if it == 0 { 0xE9 } else { it })
            .collect::<Vec<_>>(),
    );
    scratch.refuses("wsd tag m latin1.xml", "latin1.xml:7: the text is not valid UTF-8");
    assert_eq!(scratch.ok("wsd tag m latin1.xml --encoding latin1"), key);
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused() {
    for name in ["wsd/test.xml", "wsd/all-words.xml", "wsd/semcor.sgml"] {
        let whole = std::fs::read_to_string(fixture(name)).unwrap();
        let opened =
            whole.find("<context ").or(whole.find("<lexelt")).or(whole.find("<text")).unwrap();
        for len in opened..whole.trim_end().len() {
            let error = read(&whole[..len]).unwrap_err().to_string();
            assert!(error.contains("cut short"), "{name} at {len}: {error}");
        }
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_corpus_is_read_or_refused(
        name in prop::sample::select(&["train.xml", "all-words.xml", "semcor.sgml", "test.conllu", "chinese.xml"][..]),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..9usize, "[<>/&;\"=\t\n é0-9-]{0,3}"), 1..5),
    ) {
        let mut bytes = std::fs::read(fixture("wsd").join(name)).unwrap();
        for (at, len, new) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + len), new.bytes());
        }
        for passage in read(bytes).map(|corpus| corpus.passages).unwrap_or_default() {
            prop_assert!(!passage.text.contains('\n'));
            for target in passage.targets {
                prop_assert!(passage.text.get(target.span).is_some());
            }
        }
    }
}
