//! Translations from a program that the user names.

use sbfc::wsd::Passage;
use sbfc::wsd::parallel::TranslationOptions;

use crate::common::{message, threads};
use crate::examples::BANKS;
use crate::folder;

fn translated(command: &str, sentences: &[&str]) -> sbfc::Result<Vec<String>> {
    let passage = |text: &&str| {
        let mut passage = Passage::default();
        passage.text = text.to_string();
        passage
    };
    let mut passages: Vec<Passage> = sentences.iter().map(passage).collect();
    let options =
        TranslationOptions { files: vec![], commands: vec![("es".into(), command.into())] };
    options.add_to(&mut passages, &threads(1))?;
    Ok(passages.into_iter().map(|mut passage| passage.translations.remove(0).text).collect())
}

#[test]
fn each_distinct_sentence_goes_to_stdin_on_one_line() {
    let sentences = ["a\nb", "", "$(echo x); `echo y` 'z", "a b"];
    let numbered = translated("awk '{ print NR, $0 }'", &sentences).unwrap();
    assert_eq!(numbered, ["1 a b", "", "2 $(echo x); `echo y` 'z", "1 a b"]);
}

#[test]
fn more_text_than_a_pipe_holds_goes_through() {
    let sentences: Vec<String> = (0..50_000).map(|number| format!("sentence {number}")).collect();
    let borrowed: Vec<&str> = sentences.iter().map(String::as_str).collect();
    assert_eq!(translated("cat", &borrowed).unwrap(), sentences);
    assert!(message(translated("head -n 1", &borrowed)).contains("given 50000 lines and wrote 1"));
}

#[test]
fn a_translator_that_goes_wrong_is_named() {
    for (command, cause) in [
        ("cat; exit 3", "failed (exit status: 3)"),
        ("no-such-translator 2>/dev/null", "failed (exit status: 127)"),
        ("sed 2d", "given 3 lines and wrote 2"),
        ("sed 2d; echo", "gave an empty line for \"three\""),
        ("sed 2p", "given 3 lines and wrote 4"),
        ("printf '\\377\\n\\n\\n'", "did not write UTF-8"),
        ("yes", "times as much as it was given"),
    ] {
        let said = message(translated(command, &["one", "two", "three"]));
        assert!(said.contains(command) && said.contains(cause), "{said}");
    }
}

#[test]
fn commands_take_translators() {
    let scratch = folder();
    let examples = scratch.ok(&format!("{BANKS} --translate es=cat"));
    assert!(examples.contains("<translation lang=\"es\">The bank is rich.</translation>"));
    scratch.write("bank.xml", examples);
    scratch.ok("wsd train bank.xml -o m");
    assert_eq!(scratch.ok("wsd tag m test.data --translate es=cat").lines().count(), 2);
    scratch.refuses("wsd tag m test.data --translate es=false -o out", "`false` failed");
    assert!(!scratch.path("out").exists());
    scratch.refuses("wsd tag m test.data --translate cat", "start with the language");
}
