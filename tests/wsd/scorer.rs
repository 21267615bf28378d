//! The official measures, on cases that can be worked out by hand.

use crate::folder;

/// The credit and the attempted weight of some answers, against a key of one instance.
fn credit(key: &str, answers: &str, measure: &str) -> (f64, f64) {
    let map = "top\r\nmid 2 top\r\nlow 3 mid 2 top\r\nother 2 top\r\napart\r\n";
    let (run, input) =
        (sbfc::RunOptions::default(), |text: &str| sbfc::Input::bytes(text.to_owned()));
    let map = sbfc::wsd::SenseMap::read(&input(map), &run).unwrap();
    let grain = match measure {
        "fine" => sbfc::wsd::Grain::Fine,
        "coarse" => sbfc::wsd::Grain::Coarse,
        _ => sbfc::wsd::Grain::Mixed,
    };
    let key = [input(&format!("w w.1 {key}\n"))];
    let score =
        sbfc::wsd::score(&input(&format!("w.n w.1 {answers}\n")), &key, grain, Some(&map), &run)
            .unwrap();
    (score.correct, score.attempted)
}

#[test]
fn each_grain_gives_its_credit() {
    for (key, answer, expected) in [
        ("low", "low", [1.0, 1.0, 1.0]),
        ("apart U", "U", [1.0, 1.0, 1.0]),
        ("low", "other", [0.0, 1.0, 0.0]),
        ("top", "low", [0.0, 1.0, 1.0]),
        ("low", "mid", [0.0, 1.0, 1.0 / 3.0]),
        ("low other", "top", [0.0, 1.0, 1.0 / 6.0 + 0.5]),
        ("low", "apart", [0.0, 0.0, 0.0]),
    ] {
        assert_eq!(
            ["fine", "coarse", "mixed"].map(|it| credit(key, answer, it).0),
            expected,
            "{key}: {answer}"
        );
    }
}

#[test]
fn weights_are_shares_of_an_attempt() {
    for (answers, expected) in [
        ("low apart", (0.5, 1.0)),
        ("low/3 apart/1", (0.75, 1.0)),
        ("low/0.25 apart/0.25", (0.25, 0.5)),
        ("low/0.9 apart", (0.5, 1.0)),
        ("apart !! or low", (0.0, 1.0)),
        ("apart\nw w.1 low", (0.0, 1.0)),
        ("", (0.0, 0.0)),
    ] {
        assert_eq!(credit("low", answers, "fine"), expected, "{answers}");
    }
}

#[test]
fn missing_answers_lower_recall_alone() {
    let scratch = folder();
    scratch.write("one.key", "a.n 1 x\na.n 2 y\n");
    scratch.write("two.key", "a.v 1 z\nb.n 1 x\n");
    scratch.write("answers", "a.v 1 z\na.n 1 y\na.n 2 y\nc.n 1 x\n");
    let score = scratch.json("wsd score answers one.key two.key --json");
    let figures =
        ["precision", "recall", "attempted", "ignored"].map(|name| score[name].as_f64().unwrap());
    assert_eq!(figures, [2.0 / 3.0, 0.5, 0.75, 1.0]);
    scratch.refuses("wsd score answers test.key", "another task");
    scratch.refuses("wsd score answers one.key --measure coarse", "--sensemap");
    scratch.write("cut.key", "a.n 1 x\na.n 2 y\na.n 3");
    scratch.refuses("wsd score answers cut.key", "cut.key:3");
}

#[test]
fn a_sample_that_holds_its_answers_is_a_key() {
    let scratch = folder();
    scratch.ok("wsd tag m train.xml -o answers");
    let score = scratch.json("wsd score answers train.xml --json");
    assert!(score["instances"] == 23 && score["recall"].as_f64() > Some(0.9), "{score}");
}
