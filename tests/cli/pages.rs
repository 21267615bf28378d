//! A record's scores do not depend on what else `tag` is asked for.

use serde_json::{Value, json};

use crate::common::fixture;
use crate::scratch::Scratch;

fn records() -> String {
    let texts = [
        "ｒａｉｎ and wind".into(),
        "Cold rain and wind\nhttps://example.com/a-late-goal-won-the-match".into(),
        "A late goal won the match. ".repeat(30) + &"Bake the potatoes with salt.\n".repeat(20),
    ];
    texts.map(|text: String| format!("{}\n", json!({"text": text}))).concat()
}

/// One field of what each record gets from the model with this name.
fn column(tagged: &str, name: &str, field: &str) -> Vec<Value> {
    let row = |line| serde_json::from_str::<Value>(line).unwrap()[name][field].clone();
    tagged.lines().map(row).collect()
}

#[test]
fn models_of_both_tokenisers_share_a_pass() {
    let here = Scratch::new();
    std::fs::copy(fixture("formats/v1-tuned.sbfc"), here.path("old.sbfc")).unwrap();
    here.ok("train train.txt --method sbfc -o whole.sbfc");
    let all = here.piped("tag -m topics.sbfc -m old.sbfc -m whole.sbfc --all-scores", records());
    for name in ["topics", "old", "whole"] {
        let alone = here.piped(&format!("tag -m {name}.sbfc --all-scores"), records());
        assert_eq!(column(&alone, name, "scores"), column(&all, name, "scores"), "{name}");
    }
}

#[test]
fn spans_leave_the_score_of_the_whole_as_it_is() {
    let here = Scratch::new();
    let scores = |command| column(&here.piped(command, records()), "topics", "score");
    assert_eq!(scores("tag -m topics.sbfc --spans line"), scores("tag -m topics.sbfc"));
}
