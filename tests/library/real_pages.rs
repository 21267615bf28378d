//! Scores of pages that are unlike the training text. Run with `SBFC_DATA=… cargo test -- --ignored`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use sbfc::{Input, Model, TrainOptions};
use serde_json::Value;

use crate::common::*;

fn read(name: &str) -> String {
    let data = std::env::var("SBFC_DATA").expect("SBFC_DATA names the data folder");
    let file = std::fs::File::open(format!("{data}/{name}.zst")).unwrap();
    String::from_utf8(zstd::decode_all(file).unwrap()).unwrap()
}

fn trained_on(set: &str) -> Model {
    let records = [Input::bytes(read(&format!("text/{set}/train.txt")))];
    sbfc::train(&records, &TrainOptions::default(), &threads(2)).unwrap().model
}

static LANGUAGES: LazyLock<Model> = LazyLock::new(|| trained_on("ntrex_langid"));

/// The label of a text and its score, which is 0 if it gets none.
fn language(text: &str) -> (String, f64) {
    let mut classifier = LANGUAGES.classifier();
    let scores = classifier.classify(text).unwrap();
    (scores.label().into(), scores.answer().map_or(0.0, |class| scores.score(class)))
}

#[test]
#[ignore = "needs SBFC_DATA"]
fn a_cut_passes_language_and_stops_junk() {
    let english = LANGUAGES.labels().iter().position(|label| label.name == "eng").unwrap();
    let (mut classifier, mut passes) = (LANGUAGES.classifier(), BTreeMap::<_, Vec<_>>::new());
    for line in read("web/pages.jsonl").lines() {
        let page: Value = serde_json::from_str(line).unwrap();
        let (text, about) = (page["text"].as_str().unwrap(), &page["metadata"]);
        let scores = classifier.classify(text).unwrap();
        // The English lines of a mixed page come first.
        let passed =
            about["eng_pct"].as_u64().map_or(scores.score(scores.best()) >= 0.65, |percent| {
                let lines = text.lines().take(text.lines().count() * percent as usize / 100);
                let share = lines.flat_map(str::chars).count() as f64 / text.chars().count() as f64;
                (scores.score(english) - share).abs() <= 0.15
            });
        passes.entry(about["kind"].as_str().unwrap().to_owned()).or_default().push(passed);
    }
    for (kinds, allowed) in [
        (&["numtable", "base64", "hexlog", "mojibake"][..], 0.0..=0.02),
        (&["code"], 0.0..=0.05),
        (&["unseen"], 0.0..=0.3),
        (&["news", "review"], 0.99..=1.0),
        (&["usenet"], 0.98..=1.0),
        (&["tweet"], 0.78..=1.0),
        (&["mixed"], 0.9..=1.0),
    ] {
        for &kind in kinds {
            let share =
                passes[kind].iter().filter(|&&it| it).count() as f64 / passes[kind].len() as f64;
            assert!(allowed.contains(&share), "{kind}: {share}");
        }
    }
}

#[test]
#[ignore = "needs SBFC_DATA"]
fn text_of_one_kind_scores_the_same_at_any_length() {
    // Every 101st line comes first, so that each length has speeches from the whole corpus.
    let speeches = read("parallel/europarl-nouns20.en");
    let lines: Vec<_> = speeches.split_inclusive('\n').collect();
    let text: String =
        (0..101).flat_map(|first| lines[first..].iter().step_by(101).copied()).collect();
    for set in ["goemotions", "mr", "agnews_part"] {
        let model = trained_on(set);
        let mut classifier = model.classifier();
        let [short, middle, long] = [20_000, 200_000, 2_000_000].map(|bytes| {
            let scores = classifier.classify(&text[..text.floor_char_boundary(bytes)]).unwrap();
            Vec::from_iter((0..model.labels().len()).map(|class| scores.score(class)))
        });
        for (a, b) in [(&short, &middle), (&short, &long), (&middle, &long)] {
            assert!(a.iter().zip(b).all(|(a, b)| (a - b).abs() <= 0.1), "{set}: {a:?}, {b:?}");
        }
    }
}

#[test]
#[ignore = "needs SBFC_DATA"]
fn one_sentence_without_spaces_does_not_outvote_six() {
    let test = read("text/ntrex_langid/test.txt");
    let sentences = |label: &str| {
        let prefix = format!("__label__{label} ");
        Vec::from_iter(test.lines().filter_map(|line| line.strip_prefix(&prefix)))
    };
    let english = sentences("eng");
    for other in ["tha", "khm", "jpn"] {
        let others = sentences(other);
        let is_english = |(at, six): &(usize, &[&str])| {
            let mut page = six.to_vec();
            page.insert(at % 7, others[at * 31 % others.len()]);
            language(&page.join(" ")).0 == "eng"
        };
        let right = english.windows(6).enumerate().filter(is_english).count();
        assert!(right * 100 >= (english.len() - 5) * 95, "{other}: {right}");
    }
}

#[test]
#[ignore = "needs SBFC_DATA"]
fn odd_spellings_urls_and_signs_do_not_mislead() {
    for (text, expected) in [
        ("Ｏｕｒ ｌｉｂｒａｒｙ ｏｐｅｎｓ ｌａｔｅ ｏｎ Ｆｒｉｄａｙ， ｉｆ ｉｔ ｃａｎ．", "eng"),
        (
            "Un\u{AD}ter\u{AD}neh\u{AD}men ver\u{AD}öf\u{AD}fent\u{AD}licht Er\u{AD}geb\u{AD}nis\u{AD}se",
            "deu",
        ),
        ("KADINLARIN YARISI İLK KEZ KATILDI", "tur"),
        (
            "Der Zug fährt heute nicht https://example.org/why-the-train-is-not-running-this-week",
            "deu",
        ),
        (
            "The ferry was late again, so we had lunch by the harbour and watched the boats come in. \
          Nobody seemed to mind the wait. A board by the gate read: โปรดรอเรือที่ท่าหมายเลขสองและเตรียมตั๋วให้พร้อม",
            "eng",
        ),
    ] {
        assert_eq!(language(text).0, expected, "{text}");
    }
    let cherokee = "ᎣᏏᏲ ᏙᎯᏧ ᎠᏍᎦᏯ ᎠᎨᏯ ᎠᎹ ᏒᏃᏱ ᎢᎦ ᏅᏓ ᎦᏚ ᎩᏟ ᏪᏌ ᏥᏍᏆ ᎠᏣᏗ ᏡᎬ ᏅᏯ ᎠᏥᎸ. ".repeat(3);
    for junk in [&(cherokee + "All rights reserved"), "|---|:--|", "\u{200F}", "\u{200C}"] {
        assert!(language(junk).1 < 0.3, "{junk}: {:?}", language(junk));
    }
}
